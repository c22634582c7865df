"""The two marts of dbt Labs' jaffle_shop, from a description in prose and from a schema.yml."""

import pandas as pd

from benchmarks.pipelines.public import Public
from benchmarks.pipelines.scoring import Expected
from benchmarks.pipelines.tasks import Made, task
from benchmarks.pipelines.untidy import Untidy

_SCHEMA = """\
version: 2
models:
  - name: orders
    description: One row for each order, whatever its status. Money is in dollars; raw payments are in cents.
    columns:
      - name: order_id
        description: The order's id.
        tests: [unique, not_null]
      - name: customer_id
        description: The user who placed the order.
        tests:
          - not_null
          - relationships: {to: "ref('customers')", field: customer_id}
      - name: order_date
        description: The day on which it was placed.
      - name: status
        description: The order's status.
        tests:
          - accepted_values: {values: [placed, shipped, completed, return_pending, returned]}
      - name: credit_card_amount
        description: Dollars paid for the order by credit card, or 0.
        tests: [not_null]
      - name: coupon_amount
        description: Dollars paid for the order by coupon, or 0.
        tests: [not_null]
      - name: bank_transfer_amount
        description: Dollars paid for the order by bank transfer, or 0.
        tests: [not_null]
      - name: gift_card_amount
        description: Dollars paid for the order by gift card, or 0.
        tests: [not_null]
      - name: amount
        description: Dollars paid for the order by all methods.
        tests: [not_null]
  - name: customers
    description: One row for each customer, with or without orders. Orders of every status count.
    columns:
      - name: customer_id
        description: The customer's id.
        tests: [unique, not_null]
      - name: first_name
        description: The customer's first name.
      - name: last_name
        description: The customer's last name.
      - name: first_order
        description: The date of the customer's earliest order. Null with no orders.
      - name: most_recent_order
        description: The date of the customer's latest order. Null with no orders.
      - name: number_of_orders
        description: How many orders the customer has placed. Null, not 0, with no orders.
      - name: customer_lifetime_value
        description: The sum of all payments on the customer's orders, in dollars. Null with no orders.
"""


@task(
    "hard",
    "Build two tables from the raw shop data, counting orders of every status and turning the payments from "
    "cents into dollars. orders has one row per order: order_id, customer_id, order_date, status, what was "
    "paid by each method (credit_card_amount, coupon_amount, bank_transfer_amount, gift_card_amount, 0 if "
    "nothing) and the total paid as amount. customers has one row per customer: customer_id, first_name, "
    "last_name, the dates of their first_order and most_recent_order, number_of_orders, and "
    "customer_lifetime_value, the sum of all their payments. For customers with no orders, leave those last "
    "four columns empty.",
)
def jaffle_from_prose(public: Public, untidy: Untidy) -> Made:
    return _shop(public)


@task("hard", "Build the models in schema.yml from the raw tables.")
def jaffle_from_schema(public: Public, untidy: Untidy) -> Made:
    seeds, marts = _shop(public)
    return {**seeds, "schema.yml": _SCHEMA}, marts


def _shop(public: Public) -> Made:
    shop = public.folder / "analysis/jaffle_shop"

    def mart(name: str, dates: list[str]) -> Expected:
        table = pd.read_csv(shop / "expected" / f"{name}.csv", parse_dates=dates)
        money = [column for column in table if column.endswith(("amount", "value"))]
        return Expected(table, name, decimals=dict.fromkeys(money, 2))

    seeds = {file.name: file for file in (shop / "seeds").glob("*.csv")}
    return seeds, [mart("orders", ["order_date"]), mart("customers", ["first_order", "most_recent_order"])]
