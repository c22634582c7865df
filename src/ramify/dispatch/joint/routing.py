"""Whether a question is for the documents or the tables."""

from pathlib import Path

from ramify.kernel.context import note
from ramify.kernel.task import task
from ramify.models.calls import choose
from ramify.models.examples import lesson
from ramify.models.protocol import Message

_STOCK = "Documents: leave policy, board minutes\nTables: shifts(staff_id, day, hours, overtime_pay)"
_ROUTING = lesson(
    "Say where each question is best looked up. Tables give totals, counts, costs and lists of records. "
    "Documents give rules, terms, reasons and what was said.",
    {
        f"{_STOCK}\nQuestion: {question}": f"Answer: {place}"
        for question, place in {
            "How did the overtime rules change?": "documents",
            "What did it cost us?": "tables",
            "Who worked the most hours in May?": "tables",
            "How many days of leave may staff take?": "documents",
        }.items()
    },
)


@task
async def route(question: str, titles: str, tables: str) -> float:
    """How likely it is to be for the tables."""
    asked = f"Documents: {titles}\nTables: {tables}\nQuestion: {question:.500}"
    odds = await choose([*_ROUTING, Message(role="user", content=asked)], ["documents", "tables"])
    note(f"{question} To the {max(odds, key=odds.__getitem__)}.")
    return odds["tables"]


def titles_of(documents: list[Path]) -> str:
    files = [file for path in documents for file in (sorted(path.iterdir())[:8] if path.is_dir() else [path])]
    return f"{', '.join(file.stem.replace('_', ' ') for file in files[:8]) or 'the web':.200}"
