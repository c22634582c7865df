"""A pipeline in the making, as it is handed from one agent to the next."""

from datetime import date

from pydantic import BaseModel

from ramify import Rejected
from ramify.recipes.pipelines.pipeline import Step
from ramify.teams.data.catalogue import Link
from ramify.teams.data.inputs import Inputs
from ramify.teams.data.rope import Rope


class Kept(BaseModel):
    """A step in the library."""

    words: list[str]
    definitions: list[str]
    tables: dict[str, list[str]]
    """Those that the reply names, with the columns that it names."""
    names: list[str]
    """Of every table and column that there was."""
    reply: str
    run: str
    lesson: str = ""


class Desk(BaseModel):
    goal: str
    is_tabular: bool = True
    """Tables are wanted, and not figures."""
    inputs: Inputs
    recipe: str
    """The tables that are built while trying steps are cached under this name."""
    out: str | None
    today: date
    rope: Rope
    asked: str = ""
    """Every order of the plan."""
    reserved: list[str] = []
    """The names of the tables asked for, which no source or other step may take."""
    sources: dict[str, str] = {}
    """For each source's name in the pipeline, its name in the database."""
    current: dict[str, str] = {}
    """For each name that a model is shown, the source or the latest step that it stands for."""
    steps: list[Step] = []
    answers: dict[str, str] = {}
    """What the person said, by question."""
    assumptions: list[str] = []
    warnings: list[str] = []
    latest: str = ""
    """The table that was last changed or made, as a model is shown it."""
    schema_shown: str = ""
    exchanges: dict[str, str] = {}
    """The instructions since `schema_shown`, each with the calls that carried it out."""
    hints: dict[str, str] = {}
    """By name, what each flag means that a step has added."""
    links: list[Link] = []
    """Those that a step has made, between tables as a model is shown them."""
    learnt: list[tuple[str, Kept]] = []
    """For the library, if all goes well. Each is with the way in which it was written."""
    reused: list[str] = []

    def forget_exchanges(self) -> None:
        self.schema_shown, self.exchanges = "", {}


class Doubt(BaseModel):
    """A choice that the goal leaves open, and that changes the result."""

    question: str
    options: dict[str, str]
    """For each answer, the assumption that it stands for. The first is taken when nobody is there to ask."""


class Fault(Rejected):
    """What is wrong with a step, in words from which a model can mend it."""
