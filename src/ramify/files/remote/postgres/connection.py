"""Connecting, and the mark by which Ramify knows its own tables."""

import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace

import psycopg

from ramify.errors import RamifyError
from ramify.services.postgres import OWN_OPTIONS, Connection, cannot_connect, connect, explained
from ramify.services.urls import Url

_SETTINGS = {
    "DateStyle": "ISO, YMD",
    "TimeZone": "UTC",
    "extra_float_digits": "3",
    "lock_timeout": "60s",
    # With either of these on, the same rows can come in another order, and would pass for new data.
    "synchronize_seqscans": "off",
    "max_parallel_workers_per_gather": "0",
}


@contextmanager
def connected(url: Url, failure: str, cure: str) -> Iterator[Connection]:
    """What is not committed in the block is rolled back. A server's error is told between the two texts."""
    try:
        connection = connect(url)
    except (psycopg.Error, UnicodeError) as error:
        raise cannot_connect(url, error) from None
    try:
        with closing(connection):
            yield connection
    except psycopg.Error as error:
        raise RamifyError(f"{failure}: {explained(error)}. {cure}") from None


def begin(connection: Connection, mode: str) -> None:
    """The settings last only for the transaction, as a pooler may lend the session to others."""
    settings = "".join(f"; SET LOCAL {name} = '{value}'" for name, value in _SETTINGS.items())
    connection.execute(f"BEGIN {mode}{settings}")


def table_url(url: Url, schema: str, name: str) -> str:
    others = {option: value for option, value in url.options.items() if option not in OWN_OPTIONS}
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
