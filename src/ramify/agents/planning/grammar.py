"""The grammar that holds a steerable model to plans that call only its tools, with the right arguments."""

import json
from collections.abc import Mapping

from ramify.agents.planning.operators import on_two_numbers
from ramify.agents.planning.signatures import (
    Schema,
    alternatives,
    is_numeric,
    parameters_of,
    python_name,
    required_of,
)
from ramify.tools.protocol import Tool

NO_PLAN = "NO PLAN"
_MOST_UNROLLED = 1999
"""llama.cpp refuses a repetition whose count, times the groups inside it, reaches 2,000."""

# A small model that need not open with a comment tries to define a function, and then writes nonsense.
_RULES = r"""
plan ::= "```python\n" comment step{1,20} ("print(" value ")\n")? "```"
step ::= comment{0,2} name " = " (value | calls) ("  " comment | "\n") "\n"?
comment ::= "# " [^\n`]{1,200} "\n"
calls ::= (call | "then(" call (", " call)+ ")") (" or " call)*
result ::= name ("." name | "[" ([0-9]+ | string) "]")* | call
name ::= [a-zA-Z_] [a-zA-Z0-9_]{0,40}
number ::= "-"? ("0" | [1-9] [0-9]{0,15}) ("." [0-9]{1,15})?
string ::= "\"" ([^"\\\n] | "\\" ["\\nt])* "\""
text ::= string | "f\"" ([^"\\\n{}] | "\\" ["\\nt] | "{" name ("." name)* "}")* "\""
list ::= "[" (value (", " value)*)? "]"
record ::= "{" (string ": " value (", " string ": " value)*)? "}"
value ::= numeric | text | list | record
textual ::= text | result
"""
_NUMERIC = "numeric ::= number | result"
_ARITHMETIC = """numeric ::= operand ((sign | " " sign " ") operand)*
sign ::= "+" | "-" | "*" | "/" | "**" | "%"
operand ::= number | result | "(" numeric ")"
"""


def grammar_for(tools: Mapping[str, Tool], *, optional: bool) -> str:
    """With `optional`, the model may decline to plan."""
    calls = "\n".join(f"call-{index} ::= {_call(tool)}" for index, tool in enumerate(tools.values()))
    any_call = " | ".join(f"call-{index}" for index in range(len(tools)))
    root = f'plan | "{NO_PLAN}"' if optional else "plan"
    numeric = _ARITHMETIC if on_two_numbers(tools) else _NUMERIC
    return f"root ::= {root}{_RULES}{numeric}\ncall ::= {any_call}\n{calls}\n"


def _call(tool: Tool) -> str:
    required = required_of(tool.spec)
    parameters = [
        (name in required, python_name(name), _value(s)) for name, s in parameters_of(tool.spec).items()
    ]
    by_place = ' ", " '.join(value for needed, _, value in parameters if needed)
    by_name = ' ", " '.join(f'"{name}=" {value}' for needed, name, value in parameters if needed)
    extra = " | ".join(f'"{name}=" {value}' for needed, name, value in parameters if not needed)
    others = [value for needed, _, value in parameters if not needed]
    groups = 2 + sum(value.startswith("(") for value in others)
    times = f"{{0,{len(others)}}}" if groups * len(others) <= _MOST_UNROLLED else "*"
    more = f'(", " ({extra})){times}' if extra else ""
    arguments = f"({by_place} | {by_name}) {more}" if by_place else f"(({extra}) {more})?" if extra else ""
    return f'"{python_name(tool.spec.name)}(" {arguments} ")"'


def _value(schema: Schema) -> str:
    kinds = {option.get("type") for option in alternatives(schema)}
    if kinds == {"string"} and schema.get("enum"):
        spelt = (
            json.dumps(json.dumps(option, ensure_ascii=False), ensure_ascii=False)
            for option in schema["enum"]
        )
        return f"({' | '.join(spelt)} | result)"
    return "numeric" if is_numeric(schema) else "textual" if kinds == {"string"} else "value"
