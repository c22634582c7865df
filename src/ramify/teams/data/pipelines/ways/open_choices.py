"""Which rows count, where the goal does not say."""

import re

from sqlglot import exp

from ramify.teams.data.catalogue import literal
from ramify.teams.data.mending.draft import Draft, column_node, own
from ramify.teams.data.pipelines.bench import Bench
from ramify.teams.data.words import stems

_VOID = re.compile(r"cancell?ed|refunded|returned|void(ed)?|failed", re.I)


def own_up_to_filters(bench: Bench, draft: Draft) -> None:
    """A model may test a category that nobody spoke of. It may be right, but the person must know."""
    said = stems(f"{bench.desk.asked} {draft.brief.context}")
    for test in draft.tree.find_all(exp.EQ, exp.NEQ, exp.In):
        values = [node.name for node in test.iter_expressions() if node.is_string]
        place = draft.place(test.this)
        if place and values and not stems(" ".join([place.column.name, *values])) & said:
            bench.desk.assumptions.append(
                f"The model chose to test {test.sql('duckdb')}. The goal has no such words."
            )


def settle_void_rows(bench: Bench, draft: Draft) -> None:
    said = stems(f"{bench.desk.goal} {draft.brief.context}")
    tested = {
        node.name.lower()
        for test in draft.tree.find_all(exp.Predicate, exp.Group)
        for node in test.find_all(exp.Column)
    }
    for select in draft.selects():
        columns = [node for call in own(select, exp.Sum) for node in call.find_all(exp.Column)]
        for alias, table in {
            place.alias: place.table for node in columns if (place := draft.place(node))
        }.items():
            for column in table.columns:
                void = [value for value in column.values if column.complete and _VOID.fullmatch(value)]
                if not void or column.name.lower() in tested or stems(" ".join([column.name, *void])) & said:
                    continue
                rows = f"ows of {table.name} whose {column.name} is {' or '.join(map(literal, void))}"
                options = {"yes": f"R{rows} count too.", "no": f"R{rows} are left out."}
                if bench.decide(f"Should r{rows} count?", options) == "no":
                    for value in void:
                        is_other = exp.NullSafeNEQ(
                            this=column_node(alias, column.name), expression=exp.Literal.string(value)
                        )
                        select.where(is_other, copy=False)
