"""Ramify: a runtime for trees of agents. Each public name is imported when it is first used."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ramify.agents.agent import Agent
    from ramify.agents.remote.agent import RemoteAgent
    from ramify.answer import Answer, Check, Evidence, Job, ResultTable, Turn, WebAccess
    from ramify.dispatch.team_file import load_agent
    from ramify.errors import ModelError, PromptTooLong, RamifyError, ReplyTruncated, UsageError
    from ramify.journal.events import Event
    from ramify.journal.store import JournalError
    from ramify.journal.tree import Node, Usage
    from ramify.kernel.artifact import Artifact
    from ramify.kernel.budget import Budget
    from ramify.kernel.concurrency import map, race
    from ramify.kernel.context import (
        deps,
        feedback,
        grants,
        idempotency_key,
        note,
        now,
        random,
        run_id,
        seconds_left,
    )
    from ramify.kernel.errors import BudgetExceeded, Denied, Rejected, RunPaused, TimedOut
    from ramify.kernel.grants import Authority, Grants
    from ramify.kernel.outcome import Run
    from ramify.kernel.questions import Question, answering, consult
    from ramify.kernel.task import Task, task, tool
    from ramify.models.calls import ask, choose, generate
    from ramify.models.ladder import Ladder
    from ramify.models.protocol import (
        Bound,
        CallUsage,
        Choice,
        Message,
        Model,
        Reply,
        Request,
        ToolCall,
        ToolSpec,
    )
    from ramify.models.selection import current_model
    from ramify.models.streaming import TextDelta
    from ramify.recall.catalogue.catalogue import Added, Catalogue, FoundTool
    from ramify.recall.experience.lessons import Experience, Lesson
    from ramify.recall.memory.recollection import Recollection
    from ramify.recall.memory.scope import Memory
    from ramify.running import aresume, arun, resume, run, stream
    from ramify.tools.mcp.toolset import McpServers
    from ramify.tools.openapi.toolset import OpenApi
    from ramify.tools.sandbox.toolset import Sandbox

__all__ = [
    "Added",
    "Agent",
    "Answer",
    "Artifact",
    "Authority",
    "Bound",
    "Budget",
    "BudgetExceeded",
    "CallUsage",
    "Catalogue",
    "Check",
    "Choice",
    "Denied",
    "Event",
    "Evidence",
    "Experience",
    "FoundTool",
    "Grants",
    "Job",
    "JournalError",
    "Ladder",
    "Lesson",
    "McpServers",
    "Memory",
    "Message",
    "Model",
    "ModelError",
    "Node",
    "OpenApi",
    "PromptTooLong",
    "Question",
    "RamifyError",
    "Recollection",
    "Rejected",
    "RemoteAgent",
    "Reply",
    "ReplyTruncated",
    "Request",
    "ResultTable",
    "Run",
    "RunPaused",
    "Sandbox",
    "Task",
    "TextDelta",
    "TimedOut",
    "ToolCall",
    "ToolSpec",
    "Turn",
    "Usage",
    "UsageError",
    "WebAccess",
    "answering",
    "aresume",
    "arun",
    "ask",
    "choose",
    "consult",
    "current_model",
    "deps",
    "feedback",
    "generate",
    "grants",
    "idempotency_key",
    "load_agent",
    "map",
    "note",
    "now",
    "race",
    "random",
    "resume",
    "run",
    "run_id",
    "seconds_left",
    "stream",
    "task",
    "tool",
]

_NAMES_BY_MODULE = {
    "agents.agent": "Agent",
    "agents.remote.agent": "RemoteAgent",
    "answer": "Answer Check Evidence Job ResultTable Turn WebAccess",
    "dispatch.team_file": "load_agent",
    "errors": "ModelError PromptTooLong RamifyError ReplyTruncated UsageError",
    "journal.events": "Event",
    "journal.store": "JournalError",
    "journal.tree": "Node Usage",
    "kernel.artifact": "Artifact",
    "kernel.budget": "Budget",
    "kernel.concurrency": "map race",
    "kernel.context": "deps feedback grants idempotency_key note now random run_id seconds_left",
    "kernel.errors": "BudgetExceeded Denied Rejected RunPaused TimedOut",
    "kernel.grants": "Authority Grants",
    "kernel.outcome": "Run",
    "kernel.questions": "Question answering consult",
    "kernel.task": "Task task tool",
    "models.calls": "ask choose generate",
    "models.ladder": "Ladder",
    "models.protocol": "Bound CallUsage Choice Message Model Reply Request ToolCall ToolSpec",
    "models.selection": "current_model",
    "models.streaming": "TextDelta",
    "recall.catalogue.catalogue": "Added Catalogue FoundTool",
    "recall.experience.lessons": "Experience Lesson",
    "recall.memory.recollection": "Recollection",
    "recall.memory.scope": "Memory",
    "running": "aresume arun resume run stream",
    "tools.mcp.toolset": "McpServers",
    "tools.openapi.toolset": "OpenApi",
    "tools.sandbox.toolset": "Sandbox",
}

if not TYPE_CHECKING:  # so that a type checker still reports a misspelt name

    def __getattr__(name):
        if name in ("events", "motion", "patterns", "skills", "testing"):
            return importlib.import_module(f"ramify.{name}")
        for module, names in _NAMES_BY_MODULE.items():
            if name in names.split():
                globals()[name] = getattr(importlib.import_module(f"ramify.{module}"), name)
                return globals()[name]
        raise AttributeError(f"module 'ramify' has no attribute {name!r}")

    def __dir__():
        return list(__all__)
