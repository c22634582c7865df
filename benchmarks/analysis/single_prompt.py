"""Baselines of one request each: for SQL over one table, or for a guess with no sight of a lake."""

import asyncio
import tempfile
from pathlib import Path
from typing import Any

import pandas as pd

import ramify
from benchmarks.analysis.cases import Case
from benchmarks.pipelines import single_prompt

_FOR_SQL = "Answer the question with one DuckDB SELECT and nothing else. It must give only the answer."
_UNSEEN = "Give your best guess at the answer, and nothing else. Put commas between the items of a list."


def ask_once(model: ramify.Model, case: Case) -> dict[str, Any]:
    if Path(case["path"]).is_dir():
        return _guess(model, case)
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder, "records.csv")
        pd.read_csv(case["path"], thousands=",").to_csv(table, index=False)
        reply, outputs = single_prompt.ask_once(model, case["goal"], [table], _FOR_SQL)
    return {**reply, "rows": outputs[-1].rows[:200] if outputs else None, "warnings": []}


def _guess(model: ramify.Model, case: Case) -> dict[str, Any]:
    messages = [
        ramify.Message(role="system", content=_UNSEEN),
        ramify.Message(role="user", content=case["goal"]),
    ]
    request = ramify.Request(messages=messages, prefill="Answer:", stop=["\n"], max_tokens=30)
    text = asyncio.run(model.generate(request)).message.content.removeprefix("Answer:").strip(" .*")
    items = text.split(", ") if case["answer_type"] == "list_exact" else [text]
    return {"text": text, "rows": [items], "answered": True, "warnings": [], "calls": 1, "work": []}
