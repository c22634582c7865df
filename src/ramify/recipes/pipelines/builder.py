"""Building and checking one table at a time, and keeping each for as long as nothing it needs changes."""

import hashlib
import re
import uuid
from collections.abc import Sequence
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

from pydantic import BaseModel
from sqlglot import exp

from ramify.answer import Check
from ramify.files import Database, QueryError, Table
from ramify.files.engine import first_line, identifier
from ramify.recipes.checks.sums import check_sums
from ramify.recipes.contract import misfits
from ramify.recipes.pipelines.monitor import warnings_about
from ramify.recipes.pipelines.pipeline import Contract, Step
from ramify.recipes.pipelines.rules import queries, rules
from ramify.recipes.query import Query, parse, tables_named, with_tables

_SECONDS = 3600
_OFFENDERS_SHOWN = 3
_UNSTEADY = re.compile(r"now|today|age|ago|(get_)?current_.*|localtime.*|transaction_time.*|rand.*|.*uuid.*")


class Outcome(BaseModel):
    check: Check
    warnings: list[str] = []
    was_kept: bool = False


class Builder:
    """The database's workspace holds the tables, named by a digest of all that went into them."""

    def __init__(self, database: Database) -> None:
        assert database.workspace is not None
        self.database, self._workspace = database, database.workspace
        self.tables: dict[str, Table] = {}
        self._digests: dict[str, str] = {}
        self._used: set[Path] = set()
        self._versions = [version("ramify"), version("duckdb")]

    def add_source(self, name: str, table: Table) -> None:
        self.tables[name], self._digests[name] = table, self.database.version_of(table)

    def build(self, step: Step) -> Outcome:
        earlier = set(self._workspace.iterdir())
        for name, sql in queries(step).items():
            try:
                file = self.save(sql)
                self.tables[name], self._digests[name] = (
                    self.database.adopt(name, file, self.physical(sql)),
                    file.stem,
                )
            except QueryError as error:
                return _failed(step.name, f"the SQL of {step.name} failed. {_explained(error)}")
        outcome = self.check(step.name, step)
        outcome.was_kept = file in earlier
        return outcome

    def save(self, sql: str) -> Path:
        file = self._file(self._digest([sql]), ".parquet")
        if not file.exists():
            self.database.save(self.physical(sql), file, seconds=_SECONDS)
        return file

    def check(self, name: str, contract: Contract) -> Outcome:
        needs = [f"SELECT * FROM {identifier(name)}", *(rule.sql for rule in rules(name, contract))]
        file = self._file(self._digest(needs, contract.model_dump_json()), ".json")
        with suppress(OSError, ValueError):
            return Outcome.model_validate_json(file.read_bytes())
        outcome = self._check(name, contract)
        if outcome.check.passed:
            file.write_text(outcome.model_dump_json(), encoding="utf-8")
        return outcome

    def physical(self, sql: str) -> str:
        """With the database's names for the pipeline's tables."""
        return with_tables(
            sql, {name: identifier(one.name) for name, one in self.tables.items() if one.name != name}
        )

    def drop_unused(self) -> None:
        for file in self._workspace.iterdir():
            if file.suffix in (".parquet", ".json", ".partial") and file not in self._used:
                file.unlink()

    def _check(self, name: str, contract: Contract) -> Outcome:
        table = self.tables[name]
        if problems := misfits(table.model_copy(update={"name": name}), contract.columns, is_a_file=False):
            return _failed(name, " ".join(problems))
        held = ["columns"] * bool(contract.columns)
        for rule in rules(name, contract):
            if unknown := [other for other in tables_named(rule.sql) if other not in self.tables]:
                return _failed(
                    name, f"the contract of {name} names {unknown[0]}, which is no source or earlier step."
                )
            try:
                sql = f"SELECT * FROM (\n{self.physical(rule.sql)}\n) ORDER BY 1"
                found = self.database.query(sql, max_rows=_OFFENDERS_SHOWN, seconds=_SECONDS)
            except QueryError as error:
                return _failed(name, f"the {rule.kind} rule of {name} cannot be tested. {first_line(error)}")
            if found.row_count:
                more = f", and {found.row_count - len(found.rows):,} more" * (
                    found.row_count > len(found.rows)
                )
                return _failed(
                    name, f"{rule.fault}: {', '.join(str(row[0])[:80] for row in found.rows)}{more}."
                )
            held.append(rule.kind.replace("_", " "))
        warnings = []
        if isinstance(contract, Step):
            if not (sums := check_sums(Query(self.database, self.physical(contract.sql)))).passed:
                return _failed(name, f"in {name}, {sums.detail}")
            if contract.rows_of:
                rejected = self.rejected(contract)
                warnings = [
                    *warnings_about(self.database, contract, table, rejected, self.tables[contract.rows_of])
                ]
        detail = ", ".join(dict.fromkeys(held)) or "it has no contract"
        return Outcome(check=Check(name=name, passed=True, detail=detail), warnings=warnings)

    def rejected(self, step: Step) -> int:
        return self.tables[f"{step.name}_rejected"].row_count if step.reject else 0

    def _digest(self, sqls: Sequence[str], extra: str = "") -> str:
        needs = [(sql, [self._digests.get(name) for name in tables_named(sql)]) for sql in sqls]
        extra += uuid.uuid4().hex * any(map(_is_unsteady, sqls))
        return hashlib.sha256(repr((self._versions, needs, extra)).encode()).hexdigest()[:32]

    def _file(self, digest: str, suffix: str) -> Path:
        self._used.add(file := self._workspace / f"{digest}{suffix}")
        return file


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


def _failed(name: str, detail: str) -> Outcome:
    return Outcome(check=Check(name=name, passed=False, detail=detail))
