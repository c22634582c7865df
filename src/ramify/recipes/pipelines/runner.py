"""Runs a pipeline: the sources are checked, then each step is built and checked, and then all is written."""

import hashlib
import shutil
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import filelock

from ramify.answer import Answer, Check, Evidence, ResultTable
from ramify.files import Table, open_tables
from ramify.files.engine import identifier
from ramify.folders import cache_folder
from ramify.plurals import counted
from ramify.recipes.pipelines.builder import Builder, Outcome
from ramify.recipes.pipelines.outputs import earlier_outputs, write_outputs
from ramify.recipes.pipelines.pipeline import Pipeline, Step
from ramify.recipes.pipelines.sources import find_sources

_TABLE_ROWS = 10_000
_IDLE_SECONDS = 30 * 24 * 3600


def run_pipeline(
    pipeline: Pipeline, recipe: Path, out: Path | None = None, on_step: Callable[[str], None] = lambda _: None
) -> Answer:
    """Blocks. A failed check gives an answer that is not `answered`, and writes nothing."""
    with opened(pipeline, recipe, out) as builder:
        answer = build(pipeline, builder, on_step)
        if answer.answered and out is not None:
            tables: dict[str, Table | None] = {}
            for step in pipeline.steps:
                tables |= {step.name: builder.tables[step.name]} if step.output else {}
                if step.reject:
                    name = f"{step.name}_rejected"
                    tables[name] = builder.tables[name] if builder.rejected(step) else None
            answer.files = list(map(str, write_outputs(builder.database, tables, out)))
    return answer


@contextmanager
def opened(pipeline: Pipeline, recipe: Path, out: Path | None = None) -> Iterator[Builder]:
    paths = list(map(Path, pipeline.inputs))
    earlier_results = {*(earlier_outputs(out) if out else ()), recipe.resolve()} - {
        path.resolve() for path in paths
    }
    with (
        _workspace(recipe) as workspace,
        open_tables(paths, pipeline.reading, leave_out=earlier_results, workspace=workspace) as database,
    ):
        yield Builder(database)


def build(pipeline: Pipeline, builder: Builder, on_step: Callable[[str], None] = lambda _: None) -> Answer:
    database, answer = builder.database, Answer(text="", answered=False)
    tables, problems = find_sources(database, pipeline.sources)
    for name, table in tables.items():
        builder.add_source(name, table)
        answer.evidence.append(
            Evidence(kind="source", text=f"{name}: {counted(table.row_count, 'row')} from {table.source}")
        )
        answer.warnings += [f"{name}: {warning}" for warning in table.warnings]
    if problems:
        answer.warnings += database.warnings
        outcomes = [Outcome(check=Check(name="sources", passed=False, detail=" ".join(problems)))]
    else:
        outcomes = [builder.check(name, source) for name, source in pipeline.sources.items()]
    if not _record(answer, outcomes, "The inputs have drifted, so nothing was built"):
        return answer
    for step in pipeline.steps:
        outcome = builder.build(step)
        if not _record(answer, [outcome], "A step failed, so nothing was written"):
            answer.evidence.append(Evidence(kind="sql", text=step.sql))
            return answer
        answer.evidence.append(Evidence(kind="steps", text=_progress(step, builder, outcome)))
        on_step(answer.evidence[-1].text)
    builder.drop_unused()

    outputs = {step.name: builder.tables[step.name] for step in pipeline.steps if step.output}
    last, table = list(outputs.items())[-1]
    rows = database.query(f"SELECT * FROM {identifier(table.name)} LIMIT {_TABLE_ROWS}", max_rows=_TABLE_ROWS)
    if table.row_count > _TABLE_ROWS:
        answer.warnings.append(
            f"The table holds only the first {_TABLE_ROWS:,} rows of {last}. --out DIR gets them all."
        )
    built = ", ".join(f"{name} ({counted(one.row_count, 'row')})" for name, one in outputs.items())
    answer.text = f"Built {built}." + f" The table is {last}." * (len(outputs) > 1)
    answer.answered, answer.table = True, ResultTable(columns=rows.columns, rows=rows.rows)
    return answer


def _record(answer: Answer, outcomes: Sequence[Outcome], on_failure: str) -> bool:
    answer.checks += [outcome.check for outcome in outcomes]
    answer.warnings += [warning for outcome in outcomes for warning in outcome.warnings]
    if faults := [outcome.check.detail for outcome in outcomes if not outcome.check.passed]:
        answer.text = f"{on_failure}: {' '.join(faults)}"
    return not faults


def _progress(step: Step, builder: Builder, outcome: Outcome) -> str:
    facts = [counted(builder.tables[step.name].row_count, "row")]
    facts += [f"{rejected:,} rejected"] if (rejected := builder.rejected(step)) else []
    return f"{step.name}: {', '.join(facts + ['unchanged'] * outcome.was_kept)}"


@contextmanager
def _workspace(recipe: Path) -> Iterator[Path]:
    """One for each recipe, and one run in it at a time."""
    parent = cache_folder() / "pipelines"
    folder = parent / hashlib.sha256(bytes(recipe.resolve())).hexdigest()[:32]
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with filelock.FileLock(folder / "lock"):
        (folder / "used").touch()
        for other in parent.iterdir():
            with suppress(OSError):
                if time.time() - (other / "used").stat().st_mtime > _IDLE_SECONDS:
                    shutil.rmtree(other)
        yield folder
