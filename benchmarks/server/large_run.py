"""How fast the page opens and scrolls a run of 100,000 nodes, against one of 100."""

import argparse
import math
import random
import statistics
import time

from playwright.sync_api import Browser

import ramify
from benchmarks.runtime.tree import InstantModel, leaf
from benchmarks.server.harness import chromium, fresh_home, serving

_NODES_PER_LEAF = 4
_SCROLL = """async ([top, isJump]) => {
    const port = document.querySelector(".port");
    const frame = () => new Promise(requestAnimationFrame);
    const has = (at) => port.querySelector(`[data-index="${Math.floor(at / 28)}"]`);
    const began = performance.now(), room = port.scrollHeight - port.clientHeight;
    port.scrollTop = isJump ? top * room : top;
    do await frame(); while (!has(port.scrollTop) || !has(port.scrollTop + port.clientHeight - 1));
    await frame();
    return performance.now() - began;
}"""


@ramify.task
async def crowd(leaves: int) -> int:
    return sum(map(int, await ramify.map(leaf, map(str, range(leaves)), concurrency=160)))


def measure(browser: Browser, run: str, nodes: int) -> dict[str, float]:
    """On a server that has not read the run before."""
    with serving() as server, browser.new_context(viewport={"width": 1440, "height": 900}) as context:
        page = context.new_page()
        page.goto(server.page)
        page.wait_for_selector(f"a[href$='{run}']")
        times = {}
        for name in ("first open", "later open"):
            page.goto("about:blank")
            began = time.perf_counter()
            page.goto(f"{server.page}#/runs/{run}")
            page.wait_for_function(
                "() => document.querySelector('.rows .row') && document.querySelector('.headline')"
            )
            times[name] = 1000 * (time.perf_counter() - began)
            page.wait_for_function(
                f"() => document.querySelector('.toolbar').innerText.includes('{nodes:,} nodes')"
            )
            times.setdefault("all rows there", 1000 * (time.perf_counter() - began))
        steps = [page.evaluate(_SCROLL, [top, False]) for top in range(100, 2100, 100)]
        places = random.Random(0)
        jumps = [page.evaluate(_SCROLL, [places.random(), True]) for _ in range(20)]
    return times | {"wheel step": statistics.mean(steps), "jump": statistics.mean(jumps)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=5)
    repeats = parser.parse_args().repeats
    with fresh_home():
        options = {"model": InstantModel(), "budget": ramify.Budget(tokens=math.inf)}
        runs = {ramify.run(crowd, size // _NODES_PER_LEAF, **options).id: size + 1 for size in (100, 100_000)}
        with chromium() as browser:
            rounds = [[measure(browser, run, nodes) for run, nodes in runs.items()] for _ in range(repeats)]
    for name in rounds[0][0]:
        small, large = (statistics.median(one[side][name] for one in rounds) for side in (0, 1))
        ratios = sorted(one[1][name] / one[0][name] for one in rounds)
        spread = f"{ratios[0]:.2f} to {ratios[-1]:.2f}"
        print(f"{name}: {large:.0f} ms against {small:.0f}, {large / small:.2f}x ({spread})")


if __name__ == "__main__":
    main()
