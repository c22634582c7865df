"""Matplotlib's list of fonts, made once and outside the sandbox, which would make it anew at each start."""

import contextlib
import os
import shutil
import subprocess
import sys
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from ramify.folders import cache_folder

_LISTS = "fontlist-*.json"
_SECONDS = 120


def list_fonts() -> None:
    """Blocks. If it fails, drawing is only slower."""
    if not any((folder := _folder()).glob(_LISTS)):
        with contextlib.suppress(OSError, subprocess.TimeoutExpired):
            folder.mkdir(parents=True, exist_ok=True)
            subprocess.run(
                [sys.executable, "-P", "-c", "import matplotlib.font_manager"],
                env={**os.environ, "MPLCONFIGDIR": str(folder)},
                capture_output=True,
                timeout=_SECONDS,
                check=False,
            )


def copy_font_list(into: Path) -> None:
    """A copy, so that no sandbox can change what the next one reads."""
    with contextlib.suppress(OSError, PackageNotFoundError):
        for file in _folder().glob(_LISTS):
            shutil.copyfile(file, into / file.name)


def _folder() -> Path:
    return cache_folder() / "fonts" / version("matplotlib")
