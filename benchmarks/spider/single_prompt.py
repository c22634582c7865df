"""The baseline: the same model asked once, with the bare schema, and its SQL run on SQLite.

As a script it answers one question, for timing from a fresh process: single_prompt.py MODEL CASE_JSON
"""

import asyncio
import json
import sqlite3
import sys
import time
from collections.abc import Awaitable, Callable
from contextlib import closing
from typing import Any

from benchmarks.spider.cases import Case, connect
from ramify.models.protocol import Message, Reply, Request
from ramify.models.registry import resolve_model


async def ask_once(
    generate: Callable[[Request], Awaitable[Reply]], case: Case, *, cache: bool
) -> dict[str, Any]:
    with closing(connect(case)) as connection:
        messages = [
            Message(role="system", content="Answer with one SQLite query and nothing else."),
            Message(role="user", content=_schema(connection), stable=cache),
            Message(role="user", content=f"Question: {case['question']}"),
        ]
        request = Request(messages=messages, prefill="```sql\n", stop=["```", ";"], max_tokens=200)
        sql = (await generate(request)).message.content.removeprefix(request.prefill)
        deadline = time.monotonic() + 30
        connection.set_progress_handler(lambda: time.monotonic() > deadline, 10_000)
        try:
            return {"sql": sql, "rows": connection.execute(sql).fetchall()}
        except sqlite3.Error:
            return {"sql": sql, "rows": None}


def _schema(connection: sqlite3.Connection) -> str:
    tables, keys = [], []
    for (name,) in connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall():
        columns = [row[1] for row in connection.execute(f'PRAGMA table_info("{name}")')]
        tables.append(f"{name}({', '.join(columns)})")
        keys += [
            f"{name}.{k[3]} = {k[2]}.{k[4]}" for k in connection.execute(f'PRAGMA foreign_key_list("{name}")')
        ]
    return "\n".join(["Tables:", *tables, "Foreign keys:", *keys])


if __name__ == "__main__":
    print(
        json.dumps(
            asyncio.run(ask_once(resolve_model(sys.argv[1]).generate, json.loads(sys.argv[2]), cache=False))
        )
    )
