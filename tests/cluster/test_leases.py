import asyncio
import random

import pytest

from ramify.cluster.leases import Lease, LeasedPool
from ramify.cluster.services import host_for
from ramify.kernel.budget import Pool


async def spend(root, wishes, draw):
    """Each subtree makes its calls a few at a time. It gives what was spent, and the round trips made."""
    made, trips = [], []

    async def subtree(calls):
        lease = Lease(root, lambda: len(wishes))

        async def extend(needed):
            trips.append(needed)
            await asyncio.sleep(0)
            return await lease.extend(needed)

        pool = LeasedPool(lease.block(), root.likeness("depth"), extend, lease.settle)

        async def branch():
            while next(calls, None) is not None:
                bound = {"calls": 1, "tokens": draw.randint(5, 50)}
                if shortfall := await pool.reserve(bound):
                    assert shortfall.pool.parent is None and shortfall.for_good
                    return
                for _ in range(draw.randrange(4)):
                    await asyncio.sleep(0)
                made.append(draw.randint(1, bound["tokens"]))
                pool.settle(bound, {"calls": 1, "tokens": made[-1]})

        await asyncio.gather(*(branch() for _ in range(draw.randint(1, 5))))
        await pool.close()
        lease.end()

    await asyncio.wait_for(asyncio.gather(*(subtree(iter(range(count))) for count in wishes)), 60)
    return made, trips


@pytest.mark.parametrize("seed", range(40))
async def test_leases_never_pass_a_limit_and_strand_none_of_it(seed):
    draw = random.Random(seed)
    limits = {"calls": draw.randint(0, 400), "tokens": draw.randint(0, 8000)}
    wishes, root = [draw.randint(0, 80) for _ in range(draw.randint(1, 8))], Pool("all", limits, {})
    made, _ = await spend(root, wishes, draw)
    assert root.room() == {"calls": limits["calls"] - len(made), "tokens": limits["tokens"] - sum(made)}
    assert len(made) in (sum(wishes), limits["calls"]) or limits["tokens"] - sum(made) < 50


async def test_far_from_a_limit_few_calls_need_a_round_trip():
    made, trips = await spend(Pool("all", {"calls": 1e6, "tokens": 1e8}, {}), [2000, 10], random.Random(0))
    assert len(made) == 2010 and len(trips) < 12


def test_a_prefix_keeps_its_node_until_that_is_busy():
    idle = dict.fromkeys("abcd", 0)
    homes = {prefix: host_for(prefix, idle) for prefix in map(str, range(40))}
    assert set(homes.values()) == set(idle)
    assert all(
        host_for(prefix, dict.fromkeys("abc", 0)) == home for prefix, home in homes.items() if home != "d"
    )
    assert host_for("0", idle | {homes["0"]: 3}) == homes["0"] != host_for("0", idle | {homes["0"]: 4})
