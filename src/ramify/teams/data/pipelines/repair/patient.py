"""A pipeline with its files open, on which mends are tried."""

from dataclasses import dataclass
from functools import cached_property

from ramify.files import Column, QueryError, Table
from ramify.recipes.pipelines import Builder, Contract, Pipeline
from ramify.recipes.pipelines.builder import SECONDS
from ramify.recipes.pipelines.drift.probe import Drift, Probe
from ramify.recipes.pipelines.sources import column_drifts
from ramify.teams.data.pipelines.bench import Bench
from ramify.teams.data.pipelines.repair.changes import Change, Mend, change_for


@dataclass
class Patient:
    pipeline: Pipeline
    bench: Bench
    files: dict[str, Table]
    """Each source's table, before any adapter."""

    @property
    def builder(self) -> Builder:
        return self.bench.builder

    def probe(self, source: str) -> Probe:
        return self.builder.probe(source)

    def column(self, source: str, name: str) -> Column | None:
        columns = self.builder.tables[source].columns
        return next((one for one in columns if one.name.lower() == name.lower()), None)

    @cached_property
    def code(self) -> str:
        """Of all the steps, in lower case."""
        steps = self.pipeline.steps
        parts = (
            (one.sql, one.python, one.ask.column if one.ask else "", *one.reject.values()) for one in steps
        )
        return "\n".join(text for part in parts for text in part).lower()

    def change(self, mend: Mend) -> Change:
        return change_for(self.pipeline, mend, self.files[mend.source])

    def trial(self, mend: Mend) -> Builder | None:
        """The sources as they would be, or None if the mend does not run."""
        trial = self.builder.beside({name: name for name in self.files}, seconds=SECONDS)
        try:
            trial.adapt(mend.source, mend.sql)
        except QueryError:
            return None
        return trial

    def drifts_after(self, mend: Mend, table: str, contract: Contract) -> list[Drift] | None:
        if (trial := self.trial(mend)) is None:
            return None
        return list(column_drifts(trial.probe(table), contract)) or trial.check(table, contract).drifts

    def curing(self, drift: Drift, mends: list[Mend]) -> list[Mend]:
        """Those that cure it, and of them those that leave its column with the least else amiss."""
        contract = self.pipeline.sources[drift.table]
        contract = contract.of_column(drift.column) if drift.column else contract
        amiss = [
            (sum(1 + one.stops for one in left), mend)
            for mend in mends
            if (left := self.drifts_after(mend, drift.table, contract)) is not None
            if all((one.kind, one.column) != (drift.kind, drift.column) for one in left)
        ]
        return [mend for count, mend in amiss if count == min(count for count, _ in amiss)]
