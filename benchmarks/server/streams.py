"""A hundred runs at once, each with an event stream, and the server killed in the middle."""

import argparse
import asyncio
import json
import signal
import time
from collections import Counter
from contextlib import suppress
from typing import Any

import httpx2

import ramify
from benchmarks.runtime.tree import InstantModel
from benchmarks.server.harness import Server, fresh_home, serving
from ramify.journal.sqlite import SqliteStore

_RUNS, _CALLS = 100, 150
_MODEL = InstantModel()


@ramify.task
async def chatter(goal: str) -> int:
    """It waits until all have begun, so that they overlap."""
    await ramify.consult("Begin?")
    for number in range(_CALLS):
        await ramify.generate(
            ramify.Request(messages=[ramify.Message(role="user", content=str(number))]), model=_MODEL
        )
        await asyncio.sleep(0.02)
    return _CALLS


async def follow(http: httpx2.AsyncClient, run: str, seen: list[tuple[int, Any]]) -> None:
    """As a browser's EventSource does. It keeps whatever it is sent."""
    while True:
        headers, number = {"last-event-id": str(seen[-1][0] if seen else 0)}, 0
        with suppress(httpx2.TransportError):
            async with http.stream("GET", f"/api/runs/{run}/events", headers=headers) as reply:
                if reply.status_code == 204:
                    return
                async for line in reply.aiter_lines():
                    number = int(line[4:]) if line.startswith("id: ") else number
                    if line.startswith("data: "):
                        seen.append((number, json.loads(line[6:])))
        await asyncio.sleep(0.5)


async def measure(server: Server, kills: int) -> None:
    options: dict[str, Any] = {"headers": {"authorization": f"Bearer {server.token}"}, "trust_env": False}
    limits = httpx2.Limits(max_connections=None)
    async with httpx2.AsyncClient(base_url=server.address, timeout=120, limits=limits, **options) as http:
        order = {"goal": "Go", "team": "benchmarks.server.streams:chatter", "attended": True}
        begun = await asyncio.gather(*(http.post("/api/runs", json=order) for _ in range(_RUNS)))
        seen: dict[str, list[tuple[int, Any]]] = {one.raise_for_status().json()["run"]: [] for one in begun}
        following = asyncio.gather(*(follow(http, run, events) for run, events in seen.items()))

        async def release(run: str) -> None:
            while not (questions := (await http.get(f"/api/runs/{run}")).json()["questions"]):
                await asyncio.sleep(0.1)
            await http.post(f"/api/runs/{run}/answers", json={"question": questions[0]["id"], "text": "yes"})

        began = time.perf_counter()
        await asyncio.gather(*map(release, seen))
        for kill in range(1, kills + 1):
            while sum(map(len, seen.values())) < 2 * _RUNS * _CALLS * kill / (kills + 2):
                await asyncio.sleep(0.01)
            server.stop(signal.SIGKILL)
            await asyncio.to_thread(server.start)
        await following
    report(seen, time.perf_counter() - began)


def report(seen: dict[str, list[tuple[int, Any]]], seconds: float) -> None:
    tally: Counter[str] = Counter()
    with SqliteStore() as store:
        for run, got in seen.items():
            stored = [{"type": type(one).__name__, **vars(one)} for one in store.events(run)]
            numbers = {number for number, _ in got}
            tally["events"] += len(stored)
            tally["lost"] += len(set(range(1, len(stored) + 1)) - numbers)
            tally["repeated"] += len(got) - len(numbers)
            tally["streams equal to the journal"] += got == list(enumerate(stored, 1))
            tally["runs done"] += stored[-1].get("status") == "done"
            tally["restarts of a run"] += sum(one["type"] == "RunStarted" for one in stored) - 1
            tally["model calls"] += int(stored[-1]["usage"]["calls"])
    print(", ".join(f"{name} {count:,}" for name, count in tally.items()), f"in {seconds:.1f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=2)
    kills = parser.parse_args().kills
    with fresh_home(), serving() as server:
        asyncio.run(measure(server, kills))


if __name__ == "__main__":
    main()
