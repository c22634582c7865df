"""Holding a new table to its order: its name, its columns and its contract."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher

from sqlglot import exp

from ramify.files import Table
from ramify.recipes.pipelines import Step
from ramify.teams.data.mending.draft import Draft, identifier
from ramify.teams.data.pipelines.bench import Bench
from ramify.teams.data.pipelines.desk import Fault
from ramify.teams.data.pipelines.operators.subject import written
from ramify.teams.data.pipelines.planning.naming import code_names
from ramify.teams.data.pipelines.planning.order import Order
from ramify.teams.data.words import split, squash, stems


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
    if len(missing) == len(strangers) and len(made) <= len(order.columns) + 1:
        found |= dict(zip(missing, strangers, strict=True))
    elif missing or not order.columns:
        return {name: next((new for new, old in found.items() if old == name), name) for name in made}
    kept = {found[wanted]: wanted for wanted in order.columns}
    if others := [name for name in spare if _is_named(name, order)]:
        return {name: kept.get(name, name) for name in made if name in kept or name in others}
    return kept


def _is_named(column: str, order: Order) -> bool:
    return f" {' '.join(split(column))} " in f" {' '.join(split(order.listing))} "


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


def finish_table(bench: Bench, order: Order) -> None:
    """Gives the latest table the columns, the name and the contract that were ordered."""
    desk = bench.desk
    shown, name = desk.latest, desk.current[desk.latest]
    made = [column.name for column in bench.builder.tables[name].columns]
    names = renaming(made, order)
    if missing := [wanted for wanted in order.columns if wanted not in names.values()]:
        problem = f"The table has no column {', '.join(missing)}."
        if not order.listing:
            raise Fault(problem)
        bench.misfits.append(problem)
    known = {
        squash(one)
        for one in [*bench.files.names(), *bench.catalogue.names(), *desk.reserved, *names.values()]
    }
    if order.phase == "build" and (
        lost := [one for one in code_names(order.text) if squash(one) not in known | {*map(squash, missing)}]
    ):
        values = {
            value for table in bench.files.tables for column in table.columns for value in column.values
        }
        bench.misfits += [f"The table has no column {one}." for one in lost if one not in values]

    last = (
        desk.steps[-1] if desk.steps and desk.steps[-1].name == name and not desk.steps[-1].output else None
    )
    if last is None or list(names.items()) != [(one, one) for one in made] or last.reject:
        selected = ", ".join(
            written(old) + f" AS {written(new)}" * (old != new) for old, new in names.items()
        )
        last = Step(
            name=name,
            about="The columns that were asked for",
            sql=f"SELECT {selected}\nFROM {name}",
            rows="same",
        )
    else:
        desk.steps.pop()
    is_changed_source = shown in bench.files.names() and not re.match(
        r"(un)?pivoted|summed|tested|described", name
    )
    wish = f"clean_{shown}" if is_changed_source else "result"
    final = order.name or (
        name
        if name.startswith("result") and last.about != "The columns that were asked for"
        else bench.new_name(wish)
    )
    promised = order.contract.model_dump(exclude_defaults=True, exclude={"references"})
    promised["key"] = promised.get("key") or last.key * all(column in names.values() for column in last.key)
    earlier = len(bench.misfits)
    if shown not in bench.files.names():
        bench.hide(shown)
    bench.add(last.model_copy(update={"name": final, "output": order.output, **promised}), final)
    del bench.misfits[earlier:]
    desk.latest = final
    if not bench.builder.tables[final].row_count:
        bench.misfits[:] = [one for one in bench.misfits if not one.endswith("has no rows.")]
        bench.misfits.append("The table has no rows.")
    elif empty := [column.name for column in bench.facts(final).columns if not column.values]:
        bench.misfits.append(f"Every cell of {', '.join(empty)} is empty.")
