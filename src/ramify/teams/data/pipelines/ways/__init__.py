"""The ways to write a step."""

from collections.abc import Callable
from dataclasses import dataclass

from ramify import Request
from ramify.teams.data.pipelines.bench import Bench
from ramify.teams.data.pipelines.planning.order import Order
from ramify.teams.data.pipelines.ways import by_columns, by_operator, by_python, by_sql
from ramify.teams.data.pipelines.ways.blanks import Blanks


@dataclass(frozen=True)
class Way:
    request: Callable[[Bench, Order], Request | Blanks | None]
    """None if the order is not one for this way."""
    carry_out: Callable[[Bench, Order, str], bool]
    """Puts a reply's steps on the bench, or raises `Fault`. False if the model passed."""


WAYS = {
    "operator": Way(by_operator.request, by_operator.carry_out),
    "columns": Way(by_columns.request, by_columns.carry_out),
    "sql": Way(by_sql.request, by_sql.carry_out),
    "python": Way(by_python.request, by_python.carry_out),
}
