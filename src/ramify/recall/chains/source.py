"""A chain as the source of a Python module, and that source as something to replay."""

import ast
import json
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager
from types import SimpleNamespace
from typing import Any

from pydantic import JsonValue

from ramify.kernel.errors import Rejected
from ramify.recall.chains.chain import Chain, Parameter
from ramify.recall.chains.origins import Origins
from ramify.recall.chains.performing import MakeCall, unmet
from ramify.recall.chains.replay import Program
from ramify.recall.chains.skill import docstring
from ramify.recall.chains.wording import Wording, literal

_WIDTH = 100
_TYPES = {
    "string": "str",
    "integer": "int",
    "number": "float",
    "boolean": "bool",
    "array": "list[Any]",
    "object": "dict[str, Any]",
    "null": "None",
}


def source_of(chain: Chain, function: str, description: str, origins: Origins, *, acts: bool) -> str:
    body = [*_body(chain, Wording(chain, [function]))]
    parameters = [f"{one.name}: {python_type(one)}" for one in chain.parameters]
    imported: dict[str, list[str]] = {}
    for (module, name), alias in origins.imports.items():
        imported.setdefault(module, []).append(name if alias == name else f"{name} as {alias}")
    imports = [f"from {module} import {', '.join(names)}" for module, names in imported.items()]
    standard = ["import json"] * any("json.loads(" in line for line in body)
    standard += ["import sys"] * bool(origins.folders)
    blocks = [
        [docstring("A Ramify skill, made from recorded tool calls. It uses no model, and you may edit it.")],
        [*standard, "from typing import Any"],
        ["import ramify", f"from ramify.skills import {'acting, ' * acts}open_tools"],
        [*(f"sys.path.append({literal(folder)})" for folder in origins.folders), *imports],
        [
            *(f"# To do: add the function or the toolset that has {tool}." for tool in origins.missing),
            *["# An agent here only lends its tools."] * origins.borrows,
            *_wrapped("TOOLS: list[Any] = [", origins.tools, "]", ""),
        ],
    ]
    definition = [
        *["@acting"] * acts,
        "@ramify.task",
        *_wrapped(f"async def {function}(", parameters, ") -> dict[str, Any]:", ""),
        docstring(description, " " * 4),
        *body,
    ]
    return (
        "\n\n".join("\n".join(block) for block in blocks if block) + "\n\n\n" + "\n".join(definition) + "\n"
    )


def python_type(parameter: Parameter) -> str:
    types = [kind for kind in _TYPES if kind in parameter.types]
    return " | ".join(_TYPES[kind] for kind in types if kind != "integer" or "number" not in types)


def _body(chain: Chain, wording: Wording) -> Iterator[str]:
    needs = literal([*dict.fromkeys(step.tool for step in chain.steps)])
    yield from _wrapped("async with open_tools(", ["TOOLS", f"needs={needs}"], ") as call:", " " * 4)
    for step, result in zip(chain.steps, wording.results, strict=True):
        for guard in step.guards:
            differs = "is not" if guard.value is None or isinstance(guard.value, bool) else "!="
            yield f"        if {wording.expression(guard.result)} {differs} {literal(guard.value)}:"
            reason = literal(unmet(chain, step.tool, guard).replace('"', "'"))
            yield from _wrapped("raise ramify.Rejected(", [reason], ")", " " * 12)
        arguments = [literal(step.tool), *wording.arguments(step)]
        yield from _wrapped(f"{result} = await call(", arguments, ")", " " * 8)
    yield from _wrapped("return {", [f"{literal(name)}: {name}" for name in wording.results], "}", " " * 4)


def _wrapped(start: str, items: Sequence[str], end: str, indent: str) -> list[str]:
    line = f"{indent}{start}{', '.join(items)}{end}"
    if len(line) <= _WIDTH:
        return [line]
    return [f"{indent}{start}", *(f"{indent}    {item}," for item in items), f"{indent}{end}"]


def program_in(source: str) -> Program:
    """Only its function is run, with nothing imported, so no code of the user's runs."""
    module = ast.parse(source)
    (definition,) = (one for one in module.body if isinstance(one, ast.AsyncFunctionDef))
    definition.decorator_list, module.body = [], [definition]
    code = compile(module, "<skill>", "exec")

    async def program(given: dict[str, JsonValue], call: MakeCall) -> object:
        @asynccontextmanager
        async def open_tools(tools: object, needs: object) -> AsyncIterator[MakeCall]:
            yield call

        names: dict[str, Any] = {"open_tools": open_tools, "TOOLS": [], "json": json, "Any": Any}
        names["ramify"] = SimpleNamespace(Rejected=Rejected)
        exec(code, names)
        return await names[definition.name](**given)

    return program
