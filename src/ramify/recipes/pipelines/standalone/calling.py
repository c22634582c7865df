"""Calling a step's `build` on its tables, and keeping what it makes."""

import linecache
import random
import sys
import traceback
import types
import warnings
from collections.abc import Callable, Sequence
from contextlib import redirect_stderr, redirect_stdout
from os import devnull
from pathlib import Path
from typing import Any

import duckdb
import numpy as np

from .inputs import Input
from .results import as_table

_ENGINE = {"memory_limit": "400MB", "threads": "1"}
_LINE_CHARACTERS = 90
_FAULT_CHARACTERS = 260


def call(
    name: str, code: str, files: Sequence[Path], folder: Path, keys: Sequence[str] | None, part_rows: int
) -> list[Path]:
    """The result's parts, as Parquet files in `folder`. A figure that is left open goes to NAME.png there."""
    with duckdb.connect(config={**_ENGINE, "temp_directory": str(folder / "spill")}) as connection:
        connection.execute("SET GLOBAL TimeZone = 'UTC'; SET enable_progress_bar = false")
        inputs = [Input(connection, file) for file in files]
        integers = {column for one in inputs for column in one.integers}
        is_split = keys is not None and bool(inputs) and inputs[0].rows > part_rows
        build, whole = _build_of(name, code), [one.whole() for one in inputs[is_split:]]
        firsts = inputs[0].parts(keys or [], part_rows) if is_split else [None]
        parts: list[Path] = []
        for first in firsts:
            result = build(*[first] * is_split, *(frame.copy(deep=False) for frame in whole))
            if _figure() is not None and (result is None or _is_drawn(result)):
                result = {"chart": f"{name}.png"}
            parts.append(folder / f"{len(parts)}.parquet")
            as_table(connection, result, integers, is_a_part=is_split).write_parquet(str(parts[-1]))
            del first, result
    if (figure := _figure()) is not None:
        figure.savefig(folder / f"{name}.png", dpi=120, bbox_inches="tight")
        sys.modules["matplotlib.pyplot"].close("all")
    return parts


def call_quietly(name: str, code: str, *arguments: Any) -> None:
    """Prints nothing, or else why it failed, in a few words."""
    try:
        with Path(devnull).open("w") as nowhere, redirect_stdout(nowhere), redirect_stderr(nowhere):
            warnings.simplefilter("ignore")
            call(name, code, *arguments)
    except BaseException as error:
        print(_fault(error, f"{name}.py"))


def _build_of(name: str, code: str) -> Callable[..., Any]:
    """Draws that the step does not seed are the same at every run, so that its table can be kept."""
    random.seed(0)
    np.random.seed(0)
    file = f"{name}.py"
    module = sys.modules[f"step_{name}"] = types.ModuleType(f"step_{name}")
    linecache.cache[file] = (len(code), None, [f"{line}\n" for line in code.split("\n")], file)
    exec(compile(code, file, "exec"), vars(module))
    build: Callable[..., Any] = module.build
    return build


def _figure() -> Any:
    pyplot = sys.modules.get("matplotlib.pyplot")
    figures = map(pyplot.figure, reversed(pyplot.get_fignums())) if pyplot else ()
    return next((figure for figure in figures if figure.axes), None)


def _is_drawn(result: Any) -> bool:
    if isinstance(result, np.ndarray | list | tuple):
        return any(map(_is_drawn, result[:3]))
    return result is sys.modules["matplotlib.pyplot"] or type(result).__module__.startswith("matplotlib.")


def _fault(error: BaseException, file: str) -> str:
    own = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == file]
    place = f"line {own[-1].lineno}, `{_clipped(own[-1].line or '', _LINE_CHARACTERS)}`: " if own else ""
    return _clipped(f"{place}{type(error).__name__}: {error}", _FAULT_CHARACTERS)


def _clipped(text: str, most: int) -> str:
    text = " ".join(text.split())
    return text if len(text) <= most else f"{text[: most - 1]}…"
