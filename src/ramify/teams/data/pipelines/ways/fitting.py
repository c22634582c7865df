"""Holding a new table to its order: its name, its columns and its contract."""

import re
from collections.abc import Mapping, Sequence
from difflib import SequenceMatcher

from sqlglot import exp

from ramify.files import Table
from ramify.recipes.pipelines import Step, tables_read
from ramify.teams.data.mending.draft import Draft, identifier
from ramify.teams.data.pipelines.bench import Bench
from ramify.teams.data.pipelines.desk import Fault
from ramify.teams.data.pipelines.operators.subject import written
from ramify.teams.data.pipelines.planning.naming import code_names
from ramify.teams.data.pipelines.planning.order import Order
from ramify.words import is_within, squash, stems

NO_ROWS = "The table has no rows."
_NO_LONGER_ITSELF = "(un)?pivoted|summed|tested|described|outlying"


def renaming(made: Sequence[str], order: Order) -> dict[str, str]:
    """The columns to keep, each with its proper name, in the proper order. Some may still be missing."""
    spare = list(made)
    found: dict[str, str] = {}
    for fits in (
        lambda name, wanted: squash(name) == squash(wanted),
        lambda name, wanted: (
            not _is_named(name, order) and SequenceMatcher(None, squash(name), squash(wanted)).ratio() > 0.8
        ),
        lambda name, wanted: (
            bool(stems(wanted)) and (stems(wanted) <= stems(name) or stems(name) <= stems(wanted))
        ),
    ):
        for wanted in order.columns:
            fitting = [name for name in spare if fits(name, wanted)]  # type: ignore[no-untyped-call]
            if wanted not in found and len(fitting) == 1:
                spare.remove(found.setdefault(wanted, fitting[0]))
    missing = [wanted for wanted in order.columns if wanted not in found]
    strangers = [name for name in spare if not _is_named(name, order)]
    if len(missing) == len(strangers) <= 1:
        found |= dict(zip(missing, strangers, strict=True))
    elif missing or not order.columns:
        return {name: next((new for new, old in found.items() if old == name), name) for name in made}
    kept = {found[wanted]: wanted for wanted in order.columns}
    if others := [name for name in spare if _is_named(name, order)]:
        return {name: kept.get(name, name) for name in made if name in kept or name in others}
    return kept


def _is_named(column: str, order: Order) -> bool:
    return is_within(column, order.listing)


def fit_query(draft: Draft, order: Order) -> None:
    """In the query itself, where that is safe, so that the recipe needs no step to rename columns."""
    select = draft.tree
    if not isinstance(select, exp.Select) or select.is_star:
        return
    items = {item.alias_or_name or item.sql(): item for item in select.expressions}
    names = renaming(list(items), order)
    rest = [
        node for part, node in select.args.items() if part != "expressions" and isinstance(node, exp.Expr)
    ]
    used = {
        column.name.lower() for node in [*rest, *select.expressions] for column in node.find_all(exp.Column)
    }
    changed = {name.lower() for name, item in items.items() if names.get(name) != name and item.alias}
    if len(items) < len(select.expressions) or changed & used or any(map(_by_position, rest)):
        return
    select.set(
        "expressions",
        [
            items[old] if old == new else items[old].unalias().as_(identifier(new))
            for old, new in names.items()
        ],
    )


def _by_position(clause: exp.Expr) -> bool:
    keys = clause.expressions if isinstance(clause, exp.Group | exp.Order) else []
    return any((key.this if isinstance(key, exp.Ordered) else key).is_int for key in keys)


def add_table(bench: Bench, order: Order, step: Step) -> Table:
    """Adds a step that makes a new table, which is then the latest."""
    desk, about = bench.desk, " ".join(order.text.partition("\n- ")[0].split())
    step.name, step.about = bench.new_name("draft" if order.name else "result"), about
    bench.add(step, step.name)
    desk.latest = step.name
    desk.forget_exchanges()
    return bench.builder.tables[step.name]


def as_meant(bench: Bench, order: Order) -> Order:
    """What reads like a list of columns may be one of tables, or of values."""
    tables = bench.catalogue.tables
    columns = {squash(column.name) for table in tables for column in table.columns}
    others = {
        squash(one) for table in tables for column in table.columns for one in (table.name, *column.values)
    }
    strange = [name for name in order.columns if squash(name) in others - columns and not order.columns[name]]
    if not order.listing:
        return order
    if len(strange) == len(order.columns):
        return order.model_copy(update={"columns": {}, "listing": ""})
    wanted = {  # in "the mean of unit_price", that is only what a column is made from
        name: said
        for name, said in order.columns.items()
        if squash(name) not in columns or name not in code_names(said) or said.endswith(f" as {name}")
    }
    return order.model_copy(update={"columns": wanted})


def finish_table(bench: Bench, order: Order, before: Mapping[str, str]) -> None:
    """Gives the latest table the columns, the name and the contract that were ordered.

    `before` is what each name stood for until this order.
    """
    shown, name = bench.desk.latest, bench.desk.current[bench.desk.latest]
    names = renaming([column.name for column in bench.builder.tables[name].columns], order)
    _look_for_columns(bench, order, list(names.values()))
    step = _last_step(bench, name, names)
    is_a_source = shown in (table.name for table in bench.files.tables)
    is_itself = is_a_source and order.phase == "prepare" and not re.match(_NO_LONGER_ITSELF, name)
    if not is_a_source:
        bench.hide(shown)
    elif not is_itself:  # a later order may need its rows
        bench.show(shown, before[shown])
    wish = f"clean_{shown}" if is_itself else "result"
    is_named_well = name.startswith("result") and name not in tables_read(step)
    step.name, step.output = order.name or (name if is_named_well else bench.new_name(wish)), order.output
    promised = order.contract.model_dump(exclude_defaults=True, exclude={"references"})
    misfits = [misfit for misfit in bench.misfits if not misfit.endswith("has no rows.")]
    made = bench.add(step.model_copy(update=promised), step.name)
    bench.desk.latest, bench.misfits = step.name, misfits
    if not made.row_count:
        misfits.append(NO_ROWS)
    elif empty := [column.name for column in bench.facts(step.name).columns if not column.values]:
        misfits.append(f"Every cell of {', '.join(empty)} is empty.")


def _look_for_columns(bench: Bench, order: Order, made: list[str]) -> None:
    missing = [wanted for wanted in order.columns if wanted not in made]
    if missing and not order.listing:
        raise Fault(f"The table has no column {', '.join(missing)}.")
    values = (value for table in bench.files.tables for column in table.columns for value in column.values)
    known = {
        *map(squash, [*bench.files.names(), *bench.catalogue.names(), *bench.desk.reserved, *made, *values])
    }
    missing += [
        name for name in code_names(order.text) if order.phase != "analyse" and squash(name) not in known
    ]
    if missing:
        bench.misfits.append(f"The table has no column {', '.join(dict.fromkeys(missing))}.")


def _last_step(bench: Bench, name: str, names: dict[str, str]) -> Step:
    """The step that made the table, taken back off the desk; or else one more, to choose its columns."""
    steps, made = bench.desk.steps, [column.name for column in bench.builder.tables[name].columns]
    is_as_ordered = [*names] == [*names.values()] == made
    if is_as_ordered and steps and steps[-1].name == name and not (steps[-1].output or steps[-1].reject):
        return steps.pop()
    selected = ", ".join(written(old) + f" AS {written(new)}" * (old != new) for old, new in names.items())
    sql = f"SELECT {selected}\nFROM {name}"
    return Step(name=name, about="The columns that were asked for", sql=sql, rows="same")
