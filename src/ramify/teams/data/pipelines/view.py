"""The database as a model is shown it: each table under its first name, with what has been done to it."""

from collections.abc import Mapping

from ramify.files import Database, Rows, Table
from ramify.files.engine import identifier
from ramify.recipes.query import with_tables


class View(Database):
    """It lets grounding, mending and the checks work on a half-built pipeline as they do on files."""

    def __init__(self, database: Database, tables: Mapping[str, Table]) -> None:
        vars(self).update(vars(database))
        self._database = database
        self._names = {
            shown.lower(): identifier(table.name) for shown, table in tables.items() if shown != table.name
        }
        self.tables = [table.model_copy(update={"name": shown}) for shown, table in tables.items()]

    def query(
        self,
        sql: str,
        parameters: Mapping[str, object] | None = None,
        *,
        max_rows: int = 1000,
        seconds: float = 120,
    ) -> Rows:
        real = with_tables(sql, self._names)
        return self._database.query(real, parameters, max_rows=max_rows, seconds=seconds)
