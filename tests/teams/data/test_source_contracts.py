import random
import re

import pytest

from ramify.recipes.pipelines import Pipeline, Step, completed_step
from ramify.recipes.pipelines.workshop import opened
from ramify.teams.data.pipelines.bench import Bench
from ramify.teams.data.pipelines.contracts.recording import source_contracts
from ramify.teams.data.pipelines.contracts.shapes import pattern_of
from ramify.teams.data.pipelines.desk import Desk

ORDERS = "order_id,day,customer,amount,status,week\n" + "".join(
    f"{n},2025-01-{n:02},C-{n % 10:03},{10 + n % 9}.5,{['paid', 'paid', 'cancelled'][n % 3]},{n // 7}\n"
    for n in range(1, 31)
)
CUSTOMERS = "customer,region\n" + "".join(f"C-{n:03},{['East', 'West'][n % 2]}\n" for n in range(12))


@pytest.fixture
def record(tmp_path):
    def record(*given):
        (tmp_path / "data").mkdir(exist_ok=True)
        (tmp_path / "data" / "orders.csv").write_text(ORDERS)
        (tmp_path / "data" / "customers.csv").write_text(CUSTOMERS)
        names, steps = ["orders", "customers"], []
        for at, one in enumerate(given):
            fields = {"sql": one} if isinstance(one, str) else one
            step = Step(name=f"s{at}", output=at == len(given) - 1, **fields)
            steps.append(completed_step(step, [*names, *(step.name for step in steps)]))
        with opened(
            Pipeline.model_construct(reading={}), tmp_path / "r", paths=[tmp_path / "data"]
        ) as builder:
            desk = Desk.model_construct(sources={name: name for name in names}, steps=steps)
            contracts = source_contracts(Bench(desk, builder), steps)
            assert not any(builder.check(name, one).drifts for name, one in contracts.items())
        return contracts

    return record


def test_a_contract_says_what_the_steps_rely_on_through_ctes_and_earlier_steps(record):
    contracts = record(
        "SELECT customer AS who, amount, week, status AS state FROM orders",
        "WITH kept AS (FROM s0 WHERE state NOT IN ('cancelled', 'refunded')) "
        "SELECT region, week, sum(amount) FROM kept JOIN customers ON who = customer GROUP BY ALL",
    )
    orders, customers = contracts["orders"], contracts["customers"]
    assert (orders.key, orders.references) == (["order_id"], {"customer": "customers.customer"})
    assert orders.usual.tested == {"status": ["cancelled", "refunded"]} and not orders.allowed
    assert (orders.usual.sizes, orders.usual.unused) == ({"amount": (11.5, 17.5)}, ["day"])
    assert (customers.key, customers.patterns) == (["customer"], {"customer": "[A-Z]+-[0-9]{3,}"})
    assert not customers.usual.values and not customers.references


def test_values_that_are_spread_into_columns_are_all_that_is_allowed(record):
    sql = "SELECT count(*) FILTER (status = 'paid') AS a, count_if(status = 'cancelled') AS b FROM orders"
    assert record(sql)["orders"].allowed == {"status": ["cancelled", "paid"]}


def test_what_the_steps_put_right_themselves_is_not_held_against_the_source(record):
    copies = {"copy": "row_number() OVER (PARTITION BY order_id ORDER BY row_order) > 1"}
    orders = record(
        {"sql": "SELECT * REPLACE (lower(trim(status)) AS status) FROM orders", "reject": copies},
        "SELECT day, region FROM s0 LEFT JOIN customers USING (customer) WHERE status = 'paid'",
    )["orders"]
    assert not orders.key and not orders.usual.distinct and orders.usual.any_case == ["status"]
    assert not orders.references and orders.usual.matches == {"customer": ("customers.customer", 1)}
    assert orders.usual.dates == {"day": "daily"}


def test_unions_and_recursion_are_followed_or_let_be(record):
    both = "SELECT status AS s FROM orders UNION ALL SELECT region FROM customers"
    union = f"SELECT s FROM ({both}) WHERE s LIKE 'pa%'"
    assert record(union)["orders"].usual.tested == {"status": ["paid"]}
    loop = "WITH RECURSIVE r(n) AS (SELECT min(order_id) FROM orders UNION SELECT n FROM r) FROM r"
    assert record(loop)["orders"].key == ["order_id"]


def test_a_python_step_is_read_for_the_names_and_texts_that_it_mentions(record):
    code = "def build(orders):\n    return orders.query(\"status != 'cancelled'\").amount.sum()"
    orders = record({"python": code})["orders"]
    assert [*orders.columns] == ["order_id", "amount", "status"]
    assert orders.usual.tested == {"status": ["cancelled"]} and "amount" in orders.usual.sizes


def test_a_pattern_fits_later_ids_and_words_have_none():
    chance = random.Random(0)
    for _ in range(200):
        prefix, width = (
            "".join(chance.choices("AZaz-_.+([\\ é", k=chance.randint(0, 4))),
            chance.randint(1, 6),
        )
        pattern = pattern_of([f"{prefix}{n:0{width}}" for n in range(1, 10)], is_a_code=True)
        assert re.fullmatch(pattern, f"{prefix}{chance.randrange(10**8):0{width}}")
    assert pattern_of([f"Nam{letter}" for letter in "abcdefghij"], is_a_code=True) is None
