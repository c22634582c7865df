"""What the benchmarks run. Workers import it."""

import asyncio
import os
import time
from pathlib import Path

import ramify
from benchmarks.runtime.tree import InstantModel, leaf
from ramify.models.protocol import CallUsage


def mark(name: str, *words: object) -> None:
    with Path(os.environ["RAMIFY_HOME"], name).open("a") as file:
        file.write(" ".join(map(str, words)) + "\n")


@ramify.task
def crunch(seed: int, rounds: int) -> int:
    for _ in range(rounds):
        seed = (seed * 1103515245 + 12345) % 2**31
    return seed


@ramify.task
async def timed_crunching(count: int, rounds: int) -> float:
    await ramify.map(lambda seed: crunch(seed, 1), range(count))  # the workers start
    began = time.monotonic()
    await ramify.map(lambda seed: crunch(seed, rounds), range(count))
    return time.monotonic() - began


class SlowWords(InstantModel):
    """It answers after a wait, and marks how many of its calls are in flight."""

    in_flight = 0

    async def generate(self, request: ramify.Request) -> ramify.Reply:
        self.in_flight += 1
        if self.in_flight % 100 == 0:
            mark("in flight", time.time(), os.getpid(), self.in_flight)
        await asyncio.sleep(float(os.environ["RAMIFY_BENCHMARK_LATENCY"]))
        self.in_flight -= 1
        if self.in_flight % 100 == 0:
            mark("in flight", time.time(), os.getpid(), self.in_flight)
        return ramify.Reply(message=ramify.Message(role="assistant", content="read"), usage=CallUsage(cost=0))


reader = ramify.Agent("reader", "Reads a row.", model=SlowWords())


@ramify.task
async def hundred_agents(goal: str) -> int:
    return len(await ramify.map(reader, [f"{goal} {row}" for row in range(100)], concurrency=100))


class Marking(InstantModel):
    async def generate(self, request: ramify.Request) -> ramify.Reply:
        mark("calls", os.getpid())
        await asyncio.sleep(0.25)
        return await super().generate(request)


@ramify.tool(effect="once")
def pay(invoice: int) -> None:
    mark("paid", invoice)


@ramify.task
async def account(number: int, rounds: int) -> int:
    total = 0
    for turn in range(rounds):
        total += int(await leaf(str(number * rounds + turn)))
        if turn % 3 == 0:
            await pay(number // 2 * rounds + turn)  # neighbours, on different workers, pay the same invoices
    return total


@ramify.task
async def accounts(count: int, rounds: int) -> int:
    return sum(await ramify.map(lambda number: account(number, rounds), range(count), concurrency=8))
