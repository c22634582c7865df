"""A refund desk of four agents over the example shop's orders: six short replies, any of which can go wrong.

It has no checks, so most faults pass through it in silence.
"""

import csv
import random
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel

import ramify

_LINES = (Path(__file__).parents[2] / "examples" / "shop" / "orders.csv").read_text("utf-8-sig").splitlines()
_ORDERS = {int(row["order_id"]): row for row in csv.DictReader(_LINES[2:]) if row["order_id"].isdecimal()}
_MESSAGES = (
    "Order {order} came today, and {broken} of the {quantity} items were broken.",
    "We bought {quantity} items in order {order}. Sadly {broken} are cracked.",
    "{broken} damaged items in our order, number {order}. Please refund them.",
)
_TUNING_ORDERS = 100


@dataclass(frozen=True)
class Complaint:
    id: str
    text: str
    expected: str


class Claim(BaseModel):
    order: int
    broken: int


def unit_price(order: int) -> float:
    """The price of one item in an order."""
    return round(float(_ORDERS[order]["amount"].strip("$").replace(",", "")) / quantity(order), 2)


def quantity(order: int) -> int:
    """How many items an order has."""
    return int(_ORDERS[order]["quantity"])


def multiply(a: float, b: float) -> float:
    """a times b."""
    return round(a * b, 2)


def add(a: float, b: float) -> float:
    """a plus b."""
    return round(a + b, 2)


_BRIEF = {"max_tokens": 60, "max_turns": 6}
reader = ramify.Agent(
    "reader", "Give the order's number, and how many items are broken.", output=Claim, **_BRIEF
)
clerk = ramify.Agent("clerk", "You look up orders.", tools=[unit_price, quantity], output=float, **_BRIEF)
accountant = ramify.Agent(
    "accountant", "You use a tool for every sum.", tools=[multiply, add], output=float, **_BRIEF
)
writer = ramify.Agent("writer", "You write to customers, in one short sentence.", **_BRIEF)


@ramify.task
async def desk(goal: str) -> str:
    claim = await reader(goal)
    price = await clerk(f"What is the unit price in order {claim.order}?")
    refund = await accountant(f"What is {claim.broken} times {price}?")
    return await writer(f"Say that we will refund ${refund:.2f} on order {claim.order}.")


def complaints(part: str) -> list[Complaint]:
    """Already shuffled, so that the first so many are a random sample."""
    draw = random.Random(0)
    orders = [
        order for order, row in _ORDERS.items() if row["amount"].startswith("$") and quantity(order) > 3
    ]
    draw.shuffle(orders)
    made = []
    for order in orders:
        broken = draw.randrange(2, quantity(order))
        text = draw.choice(_MESSAGES).format(order=order, broken=broken, quantity=quantity(order))
        made.append(Complaint(f"desk {order}", text, f"{order} {multiply(broken, unit_price(order))}"))
    return made[:_TUNING_ORDERS] if part == "tuning" else made[_TUNING_ORDERS:]
