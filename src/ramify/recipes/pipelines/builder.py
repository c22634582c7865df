"""Building and checking one table at a time, and keeping each for as long as nothing it needs changes."""

import hashlib
import re
import shutil
import uuid
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path

from pydantic import BaseModel
from sqlglot import exp

from ramify.answer import Check
from ramify.errors import UsageError
from ramify.extras import require_extra
from ramify.files import Database, QueryError, Rows, Table
from ramify.files.engine import first_line, identifier
from ramify.kernel.errors import Rejected
from ramify.plurals import counted
from ramify.recipes.checks.sums import check_sums
from ramify.recipes.contract import misfits
from ramify.recipes.pipelines.asking.answers import Unanswered, known_answers, note_values
from ramify.recipes.pipelines.asking.tables import answers_table, distinct_values, save_answers
from ramify.recipes.pipelines.charts.points import points_of
from ramify.recipes.pipelines.completing import check_chart
from ramify.recipes.pipelines.drift.broken_rules import broken_rules
from ramify.recipes.pipelines.drift.departures import departures
from ramify.recipes.pipelines.drift.probe import Drift, Probe
from ramify.recipes.pipelines.monitor import warnings_about
from ramify.recipes.pipelines.pipeline import Ask, Chart, Contract, Step, Usual
from ramify.recipes.pipelines.python_code import BadCode, is_unsteady, parameters
from ramify.recipes.pipelines.python_steps import MEMORY_MB, STANDALONE, Sandboxed
from ramify.recipes.pipelines.rules import python_table, queries, reasons, rules
from ramify.recipes.pipelines.sparing import Stage, stages_among
from ramify.recipes.query import Query, parse, tables_named, with_tables

SECONDS = 3600
_FAULTS_SHOWN = 4
_UNSTEADY = re.compile(r"now|today|age|ago|(get_)?current_.*|localtime.*|transaction_time.*|rand.*|.*uuid.*")


class Outcome(BaseModel):
    check: Check
    warnings: list[str] = []
    was_kept: bool = False
    drifts: list[Drift] = []
    """What lies behind the check and the warnings, for a repair."""


class Builder:
    """The database's workspace holds the tables, named by a digest of all that went into them."""

    def __init__(self, database: Database, *, seconds: float = SECONDS, memory_mb: int = MEMORY_MB) -> None:
        """`seconds` is for each step, and `memory_mb` for each Python step."""
        assert database.workspace is not None
        self.database, self._workspace = database, database.workspace
        self.tables: dict[str, Table] = {}
        self.pictures: dict[str, Path] = {}
        """The PNG file of each step that has one."""
        self.sandboxed = Sandboxed(database, seconds, memory_mb)
        self._seconds = seconds
        self._on_the_way: dict[str, Table] = {}
        self._digests: dict[str, str] = {}
        self._used: set[Path] = set()
        self._versions = [version("ramify"), version("duckdb")]

    def add_source(self, name: str, table: Table) -> None:
        self.tables[name], self._digests[name] = table, self.database.version_of(table)

    def adapt(self, name: str, sql: str) -> None:
        """Puts a query of a source in that source's place. Raises `QueryError`."""
        file = self.save(sql)
        table = self.database.adopt(name, file, self.physical(sql))
        self.tables[name], self._digests[name] = table, file.stem

    def rows(self, sql: str, max_rows: int = 1) -> Rows:
        """Of a query that names the pipeline's tables. Raises `QueryError`."""
        return self.database.query(self.physical(sql), max_rows=max_rows, seconds=self._seconds)

    def probe(self, name: str) -> Probe:
        return Probe(self.database, name, self.tables[name], self.rows)

    def beside(self, names: Mapping[str, str], *, seconds: float) -> "Builder":
        """Another, for trials, that starts with only the tables in `names`, each under its new name."""
        other = Builder(self.database, seconds=seconds, memory_mb=self.sandboxed.memory_mb)
        other._used = self._used
        for ours, theirs in names.items():
            other.tables[theirs], other._digests[theirs] = self.tables[ours], self._digests[ours]
        return other

    def build(self, step: Step) -> Outcome:
        """Blocks, so call it from a worker thread. Raises `Unanswered` if a model must be asked first."""
        earlier = set(self._workspace.iterdir())
        self.pictures.pop(step.name, None)
        try:
            if step.python:
                self._adopt(step, python_table(step), self._run_python(step))
            elif step.ask:
                self._adopt(step, answers_table(step), self._save_answers(step, step.ask))
        except (BadCode, Rejected, QueryError) as error:
            return _failed_part(step, "Python" if step.python else "ask", error)
        try:
            for stage in stages_among(step, self._on_the_way | self.tables):
                self._make(step, stage)
        except QueryError as error:
            what = "SQL" if step.sql else "reject rule"
            return _failed(step.name, f"the {what} of {step.name} failed. {_explained(error)}")
        outcome = self.check(step.name, step)
        outcome.was_kept = Path(self.tables[[*queries(step)][-1]].source.path) in earlier
        if step.chart and outcome.check.passed:
            try:
                outcome.warnings += self._draw(step.name, step.chart)
            except (Rejected, QueryError, UsageError, ValueError, OverflowError) as error:
                return _failed_part(step, "chart", error)
        return outcome

    def save(self, sql: str) -> Path:
        file = self._file(self._digest([sql]), ".parquet")
        if not file.exists():
            self.database.save(self.physical(sql), file, seconds=self._seconds)
        return file

    def file_of(self, name: str) -> Path:
        """A Parquet file in the workspace with the table's rows."""
        file = Path(self.tables[name].source.path)
        return file if file in self._used else self.save(f"SELECT * FROM {identifier(name)}")

    def check(self, name: str, contract: Contract) -> Outcome:
        needs = [f"SELECT * FROM {identifier(one)}" for one in (name, *_matched(contract))]
        needs += [rule.sql for rule in rules(name, contract)]
        file = self._file(self._digest(needs, contract.model_dump_json()), ".json")
        with suppress(OSError, ValueError):
            return Outcome.model_validate_json(file.read_bytes())
        outcome = self._check(name, contract)
        if outcome.check.passed:
            file.write_text(outcome.model_dump_json(), encoding="utf-8")
        return outcome

    def physical(self, sql: str) -> str:
        """With the database's names for the pipeline's tables."""
        tables = self._on_the_way | self.tables
        return with_tables(
            sql, {name: identifier(one.name) for name, one in tables.items() if one.name != name}
        )

    def drop_unused(self) -> None:
        for file in self._workspace.iterdir():
            if file.is_dir():
                shutil.rmtree(file, ignore_errors=True)
            elif file.suffix in (".parquet", ".json", ".png", ".partial") and file not in self._used:
                file.unlink()

    def inputs_of(self, step: Step) -> list[tuple[str, Table]]:
        """Of a Python step."""
        names = parameters(step.python)
        if unknown := [name for name in names if name not in self.tables]:
            raise BadCode(f"build takes {unknown[0]}, which is no table. Use any of {', '.join(self.tables)}")
        return [(name, self.tables[name]) for name in names]

    def _make(self, step: Step, stage: Stage) -> None:
        sql = self.physical(stage.sql)
        may_be_a_view = stage.is_light and not _is_unsteady(stage.sql)
        if may_be_a_view and (view := self.database.define(stage.name, sql, seconds=self._seconds)):
            self._add(step, stage.name, view, self._digest([stage.sql]))
        else:
            self._adopt(step, stage.name, self.save(stage.sql), sql)

    def _adopt(self, step: Step, name: str, file: Path, sql: str | None = None) -> None:
        self._add(step, name, self.database.adopt(name, file, sql), file.stem)

    def _add(self, step: Step, name: str, table: Table, digest: str) -> None:
        tables = self.tables if name in queries(step) else self._on_the_way
        tables[name], self._digests[name] = table, digest

    def _run_python(self, step: Step) -> Path:
        inputs = self.inputs_of(step)
        whole = [f"SELECT * FROM {identifier(name)}" for name, _ in inputs]
        split = None if step.partition_by is None else (step.partition_by, self.sandboxed.memory_mb)
        identity = repr((step.name, step.python, split, _python_versions()))
        file = self._file(
            self._digest(whole, identity + uuid.uuid4().hex * is_unsteady(step.python)), ".parquet"
        )
        if not file.exists():
            rows = self.sandboxed.part_rows(step, inputs)
            self.sandboxed.run(step, inputs, [self.file_of(name) for name, _ in inputs], rows, file)
        if (picture := self._file(file.stem, ".png")).exists():
            self.pictures[step.name] = picture
        return file

    def _save_answers(self, step: Step, ask: Ask) -> Path:
        if ask.table not in self.tables:
            raise Rejected(f"there is no table {ask.table}. Use one of {', '.join(self.tables)}")
        values = distinct_values(self.database, step, ask, self.tables[ask.table], self._seconds)
        note_values(ask, values)
        answers = dict(sorted(known_answers(step, values).items()))
        if new := [value for value in values if value not in answers]:
            raise Unanswered(ask, new)
        if not (file := self._file(self._digest([], repr(answers)), ".parquet")).exists():
            save_answers(answers, file)
        return file

    def _draw(self, name: str, chart: Chart) -> list[str]:
        """Gives warnings. A picture that has any is not kept, so that they are given every time."""
        check_chart(chart)
        file = self._file(
            self._digest([f"SELECT * FROM {identifier(name)}"], chart.model_dump_json()), ".png"
        )
        is_whole = True
        if not file.exists():
            require_extra("analysis", "A chart")
            from ramify.recipes.pipelines.charts.drawing import draw

            draft = self._file(f"{file.stem}-draft", ".png")
            is_whole = draw(chart, points_of(self.database, self.tables[name], chart), draft)
            file = draft.replace(file) if is_whole else draft
        self.pictures[name] = file
        lacking = f"Some letters in {name}.png are shown as boxes, as no installed font has them."
        return [] if is_whole else [lacking]

    def _check(self, name: str, contract: Contract) -> Outcome:
        table = self.tables[name]
        if problems := misfits(table.model_copy(update={"name": name}), contract.columns, is_a_file=False):
            language = "Python" if isinstance(contract, Step) and contract.python else "SQL"
            return _failed(name, " ".join(problems).replace("'s SQL.", f"'s {language}."))
        listed = list(rules(name, contract))
        named = [other for rule in listed for other in tables_named(rule.sql)] + _matched(contract)
        if unknown := [other for other in named if other not in self._digests]:
            return _failed(
                name, f"the contract of {name} names {unknown[0]}, which is no source or earlier step."
            )
        probe = self.probe(name)
        drifts = list(broken_rules(probe, listed, contract.key))
        if not any(drift.kind == "error" for drift in drifts):
            named_already = {drift.column for drift in drifts}
            drifts += [one for one in departures(probe, contract.usual) if one.column not in named_already]
        if any(drift.stops for drift in drifts):
            return outcome_of(name, drifts)
        held = ["columns"] * bool(contract.columns) + [rule.kind.replace("_", " ") for rule in listed]
        held += ["as usual"] * (contract.usual != Usual() and not drifts)
        warnings = [drift.text for drift in drifts]
        if isinstance(contract, Step):
            if (
                contract.sql
                and not (sums := check_sums(Query(self.database, self.physical(contract.sql)))).passed
            ):
                return _failed(name, f"in {name}, {sums.detail}")
            if contract.rows_of and not contract.ask:
                rejected = self.rejected(contract)
                given = self.tables[contract.rows_of]
                warnings += warnings_about(self.database, contract, table, rejected, given)
        detail = ", ".join(dict.fromkeys(held)) or "it has no contract"
        return Outcome(check=Check(name=name, passed=True, detail=detail), warnings=warnings, drifts=drifts)

    def rejected(self, step: Step) -> int:
        return self.tables[f"{step.name}_rejected"].row_count if reasons(step) else 0

    def _digest(self, sqls: Sequence[str], extra: str = "") -> str:
        needs = [(sql, [self._digests.get(name) for name in tables_named(sql)]) for sql in sqls]
        extra += uuid.uuid4().hex * any(map(_is_unsteady, sqls))
        return hashlib.sha256(repr((self._versions, needs, extra)).encode()).hexdigest()[:32]

    def _file(self, digest: str, suffix: str) -> Path:
        self._used.add(file := self._workspace / f"{digest}{suffix}")
        return file


def outcome_of(name: str, drifts: Sequence[Drift]) -> Outcome:
    """Of a table that some of them stop."""
    faults = [drift.text for drift in drifts if drift.stops]
    more = [f"It has {counted(len(faults) - _FAULTS_SHOWN, 'more fault')}."] * (len(faults) > _FAULTS_SHOWN)
    check = Check(name=name, passed=False, detail=" ".join([*faults[:_FAULTS_SHOWN], *more]))
    return Outcome(check=check, warnings=[one.text for one in drifts if not one.stops], drifts=list(drifts))


def _matched(contract: Contract) -> list[str]:
    return [target.partition(".")[0] for target, _ in contract.usual.matches.values()]


@cache
def _python_versions() -> list[str]:
    require_extra("analysis", "A Python step")
    own = hashlib.sha256(b"".join(file.read_bytes() for file in sorted(STANDALONE.glob("*.py")))).hexdigest()
    return [own, *map(version, ("pandas", "numpy", "scipy", "scikit-learn", "matplotlib"))]


def _is_unsteady(sql: str) -> bool:
    """Whether it may give another result on the same tables, because it reads the clock or draws lots."""
    tree = parse(sql)
    if tree is None or tree.find(exp.TableSample):
        return True
    names = (
        call.name if isinstance(call, exp.Anonymous) else call.sql_name() for call in tree.find_all(exp.Func)
    )
    return any(_UNSTEADY.fullmatch(name.lower()) for name in names)


def _explained(error: QueryError) -> str:
    """Without the line that DuckDB quotes, which may be of our wrapping and not of the step."""
    return str(error).partition("\nLINE ")[0].strip()


def _failed_part(step: Step, part: str, error: Exception) -> Outcome:
    return _failed(step.name, f"the {part} of {step.name} failed: {first_line(error).rstrip('.')}.")


def _failed(name: str, detail: str) -> Outcome:
    return Outcome(check=Check(name=name, passed=False, detail=detail))
