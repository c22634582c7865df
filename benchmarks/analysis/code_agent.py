"""The baseline: smolagents' CodeAgent, with its own prompt, on the same model. It needs `smolagents`."""

import asyncio
import contextlib
import shutil
import tempfile
from pathlib import Path
from typing import Any

import pandas as pd
import smolagents

import ramify
from benchmarks.analysis.cases import Case

_STEPS = 3
"""After these it is asked for its final answer, which is one call more."""
_REPLY_TOKENS = 450
_PRINTED_CHARACTERS = 1500
_IMPORTS = ["pandas", "pandas.*", "numpy", "numpy.*", "scipy", "scipy.*", "sklearn", "sklearn.*", "csv"]
_ROLES = {"system": "system", "assistant": "assistant", "tool-call": "assistant"}


class _Adapter(smolagents.Model):
    def __init__(self, model: ramify.Model) -> None:
        super().__init__(model_id=model.name)
        self._model, self.calls = model, 0

    def generate(self, messages: Any, stop_sequences: Any = None, **_: Any) -> smolagents.ChatMessage:
        turns = smolagents.models.get_clean_message_list(
            messages, role_conversions=smolagents.models.tool_role_conversions, flatten_messages_as_text=True
        )
        prompt = [
            ramify.Message(role=_ROLES.get(turn["role"], "user"), content=turn["content"]) for turn in turns
        ]
        prompt[0].stable = True
        request = ramify.Request(messages=prompt, max_tokens=_REPLY_TOKENS, stop=stop_sequences or [])
        self.calls += 1
        reply = asyncio.run(self._model.generate(request))
        return smolagents.ChatMessage(role="assistant", content=reply.message.content)


def ask_code_agent(model: ramify.Model, case: Case) -> dict[str, Any]:
    """It is told the columns, so that it need not spend a step on them."""
    adapter = _Adapter(model)
    agent = smolagents.CodeAgent(
        [],
        adapter,
        max_steps=_STEPS,
        additional_authorized_imports=_IMPORTS,
        max_print_outputs_length=_PRINTED_CHARACTERS,
        verbosity_level=-1,
    )
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        table = Path(shutil.copyfile(case["path"], "data.csv"))
        columns = list(pd.read_csv(table, nrows=1).columns)
        task = (
            f"The table is in the file data.csv, which you can read with pandas. Its columns are {columns}.\n"
            f"{case['goal']}\nGive the final answer as one string in that format."
        )
        try:
            text = str(agent.run(task))
        except smolagents.AgentError as error:
            text = f"failed: {error}"
    steps = [str(getattr(step, "model_output", "")) for step in agent.memory.steps]
    return {
        "text": text,
        "rows": None,
        "answered": True,
        "warnings": [],
        "calls": adapter.calls,
        "work": steps,
    }
