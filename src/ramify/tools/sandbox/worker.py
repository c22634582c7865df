"""The confined process. It reads a JSON line for each cell, and ends each cell's output with a marker."""

import ast
import json
import linecache
import os
import resource
import sys
import traceback
import types
from pathlib import Path
from typing import Any

from ramify.tools.sandbox import snapshots

_MOST_OPEN_FILES = 256


def main() -> None:
    requests, output = os.fdopen(os.dup(0)), os.dup(1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    setup = json.loads(requests.readline())

    def end(status: str) -> None:
        os.write(output, f"{setup['marker']}{status}\n".encode())

    try:
        _confine(setup)
    except OSError as error:
        if not setup["unconfined_will_do"]:
            os.write(output, str(error).encode())
            return end("unconfined")
    sys.path[:] = setup["path"]
    module = sys.modules["__main__"] = types.ModuleType("__main__")
    scratch, left_out = Path.cwd(), set[str]()
    notice = snapshots.restore(vars(module), scratch) if setup["restore"] else ""
    end("done")
    for line in requests:
        print(notice, end="")
        notice = ""
        succeeded = _run_cell(json.loads(line), vars(module))
        if setup["keeps_state"] and (lost := set(snapshots.save(vars(module), scratch)) - left_out):
            print(
                f"[Too large or too live to be kept if the interpreter restarts: {', '.join(sorted(lost))}]"
            )
            left_out |= lost
        end("done" if succeeded else "failed")


def _confine(setup: dict[str, Any]) -> None:
    limits = {
        resource.RLIMIT_CORE: 0,
        resource.RLIMIT_FSIZE: setup["largest_file"],
        resource.RLIMIT_NOFILE: _MOST_OPEN_FILES,
    }
    if sys.platform == "linux":  # libraries reserve more than they use, so the parent watches what is used
        limits[resource.RLIMIT_DATA] = setup["memory"] + (1 << 30)
    for kind, limit in limits.items():
        ceiling = resource.getrlimit(kind)[1]
        resource.setrlimit(kind, (limit, limit) if not 0 <= ceiling < limit else (ceiling, ceiling))
    if sys.platform == "linux":
        from ramify.tools.sandbox.linux import confine
    elif sys.platform == "darwin":
        from ramify.tools.sandbox.macos import confine
    else:
        raise OSError(f"it has no way to do so on {sys.platform}")
    confine(setup["read"], setup["write"])


def _run_cell(code: str, variables: dict[str, Any]) -> bool:
    """As in a notebook, the value of a last expression is printed."""
    linecache.cache["<cell>"] = (len(code), None, code.splitlines(keepends=True), "<cell>")
    try:
        tree = ast.parse(code, "<cell>")
        last = tree.body[-1] if tree.body else None
        if isinstance(last, ast.Expr):
            tree.body.pop()
        exec(compile(tree, "<cell>", "exec"), variables)
        if isinstance(last, ast.Expr):
            value = eval(compile(ast.Expression(last.value), "<cell>", "eval"), variables)
            if value is not None:
                print(value if isinstance(value, str) else repr(value))
    except BaseException as error:
        own = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == "<cell>"]
        lines = [f"line {frame.lineno}: {frame.line}\n" for frame in own[-2:]]
        print(*lines, *traceback.format_exception_only(error), sep="", end="", file=sys.__stdout__)
        return False
    return True
