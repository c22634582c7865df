"""Which columns a pipeline could not do without. One that `SELECT *` only passes along may come and go."""

import re

from ramify.files import Table
from ramify.recipes.pipelines import Builder, Step


def needed_of(table: Table, builder: Builder, steps: list[Step]) -> set[str]:
    """Those that any step's code or contract names, or that an output has."""
    said = " ".join(
        " ".join(
            [
                step.sql,
                step.python,
                *step.reject.values(),
                *step.key,
                *step.allowed,
                step.ask.column if step.ask else "",
            ]
        )
        for step in steps
    ).replace('""', '"')
    shown = {column.name for step in steps if step.output for column in builder.tables[step.name].columns}
    names = (column.name for column in table.columns)
    return {
        name for name in names if name in shown or re.search(rf"(?<!\w){re.escape(name)}(?!\w)", said, re.I)
    }
