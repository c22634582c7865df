import json
from pathlib import Path

import pandas as pd
import pytest

RETURNS = Path(__file__).parents[2] / "examples" / "shop" / "returns.jsonl"


def test_trip_budget(run_example):
    printed = run_example("trip_budget.py")
    assert printed.startswith(f"{210 + 3 * 95 + 120 + 2 * 70} euros")
    assert printed.count("hotel_cost") == printed.count("flight_cost") == 2


def test_refund_desk(run_example):
    question, payment, *_ = run_example("refund_desk.py").splitlines()
    assert 'Allow refund(order="A-1042", amount=39.5)?' in question
    assert payment == "Paying back 39.5 on A-1042."


def test_customer_value(run_example, tmp_path):
    run_example("customer_value.py", str(tmp_path))
    orders = pd.read_csv(RETURNS.parents[1] / "exports" / "orders.csv").drop_duplicates()
    orders["amount"] = orders.amount.str.replace("[$,]", "", regex=True).astype(float)
    built = pd.read_csv(tmp_path / "result.csv").dropna()
    assert sorted(built.lifetime_value) == pytest.approx(sorted(orders.groupby("customer_id").amount.sum()))
    assert len(pd.read_csv(tmp_path / "deduplicated_orders_rejected.csv")) == 4


def test_code_analyst(run_example):
    reasons = [json.loads(line)["reason"] for line in RETURNS.read_text().splitlines()]
    assert run_example("code_analyst.py") == f"{reasons.count('damaged')}\n"
