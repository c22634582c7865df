"""Makes the two files beside it. No customer is real."""

import csv
import math
import random
from datetime import date, timedelta
from pathlib import Path

draw = random.Random(7)


def customer(number: int) -> dict[str, object]:
    plan = draw.choices(["monthly", "one year", "two years"], [5, 3, 2])[0]
    months, calls = draw.randint(1, 60), int(draw.expovariate(0.6))
    logins, fee = round(draw.gammavariate(2, 6)), round(draw.uniform(20, 110), 2)
    payment = draw.choice(["card", "bank transfer", "invoice"])
    odds = -1.3 + {"monthly": 1.3, "one year": -0.3, "two years": -1.5}[plan] + 0.5 * (payment == "invoice")
    odds += 0.55 * min(calls, 6) - 0.04 * months + 0.22 * min(fee / (logins + 2), 14) - 1.2
    has_left = draw.random() < 1 / (1 + math.exp(-1.4 * odds))
    return {
        "customer_id": f"C{number:05}",
        "region": draw.choice(["North", "South", "East", "West"]),
        "age": draw.randint(18, 80) if draw.random() > 0.06 else "",
        "plan": plan,
        "payment": payment,
        "months_as_customer": months,
        "monthly_fee": fee,
        "logins_last_month": logins,
        "support_calls": calls,
        "closed_on": date(2025, 1, 1) + timedelta(draw.randrange(90)) if has_left else "",
        "Churned": "yes" if has_left else "no",
    }


def write(name: str, numbers: range, unknown: tuple[str, ...] = ()) -> None:
    rows = [customer(number) for number in numbers]
    with Path(__file__).with_name(name).open("w", newline="") as file:
        columns = [column for column in rows[0] if column not in unknown]
        writer = csv.DictWriter(file, columns, extrasaction="ignore", lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


write("customers.csv", range(1, 1201))
write("new_customers.csv", range(1201, 1221), ("closed_on", "Churned"))
