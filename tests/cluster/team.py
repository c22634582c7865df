"""Tasks for workers to import. They meet the tests through files in the working folder."""

import asyncio
import contextvars
import os
import signal
from pathlib import Path

from pydantic import BaseModel

import ramify
from ramify.models.protocol import Bound, CallUsage

mood = contextvars.ContextVar("mood", default="calm")


def mark(name: str, text: object = "") -> None:
    with Path(name).open("a") as file:
        file.write(f"{text}\n")


def marks(name: str) -> list[str]:
    return Path(name).read_text().splitlines() if Path(name).exists() else []


async def until(name: str, count: int = 1) -> None:
    while len(marks(name)) < count:
        await asyncio.sleep(0.01)


class Echo:
    """It marks each call."""

    name, context_tokens, steerable, priced = "echo", 100_000, False, True

    async def bound(self, request, options=()):
        return Bound(tokens=50, cost=0.0)

    async def generate(self, request):
        mark("calls", said := request.messages[-1].content)
        await asyncio.sleep(0.001)
        usage = CallUsage(input_tokens=7, output_tokens=3, cost=0.0)
        return ramify.Reply(message=ramify.Message(role="assistant", content=said), usage=usage)


class Seen(BaseModel):
    process: int
    node: str
    said: str
    chart: ramify.Artifact


class Odd(Exception):
    pass


parrot = ramify.Agent("parrot", "Repeats.")


@ramify.task
async def look(number: int) -> Seen:
    import ray

    said = f"{await parrot(str(number))} {ramify.deps()} {ramify.seconds_left() < 1000}"
    chart = ramify.Artifact.from_bytes(said.encode())
    return Seen(process=os.getpid(), node=ray.get_runtime_context().get_node_id(), said=said, chart=chart)


@ramify.task
async def survey(count: int) -> list[Seen]:
    return await ramify.map(look, range(count))


@ramify.task
async def chatter(name: int, calls: int) -> int:
    replies = await ramify.map(lambda turn: parrot(f"{name} {turn}"), range(calls), concurrency=4)
    return len(replies)


@ramify.task
async def crowd(width: int, calls: int) -> int:
    return sum(await ramify.map(lambda name: chatter(name, calls), range(width)))


@ramify.tool(effect="once")
async def pay(invoice: str) -> str:
    mark("paid", invoice)
    if invoice == "fatal" and len(marks("paid")) == 1:
        os.kill(os.getpid(), signal.SIGKILL)
    return "paid"


@ramify.tool(writes="path")
def save(path: str) -> str:
    return "saved"


@ramify.task
async def dive(depth: int) -> str:
    return await dive(depth - 1) if depth else "bottom"


@ramify.task
async def act(what: str) -> str:
    match what.split():
        case ["pay", invoice]:
            return await pay(invoice)
        case ["save", path]:
            saved = await save(path)
            mark("saves")
            await until("saves", 2)
            return saved
        case ["ask", question]:
            return await parrot(question) + await ramify.consult(question)
        case ["write", path]:
            return await save(path)
        case ["raise"]:
            raise Odd("odd", 3)
        case ["dive"]:
            return await dive(5)
        case ["talk"]:
            return str(await chatter(0, 40))
        case ["hang"]:
            return await hang()
        case ["die", *how]:
            first = await parrot("before")
            if not marks("died") or how == ["always"]:
                mark("died", os.getpid())
                os.kill(os.getpid(), signal.SIGSTOP if how == ["frozen"] else signal.SIGKILL)
            return first + await parrot(" after")
    return what


@ramify.task
async def hang() -> str:
    try:
        mark("hanging")
        await asyncio.Event().wait()
    finally:
        mark("unwound")
    return ""


async def outcome(what: str) -> str:
    try:
        return await act(what)
    except (ramify.RamifyError, Odd) as error:
        mark("saves")
        return f"{type(error).__name__}: {error}"


@ramify.task
async def acts(whats: list[str]) -> list[str]:
    return await ramify.map(outcome, whats)


@ramify.task(grants=ramify.Grants(tools=["save"]), budget=ramify.Budget(depth=4, calls=5))
async def limited(whats: list[str]) -> list[str]:
    return await ramify.map(outcome, whats)


@ramify.task
async def all_at_once() -> dict[str, list[str]]:
    async def answered() -> None:
        await until("hanging", 2)

    return {
        "plain": await acts(["pay 7", "pay 7", "save x", "save x", "raise", "ask who"]),
        "limited": await limited(["pay 8", "dive", "talk"]),
        "raced": [str(await ramify.race(acts(["hang", "hang"]), answered())), *marks("unwound")],
    }


@ramify.task
def where(given=None) -> str:
    return f"{os.getpid()} {mood.get()}"


@ramify.task
async def homebodies() -> list[str]:
    @ramify.task
    def inner(number: int) -> str:
        return f"{os.getpid()} calm"

    placed = [*await ramify.map(inner, range(2)), *await ramify.map(where, [Path("a"), Path("b")])]
    mood.set("cross")
    return [*placed, *await ramify.map(where, range(2))]


@ramify.task
async def shout(goal: str) -> str:
    if goal == "poison":
        os.kill(os.getpid(), signal.SIGKILL)
    return f"{goal.upper()} {os.getpid()}"


coder = ramify.Agent("coder", "Runs code.", tools=[ramify.Sandbox()])


@ramify.task
async def coders() -> list[str]:
    return await ramify.map(coder, ["first", "second"])


@ramify.task
async def word(number: int) -> str:
    reply = await ramify.generate(
        ramify.Request(messages=[ramify.Message(role="user", content="Hi")], max_tokens=3)
    )
    return reply.message.content


@ramify.task
async def words(count: int) -> list[str]:
    return await ramify.map(word, range(count))


@ramify.tool(writes="path")
def append(path: str) -> None:
    mark(path, "more")


@ramify.task(timeout=3)
async def edit(name: str) -> str:
    await append(name)
    return await ramify.consult("Go on?") if name == "notes.txt" else ""


@ramify.task
async def editing(notes: Path) -> list[str]:
    await acts(["write x", "write y"])
    again = await acts(["write x", "write y"])
    return [*again, *await ramify.map(edit, [notes.name, "other.txt"])]
