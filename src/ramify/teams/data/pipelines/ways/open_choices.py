"""Which rows count, where the goal does not say."""

import re

from sqlglot import exp

from ramify.teams.data.catalogue import literal
from ramify.teams.data.mending.draft import Draft, column_node, own
from ramify.teams.data.pipelines.bench import Bench
from ramify.words import stems

_VOID = re.compile(r"cancell?ed|refunded|returned|void(ed)?|failed", re.I)
_MAY_NARROW = re.compile(
    (
        r"\b(\w{3,}ed|\w+ful|paid|net|valid|active|real|actual|"
        r"only|exclud\w+|without|except)\b"
    ),
    re.I,
)


def own_up_to_filters(bench: Bench, draft: Draft) -> None:
    """A model may test a category that nobody spoke of. It may be right, but the person must know."""
    asked = f"{bench.desk.asked} {draft.brief.context}"
    for test in list(draft.tree.find_all(exp.EQ, exp.NEQ, exp.In)):
        values = [node.name for node in test.iter_expressions() if node.is_string]
        place = draft.place(test.this)
        if not place or not values or stems(" ".join([place.column.name, *values])) & stems(asked):
            continue
        case = test.parent.parent if isinstance(test.parent, exp.If) else None
        is_about_voids = any(map(_VOID.fullmatch, place.column.values)) and not _MAY_NARROW.search(asked)
        if (
            is_about_voids
            and test.parent
            and case
            and len(case.args["ifs"]) == 1
            and isinstance(case.parent, exp.Sum)
        ):
            case.replace(test.parent.args["true"])  # that choice is the person's, and is put to them next
        else:
            shown = test.sql("duckdb")
            bench.desk.assumptions.append(f"The model chose to test {shown}. The goal has no such words.")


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
