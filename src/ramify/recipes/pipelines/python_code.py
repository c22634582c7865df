"""What can be told from a Python step's code without running it."""

import ast
import re
import warnings

_UNSTEADY = re.compile(r"now|utcnow|today|time_ns|uuid\d|urandom|SystemRandom")
_RESHAPING = re.compile(
    r"agg|aggregate|corr|cov|crosstab|describe|drop_duplicates|explode|groupby|head|melt|nlargest|nsmallest"
    r"|pivot|pivot_table|quantile|resample|sample|stack|tail|unstack|value_counts"
)
_DRAWING = re.compile(r"plot|hist|scatter_matrix")


class BadCode(ValueError):
    """The code does not parse, or has no `build`."""


def parameters(code: str) -> list[str]:
    """The tables that `build` reads, in lower case. A parameter with a default is not one."""
    builds = [one for one in _parsed(code).body if isinstance(one, ast.FunctionDef) and one.name == "build"]
    if not builds:
        raise BadCode("it has no function build. Write `def build(TABLE, …):` and return the result")
    given = builds[-1].args
    names = [one.arg.lower() for one in (*given.posonlyargs, *given.args)]
    return names[: len(names) - len(given.defaults)]


def is_unsteady(code: str) -> bool:
    """Whether it reads the clock, or draws numbers that the runner's seed does not reach."""
    for call in _calls(code):
        name, first = _name(call.func), call.args[0] if call.args else None
        if (
            _UNSTEADY.fullmatch(name)
            or ast.unparse(call.func) in ("time", "time.time")
            or ast.unparse(call.func).startswith("secrets.")
            or (name in ("default_rng", "RandomState", "Random") and not (call.args or call.keywords))
            or (isinstance(first, ast.Constant) and first.value in ("now", "today"))
        ):
            return True
    return False


def reshapes(code: str) -> bool:
    """Whether its rows may, by design, not be those that it reads."""
    return any(_RESHAPING.fullmatch(_name(call.func)) for call in _calls(code))


def may_draw(code: str) -> bool:
    return _DRAWING.search(code) is not None


def packages(code: str) -> list[str]:
    """What must be installed for it, by the names that pip takes."""
    named = {"scipy": "scipy" in code, "scikit-learn": "sklearn" in code, "matplotlib": may_draw(code)}
    return ["pandas>=3", *(package for package, is_used in named.items() if is_used)]


def _calls(code: str) -> list[ast.Call]:
    return [node for node in ast.walk(_parsed(code)) if isinstance(node, ast.Call)]


def _name(function: ast.expr) -> str:
    return getattr(function, "attr", None) or getattr(function, "id", "")


def _parsed(code: str) -> ast.Module:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(code)
    except SyntaxError as error:
        place = f"line {error.lineno}, `{error.text.strip()[:90]}`: " if error.text else ""
        raise BadCode(f"{place}{type(error).__name__}: {error.msg}") from None
    except (ValueError, RecursionError, MemoryError):
        raise BadCode("it cannot be parsed. Simplify it") from None
