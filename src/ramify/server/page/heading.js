// A run's title, its totals, and what can be done with it as a whole.

import { linkTo, read, send } from "./api.js";
import { field, h, icon, statusMark } from "./dom.js";
import { counted, dollars, duration, titleOf, when } from "./format.js";
import { shared } from "./shared.js";
import { action, ask, goTo } from "./work.js";

export function runFacts(run) {
  const { usage } = run;
  const source =
    run.forked_from &&
    (shared
      ? `forked from ${run.forked_from}`
      : h("a", { href: `#/compare/${run.forked_from}/${run.run}` }, "a fork: compare with its source"));
  const tokens = counted(usage.input_tokens + usage.output_tokens, "token");
  const spent = usage.model_calls
    ? [counted(usage.model_calls, "model call"), tokens, dollars(usage.cost), run.model]
    : ["no model calls"];
  const facts = [duration(usage.seconds), ...spent, when(run.started), run.run, source];
  return [
    h(`span.pill.${run.status}`, statusMark(run.status), run.status),
    facts.map((fact) => fact && h("span", fact)),
  ];
}

export function runButtons(run, refresh) {
  const stop = action(async () => {
    await send("POST", `runs/${run.run}/cancel`, {});
    refresh();
  });
  const isGoing = run.status === "running";
  return [
    isGoing && h("button.danger", { onclick: stop }, "Stop"),
    h("button", { onclick: action(() => askForAnother(run)) }, "Compare…"),
    h(
      "a.button",
      { href: linkTo(`runs/${run.run}/page`), download: true, title: "One file, with every prompt and reply" },
      icon("download"),
      "Share",
    ),
    !isGoing && h("button", { onclick: () => askToDelete(run) }, "Delete…"),
  ];
}

async function askForAnother(run) {
  const others = (await read("runs")).runs.filter((one) => one.run !== run.run);
  if (!others.length) throw new Error("There is no other run to compare this one with yet.");
  const options = others.map((one) =>
    h(
      "option",
      { value: one.run, selected: one.run === run.forked_from },
      `${when(one.started)}  ${titleOf(one).slice(0, 80)}`,
    ),
  );
  const which = h("select", options);
  ask("Compare two runs", field("The other run", which), "Compare", () => goTo("compare", which.value, run.run));
}

function askToDelete(run) {
  const body = h(
    "p",
    "Its tree, prompts and replies are deleted for good. The files and the recipe that it wrote stay.",
  );
  ask("Delete this run?", body, "Delete", async () => {
    await send("DELETE", `runs/${run.run}`);
    goTo();
  });
}
