"""Code that was right for older libraries, or for a file that nobody had read yet."""

import ast
import re
from collections.abc import Mapping

from ramify.teams.data.catalogue import ColumnFacts, TableFacts

_OVER_ALL_COLUMNS = ("corr", "mean", "median", "std", "var", "skew", "quantile", "cov")
_Z_SCORE = "({0} - {0}.mean()) / {0}.std(ddof=0)"
_FIRST_NUMBER = "{}.str.replace(',', '').str.extract(r'(-?\\d*\\.?\\d+)', expand=False).astype(float)"


class Idioms(ast.NodeTransformer):
    def __init__(self, tables: Mapping[str, TableFacts], script: ast.Module, asked: str) -> None:
        self._tables = tables
        self._ranges = re.findall(r"(\d+) ?(?:-|–|to) ?(\d+)", asked)
        targets = [one for line in ast.walk(script) if isinstance(line, ast.Assign) for one in line.targets]
        self._assigned = [ast.unparse(target) for target in targets]

    def visit_Expr(self, line: ast.Expr) -> ast.stmt:
        """In pandas 3, `inplace` on a column changes only a copy."""
        call = line.value
        if isinstance(call, ast.Call) and isinstance(call.func, ast.Attribute):
            is_a_column = isinstance(call.func.value, ast.Subscript) and call.func.attr != "dropna"
            if is_a_column and _take(call, "inplace"):
                return ast.parse(f"{ast.unparse(call.func.value)} = {ast.unparse(self.visit(call))}").body[0]
        self.generic_visit(line)
        return line

    def visit_Assign(self, line: ast.Assign) -> ast.stmt | None:
        """Put back in its table, a column has its gaps again."""
        target = ast.unparse(line.targets[0])
        if isinstance(line.targets[0], ast.Subscript) and ast.unparse(line.value) == f"{target}.dropna()":
            return ast.Pass()
        self.generic_visit(line)
        return line

    def visit_Call(self, call: ast.Call) -> ast.expr:
        self.generic_visit(call)
        owner, _, name = ast.unparse(call.func).rpartition(".")
        first = ast.unparse(call.args[0]) if call.args else ""
        if name in _OVER_ALL_COLUMNS and owner in self._tables and not _has(call, "numeric_only"):
            call.keywords.append(ast.keyword("numeric_only", ast.Constant(True)))
        elif name == "fillna" and (method := _take(call, "method")) and isinstance(call.func, ast.Attribute):
            call.func.attr = "bfill" if "b" in method else "ffill"
        elif name == "mean_squared_error" and _take(call, "squared") == "False":
            call.func = _parsed("root_mean_squared_error")
        elif name == "OneHotEncoder" and (sparse := _take(call, "sparse")):
            call.keywords.append(ast.keyword("sparse_output", _parsed(sparse)))
        elif name in ("transform", "apply") and first.endswith("zscore"):
            call.func, call.args[0] = (
                _parsed(f"{owner}.transform"),
                _parsed(f"lambda x: {_Z_SCORE.format('x')}"),
            )
        elif name == "zscore" and len(call.args) == 1 and self._column(first) and not _has(call, "ddof"):
            return _parsed(_Z_SCORE.format(first))  # SciPy's is an array, with no index
        elif name == "to_datetime" and not call.keywords and _counts_seconds(self._column(first)):
            call.keywords.append(ast.keyword("unit", ast.Constant("s")))
        elif name == "total_seconds" and "to_datetime(" in owner:
            return _parsed(ast.unparse(call).replace("to_datetime(", "to_timedelta("))
        elif name == "cut" and not _has(call, "right") and self._edges_begin_ranges(call):
            call.keywords.append(ast.keyword("right", ast.Constant(False)))
        elif name == "to_numeric" and self._is_text(first) and not _has(call, "errors"):
            return _parsed(_FIRST_NUMBER.format(first))
        elif (
            name == "astype"
            and self._is_text(owner)
            and first.strip("'").lower().startswith(("int", "float"))
        ):
            return _parsed(_FIRST_NUMBER.format(owner))
        elif name in ("replace", "strip", "lstrip", "rstrip") and owner.endswith(".str"):
            column = self._column(owner.removesuffix(".str"))
            if column and column.kind == "number":
                return _parsed(owner.removesuffix(".str"))
        return call

    def visit_Attribute(self, node: ast.Attribute) -> ast.expr:
        """A date was text in the file."""
        self.generic_visit(node)
        column = self._column(ast.unparse(node.value))
        if node.attr == "str" and column and column.kind in ("date", "timestamp"):
            node.value = _parsed(f"{ast.unparse(node.value)}.astype(str)")
        return node

    def _edges_begin_ranges(self, cut: ast.Call) -> bool:
        """For "13 to 19, 20 to 59", the edges 13 and 20 belong to the bins above them."""
        lists = [node for node in ast.walk(cut) if isinstance(node, ast.List)]
        edges = {ast.unparse(edge) for edge in lists[0].elts[1:-1]} if lists else set()
        return any(low in edges for low, _ in self._ranges) and not any(
            high in edges for _, high in self._ranges
        )

    def _is_text(self, code: str) -> bool:
        column = self._column(code)
        return column is not None and column.kind == "text" and self._assigned.count(code) <= 1

    def _column(self, code: str) -> ColumnFacts | None:
        columns = ((variable, one) for variable, table in self._tables.items() for one in table.columns)
        return next((one for variable, one in columns if code == f"{variable}[{one.name!r}]"), None)


def _counts_seconds(column: ColumnFacts | None) -> bool:
    """Since 1970. pandas would take them for nanoseconds."""
    return (
        column is not None and "INT" in column.type and all(len(value) in (9, 10) for value in column.values)
    )


def _has(call: ast.Call, name: str) -> bool:
    return any(keyword.arg == name for keyword in call.keywords)


def _take(call: ast.Call, name: str) -> str | None:
    """Removes a keyword argument, and returns its code."""
    taken = [ast.unparse(keyword.value) for keyword in call.keywords if keyword.arg == name]
    call.keywords = [keyword for keyword in call.keywords if keyword.arg != name]
    return taken[0] if taken else None


def _parsed(code: str) -> ast.expr:
    return ast.parse(code, mode="eval").body
