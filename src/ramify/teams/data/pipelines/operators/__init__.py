"""Tested steps that a model has only to name. Each writes readable SQL or Python, and its own contract."""

from collections.abc import Callable

from ramify.teams.data.pipelines.operators import (
    cleaning,
    columns,
    free_text,
    matching,
    rows,
    shapes,
    statistics,
)

OPERATORS: dict[str, Callable[..., None]] = {
    operator.__name__: operator
    for operator in (
        cleaning.clean,
        cleaning.normalise,
        cleaning.cast,
        cleaning.recode,
        cleaning.fill,
        columns.compute,
        columns.rename,
        columns.select,
        columns.drop_columns,
        rows.keep,
        rows.drop,
        rows.deduplicate,
        rows.outliers,
        rows.top,
        rows.sort,
        matching.fuzzy_match,
        matching.join,
        matching.stack,
        shapes.aggregate,
        shapes.pivot,
        shapes.unpivot,
        free_text.classify,
        free_text.extract,
        free_text.keep_if,
        statistics.describe,
        statistics.correlate,
        statistics.compare,
        statistics.normality,
        statistics.independence,
    )
}
