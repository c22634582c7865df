// The list of runs, wherever they were started.

import { read } from "./api.js";
import { h, icon, refill, statusMark } from "./dom.js";
import { titleOf, when } from "./format.js";
import { keepLooking } from "./work.js";

const RUNS_AT_ONCE = 50;
const MOST_RUNS = 10000;
const MILLISECONDS_BETWEEN_LISTINGS = 2000;

export function sidebar() {
  const list = h("div.runs");
  let limit = RUNS_AT_ONCE;
  const showMore = () => {
    limit = Math.min(2 * limit, MOST_RUNS);
    lookNow();
  };
  const lookNow = keepLooking(new AbortController().signal, async () => {
    const { runs } = await read("runs", { limit });
    const current = location.hash.match(/^#\/runs\/(\w+)/)?.[1];
    const focused = list.contains(document.activeElement) && document.activeElement.hash;
    refill(list, [runs, current], () => [
      runs.map((run) => runLink(run, run.run === current)),
      !runs.length && h("p.quiet", "Your runs will be listed here, those from the command line too."),
      runs.length === limit && h("button.link", { onclick: showMore }, "Show older runs"),
    ]);
    if (focused) [...list.children].find((link) => link.hash === focused)?.focus();
    return MILLISECONDS_BETWEEN_LISTINGS;
  });
  addEventListener("hashchange", lookNow);
  return h(
    "nav",
    { id: "runs", "aria-label": "Runs" },
    h("a.button.primary", { href: "#/" }, icon("plus"), "New run"),
    list,
  );
}

function runLink(run, isCurrent) {
  const about = h("small", when(run.started), run.forked_from && " · fork");
  return h(
    "a",
    { href: `#/runs/${run.run}`, "aria-current": isCurrent && "page" },
    statusMark(run.status),
    h("div", h("span", titleOf(run)), about),
  );
}
