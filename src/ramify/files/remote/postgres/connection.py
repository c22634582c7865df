"""Connecting, and the mark by which Ramify knows its own tables."""

import os
import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from urllib.parse import unquote

import psycopg
from psycopg.rows import TupleRow

from ramify.errors import RamifyError, UsageError
from ramify.files.remote.urls import Url

Connection = psycopg.Connection[TupleRow]

_OWN_OPTIONS = ("schema", "tables", "table")
_SETTINGS = {
    "DateStyle": "ISO, YMD",
    "TimeZone": "UTC",
    "extra_float_digits": "3",
    "lock_timeout": "60s",
    # With either of these on, the same rows can come in another order, and would pass for new data.
    "synchronize_seqscans": "off",
    "max_parallel_workers_per_gather": "0",
}
_CREDENTIALS = "Check the address, and the password in the URL, PGPASSWORD or ~/.pgpass."


@contextmanager
def connected(url: Url, failure: str, cure: str) -> Iterator[Connection]:
    """What is not committed in the block is rolled back. A server's error is told between the two texts."""
    try:
        connection = psycopg.connect(
            psycopg.conninfo.make_conninfo(**_parameters(url)), autocommit=True, prepare_threshold=None
        )
    except (psycopg.Error, UnicodeError) as error:
        raise UsageError(f"cannot connect to {url}: {explained(error)}. {_CREDENTIALS}") from None
    try:
        with closing(connection):
            yield connection
    except psycopg.Error as error:
        raise RamifyError(f"{failure}: {explained(error)}. {cure}") from None


def begin(connection: Connection, mode: str) -> None:
    """The settings last only for the transaction, as a pooler may lend the session to others."""
    settings = "".join(f"; SET LOCAL {name} = '{value}'" for name, value in _SETTINGS.items())
    connection.execute(f"BEGIN {mode}{settings}")


def explained(error: Exception) -> str:
    if isinstance(error, psycopg.Error) and error.diag.message_primary:
        detail = f" ({error.diag.message_detail})" if error.diag.message_detail else ""
        return " ".join(f"{error.diag.message_primary}{detail}".split())
    return " ".join(str(error).strip().partition("\n")[0].split()).removeprefix("connection failed: ")


def table_url(url: Url, schema: str, name: str) -> str:
    others = {option: value for option, value in url.options.items() if option not in _OWN_OPTIONS}
    return str(replace(url, options=others | {"tables": f"{schema}.{name}"}))


def mark(name: str, batch: str) -> str:
    """It holds the name, so that a table that someone has renamed is theirs."""
    return (
        f"Written by Ramify as {name}, in batch {batch}. Remove this comment to keep it from being replaced."
    )


def batch_of(name: str, comment: str | None) -> str | None:
    """None unless Ramify wrote the table."""
    found = re.search(rf"Written by Ramify as {re.escape(name)}, in batch (\w+)\.", comment or "")
    return found[1] if found else None


def _parameters(url: Url) -> dict[str, str]:
    places = [re.fullmatch(r"\[?(.*?)\]?(?::(\d+))?", one) for one in url.place.split(",")]
    hosts, ports = zip(*((unquote(one[1]), one[2] or "") for one in places if one), strict=True)
    given = {
        "host": ",".join(hosts),
        "port": ",".join(ports) if any(ports) else "",
        "user": url.user,
        "dbname": url.path,
        "connect_timeout": "" if "PGCONNECT_TIMEOUT" in os.environ else "15",
        "fallback_application_name": "ramify",
        "client_encoding": "UTF8",
        **url.options,
        **url.secrets,
    }
    return {name: value for name, value in given.items() if value and name not in _OWN_OPTIONS}
