"""Choosing runs, and turning them into lines of JSON, a run or a case at a time."""

import hashlib
import json
import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from ramify.errors import UsageError
from ramify.improve.blame.turns import History
from ramify.improve.evaluation.results import read_results
from ramify.improve.export.chat import Record, chat_record, pair_record
from ramify.improve.export.examples import Example, conversations, examples_of, preferences, rejections
from ramify.improve.export.redaction import Redactor
from ramify.improve.export.trajectories import trajectories
from ramify.journal.store import RunRecord, Store, find_run

Format = Literal["adp", "chat", "pairs"]


@dataclass
class Tally:
    records: int = 0
    redacted: int = 0
    """The records that had a secret taken out."""
    duplicates: int = 0
    runs: int = 0
    """Those that gave a record."""
    runs_left_out: Counter[str] = field(default_factory=Counter)
    replies_left_out: Counter[str] = field(default_factory=Counter)
    """Of the runs that were not left out."""


class Export:
    """`tally` is complete once `lines` has been read to its end."""

    def __init__(
        self,
        store: Store,
        form: Format,
        runs: Sequence[str] = (),
        results: Sequence[Path] = (),
        *,
        unfiltered: bool = False,
    ) -> None:
        if unfiltered and form != "adp":
            raise UsageError(
                "only --format adp can mark a failure as one, so --unfiltered needs that format."
            )
        self.tally = Tally()
        self._store, self._form, self._unfiltered, self._are_named = store, form, unfiltered, bool(runs)
        self._passed: dict[str, bool] = {}
        records = {one.id: one for one in [find_run(store, run) for run in runs] or store.records()[::-1]}
        self._groups = self._by_case(records, results) if results else [[one] for one in records.values()]

    def lines(self) -> Iterator[str]:
        redactor, seen = Redactor(os.environ), set[bytes]()
        for group in self._groups:
            for record in self._of_a_group(group):
                line = json.dumps(clean := redactor.redacted(record))
                if (mark := hashlib.sha256(line.encode()).digest()) in seen:
                    self.tally.duplicates += 1
                    continue
                seen.add(mark)
                self.tally.records += 1
                self.tally.redacted += clean != record
                yield f"{line}\n"

    def _by_case(self, records: dict[str, RunRecord], files: Sequence[Path]) -> list[list[RunRecord]]:
        attempts = {one.run: one for file in files for one in read_results(file).attempts}
        self._passed = {run: attempt.passed for run, attempt in attempts.items()}
        if self._are_named and (unscored := records.keys() - attempts.keys()):
            raise UsageError(f"run {min(unscored)} is not in those results. Leave out the run, or --results.")
        cases: dict[str, list[RunRecord]] = defaultdict(list)
        for run, attempt in attempts.items():
            if run in records:
                cases[attempt.case].append(records[run])
            elif not self._are_named:
                self.tally.runs_left_out["it is not in this journal"] += 1
        return [*cases.values()]

    def _of_a_group(self, group: Sequence[RunRecord]) -> Iterator[Record]:
        good: list[Example] = []
        bad: dict[str, list[Example]] = {}
        used: set[str] = set()
        left_out: dict[str, str] = {}
        sources: dict[Example, str] = {}
        for record in group:
            history = History(self._store, record)
            examples, flaw = examples_of(history), self._flaw(history)
            nothing = "it has no rejected reply beside an accepted one" if self._form == "pairs" else ""
            nothing = nothing or "none of its replies is fit" if examples else "no model wrote in it"
            left_out[record.id] = flaw or nothing
            if self._passed.get(record.id) is False and history.summary.status == "done":
                bad[record.id] = examples
            if flaw is None or self._unfiltered:
                good += examples
                sources |= dict.fromkeys(examples, record.id)
                for made in self._of_a_run(history, examples, flaw):
                    used.add(record.id)
                    yield made
        for run, examples in bad.items() if self._form == "pairs" else ():
            for chosen, rejected in preferences(good, [examples]):
                used |= {run, sources[chosen]}
                yield pair_record(chosen, rejected)
        self.tally.runs += len(used)
        self.tally.runs_left_out.update(reason for run, reason in left_out.items() if run not in used)

    def _of_a_run(self, history: History, examples: list[Example], flaw: str | None) -> Iterator[Record]:
        if self._form == "pairs":
            yield from (pair_record(*pair) for pair in preferences(examples, rejections(history, examples)))
            return
        self.tally.replies_left_out.update(
            [
                *(one.flaw for one in examples if one.flaw and not self._unfiltered),
                *("an edit superseded it" for node in history.superseded if node.kind == "model"),
                *(
                    "it is a choice among options"
                    for node in history.nodes
                    if "options" in node.stored_inputs and node.kind == "model"
                ),
            ]
        )
        talks = conversations(examples, flawed=self._unfiltered)
        if self._form == "chat":
            yield from map(chat_record, talks)
        else:
            yield from (one.model_dump() for one in trajectories(history, talks, flaw))

    def _flaw(self, history: History) -> str | None:
        record = history.summary.record
        if "fault" in record.labels:
            return "it is a trial with injected faults"
        if "tuning" in record.labels:
            return "`ramify tune` made it, so it holds wrong answers too"
        if self._passed.get(record.id) is False:
            return "it did not pass its case"
        if "eval" in record.labels and not (self._passed or self._are_named):
            return "`ramify eval` made it, and only --results says whether it passed"
        return history.failure
