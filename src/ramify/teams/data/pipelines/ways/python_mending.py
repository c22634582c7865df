"""From the script that a model wrote to the function that a recipe holds."""

import ast
import re
import textwrap
from collections.abc import Mapping

from ramify.teams.data.catalogue import TableFacts
from ramify.teams.data.mending.names import closest
from ramify.teams.data.pipelines.desk import Fault
from ramify.teams.data.pipelines.forms import Blank
from ramify.teams.data.pipelines.ways.python_idioms import Idioms
from ramify.teams.data.pipelines.ways.python_imports import imports_for
from ramify.words import squash

_CAN_OMIT_GAPS = frozenset(
    """shapiro skew kurtosis zscore ttest_ind ttest_1samp ttest_rel mannwhitneyu f_oneway normaltest kstest
    ks_2samp kruskal spearmanr kendalltau levene iqr sem""".split()  # noqa: SIM905
)
_NEEDS_WHOLE_ROWS = re.compile(
    r"([\w.()]*\.)?(pearsonr|linregress|anderson|corrcoef|"
    r"polyfit|fit|percentile)\(|np\.median\("
)
_HANDLES_GAPS = re.compile(r"dropna|fillna|(not|is)(na|null)|Imputer|interpolate")
_SHOWS_OR_SAVES = ("print", "display", "show", "savefig", "to_csv", "to_excel", "close")


class Script:
    def __init__(self, code: str, tables: Mapping[str, TableFacts]) -> None:
        """`tables` are by the name of the variable that holds each."""
        try:
            self.tree = ast.parse(textwrap.dedent(code))
        except (SyntaxError, ValueError, RecursionError) as error:
            raise Fault(f"That is not Python: {error}.") from None
        self.tables = tables
        self.assumptions: list[str] = []

    def mend(self, asked: str, blanks: list[Blank]) -> None:
        self._read_nothing()
        self._respell_columns()
        Idioms(self.tables, self.tree, asked).visit(self.tree)
        self.tree.body = [line for line in self.tree.body if not self._is_needless(line)]
        self._write_out_times()
        self._mind_gaps()
        self._mind_the_deviation(asked)
        self._shape_result(blanks)

    def as_step(self, sources: Mapping[str, str]) -> str:
        """`sources` has the pipeline's name for each variable."""
        names = {node.id for node in ast.walk(self.tree) if isinstance(node, ast.Name)}
        read = {variable: source for variable, source in sources.items() if {variable, source} & names}
        if not read:
            raise Fault(f"The code uses none of the tables. They are in {', '.join(sources)}.")
        imports = [line for line in self.tree.body if isinstance(line, ast.Import | ast.ImportFrom)]
        body = [ast.parse(f"{one} = {source}").body[0] for one, source in read.items() if one != source]
        body += [line for line in self.tree.body if line not in imports]
        function = ast.parse(f"def build({', '.join(read.values())}):\n    return result").body[0]
        assert isinstance(function, ast.FunctionDef)
        function.body[:0] = body
        head = "\n".join(
            sorted(
                {*map(ast.unparse, imports), *imports_for(self.tree)}, key=lambda line: (line[0] == "f", line)
            )
        )
        return f"{head}\n\n\n{ast.unparse(ast.fix_missing_locations(function))}\n".lstrip()

    def _read_nothing(self) -> None:
        """`old = pd.read_csv('old_sales.csv')` means the table that came from that file."""
        for line in self.tree.body:
            if isinstance(line, ast.Assign) and _called(line.value).startswith("read_"):
                named = [name for name in self.tables if squash(name) in squash(ast.unparse(line.value))]
                if meant := max(named, key=len, default="df" * ("df" in self.tables)):
                    line.value = ast.Name(meant, ast.Load())

    def _is_needless(self, line: ast.stmt) -> bool:
        """It reads a table that is loaded already, or shows or saves something."""
        if isinstance(line, ast.Pass):
            return True
        if isinstance(line, ast.Assign) and ast.unparse(line.targets[0]) in self.tables:
            return ast.unparse(line.value) == ast.unparse(line.targets[0])
        return isinstance(line, ast.Expr) and (
            _called(line.value) in _SHOWS_OR_SAVES or isinstance(line.value, ast.Name)
        )

    def _respell_columns(self) -> None:
        real = [column.name for table in self.tables.values() for column in table.columns]
        texts = [
            node
            for node in ast.walk(self.tree)
            if isinstance(node, ast.Constant) and isinstance(node.value, str)
        ]
        subscripts = [node for node in ast.walk(self.tree) if isinstance(node, ast.Subscript)]
        read = {
            node.value
            for one in subscripts
            if isinstance(one.ctx, ast.Load) and ast.unparse(one.value) in self.tables
            for node in (one.slice.elts if isinstance(one.slice, ast.List) else [one.slice])
            if isinstance(node, ast.Constant) and isinstance(node.value, str)
        }
        made = {ast.unparse(one.slice).strip("'\"") for one in subscripts if isinstance(one.ctx, ast.Store)}
        made |= {node.arg for node in ast.walk(self.tree) if isinstance(node, ast.keyword) and node.arg}
        made |= {
            str(v.value)
            for node in ast.walk(self.tree)
            if isinstance(node, ast.Dict)
            for v in node.values
            if isinstance(v, ast.Constant)
        }
        keys = {id(key) for node in ast.walk(self.tree) if isinstance(node, ast.Dict) for key in node.keys}
        for wrong in read - made - set(real):
            same = [name for name in real if squash(name) == squash(wrong)]
            if right := (same[0] if same else closest(wrong, real, set())):
                for node in texts:
                    if node.value == wrong and id(node) not in keys:
                        node.value = right

    def _write_out_times(self) -> None:
        """pandas can do little with a time of day until it is text."""
        code = ast.unparse(self.tree)
        for variable, table in self.tables.items():
            for cell in (f"{variable}[{one.name!r}]" for one in table.columns if one.type == "TIME"):
                self.tree.body[:0] = ast.parse(f"{cell} = {cell}.astype(str)").body * (cell in code)

    def _mind_gaps(self) -> None:
        """SciPy gives NaN for a column with one empty cell, and NaN > 0.05 is just False."""
        code = ast.unparse(self.tree)
        gaps = {
            variable: names
            for variable, table in self.tables.items()
            if (names := [one.name for one in table.columns if one.has_nulls and repr(one.name) in code])
        }
        if not gaps:
            return
        for call in (node for node in ast.walk(self.tree) if isinstance(node, ast.Call)):
            is_scipys = re.fullmatch(r"((scipy\.)?stats\.)?\w+", ast.unparse(call.func))
            if (
                is_scipys
                and _called(call) in _CAN_OMIT_GAPS
                and all(one.arg != "nan_policy" for one in call.keywords)
            ):
                call.keywords.append(ast.keyword("nan_policy", ast.Constant("omit")))
        calls = [ast.unparse(node) for node in ast.walk(self.tree) if isinstance(node, ast.Call)]
        used = " ".join(call for call in calls if _NEEDS_WHOLE_ROWS.match(call))
        for variable, names in gaps.items() if used and not _HANDLES_GAPS.search(code) else ():
            is_direct = any(repr(column.name) in used for column in self.tables[variable].columns)
            if names := [name for name in names if repr(name) in used or not is_direct]:
                self.tree.body[:0] = ast.parse(f"{variable} = {variable}.dropna(subset={names!r})").body
                self.assumptions.append(f"Rows with no {' or no '.join(names)} are left out.")

    def _mind_the_deviation(self, asked: str) -> None:
        """pandas and NumPy default to different ones."""
        kinds = set(re.findall(r"\b(population|sample) (?:standard dev|std|variance)", asked.lower()))
        for call in (node for node in ast.walk(self.tree) if isinstance(node, ast.Call) and len(kinds) == 1):
            if _called(call) in ("std", "var") and all(one.arg != "ddof" for one in call.keywords):
                call.keywords.append(ast.keyword("ddof", ast.Constant(int("sample" in kinds))))

    def _shape_result(self, blanks: list[Blank]) -> None:
        assigned = {
            node.id
            for node in ast.walk(self.tree)
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)
        }
        names = [blank.name for blank in blanks]
        if "result" not in assigned:
            if not (names and assigned.issuperset(names)):
                raise Fault("The code must end by setting result.")
            self.tree.body += ast.parse(
                f"result = {{{', '.join(f'{name!r}: {name}' for name in names)}}}"
            ).body
        if len(names) == 1 and not re.search(r"= (\{|dict)", ast.unparse(self.tree)):
            self.tree.body += ast.parse(f"result = {{{names[0]!r}: result}}").body
        last = self.tree.body[-1]
        if not (isinstance(last, ast.Assign) and ast.unparse(last.targets[0]) == "result" and blanks):
            return
        if not isinstance(last.value, ast.Dict):
            return
        found = last.value
        keys = [key.value if isinstance(key, ast.Constant) else None for key in found.keys]
        strange = [at for at, key in enumerate(keys) if key not in names]
        for at, name in zip(
            strange, [name for name in names if name not in keys] * (len(keys) == len(names)), strict=False
        ):
            found.keys[at], keys[at] = ast.Constant(name), name
        for at, key in enumerate(keys):
            blank = next((blank for blank in blanks if blank.name == key), None)
            value = found.values[at]
            if isinstance(value, ast.Dict) and len(value.values) == 1:
                value = found.values[at] = value.values[0]
            if blank and blank.decimals is not None and not isinstance(value, ast.JoinedStr):
                inner = (
                    value.args[0]
                    if isinstance(value, ast.Call) and ast.unparse(value.func) == "round"
                    else value
                )
                found.values[at] = ast.parse(
                    f"np.round({ast.unparse(inner)}, {blank.decimals})", mode="eval"
                ).body


def _called(node: ast.expr) -> str:
    return ast.unparse(node.func).rpartition(".")[2] if isinstance(node, ast.Call) else ""
