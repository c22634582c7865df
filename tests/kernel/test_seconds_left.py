import math

import ramify
from ramify import Budget


@ramify.task
def plain() -> float:
    return min(ramify.seconds_left(), 1e6)


def test_the_nearest_limit_counts():
    @ramify.task(timeout=1000)
    async def limited() -> float:
        return await plain()

    async def is_unlimited() -> bool:
        return ramify.seconds_left() == math.inf

    assert ramify.run(ramify.task(is_unlimited)).output
    assert 100 < ramify.run(limited, budget=Budget(seconds=5000)).output <= 1000
    assert 0 < ramify.run(limited, budget=Budget(seconds=100)).output <= 100


def test_a_replay_gets_the_first_reading_and_a_new_plain_step_the_present():
    readings = []

    @ramify.task
    async def reader() -> float:
        readings.append(ramify.seconds_left())
        return await plain()

    run = ramify.run(reader, budget=Budget(seconds=100, nodes=0))
    assert run.status == "paused"
    assert ramify.resume(run.id, reader, budget=Budget(seconds=5000, nodes=9)).output > 100
    assert readings[0] == readings[1] <= 100
