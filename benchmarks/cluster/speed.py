"""CPU-bound tasks on one worker and on two, and what a commit and a placement cost.

Usage: python -m benchmarks.cluster.speed
"""

import os
import time
from statistics import median

import ramify
from benchmarks.cluster.servers import servers
from benchmarks.cluster.tasks import crunch, timed_crunching
from benchmarks.runtime.tree import InstantModel, root
from ramify.journal.opening import open_store


@ramify.task
async def in_sequence(count: int) -> float:
    began = time.monotonic()
    for seed in range(count):
        await crunch(seed, 1)
    return (time.monotonic() - began) / count


@ramify.task
async def placing(count: int) -> float:
    await ramify.map(lambda seed: crunch(seed, 0), range(16))
    began = time.process_time()
    await ramify.map(lambda seed: crunch(seed, 1), range(count), concurrency=500)
    return (time.process_time() - began) / count


def main() -> None:
    with servers():
        import ray

        seconds: dict[str, list[float]] = {"1": [], "2": []}
        for workers in "121212":
            os.environ["RAMIFY_WORKERS"] = workers
            seconds[workers].append(ramify.run(timed_crunching, 32, 1_500_000).output)
        print(seconds, f"two workers are {median(seconds['1']) / median(seconds['2']):.2f} times as fast")
        print(f"a step in sequence: {ramify.run(in_sequence, 1000).output * 1e6:.0f} µs")
        print(f"the driver's CPU for a placed task: {ramify.run(placing, 5000).output * 1e6:.0f} µs")
        began, size = time.process_time(), "SELECT pg_database_size(current_database())"
        ((before,),) = (database := open_store()._db).rows(size)
        run = ramify.run(root, 10_000, 100, model=InstantModel())
        calls = run.usage.model_calls
        print(f"the tree: {calls} calls in {run.usage.seconds:.1f} s, with the workers' start")
        print(f"  the driver's CPU: {time.process_time() - began:.2f} s")
        print(f"  stored for each call: {(database.rows(size)[0][0] - before) / calls:.0f} bytes")
        ray.shutdown()


if __name__ == "__main__":
    main()
