// One node: what it was given, what it gave, and how it was checked.

import { checkLine } from "./answer.js";
import { read, send } from "./api.js";
import { textBlock } from "./code.js";
import { fill, folded, h, icon, section, statusMark } from "./dom.js";
import { askForAFork } from "./fork.js";
import { counted, dollars, duration, figure } from "./format.js";
import { shared } from "./shared.js";
import { valueView } from "./values.js";
import { action } from "./work.js";

export function nodeFacts(node) {
  const usage = node.model_calls > 0 && [
    counted(node.model_calls, "model call"),
    counted(node.tokens, "token"),
    dollars(node.cost),
  ];
  return [node.kind, duration(node.seconds), usage || [], `key ${node.key.slice(0, 8)}`]
    .flat()
    .map((fact) => h("span", fact));
}

/** `refresh` is called when the node has been acted on. */
export function nodeHeading(run, node, canCancel, refresh) {
  const cancel = action(async () => {
    await send("POST", `runs/${run}/cancel`, { node: node.key });
    refresh();
  });
  return [
    h("h2", statusMark(node.status), node.name),
    canCancel && h("button.danger", { onclick: cancel }, "Cancel this branch"),
    !shared && h("button", { onclick: action(() => askForAFork(run, node.key)) }, icon("fork"), "Edit and fork…"),
  ];
}

export function nodeBody(run, node) {
  const given = Object.entries(node.failed_attempts).map(([number, why]) =>
    checkLine(false, `Attempt ${number} was rejected:`, why),
  );
  const hasOutput = node.status === "done" && !node.left_out.includes("output");
  const inputs = Object.fromEntries(Object.entries(node.inputs).filter(([name]) => !node.left_out.includes(name)));
  return [
    node.is_backtracked &&
      h("p.callout.backtracked", "The run backtracked from this branch", node.rejection ? `: ${node.rejection}` : "."),
    node.error && h("p.text.callout.failed", node.error),
    node.is_edited && h("p.callout", "This is the node that the fork changed."),
    node.is_inherited && h("p.callout", "The fork took this from its source, and did not run it again."),
    !node.call && node.note && node.note !== String(node.output) && h("p.text.quiet", node.note),
    section(
      "Checks",
      given,
      Object.entries(node.checks).map(([name, detail]) => checkLine(true, name, detail)),
    ),
    node.call && callView(run, node.call),
    hasOutput && !node.call && section("Output", valueView(run, node.output)),
    Object.keys(inputs).length > 0 && section("Inputs", valueView(run, inputs)),
    node.left_out.map((name) => longValue(run, node, name)),
  ];
}

function longValue(run, node, name) {
  const onclick = action(async () => {
    const whole = await read(`runs/${run}/nodes/${node.key}`, { whole: true });
    fill(slot, valueView(run, Object.hasOwn(whole.inputs, name) ? whole.inputs[name] : whole.output));
  });
  const slot = h("div", "It is over 2 MB. ", !shared && h("button.link", { onclick }, "Show it"));
  return section(name, slot);
}

function callView(run, { messages, reply, probabilities, settings, output_schema: schema }) {
  const odds = Object.entries(probabilities ?? {}).map(([option, chance]) =>
    h("p.odds", h("span", option), h("meter", { value: chance }), h("span", `${(100 * chance).toFixed(1)}%`)),
  );
  const usage =
    reply &&
    `${figure(reply.usage.input_tokens)} tokens read (${figure(reply.usage.cached_tokens)} cached), ${figure(reply.usage.output_tokens)} written`;
  const earlier = messages.slice(0, messages.length > 3 ? -2 : 0);
  const asked = { ...settings, ...(schema && { schema }) };
  return [
    section(
      "Reply",
      odds,
      reply && [
        messageView(run, reply.message),
        h("p.quiet", usage, reply.truncated && ". It was cut off at its limit."),
      ],
    ),
    section(
      "Prompt",
      earlier.length > 0 &&
        folded(counted(earlier.length, "earlier message"), () => earlier.map((one) => messageView(run, one))),
      messages.slice(earlier.length).map((one) => messageView(run, one)),
    ),
    Object.keys(asked).length > 0 &&
      h(
        "section",
        folded(h("h3", "Settings"), () => valueView(run, asked)),
      ),
  ];
}

function messageView(run, { role, content, images, tool_calls: calls }) {
  return h(
    `div.message.${role}`,
    h("small", role),
    textBlock(content),
    images.map((image) => valueView(run, image)),
    calls.map((one) => [h("b", one.name), textBlock(one.arguments, "json")]),
  );
}
