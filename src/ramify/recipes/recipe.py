"""What a recipe holds. `recipe_file` reads and writes it."""

from datetime import date
from typing import Literal

from pydantic import BaseModel, ConfigDict, field_validator

from ramify.periods import find_periods

Kind = Literal["number", "text", "date", "boolean", "other"]
Take = Literal["first", "last", "after", "before", "year", "quarter", "month", "second_month", "final_month"]
Value = bool | int | float | str | date


class Part(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Condition(Part):
    """Something that the question asked for, which the query must therefore mention."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    phrase: str
    """What the question said."""
    any_of: list[str] = []
    """It is met if any of these texts, numbers or dates appears in a literal of the query."""


class PeriodPart(Part):
    """A parameter whose value is worked out from a relative period at each run."""

    period: str
    take: Take = "first"
    """A day (`after` and `before` lie just outside the period), or the number of a year, quarter or month."""
    format: str | None = None
    """Makes the value text: a `strftime` pattern for a day, or one such as `%02d` for a number."""

    @field_validator("period")
    @classmethod
    def _is_a_period(cls, phrase: str) -> str:
        return _checked_phrase(phrase)


class Template(Part):
    """The answer's text, by the number of rows. What is left out is made by code."""

    one_row: str | None = None
    many_rows: str | None = None
    no_rows: str | None = None


class Contract(Part):
    tables: dict[str, dict[str, Kind]] = {}
    result: list[str] = []


class Recipe(Part):
    goal: str = ""
    sql: str
    inputs: list[str] = []
    periods: list[str] = []
    """The question's relative periods. A condition that names one and lists no value follows it."""
    reading: dict[str, str] = {}
    parameters: dict[str, PeriodPart | Value] = {}
    answer: Template = Template()
    conditions: list[Condition] = []
    contract: Contract = Contract()

    @field_validator("periods")
    @classmethod
    def _are_periods(cls, phrases: list[str]) -> list[str]:
        return [_checked_phrase(phrase) for phrase in phrases]


def _checked_phrase(phrase: str) -> str:
    if len(find_periods(phrase, date(2000, 1, 1))) != 1:
        raise ValueError(f'{phrase!r} is not a relative period, such as "last month" or "past 30 days"')
    return phrase
