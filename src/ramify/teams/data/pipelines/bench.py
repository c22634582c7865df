"""A desk with its files open: where steps are tried, on samples and then on everything."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from ramify.errors import UsageError
from ramify.files import Table
from ramify.files.names import unused_name
from ramify.recipes.pipelines import Builder, Pipeline, Step, completed_step, tables_read
from ramify.recipes.pipelines.workshop import opened
from ramify.recipes.query import kind_of
from ramify.teams.data.catalogue import Catalogue, TableFacts, quoted
from ramify.teams.data.grounding.brief import Brief, brief_for
from ramify.teams.data.grounding.links import find_links
from ramify.teams.data.grounding.profile import profile_table
from ramify.teams.data.inputs import catalogue_of
from ramify.teams.data.mending.draft import Draft
from ramify.teams.data.pipelines.desk import Desk, Doubt, Fault
from ramify.teams.data.pipelines.planning.naming import step_name
from ramify.teams.data.pipelines.sampling import sample_sizes, samples
from ramify.teams.data.pipelines.view import View

_SAMPLE_SECONDS = 60
_WHATEVER_THE_ROWS = re.compile(r"\b(Name|Syntax|Attribute|Type|Import|ModuleNotFound)Error\b")
"""Python may fail on a sample only because a row that it looks for is not there."""
_BESIDE_THE_DAY_BEFORE = re.compile(r"\b(today|yesterday|(?:this|last) (?:week|month|year))['’]s", re.I)
"""In "today's less yesterday's", today is any row's day."""
_IN_PASSING = re.compile(r"\b(today|tomorrow|yesterday|(this|next) week)\b", re.I)
"""Where no table has a date, these say when the result is needed."""


class Bench:
    def __init__(self, desk: Desk, builder: Builder) -> None:
        self.desk, self.builder = desk.model_copy(deep=True), builder
        self.files = catalogue_of(builder.database)
        self.doubts: list[Doubt] = []
        self.assumed: dict[str, str] = {}
        """By question, the option that an earlier writing of the step took."""
        self.misfits: list[str] = []
        """Signs that a step which works is not what was asked for."""
        self.oddities = 0
        """Fainter signs, which only choose between two writings."""
        self.remarks: list[str] = []
        self._facts: dict[str, TableFacts] = {}
        tables = {table.name: table for table in builder.database.tables}
        for name, real in desk.sources.items():
            self._take_in(name, tables[real])
        for step in desk.steps:
            builder.build(step)

    @cached_property
    def view(self) -> View:
        tables = {shown: self.builder.tables[name] for shown, name in self.desk.current.items()}
        return View(self.builder.database, tables)

    @cached_property
    def catalogue(self) -> Catalogue:
        """Of the view."""
        if all(self.desk.sources.get(name) == shown for shown, name in self.desk.current.items()):
            tables = [self.facts(name) for name in self.desk.current.values()]
            links = [link for link in self.files.links if {link.table, link.target} <= {*self.desk.current}]
            return Catalogue(tables=tables, links=links)
        tables = [self.facts(n).model_copy(update={"name": shown}) for shown, n in self.desk.current.items()]
        catalogue = Catalogue(tables=tables, links=find_links(self.view, tables))
        known = {(link.table, link.columns) for link in catalogue.links}
        for link in [*self.desk.links, *self.files.links]:  # too few matches may be left to find it again
            ours, theirs = catalogue.table(link.table), catalogue.table(link.target)
            if ours and theirs and (link.table, link.columns) not in known:
                is_whole = all(map(ours.column, link.columns)) and all(map(theirs.column, link.references))
                catalogue.links += [link] * is_whole
        return catalogue

    def add_source(self, name: str, table: Table, shown_as: str) -> None:
        self.desk.sources[name] = table.name
        self._take_in(name, table)
        self.show(shown_as, name)

    def _take_in(self, name: str, table: Table) -> None:
        self.builder.add_source(name, table)
        if facts := self.files.table(table.name):
            self._facts[name] = facts

    def facts(self, name: str) -> TableFacts:
        """Of a source or a step."""
        if name not in self._facts:
            self._facts[name] = profile_table(self.builder.database, self.builder.tables[name])
        return self._facts[name]

    def brief(self, text: str) -> Brief:
        text = (
            _BESIDE_THE_DAY_BEFORE.sub("", text)
            if len({*_BESIDE_THE_DAY_BEFORE.findall(text.lower())}) > 1
            else text
        )
        if not any(
            one.kind in ("date", "timestamp") for table in self.catalogue.tables for one in table.columns
        ):
            text = _IN_PASSING.sub("", text)
        return brief_for(
            self.view,
            self.catalogue,
            text,
            [],
            self.desk.today,
            self.desk.rope,
            corrections=self.desk.inputs.corrections,
        )

    def contents(self) -> str:
        """A digest of the latest table's values, whatever the order of its rows and columns."""
        table = self.builder.tables[self.desk.current[self.desk.latest]]
        cells = [
            f"hash(round(CAST({quoted(one.name)} AS DOUBLE), 6) + 0)"
            if kind_of(one.type) == "number"
            else f"hash(CAST({quoted(one.name)} AS VARCHAR))"
            for one in table.columns
        ]
        sql = f"SELECT CAST(sum(hash(list_sort([{', '.join(cells)}]))) AS VARCHAR) FROM {quoted(table.name)}"
        return str(self.builder.database.query(sql, seconds=600).rows[0][0])

    def new_name(self, wish: str) -> str:
        taken = [*self.desk.reserved, *self.builder.tables, *(one.name for one in self.files.tables)]
        return unused_name(step_name(wish), taken)

    def decide(self, question: str, options: dict[str, str]) -> str:
        """The person's answer, or for now the first option. The agent then asks, if anyone is there."""
        if (earlier := self.assumed.get(question)) in options:
            options = {earlier: options[earlier]} | options
        if question not in self.desk.answers:
            self.doubts.append(Doubt(question=question, options=options))
        return self.desk.answers.get(question, next(iter(options)))

    def own_up(self, draft: Draft) -> None:
        """To what code has changed in a model's SQL."""
        self.remarks += [mend.text for mend in draft.mends]
        self.desk.assumptions += [f"Code {mend.text}." for mend in draft.mends if mend.guess]
        self.desk.warnings += draft.warnings

    def add(self, step: Step, shown_as: str) -> Table:
        """Raises `Fault`, or `Unanswered` if a model must first be asked about some rows."""
        try:
            step = completed_step(step, [*self.desk.sources, *(one.name for one in self.desk.steps)])
        except UsageError as error:
            raise Fault(str(error)) from None
        self._facts.pop(step.name, None)
        self._try_on_samples(step)
        outcome = self.builder.build(step)
        if not outcome.check.passed:
            raise Fault(outcome.check.detail)
        self.desk.steps.append(step)
        self.show(shown_as, step.name)
        self.misfits += outcome.warnings
        return self.builder.tables[step.name]

    def show(self, shown_as: str, name: str) -> None:
        self.desk.current[shown_as] = name
        self._forget()

    def hide(self, shown_as: str) -> None:
        del self.desk.current[shown_as]
        self._forget()

    def _forget(self) -> None:
        for stale in ("view", "catalogue"):
            vars(self).pop(stale, None)

    def _try_on_samples(self, step: Step) -> None:
        read = tables_read(step)
        tables = [self.facts(name).model_copy(update={"name": name}) for name in read]
        sizes = [] if step.ask else sample_sizes(tables)
        if not sizes:
            return
        links = [
            link.model_copy(update={"table": ours, "target": theirs})
            for link in self.catalogue.links
            if (ours := self.desk.current[link.table]) in read
            if (theirs := self.desk.current[link.target]) in read
        ]
        whole = {name: f"whole_{at}" for at, name in enumerate(read)}
        for size in sizes:
            trial = self.builder.beside(whole, seconds=_SAMPLE_SECONDS)
            drawn = samples(Catalogue(tables=tables, links=links), whole, size)
            if not all(trial.build(Step(name=name, sql=sql)).check.passed for name, sql in drawn):
                return
            check = trial.build(step.model_copy(update={"references": {}, "not_null": [], "key": []})).check
            if not check.passed and (step.sql or _WHATEVER_THE_ROWS.search(check.detail)):
                raise Fault(check.detail)
            self.remarks.append(f"tried on {size:,} rows")


@contextmanager
def at_bench(desk: Desk) -> Iterator[Bench]:
    pipeline, out = (
        Pipeline.model_construct(reading=desk.inputs.reading),
        Path(desk.out) if desk.out else None,
    )
    with opened(pipeline, Path(desk.recipe), out, paths=desk.inputs.paths) as builder:
        yield Bench(desk, builder)
