import json
import sys

import pytest
from pydantic import BaseModel, ValidationError

import ramify
from ramify.recall.chains.chain import Chain
from ramify.recall.chains.composite import composite
from ramify.recall.chains.wording import Wording
from ramify.testing import ScriptedModel
from ramify.testing import tool_call as call
from ramify.tools.functions import as_tool

done = []


class Order(BaseModel):
    id: str
    customer: str
    total: float
    late: bool
    parcels: int = 1


@ramify.tool(effect="pure")
def get_order(order_id: str) -> Order:
    """Look an order up. It may take a while."""
    number = int(order_id[2:])
    return Order(id=order_id, customer=f"c-{number * 7}", total=number + 0.5, late=number < 50)


@ramify.tool(effect="pure")
def get_customer(customer: str, page: int = 1) -> dict[str, str]:
    if customer == "c-0":
        raise ramify.Rejected("no such customer")
    return {"email": f"{customer}@shop.example"}


@ramify.tool(effect="pure")
def get_stock(order_id: str) -> int:
    return int(order_id[2:]) * 3


@ramify.tool(effect="once", key="order", approval=True)
def refund(order: str, amount: float) -> str:
    done.append((order, amount))
    return "refunded"


def notify(to: str, text: str) -> None:
    done.append((to, text))


TOOLS = [get_order, get_customer, get_stock, refund, notify]
clerk = ramify.Agent("clerk", "Helps.", tools=TOOLS)
planner = ramify.Agent("planner", "Helps.", tools=TOOLS, plan=True)
YES = {"on_question": lambda question: "yes"}


@pytest.fixture(autouse=True)
def nothing_done():
    done.clear()


def order(n):
    return call("get_order", order_id=f"A-{n}")


def customer(n):
    return call("get_customer", customer=f"c-{n * 7}")


def stock(n):
    return call("get_stock", order_id=f"A-{n}")


def pay(n):
    return call("refund", order=f"A-{n}", amount=n + 0.5)


def tell(n):
    return call("notify", to=f"c-{n * 7}@shop.example", text=f"We paid {n + 0.5} back on A-{n}.")


@pytest.fixture
def history(solve):
    def history(numbers, *steps, agent=clerk):
        for n in numbers:
            solve(agent, f"See to order A-{n}.", *(step(n) for step in steps), **YES)

    return history


def lines(chains):
    return [Wording(chain).lines() for chain in chains]


def names(chains):
    return [chain.name for chain in chains]


def test_three_goals_make_a_chain_whose_composite_makes_the_real_calls(history, chains, use_composite):
    history([2, 3], order, customer, pay, tell)
    assert chains() == []
    history([4], order, customer, pay, tell)
    assert chains("someone else") == chains(most_runs=2) == []
    (chain,) = chains("clerk")
    assert Wording(chain).lines() == [
        "order = get_order(order_id=order_id)",
        'customer = get_customer(customer=order["customer"], page=1)',
        'refund_result = refund(order=order_id, amount=order["total"])',
        'notify_result = notify(to=customer["email"], '
        "text=f\"We paid {order['total']} back on {order_id}.\")",
    ]
    assert Chain.model_validate_json(chain.model_dump_json()) == chain
    done.clear()
    said, run = use_composite(chain, TOOLS, call(chain.name, order_id="A-9"), **YES)
    assert done == [("A-9", 9.5), ("c-63@shop.example", "We paid 9.5 back on A-9.")]
    assert json.loads(said)["order"]["total"] == 9.5
    assert [node.name for node in run.tree.children[1].children] == [step.tool for step in chain.steps]


def test_a_composite_is_typed_described_and_ordered_by_its_parts(history, chains):
    history([2, 3, 4], order, customer)
    tools = {tool.spec.name: tool for tool in map(as_tool, TOOLS)}
    reads = composite(chains()[0], tools)
    assert reads.spec.parameters["properties"] == {"order_id": {"type": "string"}}
    assert "get_order(order_id=order_id)  # Look an order up.\n" in reads.spec.description
    assert reads.returns["properties"]["order"]["properties"]["total"] == {"type": "number"}
    history([5, 6, 7], order, pay, agent=ramify.Agent("payer", "Pays.", tools=TOOLS))
    assert (reads.ordered, composite(chains("payer")[0], tools).ordered) == (False, True)


@pytest.mark.parametrize("plans", [False, True])
def test_there_is_no_composite_if_a_tool_is_gone_or_changed(history, solve, chains, plans):
    for n in (2, 3, 4):
        plan = f'```python\na = get_order("A-{n}")\nanswer = get_customer(a["customer"])\n```'
        solve(planner, f"A-{n}", plan) if plans else history([n], order, customer)

    def retyped(customer: int, page: int = 1) -> str: ...
    def needier(customer: str, shop: str, page: int = 1) -> str: ...
    def reworded(customer: str, page: int = 1) -> str:
        """New words.

        Args:
            customer: who
        """

    (chain,), first = chains(), {"get_order": as_tool(get_order)}
    assert composite(chain, first) is None
    made = [composite(chain, {**first, "get_customer": as_tool(f)}) for f in (retyped, needier, reworded)]
    assert [one is not None for one in made] == [False, False, True]


def test_approval_grants_and_failures_say_what_was_done(history, chains, use_composite):
    history([2, 3, 4], order, pay, customer)
    (chain,) = chains()
    done.clear()
    refused, _ = use_composite(chain, TOOLS, call(chain.name, order_id="A-5"), on_question=lambda _: "no")
    assert 'refund(order="A-5", amount=5.5) failed: the person did not allow' in refused
    assert (
        "may not use the tool refund"
        in use_composite(
            chain,
            TOOLS,
            call(chain.name, order_id="A-5"),
            grants=ramify.Grants(tools=["get_*"]),
        )[0]
    )
    assert "order_id cannot be" in use_composite(chain, TOOLS, call(chain.name, order_id=5))[0]
    assert done == []
    failed, _ = use_composite(chain, TOOLS, call(chain.name, order_id="A-0"), **YES)
    assert 'get_customer(customer="c-0", page=1) failed: no such customer' in failed
    assert '- refund(order="A-0", amount=0.5) gave "refunded"' in failed


def test_a_composite_pauses_for_approval_and_resumes_with_nothing_repeated(history, chains, use_composite):
    history([2, 3, 4], lambda n: call("notify", to=f"A-{n}", text="Soon."), order, pay)
    (chain,) = chains()
    done.clear()
    tool = composite(chain, {tool.spec.name: tool for tool in map(as_tool, TOOLS)})

    @ramify.task
    async def job() -> None:
        await tool.call({"to": "A-8"})

    run = ramify.run(job, on_question=None)
    assert (run.status, done) == ("paused", [("A-8", "Soon.")])
    assert ramify.resume(run.id, job, answer="yes").status == "done"
    assert done == [("A-8", "Soon."), ("A-8", 8.5)]


def test_one_goal_that_went_without_the_effect_keeps_it_out(history, chains):
    history(range(2, 12), order, customer, tell)
    assert names(chains()) == ["get_order_then_get_customer_then_notify"]
    history([60], order)
    assert names(chains()) == ["get_order_then_get_customer"]
    history([61, 62, 63], order)
    assert chains() == []


def test_an_effect_is_guarded_by_what_was_always_so(history, chains, use_composite):
    history([2, 3, 4], order, pay)
    (chain,) = chains()
    for n in (5, 6, 7):
        use_composite(chain, TOOLS, call(chain.name, order_id=f"A-{n}"), name="clerk", **YES)
    (chain,) = chains(most_runs=3)
    done.clear()
    said, _ = use_composite(chain, TOOLS, call(chain.name, order_id="A-60"), name="clerk", **YES)
    assert 'refund was not called. It has only been called when order["late"] is True' in said
    assert done == chains() == []


def test_acting_after_a_look_that_went_unused_is_a_judgement(history, chains):
    history([2, 3, 4], stock, lambda n: call("notify", to=f"A-{n}", text="In stock."))
    assert chains() == []


def test_an_effect_that_followed_a_failure_is_not_chained_across_it(history, chains):
    history([2, 3, 4], order, lambda n: customer(0), pay)
    assert chains() == []


def test_an_argument_that_the_model_worked_out_from_a_result_ends_the_chain(history, chains):
    history([12, 13, 14], order, customer, lambda n: call("refund", order=f"A-{n}", amount=(n + 0.5) / 2))
    assert names(chains()) == ["get_order_then_get_customer"]


def test_the_same_goal_three_times_does_not_make_a_worked_out_figure_a_constant(history, chains):
    history([12, 12, 12], order, customer, lambda n: call("refund", order=f"A-{n}", amount=6.25))
    assert names(chains()) == ["get_order_then_get_customer"]


def test_a_constant_that_may_be_a_link_is_used_only_while_it_equals_the_result(solve, chains, use_composite):
    tariff = {"fee": 20, "tax": 7}

    def get_tariff() -> dict[str, int]:
        return tariff

    agent = ramify.Agent("agent", "Helps.", tools=[get_tariff, refund])
    for n in (2, 3, 4):
        solve(agent, f"A-{n}", call("get_tariff"), call("refund", order=f"A-{n}", amount=20), **YES)
    (chain,) = chains()
    tariff["fee"] = 5
    said, _ = use_composite(chain, [get_tariff, refund], call(chain.name, order="A-9"), **YES)
    assert 'only been called when tariff["fee"] is 20' in said
    assert len(done) == 3


def test_a_planner_can_pick_from_a_composites_result(history, chains, use_composite):
    history([2, 3, 4], order, customer)
    (chain,) = chains()
    plan = f'a = {chain.name}("A-9")\nanswer = notify(a["customer"]["email"], "Hi")'
    use_composite(chain, TOOLS, f"```python\n{plan}\n```")
    assert done == [("c-63@shop.example", "Hi")]


def test_coincidences_are_not_links(solve, chains):
    def first(word: str) -> dict:
        return {"word": word + "!", "page": 1, "more": True, "note": "", "size": 10, "count": len(word)}

    def second(word: str, page: int, more: bool, note: str, limit: int, count: int) -> str:
        return "ok"

    agent = ramify.Agent("agent", "Helps.", tools=[first, second])
    for word, count in (("four", 4), ("three", 5), ("seven", 7)):
        given = {"page": 1, "more": True, "note": "", "limit": 10, "count": count}
        solve(agent, f"{word} {count}", call("first", word=word), call("second", word=f"{word}!", **given))
    assert lines(chains())[0][1] == (
        'second_result = second(word=first_result["word"], page=1, more=True, note="", limit=10, count=count)'
    )


def test_a_link_must_hold_in_occurrences_that_it_was_not_inferred_from(history, solve, chains):
    solve(clerk, "See to order A-2.", order(2), customer(5))
    history([3, 4, 5, 6], order, customer)
    assert (chains(most_runs=4)[0].support, chains(most_runs=4)[0].held_out) == (4, 1)
    assert chains() == []


def test_reads_may_come_in_any_order_but_may_not_cross_an_effect(history, chains):
    history([2, 3], order, customer, stock)
    history([4], stock, order, customer)
    assert names(chains()) == ["get_order_then_get_customer_then_get_stock"]
    payer = ramify.Agent("payer", "Pays.", tools=TOOLS)
    history([5, 6], order, pay, stock, agent=payer)
    history([7], order, stock, pay, agent=payer)
    assert "get_stock_then_refund" not in "".join(names(chains("payer")))
    assert "refund_then_get_stock" not in "".join(names(chains("payer")))


def test_failed_runs_rejected_attempts_and_corrected_calls_are_left_out(history, solve, chains):
    def polite(answer: str) -> None:
        if answer != "Done.":
            raise ramify.Rejected("be polite")

    agent = ramify.Agent("checked", "Helps.", tools=TOOLS, checks=[polite], attempts=2)
    for n in (2, 3, 4):
        replies = [order(n), stock(n), "No.", order(n), customer(0), customer(n)]
        solve(agent, f"A-{n}", *replies)
        assert solve(agent, f"A-{n}", order(n), "No.", order(n), "No.", check=False).status == "failed"
    assert names(chains()) == ["get_order_then_get_customer"]


def test_goals_in_one_run_count_and_a_loop_over_items_is_one_chain(chains):
    def reply(request):
        numbers = json.loads(request.messages[1].content)
        turn = sum(message.role == "assistant" for message in request.messages)
        return [[order(int(n[2:])) for n in numbers], [customer(int(n[2:])) for n in numbers[::-1]], "Done."][
            turn
        ]

    @ramify.task
    async def batch() -> list[str]:
        return await ramify.map(clerk, ['["A-2"]', '["A-3", "A-4"]', '["A-5", "A-6", "A-7"]'])

    ramify.run(batch, model=ScriptedModel(reply))
    assert [(chain.name, chain.support) for chain in chains()] == [("get_order_then_get_customer", 3)]


def test_a_plans_concurrent_calls_are_one_chain_in_whatever_order_they_were_written(solve, chains):
    def price(item: str) -> float:
        return len(item) + 0.25

    def rate(currency: str) -> float:
        return ord(currency[0]) / 64

    def convert(amounts: list[float], rate: float) -> float:
        return sum(amounts) * rate

    agent = ramify.Agent("agent", "Helps.", tools=[price, rate, convert], plan=True)
    for item, currency, way in (("kettle", "EUR", 1), ("mug", "GBP", 1), ("lamp", "CHF", -1)):
        plan = [*[f'p = price("{item}")', f'r = rate("{currency}")'][::way], "answer = convert([p, 2.5], r)"]
        solve(agent, f"A {item} in {currency}", "```python\n" + "\n".join(plan) + "\n```")
    assert lines(chains()) == [
        [
            "price_result = price(item=item)",
            "rate_result = rate(currency=currency)",
            "convert_result = convert(amounts=[price_result, 2.5], rate=rate_result)",
        ]
    ]


def test_words_of_the_goal_inside_a_text_become_a_parameter(solve, chains):
    for n, name in ((2, "Ada"), (3, "Abe"), (4, "Grace Li")):
        note = call("notify", to=f"c-{n * 7}", text=f"Dear {name}, that is {n + 0.5}.")
        solve(clerk, f"Tell {name} about A-{n}.", order(n), note)
    assert "text=f\"Dear {text_part}, that is {order['total']}.\"" in lines(chains())[0][1]


def test_the_tools_of_a_real_mcp_server(solve, chains, use_composite):
    command = {"command": sys.executable, "args": ["-m", "mcp_server_time", "--local-timezone", "UTC"]}
    servers = ramify.McpServers({"mcpServers": {"time": command}})
    agent = ramify.Agent("clock", "Helps.", tools=[servers, notify])

    def reply(request):
        zone, last = request.messages[1].content, request.messages[-1]
        if last.role == "user":
            return call("convert_time", source_timezone="UTC", time="12:00", target_timezone=zone)
        if last.content == "null":
            return "Done."
        return call("notify", to="team", text=json.loads(last.content)["time_difference"])

    @ramify.task
    async def batch() -> list[str]:
        return await ramify.map(agent, ["Asia/Tokyo", "Asia/Dubai", "Africa/Lagos"])

    ramify.run(batch, model=ScriptedModel(reply))
    (chain,) = chains()
    use_composite(chain, [servers, notify], call(chain.name, target_timezone="Asia/Kolkata"))
    assert done[-1] == ("team", "+5.5h")


def test_a_chain_that_refers_to_what_it_lacks_is_refused(history, chains):
    history([2, 3, 4], order, customer)
    text = chains()[0].model_dump_json()
    for old, new in (
        ('"version":1', '"version":2'),
        ('"step":0', '"step":1'),
        ('[{"name":"o', '[{"name":"x'),
    ):
        with pytest.raises(ValidationError):
            Chain.model_validate_json(text.replace(old, new))
