"""Reading users' tables, and querying them safely."""

from ramify.files.database import Database
from ramify.files.discovery import holds_only_documents
from ramify.files.guard import QueryError
from ramify.files.remote.opening import open_tables
from ramify.files.remote.origins import as_given
from ramify.files.schema import Column, ForeignKey, Rows, Source, Table
from ramify.files.series import undated_words

__all__ = [
    "Column",
    "Database",
    "ForeignKey",
    "QueryError",
    "Rows",
    "Source",
    "Table",
    "as_given",
    "holds_only_documents",
    "open_tables",
    "undated_words",
]
