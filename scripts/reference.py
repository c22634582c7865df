"""Writes docs/reference.md, the listing of all that Ramify promises to keep. A test fails while it is stale.

Signatures are read from the source, so that they are the same on every Python.
"""

import argparse
import ast
import importlib
import inspect
import re
import textwrap
import typing
from collections.abc import Iterator
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parents[1]
PAGE = ROOT / "docs" / "reference.md"
MODULES = {
    **dict.fromkeys(f"ramify{end}" for end in ("", ".events", ".patterns", ".testing", ".motion", ".skills")),
    "ramify.files": "Database QueryError Rows open_tables",
    "ramify.recipes": "read_recipe run_recipe",
    **{f"ramify.teams.{name}": "team" for name in ("automl", "data", "motion", "research")},
}
"""Their public names, where those are not all of `__all__`."""

OFFERED = {
    **dict.fromkeys(("Agent", "RemoteAgent", "Ladder", "Sandbox", "McpServers", "OpenApi"), "__init__"),
    "Authority": "require_read require_write require_host",
    "Catalogue": "__init__ add search remove",
    "Database": "query export close",
    "Node": "key kind name attempt status superseded note error failed_attempts checks started seconds "
    "children walk usage",
    "Task": "__call__ keyed",
}
"""For a class whose other members are for Ramify's own layers."""
_PRIVATE_ARGUMENTS = ("combine_parts", "keep_recipe", "leave_out", "save_as", "workspace")
_PRIVATE_MEMBERS = {"Budget.limits", "Lesson.details", "Question.match", "Usage.from_counters"}

_OPENING = """# Reference

Every name, argument, command, flag, variable and route that later releases keep. Whatever is not listed
here is private, and may change: other modules, other members of these classes, and the routes that only the
page uses. `scripts/reference.py` writes this page.
"""


def page() -> str:
    parts = [_OPENING, *(part for module in MODULES for part in _module(module))]
    return "\n".join([*parts, "## Commands\n", *_commands(), *_variables(), *_routes()])


def _module(name: str) -> Iterator[str]:
    module = importlib.import_module(name)
    yield f"## {name}\n"
    for public in sorted((MODULES[name] or "").split() or module.__all__, key=str.lower):
        value = getattr(module, public)
        yield f"### {name}.{public}\n"
        if hasattr(value, "keyed") and not inspect.isclass(value):
            yield "A task that takes a `Job` and returns an `Answer`.\n"
        elif inspect.isclass(value) or inspect.isfunction(value):
            tree = _tree(value)
            lines = _class(value, tree) if isinstance(tree, ast.ClassDef) else _signatures(value, tree)
            yield "\n".join(["```py", *lines, "```\n"])
            told = (ast.get_docstring(tree) or "").splitlines()
            if told := [line for line in told if not any(f"`{one}`" in line for one in _PRIVATE_ARGUMENTS)]:
                yield "\n".join(told).strip() + "\n"
        elif members := typing.get_args(value):
            yield f"One of {', '.join(f'`{one.__name__}`' for one in members)}.\n"
        else:
            yield f"`{[*value]!r}`\n"


def _tree(value: Any) -> Any:
    return ast.parse(textwrap.dedent(inspect.getsource(value))).body[0]


def _signatures(function: Any, tree: Any) -> list[str]:
    overloads = typing.get_overloads(function)
    return [_signature(one) for one in (map(_tree, overloads) if overloads else [tree])]


def _signature(tree: Any, indent: str = "") -> str:
    arguments = tree.args
    for at in reversed(range(len(arguments.kwonlyargs))):
        if arguments.kwonlyargs[at].arg.startswith(("_", *_PRIVATE_ARGUMENTS)):
            del arguments.kwonlyargs[at], arguments.kw_defaults[at]
    for one in ast.walk(tree):
        for field in ("annotation", "returns"):
            if isinstance(quoted := getattr(one, field, None), ast.Constant) and isinstance(
                quoted.value, str
            ):
                setattr(one, field, ast.Name(quoted.value))
    kinds = {ast.unparse(one).removeprefix("cached_") for one in tree.decorator_list}
    if "property" in kinds:
        return f"{indent}{tree.name}: {ast.unparse(tree.returns)}"
    start = "classmethod " * ("classmethod" in kinds) + "async " * isinstance(tree, ast.AsyncFunctionDef)
    returns = f" -> {ast.unparse(tree.returns)}" if tree.returns else ""
    return _wrapped(f"{start}def {tree.name}({ast.unparse(arguments)}){returns}", indent)


def _wrapped(line: str, indent: str) -> str:
    """It breaks only between arguments."""
    glued, depth = "", 0
    for character in line:
        depth += (character in "([") - (character in ")]")
        glued += "\0" if character == " " and not (depth == 1 and glued.endswith(",")) else character
    breaks = {"break_on_hyphens": False, "break_long_words": False}
    lines = textwrap.wrap(glued, 110, initial_indent=indent, subsequent_indent=f"{indent}    ", **breaks)
    return "\n".join(lines).replace("\0", " ")


def _class(kind: type, tree: ast.ClassDef) -> list[str]:
    shown = next(
        one for one in kind.__mro__[1:] if _is_public(one) or not one.__module__.startswith("ramify")
    )
    lines = [f"class {tree.name}" + ("" if shown is object else f"({shown.__name__})")]
    offered = OFFERED[tree.name].split() if tree.name in OFFERED else None
    for member in tree.body:
        if isinstance(member, ast.AnnAssign):
            name, line = ast.unparse(member.target), f"    {ast.unparse(member)}"
        elif isinstance(member, ast.FunctionDef | ast.AsyncFunctionDef):
            name, line = member.name, _signature(member, "    ")
        else:
            continue
        is_plain = name == "__init__" or not (
            name.startswith("_") or f"{tree.name}.{name}" in _PRIVATE_MEMBERS
        )
        if is_plain if offered is None else name in offered:
            lines.append(re.sub(r" = [Ff]ield\(.*", lambda found: " = …" * ("default" in found[0]), line))
    return lines


def _is_public(kind: type) -> bool:
    return kind.__name__ in importlib.import_module("ramify").__all__


def _commands(parser: argparse.ArgumentParser | None = None) -> Iterator[str]:
    from ramify.cli.main import build_parser

    parser = parser or build_parser()
    groups = [one for one in parser._actions if isinstance(one, argparse._SubParsersAction)]
    own = [one for one in parser._actions if one not in groups and one.dest != "help"]
    if own:
        yield f"### {parser.prog}\n\n{parser.description or ''}\n\n| Argument | Meaning |\n|---|---|"
        yield from (f"| `{_usage(one)}` | {_cell(one.help or '')} |" for one in own)
        yield ""
    for group in groups:
        for command in group.choices.values():
            yield from _commands(command)


def _usage(action: argparse.Action) -> str:
    value = "|".join(map(str, action.choices)) if action.choices else action.metavar or action.dest.upper()
    value = {"*": f"[{value}…]", "+": f"{value}…", "?": f"[{value}]", 0: ""}.get(action.nargs, value)
    return _cell(" ".join([*action.option_strings, str(value)]).strip())


def _cell(text: str) -> str:
    return text.replace("|", "\\|").replace("%%", "%")


def _variables() -> Iterator[str]:
    texts = (file.read_text("utf-8") for file in (ROOT / "src").rglob("*.py"))
    names = sorted(
        {name for text in texts for name in re.findall(r"\bRAMIFY_[A-Z_]*[A-Z]\b", text)} - {"RAMIFY_API"}
    )
    yield "## Variables\n\n[The command line](cli.md) says what each does.\n"
    yield from (f"- `{name}`" for name in names)


def _routes() -> Iterator[str]:
    from ramify.server.app import create_app

    described = create_app(typing.cast(Any, None)).openapi()
    yield "\n## Routes\n\n| Route | Query | Body | Reply |\n|---|---|---|---|"
    for path, methods in sorted(described["paths"].items()):
        for method, route in methods.items():
            query = [one["name"] for one in route.get("parameters", []) if one["in"] == "query"]
            replies = [reply for status, reply in route["responses"].items() if status.startswith("2")]
            shapes = [", ".join(_shapes_in(part)) for part in (route.get("requestBody"), replies)]
            yield f"| `{method.upper()} {path}` | {' | '.join([', '.join(query), *shapes])} |"
    yield "\n| Shape | Fields |\n|---|---|"
    for name, shape in sorted(described["components"]["schemas"].items()):
        if fields := shape.get("properties"):
            yield f"| {name} | {', '.join(f'`{field}`' for field in fields)} |"
    yield ""


def _shapes_in(part: object) -> list[str]:
    return [*dict.fromkeys(re.findall(r"#/components/schemas/([\w-]+)", str(part)))]


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
