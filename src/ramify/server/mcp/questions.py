"""A run's questions: which are open, which the caller may answer, and the form that the person sees."""

import json
from collections.abc import Collection, Sequence

from mcp.types import ElicitRequestFormParams, ElicitResult
from pydantic import BaseModel, ConfigDict

from ramify.errors import UsageError
from ramify.journal.opening import open_store
from ramify.journal.store import RunRecord, Store, read_stored
from ramify.journal.summary import RunSummary, summarise
from ramify.journal.tree import Tree
from ramify.kernel.questions import question_id


class OpenQuestion(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)

    id: str
    text: str
    options: list[str]
    """The answers that it takes. With none, it takes any text."""
    person_only: bool
    """It is an approval or the like, which `resume` cannot answer."""


def open_questions(store: Store, summary: RunSummary) -> list[OpenQuestion]:
    found = []
    for node in Tree(store.events(summary.record.id)).nodes.values() if summary.pauses else ():
        if node.kind == "question" and (name := question_id(node.key)) in summary.pauses:
            asked = {key: json.loads(read_stored(store, value)) for key, value in node.stored_inputs.items()}
            only = asked.get("person") is not False
            found.append(
                OpenQuestion(id=name, text=asked["text"], options=asked["options"], person_only=only)
            )
    return found


def refuse_callers_approval(record: RunRecord, answered: Collection[str]) -> None:
    if not answered:
        return
    with open_store() as store:
        questions = {one.id: one for one in open_questions(store, summarise(store, record))}
    for name in answered:
        if name not in questions:
            raise UsageError(
                f"there is no open question {name!r}. Open now: {', '.join(questions) or 'none'}."
            )
        if questions[name].person_only:
            raise UsageError(f"`resume` cannot answer {name}. {how_the_person_answers(record.id, name)}")


def how_the_person_answers(run: str, question: str) -> str:
    return (
        f"Only the person may answer {question}, so do not do it for them. They can run "
        f"`ramify resume {run} --answer {question}=ANSWER` in a terminal. Then `resume` gives the result."
    )


def form_for(text: str, options: Sequence[str]) -> ElicitRequestFormParams:
    answer = {"type": "string", "title": "Answer", **({"enum": list(options)} if options else {})}
    schema = {"type": "object", "properties": {"answer": answer}, "required": ["answer"]}
    return ElicitRequestFormParams(message=text, requested_schema=schema)


def answer_in(response: object) -> str | None:
    """None, which pauses the run, unless the person filled the form in."""
    if not isinstance(response, ElicitResult) or response.action != "accept":
        return None
    answer = (response.content or {}).get("answer")
    return answer if isinstance(answer, str) and answer.strip() else None
