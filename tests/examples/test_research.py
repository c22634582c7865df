"""The README's two research commands."""

import json
from pathlib import Path

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_a_table_of_the_contracts(run_command):
    goal = "For each contract: counterparty, renewal date, notice period"
    result = run_command("contracts", goal, EXAMPLES / "contracts")
    rows = {row[0]: row[1:] for row in result["table"]["rows"]}
    assert rows["coffee_supply.pdf"] == ["Highmoor Roasters Ltd", "1 March 2027", "90 days"]
    assert len(rows) == 5 and rows["packaging.pdf"][1:] == ["1 September 2027", None]
    assert (result["evidence"][0]["page"], Path(result["evidence"][0]["source"]).name) == (
        1,
        "coffee_supply.pdf",
    )


def test_a_change_of_policy_and_its_cost(run_command):
    goal = "How did our refund policy change, and what did it cost us?"
    result = run_command("refund_policy", goal, EXAMPLES / "shop_docs", EXAMPLES / "shop")
    returns = [*map(json.loads, (EXAMPLES / "shop" / "returns.jsonl").read_text().splitlines())]
    for year in ("2024", "2025"):
        total = sum(one["refund"] for one in returns if one["returned_on"].startswith(year))
        assert f"{total:,.2f}" in result["answer"]
    assert "14" in result["answer"] and any("14 days" in (one["quote"] or "") for one in result["evidence"])
