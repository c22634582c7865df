"""Operators that describe columns and test them. Empty cells are left out."""

import textwrap

from ramify.teams.data.catalogue import literal
from ramify.teams.data.pipelines.desk import Fault
from ramify.teams.data.pipelines.operators.subject import Subject, number, one_of, written

_SUMMARY = {
    "count": "count({0})",
    "empty": "count(*) - count({0})",
    "mean": "avg({0})",
    "std": "stddev_samp({0})",
    "min": "min({0})",
    "lower_quartile": "quantile_cont({0}, 0.25)",
    "median": "median({0})",
    "upper_quartile": "quantile_cont({0}, 0.75)",
    "max": "max({0})",
}
_CORRELATIONS = {"pearson": "pearsonr", "spearman": "spearmanr", "kendall": "kendalltau"}
_COMPARISONS = {
    "welch": ("Welch's t-test", "ttest_ind(*groups, equal_var=False)"),
    "t": ("Student's t-test", "ttest_ind(*groups)"),
    "mann_whitney": ("Mann-Whitney U", "mannwhitneyu(*groups)"),
    "ks": ("Kolmogorov-Smirnov", "ks_2samp(*groups)"),
    "anova": ("one-way ANOVA", "f_oneway(*groups)"),
    "kruskal": ("Kruskal-Wallis", "kruskal(*groups)"),
}
_FOR_MANY_GROUPS = {"welch": "anova", "t": "anova", "mann_whitney": "kruskal", "ks": "kruskal"}
_MOST_GROUPS = 100


def describe(on: Subject, columns: str = "*", by: str = "") -> None:
    """The count, mean, spread and quartiles of number columns."""
    groups = on.columns(by) if by else []
    numbers = [one for one in on.columns(columns) if one.kind == "number" and one not in groups]
    if not numbers:
        raise Fault("None of those columns holds numbers.")
    keys = "".join(f"{written(one.name)}, " for one in groups)
    selects = [
        f"SELECT\n  {keys}{literal(one.name)} AS column_name"
        + "".join(f",\n  {form.format(written(one.name))} AS {name}" for name, form in _SUMMARY.items())
        + f"\nFROM {on.source}\nGROUP BY ALL"
        for one in numbers
    ]
    on.add("described", sql="\nUNION ALL\n".join(selects) + "\nORDER BY ALL" * bool(groups))


def correlate(on: Subject, column: str, other: str, method: str = "pearson", alpha: str = "0.05") -> None:
    """With its p-value. `method` is `pearson`, `spearman` or `kendall`."""
    one, two = on.number_column(column).name, on.number_column(other).name
    method = one_of(method, list(_CORRELATIONS))
    lines = [f"test = stats.{_CORRELATIONS[method]}(rows[{one!r}], rows[{two!r}])"]
    _test(on, [one, two], lines, f"{method.title()} correlation", "correlation", alpha)


def compare(on: Subject, column: str, by: str, test: str = "welch", alpha: str = "0.05") -> None:
    """Whether a number differs between groups: `welch`, `t`, `mann_whitney`, `ks`, `anova` or `kruskal`."""
    value, group = on.number_column(column).name, on.column(by.strip("[]")).name
    [[count]] = on.ask(
        f"SELECT count(DISTINCT {written(group)}) FROM {on.source} WHERE {written(value)} IS NOT NULL"
    )
    if not 2 <= count <= _MOST_GROUPS:
        raise Fault(f"{group} makes {count:,} groups, and a comparison takes from 2 to {_MOST_GROUPS}.")
    test = one_of(test, list(_COMPARISONS))
    title, call = _COMPARISONS[_FOR_MANY_GROUPS.get(test, test) if count > 2 else test]
    lines = [f"groups = [part for _, part in rows.groupby({group!r})[{value!r}]]", f"test = stats.{call}"]
    means = f'"means": rows.groupby({group!r})[{value!r}].mean().round(4).to_dict(),'
    _test(on, [value, group], lines, title, "statistic", alpha, means)


def normality(on: Subject, column: str, alpha: str = "0.05") -> None:
    """Whether a column departs from a normal distribution, by the Shapiro-Wilk test."""
    name = on.number_column(column).name
    verdict = f'"looks_normal": test.pvalue >= {number(alpha):g},'
    _test(on, [name], [f"test = stats.shapiro(rows[{name!r}])"], "Shapiro-Wilk", "statistic", None, verdict)


def independence(on: Subject, column: str, other: str, alpha: str = "0.05") -> None:
    """Whether two columns of categories are related, by the chi-square test."""
    one, two = on.column(column).name, on.column(other).name
    lines = [f"test = stats.chi2_contingency(rows.groupby([{one!r}, {two!r}]).size().unstack(fill_value=0))"]
    _test(on, [one, two], lines, "chi-square", "statistic", alpha)


def _test(
    on: Subject,
    columns: list[str],
    lines: list[str],
    title: str,
    measure: str,
    alpha: str | None,
    more: str = "",
) -> None:
    fields = [
        f'"test": "{title}",',
        f'"{measure}": round(test.statistic, 4),',
        '"p_value": float(f"{test.pvalue:.4g}"),',
        f'"significant": test.pvalue < {number(alpha):g},' if alpha else "",
        more,
        '"rows": len(rows),',
    ]
    returned = textwrap.indent("\n".join(filter(None, fields)), "    ")
    body = "\n".join([f"rows = {on.source}.dropna(subset={columns!r})", *lines, f"return {{\n{returned}\n}}"])
    code = f"from scipy import stats\n\n\ndef build({on.source}):\n{textwrap.indent(body, '    ')}\n"
    on.add("tested", python=code, rows="any")
