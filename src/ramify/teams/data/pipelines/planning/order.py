"""What one agent is told to do, and what its table is then held to."""

from typing import Literal

from pydantic import BaseModel

from ramify.recipes.pipelines.pipeline import Contract
from ramify.teams.data.pipelines.desk import Doubt

RowCount = Literal["same", "at most", "at least", "any"]


class Order(BaseModel):
    text: str
    phase: Literal["prepare", "build", "analyse"]
    """To prepare is to change a table under its own name. The other two make a new one."""
    needs_operator: bool = False
    """It is worth an operator even after an earlier order was put off to the query that follows."""
    work: str | None = None
    """The operator that it calls for, if that is known."""
    is_an_order: bool = True
    """False for a remark about the data, which may call for no step."""
    name: str | None = None
    output: bool = False
    columns: dict[str, str] = {}
    """Those that the table must have, in order, with whatever was said about each."""
    listing: str = ""
    """Words in which any other column must be named, if the table is to have it beside `columns`."""
    contract: Contract = Contract()
    rows: RowCount | None = None


class Plan(BaseModel):
    orders: list[Order]
    chart: str | None = None
    """The words that ask for one."""
    doubts: list[Doubt] = []
    is_given: bool = False
    """The person listed its tables, so no model may plan others."""
    in_python: bool = False


def merged(orders: list[Order]) -> Order:
    """One order to build what all of these would."""
    text = " ".join(order.text if order.text[-1] in ".?!:" else f"{order.text}." for order in orders)
    phase = "analyse" if orders[-1].phase == "analyse" else "build"
    return orders[-1].model_copy(update={"text": text, "phase": phase, "rows": None, "work": None})
