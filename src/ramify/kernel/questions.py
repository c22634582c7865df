"""A question goes up the tree: to each task above that takes questions, and then to the person."""

import time
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial

from ramify.errors import UsageError
from ramify.kernel.executor import call_plain_or_async
from ramify.kernel.pauses import clocks_stopped, pause
from ramify.kernel.scope import current_place
from ramify.kernel.step import Step
from ramify.kernel.task import Task

QUESTION_PREFIX = "q-"


@dataclass(frozen=True)
class Question:
    id: str
    text: str
    options: tuple[str, ...]
    """The answers that it takes. With none, it takes any text."""
    asker: str

    def __str__(self) -> str:
        return f"{self.asker} asks: {self.text}" + (f" [{'/'.join(self.options)}]" if self.options else "")

    def match(self, answer: str) -> str | None:
        """The answer as one of the options, whatever its case, or by a first letter that is one's alone."""
        said = answer.strip()
        if not self.options:
            return said or None
        fitting = [option for option in self.options if option == said] or [
            option for option in self.options if said.casefold() in (option.casefold(), option[:1].casefold())
        ]
        return fitting[0] if len(fitting) == 1 else None


Answerer = Callable[[Question], str | Awaitable[str | None] | None]
_answerers: ContextVar[tuple[Answerer, ...]] = ContextVar("ramify_answerers", default=())


@contextmanager
def answering(answerer: Answerer) -> Iterator[None]:
    """Questions from the steps started in this block come here first. Return None to pass one up."""
    token = _answerers.set((*_answerers.get(), answerer))
    try:
        yield
    finally:
        _answerers.reset(token)


async def consult(question: str, options: Sequence[str] = (), *, person: bool = False) -> str:
    """Ask upwards, or with `person` ask only the person. If nobody answers now, the run pauses."""
    if not isinstance(question, str) or not question.strip():
        raise UsageError(f"a question must be some text, not {question!r}.")
    if isinstance(options, str) or not all(isinstance(option, str) and option for option in options):
        raise UsageError(f"a question's options must be a list of texts, not {options!r}.")
    return await _question(question, list(options), person)


async def consult_if_attended(question: str, options: Sequence[str]) -> str | None:
    """As `consult`, for a question that has a fair default: with nobody to answer, it gives None."""
    return await _passing_question(question, list(options))


async def confirm(question: str, occasion: str = "") -> bool:
    """Ask the person for a yes. A different `occasion` makes the same words a new question."""
    return await _question.keyed(occasion)(question, ["yes", "no"], True) == "yes"


def question_id(step_key: str) -> str:
    return QUESTION_PREFIX + step_key[:8]


def match_answers(answer: str | Mapping[str, str] | None, open_now: Mapping[str, str]) -> dict[str, str]:
    """Answers by the id of their questions, given the text of each that is open."""
    if answer is None:
        return {}
    if not open_now:
        raise UsageError("the run has no open question. Resume it without an answer.")
    listed = "".join(f"\n  {name}: {text}" for name, text in open_now.items())
    if isinstance(answer, str) and len(open_now) > 1:
        raise UsageError(f"{len(open_now)} questions are open, so give each answer with its id:{listed}")
    answers = dict.fromkeys(open_now, answer) if isinstance(answer, str) else dict(answer)
    for name, text in answers.items():
        if name not in open_now:
            raise UsageError(f"there is no open question {name!r}. These are open:{listed}")
        if not isinstance(text, str) or not text.strip():
            raise UsageError(f"the answer to {name} must be some text, not {text!r}.")
    return answers


async def _ask(text: str, options: list[str], person: bool) -> str:
    step = current_place("ramify.consult()")[0].step
    assert step is not None and step.scope.step is not None
    question = Question(question_id(step.key), text, tuple(options), step.scope.step.name)
    if (given := step.scope.run.answers.get(question.id)) is not None:
        if (answer := question.match(given)) is not None:
            return answer
        await pause(step, question.id, f"{question} ({given!r} is not one of those.)", make_room=True)
    answer = (None if person else await _ask_above(step, question)) or await _ask_person(step, question)
    while answer is None:
        sent = await step.scope.run.mailbox.answer_or(
            step, pause(step, question.id, str(question), make_room=True)
        )
        answer = question.match(sent or "")
    return answer


async def _ask_in_passing(text: str, options: list[str]) -> str | None:
    step = current_place("ramify.consult()")[0].step
    assert step is not None and step.scope.step is not None
    question = Question(question_id(step.key), text, tuple(options), step.scope.step.name)
    return await _ask_above(step, question) or await _ask_person(step, question)


async def _ask_above(step: Step, question: Question) -> str | None:
    above = _answerers.get()
    for nearest in reversed(range(len(above))):
        token = _answerers.set(above[:nearest])  # its own questions go further up
        try:
            if answer := await _put_to(above[nearest], step, question):
                return answer
        finally:
            _answerers.reset(token)
    return None


async def _ask_person(step: Step, question: Question) -> str | None:
    run = step.scope.run
    if run.person is None and step.origin is None:
        return None
    asking = _ask_from_a_worker(step, question) if step.origin else take_turn(step, question)
    return question.match(await run.mailbox.answer_or(step, asking) or "")


async def _ask_from_a_worker(step: Step, question: Question) -> str | None:
    assert step.origin is not None
    with clocks_stopped([one for above in step.lineage() for one in above.deadlines]):
        return await step.origin.ask_person(question)


async def take_turn(step: Step, question: Question) -> str | None:
    """The person is put one question at a time."""
    run = step.scope.run
    if (person := run.person) is None:
        return None
    with clocks_stopped([*run.deadlines, *(one for above in step.lineage() for one in above.deadlines)]):
        async with run.persons_turn:
            began = time.monotonic()
            try:
                return await _put_to(person, step, question)
            finally:
                step.settle({}, {"waited": time.monotonic() - began})


async def _put_to(answerer: Answerer, step: Step, question: Question) -> str | None:
    answer = await call_plain_or_async(partial(answerer, question), step.scope.run.executor)
    if answer is not None and not isinstance(answer, str):
        raise UsageError(f"an answer must be text, or None to pass the question on, not {answer!r}.")
    return None if answer is None else question.match(answer)


_question: Task[[str, list[str], bool], str] = Task(_ask, kind="question", name="question")
_passing_question: Task[[str, list[str]], str | None] = Task(
    _ask_in_passing, kind="question", name="question"
)
