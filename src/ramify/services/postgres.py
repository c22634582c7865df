"""Connecting to PostgreSQL, and telling its errors in a line."""

import os
import re
from urllib.parse import unquote

import psycopg
from psycopg.rows import TupleRow

from ramify.errors import UsageError
from ramify.services.urls import Url

Connection = psycopg.Connection[TupleRow]

OWN_OPTIONS = ("schema", "tables", "table")
_CREDENTIALS = "Check the address, and the password in the URL, PGPASSWORD or ~/.pgpass."


def connect(url: Url, **defaults: str) -> Connection:
    """`defaults` are libpq's parameters."""
    return psycopg.connect(
        psycopg.conninfo.make_conninfo(**defaults | _parameters(url)), autocommit=True, prepare_threshold=None
    )


def cannot_connect(url: Url, error: Exception) -> UsageError:
    return UsageError(f"cannot connect to {url}: {explained(error)}. {_CREDENTIALS}")


def explained(error: Exception) -> str:
    if isinstance(error, psycopg.Error) and error.diag.message_primary:
        detail = f" ({error.diag.message_detail})" if error.diag.message_detail else ""
        return " ".join(f"{error.diag.message_primary}{detail}".split())
    return " ".join(str(error).strip().partition("\n")[0].split()).removeprefix("connection failed: ")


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
    return {name: value for name, value in given.items() if value and name not in OWN_OPTIONS}
