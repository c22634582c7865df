"""The columns that an order lists, as a small model reads them. Code holds it to the order's own words."""

import json
import re

import ramify
from ramify.models.examples import lesson
from ramify.teams.data.pipelines.planning.order import Order

_NONE = "unnamed"
_SETTING = f"""Each request asks for a table. List the names that it gives to the table's columns, in order.
If it does not list them by name, reply {_NONE}."""
_EXAMPLES = {
    "Sum up the loans by branch: branch, loans (how many) and mean_fee, to 2 places.": (
        "branch, loans, mean_fee"
    ),
    "How many books and what mean price, for each genre and shelf?": _NONE,
    "For each author I'm after name, then longest, the title with the most pages, plus share: its pages over "
    "total_pages. Biggest first.": "name, longest, share",
    "The result should be day, stock, sold, oldest first. sold is the drop in stock.": "day, stock, sold",
    "Add fee_per_day, which is fee divided by days.": _NONE,
    "late_loans should list loan_id and member for the loans whose days_out is over 30.": "loan_id, member",
    "One line per town, with hill and harbour for the visits at each site, and both for their sum.": (
        "town, hill, harbour, both"
    ),
    "Which members have never borrowed a book, not counting renewals?": _NONE,
    "by_shelf should cover the rest, grouped on shelf_no, with books (the number) and top_price.": (
        "shelf_no, books, top_price"
    ),
    "Class each loan by days: 'short' under 7, else 'long'. Give class, loans and median_fee.": (
        "class, loans, median_fee"
    ),
}
_ADDS = re.compile(r"\W*(add|append)\b(?! up)", re.I)


@ramify.task(name="list the columns")
async def list_columns(order: Order) -> tuple[dict[str, str], str]:
    """As `Order.columns` and `Order.listing`. The model may only add to what code has found."""
    is_a_listing = bool(order.columns) and not order.listing
    words = sorted(set(re.findall(r"(?<![\w'\"])[A-Za-z]\w*", order.text)) - {"and", "the", order.name})
    if is_a_listing or not words or (_ADDS.match(order.text) and not order.columns):
        return order.columns, order.listing
    word = " | ".join(map(json.dumps, words))
    request = ramify.Request(
        messages=[*lesson(_SETTING, _EXAMPLES), ramify.Message(role="user", content=order.text)],
        max_tokens=120,
        grammar=f'root ::= "{_NONE}" | word (", " word){{1,19}}\nword ::= {word}',
    )
    reply = await ramify.generate(request)
    names = [] if reply.truncated else list(dict.fromkeys(reply.message.content.split(", ")))
    ramify.note(", ".join(names))
    are_items = all(name in words and _is_an_item(name, order.text) for name in names)
    if len(names) < 2 or not set(order.columns) <= set(names) or not are_items:
        return order.columns, order.listing
    return {name: order.columns.get(name, "") for name in names}, ", ".join(names)


def _is_an_item(name: str, text: str) -> bool:
    """As "first" is not, in "each one's first order"."""
    after = (
        r"[`*]*( ?[,.;:?(=)]|$|\n| (and|plus|then|please|for|as|which|with|in|to|from|at|is|being|holding)\b)"
    )
    return "_" in name or bool(re.search(rf"\b{name}{after}", text))
