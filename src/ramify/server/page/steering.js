// What a run is waiting for from the person, and the forms that give it.

import { send } from "./api.js";
import { field, h } from "./dom.js";
import { shared } from "./shared.js";
import { action, problemSlot, sentence } from "./work.js";

const LIMIT_NAMES = { calls: "model calls", cost: "US dollars", depth: "levels" };

export function questionForm(run, question, refresh) {
  const isApproval = question.options.join() === "yes,no" && !question.is_optional;
  const typed = !question.options.length && h("input", { "aria-label": "Your answer", autocomplete: "off" });
  const onsubmit = action(async ({ submitter }) => {
    const text = submitter?.hasAttribute("value") ? submitter.value : typed.value;
    await send("POST", `runs/${run.run}/answers`, { question: question.id, text, attended: true });
    refresh();
  });
  const options = question.options.map((value, at) =>
    h(at === 0 && isApproval ? "button.primary" : "button", { value }, isApproval ? ["Approve", "Deny"][at] : value),
  );
  const controls = [
    options,
    typed && [typed, h("button.primary", "Answer")],
    question.is_optional && h("button.link", { value: "" }, "Leave it to the team"),
  ];
  return h(
    "form.banner.question",
    { onsubmit },
    h("div", h("small", `${question.asker} asks`), h("p.text", question.text)),
    !shared && h("div.buttons", controls),
    problemSlot(),
  );
}

/** For a run that has stopped for any reason but a question. */
export function resumeForm(run, refresh) {
  const reasons = Object.entries(run.pauses).filter(([id]) => !id.startsWith("q-"));
  const hasFailed = run.status === "failed" && run.problem;
  if (run.status === "running" || !(reasons.length || hasFailed || run.status === "interrupted")) {
    return run.problem && h("div.banner", h("p.text", sentence(run.problem)));
  }
  const spent = reasons.filter(([id]) => id.startsWith("budget-")).map(([id]) => id.slice("budget-".length));
  const limits = spent.map((name) => {
    const input = h("input", {
      type: "number",
      name,
      min: 0,
      step: "any",
      required: true,
      value: 2 * run.limits[name] || null,
    });
    return field(`New limit, in ${LIMIT_NAMES[name] ?? name}`, input);
  });
  const onsubmit = action(async ({ target }) => {
    const budget = Object.fromEntries(spent.map((name) => [name, +target.elements[name].value]));
    await send("POST", `runs/${run.run}/resume`, { budget, attended: true });
    refresh();
  });
  const why = reasons.map(([, text]) => text).join("\n") || run.problem || "Its process ended before it did.";
  return h(
    hasFailed ? "form.banner.failed" : "form.banner",
    { onsubmit },
    h("div", h("small", hasFailed ? "Failed" : "Paused"), h("p.text", sentence(why))),
    !shared &&
      h(
        "div.buttons",
        limits,
        h("button.primary", hasFailed ? "Try again" : spent.length ? "Add budget and resume" : "Resume"),
      ),
    problemSlot(),
  );
}
