"""The paths and the budget that the person's flags leave to the calling model."""

import math
import os
from collections.abc import Sequence
from pathlib import Path

from ramify.errors import UsageError
from ramify.files.discovery import walk
from ramify.folders import absolute, home_folder
from ramify.kernel.budget import DEFAULT_BUDGET, Budget
from ramify.services.urls import is_url


class Bounds:
    def __init__(self, within: Sequence[str], budget: Budget) -> None:
        self.folders = [_real(full_path(folder)) for folder in within]
        for folder in self.folders:
            if not folder.is_dir():
                raise UsageError(f"--within takes a folder, and {folder} is not one. Check the path.")
        self._most = {"cost": math.inf, "seconds": math.inf} | DEFAULT_BUDGET.limits() | budget.limits()

    def budget(self, asked: Budget) -> Budget:
        for name, limit in asked.limits().items():
            if limit > self._most[name]:
                raise UsageError(
                    f"max_{name} may be at most {self._most[name]:.12g}. Only the person can raise that, "
                    f"with --max-{name} in this server's configuration."
                )
        return Budget(**self._most | asked.limits())

    def path(self, given: str, *, may_be_new: bool = False) -> str:
        """The path in full, if the caller may use it."""
        if is_url(given):
            raise UsageError(
                "this server takes local paths, and no URL from a caller. The person can use one with "
                "`ramify run`, or offer a recipe that reads it with `ramify mcp --recipe`."
            )
        path = full_path(given, may_be_new=may_be_new)
        if self.folders:
            self._refuse_outside(path)
            for file in walk(Path(path), []):
                if file.is_symlink():
                    self._refuse_outside(file)
        return path

    def out(self, given: str) -> str:
        path = self.path(given, may_be_new=True)
        real, home = _real(path), _real(home_folder())
        if real.is_relative_to(home) or home.is_relative_to(real):
            raise UsageError(f"{path} overlaps Ramify's own state. Give the results a folder of their own.")
        return path

    def recipe(self, given: str) -> str:
        """One that Ramify kept is allowed too, since results point to it."""
        is_kept = "\0" not in given and _real(given).is_relative_to(_real(home_folder() / "recipes"))
        return absolute(given) if is_kept else self.path(given)

    def _refuse_outside(self, path: str | Path) -> None:
        if not any(_real(path).is_relative_to(folder) for folder in self.folders):
            raise UsageError(
                f"{path} leads outside the folders that this server may use: "
                f"{', '.join(map(str, self.folders))}. The person can add one with --within."
            )


def full_path(given: str, *, may_be_new: bool = False) -> str:
    """A client picks the server's folder, often the root, so a relative path seldom means what was meant."""
    if "\0" in given:
        raise UsageError("a path holds a null character. Retype it.")
    path, here = absolute(given), Path.cwd()
    is_relative = not (Path(given).is_absolute() or given.startswith("~"))
    if is_relative and (here == here.parent or not (may_be_new or os.path.lexists(path))):
        raise UsageError(
            f"{given} is a relative path, and this server was started in {here}, so it would mean {path}. "
            "Give the absolute path."
        )
    return path


def _real(path: str | Path) -> Path:
    return Path(os.path.realpath(path))
