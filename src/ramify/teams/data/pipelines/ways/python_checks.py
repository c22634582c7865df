"""Whether an analysis used what was asked for, and gave figures that can be right."""

import re
from collections.abc import Mapping

from ramify.files import Table
from ramify.files.engine import identifier
from ramify.teams.data.catalogue import TableFacts
from ramify.teams.data.pipelines.bench import Bench
from ramify.teams.data.pipelines.desk import Fault
from ramify.teams.data.pipelines.forms import Blank

_METHODS = {
    r"shapiro": "shapiro",
    r"kolmogorov[- ]smirnov": "kstest|ks_",
    r"anderson[- ]darling": "anderson",
    r"mann[- ]whitney": "mannwhitneyu",
    r"kruskal": "kruskal",
    r"spearman": "spearman",
    r"kendall": "kendall",
    r"chi[- ]?square": "chi",
    r"anova": "f_oneway|anova",
    r"\bt-test": "ttest",
    r"random forest": "RandomForest",
    r"logistic regression": "Logistic",
}
_LONGEST_FIGURE = 2000


def unused_methods(asked: str, code: str, tables: Mapping[str, TableFacts]) -> list[str]:
    methods = [
        found[0]
        for words, call in _METHODS.items()
        if (found := re.search(words, asked, re.I)) and not re.search(call, code)
    ]
    columns = [
        column.name
        for table in tables.values()
        for column in table.columns
        if re.search(rf"""["'`]{re.escape(column.name)}["'`]""", asked) and column.name not in code
    ]
    is_about_all = re.search(r"select_dtypes|\.columns|\.drop\(", code)
    return [
        f"The request names {name}, and the code does not use it."
        for name in [*methods, *columns * (not is_about_all)]
    ]


def check_figures(bench: Bench, made: Table, blanks: list[Blank]) -> None:
    """Raises `Fault`."""
    rows = bench.builder.database.query(f"SELECT * FROM {identifier(made.name)}", max_rows=1)
    if blanks and (rows.row_count != 1 or not {blank.name for blank in blanks} <= {*rows.columns}):
        raise Fault(f"result must be a dict with the keys {', '.join(blank.name for blank in blanks)}.")
    if rows.row_count != 1:
        return
    figures = dict(zip(rows.columns, rows.rows[0], strict=True))
    for name, value in figures.items():
        if value is None or str(value).lower() in ("nan", "inf", "-inf"):
            bench.misfits.append(
                f"{name} came out as NaN. Leave out missing values first, and check the filters."
            )
        elif len(str(value)) > _LONGEST_FIGURE or (blanks and re.match(r"""(\[['"]?)?\{""", str(value))):
            bench.misfits.append(f"{name} came out as whole rows or a whole column. Give only its value.")
    for blank in blanks:
        if blank.options and str(figures[blank.name]) not in blank.options:
            options = " or ".join(map(repr, blank.options))
            bench.misfits.append(
                f"{blank.name} must be {options}, and came out as {figures[blank.name]!r:.40}."
            )
