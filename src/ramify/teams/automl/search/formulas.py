"""Reading a formula that a language model wrote. It is parsed into data, and never run as Python."""

import ast
import math
from collections.abc import Mapping
from typing import Any

_SIGNS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/"}
_FUNCTIONS = {"log": 1, "sqrt": 1, "abs": 1, "min": 2, "max": 2}
_LONGEST = 160


def read_formula(text: str, columns: Mapping[str, str]) -> list[Any] | None:
    """`columns` has each column by the name that the model was given. None if it is no formula of them."""
    used = []

    def read(node: ast.expr) -> Any:
        match node:
            case ast.Name(name) if name in columns:
                used.append(name)
                return columns[name]
            case ast.Constant(int(number) | float(number)) if math.isfinite(number):
                return float(number)
            case ast.UnaryOp(ast.USub(), operand):
                return ["-", 0.0, read(operand)]
            case ast.BinOp(left, sign, right) if type(sign) in _SIGNS:
                return [_SIGNS[type(sign)], read(left), read(right)]
            case ast.Compare(left, [ast.Gt()], [right]) | ast.Compare(right, [ast.Lt()], [left]):
                return [">", read(left), read(right)]
            case ast.Call(ast.Name(name), arguments, []) if _FUNCTIONS.get(name) == len(arguments):
                return [name, *map(read, arguments)]
        raise ValueError("not in the language")

    try:
        formula = (
            read(ast.parse(text.split("=")[-1].strip(), mode="eval").body) if len(text) <= _LONGEST else None
        )
    except (SyntaxError, ValueError, OverflowError):
        return None
    return formula if used and isinstance(formula, list) else None
