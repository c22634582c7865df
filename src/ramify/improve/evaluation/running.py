"""Each case is a run of its own. One that ended is not made again, and one that was cut off is resumed."""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from ramify.answer import Answer, Job
from ramify.dispatch.answers import recorded_answer
from ramify.dispatch.teams import BY_FIT, choose_team, load_team, team_argument
from ramify.errors import UsageError, is_an_outage
from ramify.folders import cache_folder
from ramify.improve.evaluation.cases import Case
from ramify.improve.evaluation.results import (
    Attempt,
    Header,
    Results,
    add_attempt,
    read_results,
    write_results,
)
from ramify.improve.evaluation.scorers import PASS_MARK, Scorer, match, score_of
from ramify.journal.events import Event, RunStarted
from ramify.journal.opening import open_store
from ramify.journal.summary import RunSummary, summarise
from ramify.kernel.budget import Budget
from ramify.kernel.contents import content_digest
from ramify.kernel.fingerprint import Fingerprints
from ramify.kernel.scope import digest
from ramify.kernel.task import Task, task
from ramify.models.protocol import Model, is_small_model
from ramify.running import aresume, arun


@dataclass
class Evaluation:
    team: str | Task[..., Any]
    model: Model
    file: Path
    scorer: Scorer = match
    repeats: int = 1
    concurrency: int | None = None
    budget: Budget = field(default_factory=Budget)
    """For each run."""
    on_attempt: Callable[[Attempt, bool], object] = lambda attempt, is_new: None

    def __post_init__(self) -> None:
        self._teams: dict[str, Task[..., Any]] = {}
        self._fingerprints = Fingerprints()
        self._lines: dict[tuple[str, int], Attempt] = {}
        self._scorer = self.scorer if isinstance(self.scorer, Task) else None

    async def run(self, cases: Sequence[Case]) -> list[Attempt]:
        """An attempt for each case and repeat. The file keeps others that this setup made."""
        for case in cases:
            team_argument(self._team_for(case.job)[1], case.job)
        team = "" if self.team == BY_FIT else self._fingerprints.of(self._team_for(Job(goal=""))[1])
        self._setup = digest(team, self.model.name, repr(self.budget))
        wanted = [(case, repeat) for repeat in range(1, self.repeats + 1) for case in cases]
        queue = iter(wanted)

        async def work() -> None:
            for case, repeat in queue:
                await self._attempt(case, repeat)

        with self._results_file():
            count = self.concurrency or (1 if is_small_model(self.model) else 8)
            workers = [asyncio.create_task(work()) for _ in range(min(count, len(wanted)))]
            try:
                await asyncio.gather(*workers)
            finally:
                for worker in workers:
                    worker.cancel()
                await asyncio.gather(*workers, return_exceptions=True)
        return [self._lines[case.id, repeat] for case, repeat in wanted]

    @contextmanager
    def _results_file(self) -> Iterator[None]:
        header = Header(team=getattr(self.team, "name", str(self.team)), model=self.model.name)
        if self.file.exists() and not self.file.is_file():
            raise UsageError(f"{self.file} is not a plain file. Name one for the results.")
        lock = FileLock(cache_folder() / "locks" / digest(str(self.file.resolve())))
        try:
            lock.acquire(timeout=0)
        except Timeout:
            raise UsageError(f"another evaluation is writing {self.file}. Wait, or name another.") from None
        try:
            lines = read_results(self.file).lines if self.file.exists() and self.file.stat().st_size else []
            self._lines = {(one.case, one.repeat): one for one in lines}
            try:
                self.file.parent.mkdir(parents=True, exist_ok=True)
                write_results(self.file, Results(header, lines))
            except OSError as error:
                raise UsageError(f"cannot write {self.file}: {error.strerror}. Name another file.") from None
            yield
            alike = [one for one in self._lines.values() if one.setup in ("", self._setup)]
            write_results(self.file, Results(header, alike))
        finally:
            lock.release()

    def _team_for(self, job: Job) -> tuple[str | None, Task[..., Any]]:
        if isinstance(self.team, Task):
            return None, self.team
        name = choose_team(job) if self.team == BY_FIT else self.team
        if name not in self._teams:
            self._teams[name] = load_team(name)
        return name, self._teams[name]

    async def _attempt(self, case: Case, repeat: int) -> None:
        name, team = self._team_for(job := case.job)
        made_of = (self._fingerprints.of(team), self.model.name, repr(self.budget), case.goal)
        asked = digest(*made_of, await asyncio.to_thread(content_digest, job.paths))
        earlier = self._lines.get((case.id, repeat))
        attempt = Attempt(case=case.id, repeat=repeat, run="", goal=case.goal, setup=self._setup, asked=asked)
        summary = _summary(earlier.run) if earlier and earlier.asked == asked else None

        def on_event(event: Event) -> None:
            if isinstance(event, RunStarted):
                self._keep(attempt.model_copy(update={"run": event.run}))

        is_new = summary is None or earlier is None or earlier.status == "running"
        if is_new:
            options: dict[str, Any] = {"model": self.model, "on_event": on_event, "on_question": None}
            if summary is None:
                labels = {"goal": case.goal, "eval": self.file.name, "case": case.id}
                labels |= {"team": name} if name else {}
                argument = team_argument(team, job)
                ran = await arun(team, argument, budget=self.budget, _labels=labels, check=False, **options)
            else:
                ran = await aresume(summary.record.id, team, check=False, **options)
            error = ran.error
            if error and (ran.status == "interrupted" or is_an_outage(error)):
                raise error  # an outage is no failure of the team's
            if isinstance(error, UsageError):  # its cure, such as setting a key, may change no digest
                attempt.asked = ""
            summary = _summary(ran.id)
        assert summary is not None
        scored = await self._scored(attempt, case, summary, None if is_new else earlier)
        if scored != earlier:
            self._keep(scored)
        self.on_attempt(scored, is_new)

    async def _scored(self, blank: Attempt, case: Case, run: RunSummary, earlier: Attempt | None) -> Attempt:
        answer, score, scored = recorded_answer(run), 0.0, ""
        if answer is not None and self._scorer is not None:
            scored = digest(self._fingerprints.of(self._scorer), case.model_dump_json(), answer.text)
            is_known = earlier is not None and earlier.scored == scored
            score = earlier.score if earlier and is_known else await self._judged(answer, case)
        elif answer is not None:
            score = await score_of(answer, case, self.scorer)
        known = {"run": run.record.id, "status": run.status, "usage": run.usage, "expected": case.expected}
        said = answer.text if answer else run.error or "; ".join(run.pauses.values())
        marks = {"score": score, "passed": score >= PASS_MARK, "scored": scored}
        return blank.model_copy(update={**known, **marks, "answer": said.encode(errors="replace").decode()})

    async def _judged(self, answer: Answer, case: Case) -> float:
        @task(name="score")
        async def scoring(answer: Answer, case: Case) -> float:
            return await score_of(answer, case, self.scorer)

        labels = {"goal": f"Score case {case.id}", "scoring": self.file.name}
        return (await arun(scoring, answer, case, model=self.model, _labels=labels, on_question=None)).output

    def _keep(self, attempt: Attempt) -> None:
        self._lines[attempt.case, attempt.repeat] = attempt
        add_attempt(self.file, attempt)


def answer_of(attempt: Attempt) -> Answer | None:
    summary = _summary(attempt.run)
    return recorded_answer(summary) if summary else None


def _summary(run_id: str) -> RunSummary | None:
    with open_store() as store:
        return next((summarise(store, record) for record in store.records(run_id)), None)
