"""The code of the stored journals' run, which stops at a question."""

import ramify
from ramify.testing import ScriptedModel

paid = []


@ramify.tool(effect="once")
def pay(order: str) -> ramify.Artifact:
    paid.append(order)
    return ramify.Artifact.from_bytes(b"receipt " * 40_000, "receipt.txt")


def is_a_number(reply: str) -> None:
    if not reply.isdecimal():
        raise ramify.Rejected("not a number")


@ramify.task(checks=[is_a_number], attempts=2)
async def count(question: str) -> str:
    return await ramify.ask(question)


@ramify.task
async def desk(order: str) -> list[str]:
    items = await count(f"How many items has {order}? " * 20)
    receipt = await pay(order)
    return [items, str(len(receipt.read_bytes())), str(ramify.now().year), await ramify.consult("Close it?")]


@ramify.task
def shout(goal: str) -> str:
    return goal.upper()


if __name__ == "__main__":
    ramify.run(desk, "A-1", model=ScriptedModel(["a few", "3"]), on_question=None)
