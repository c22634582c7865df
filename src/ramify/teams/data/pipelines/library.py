"""Steps that passed their checks, kept to be tried first when a like instruction comes again."""

import re

import ramify
from ramify.recall.experience.lessons import Lesson, Lessons, if_possible, may_learn
from ramify.recall.experience.likeness import unexplained
from ramify.teams.data.pipelines.bench import Bench, at_bench
from ramify.teams.data.pipelines.desk import Desk, Kept
from ramify.teams.data.pipelines.planning.order import Order
from ramify.words import mention, squash, stem, stems

_TOKEN = re.compile(r"\d+(?:\.\d+)?(?!\w)|\w+|\S")
_MOST_CHANGES = 3
_MOST_TRIED = 2


@ramify.tool(name="look in the library", effect="pure")
def recall(desk: Desk, order: Order, way: str) -> list[Kept]:
    """With each reply put in the terms of this order."""
    words = _words(order)
    filed = []
    with if_possible():
        lessons = Lessons().filed(_key(way, words), "step") if may_learn() else []
        filed = [
            Kept.model_validate({**one.details, "reply": one.text, "run": one.run, "lesson": one.id})
            for one in sorted(lessons, key=lambda one: -one.worth)
        ]
    if not filed:
        return []
    with at_bench(desk) as bench:
        tables = {table.name: [column.name for column in table.columns] for table in bench.catalogue.tables}
        definitions, subjects = bench.brief(order.text).definitions, _subjects(bench, order)
    found = []
    for kept in filed:
        reply = adapted(kept, words, tables) if kept.definitions == definitions else None
        if reply and (not subjects or subjects.issuperset(tables.keys() & set(_TOKEN.findall(reply)))):
            found.append(kept.model_copy(update={"reply": reply}))
    return sorted(found, key=lambda kept: kept.words != words)[:_MOST_TRIED]


def _subjects(bench: Bench, order: Order) -> set[str]:
    """If the order leaves it to the rest of the goal which of several tables it is about: that table."""
    names = [table.name for table in bench.catalogue.tables]
    if (
        order.phase != "prepare"
        or len(names) == 1
        or any(mention(name, stems(order.text)) == 1 for name in names)
    ):
        return set()
    named = [name for name in names if mention(name, stems(bench.desk.goal)) == 1]
    return {bench.desk.latest or (named[0] if len(named) == 1 else "")}


def adapted(kept: Kept, words: list[str], tables: dict[str, list[str]]) -> str | None:
    """A like order differs only in numbers, and in the names of tables and columns."""
    here = {stem(squash(name)): name for table, columns in tables.items() for name in (table, *columns)}
    there = {stem(squash(name)): name for name in kept.names}
    changes: dict[str, str] = {}
    for old, new in zip(kept.words, words, strict=True):
        if old == new:
            continue
        if old[0].isdigit() and new[0].isdigit():
            pair, is_traceable = (
                (old, new),
                _TOKEN.findall(kept.reply).count(old) == kept.words.count(old) == 1,
            )
        else:
            pair = (there.get(stem(squash(old)), ""), here.get(stem(squash(new)), ""))
            is_traceable = all(pair) and pair[0] in _TOKEN.findall(kept.reply) and old not in words
        if not is_traceable or changes.setdefault(*pair) != pair[1]:
            return None
    figures = [token for token in _TOKEN.findall(kept.reply) if token[0].isdigit()]
    if any(old[0].isdigit() for old in changes) and unexplained(figures, " ".join(kept.words)):
        return None  # it may have been worked out from the one that changes
    for name, columns in kept.tables.items():
        needed = {changes.get(column, column) for column in columns}
        fitting = [table for table, has in tables.items() if needed <= set(has)]
        if changes.get(name, name) not in fitting:
            if len(fitting) != 1 or not needed:
                return None
            changes[name] = fitting[0]
    if len(changes) > _MOST_CHANGES + len(kept.tables) or not all(map(_TOKEN.fullmatch, changes.values())):
        return None
    return _TOKEN.sub(lambda token: changes.get(token[0], token[0]), kept.reply)


def entry_for(bench: Bench, order: Order, reply: str) -> Kept | None:
    """None for an order whose dates would go stale."""
    brief, named = bench.brief(order.text), set(_TOKEN.findall(reply))
    tables = {
        table.name: [column.name for column in table.columns if column.name in named]
        for table in bench.catalogue.tables
        if table.name in named
    }
    if brief.periods:
        return None
    names, run = bench.catalogue.names(), ramify.run_id()
    return Kept(
        words=_words(order), definitions=brief.definitions, tables=tables, names=names, reply=reply, run=run
    )


@ramify.tool(name="add to the library")
def keep(learnt: list[tuple[str, Kept]]) -> None:
    for way, kept in learnt if may_learn() else []:
        details, goal = kept.model_dump(exclude={"reply", "run", "lesson"}), " ".join(kept.words)
        lesson = Lesson(
            level="step", subject="pipelines", goal=goal, text=kept.reply, run=kept.run, details=details
        )
        with if_possible():
            Lessons().keep(lesson, [_key(way, kept.words)], same=(kept.words, kept.definitions, kept.tables))


def _words(order: Order) -> list[str]:
    """Case counts only in quotes, where the words may be a value to write."""
    parts = re.split(r"""("[^"]*"|(?<!\w)'[^']*')""", order.text)
    text = "".join(part if at % 2 else part.lower() for at, part in enumerate(parts))
    return [word for word in _TOKEN.findall(text.rstrip(" .,;:!?")) if word not in ("the", "please")]


def _key(way: str, words: list[str]) -> str:
    """With the model, so that asking a stronger one gets its own steps."""
    return f"{way} {len(words)} {ramify.current_model().name}"
