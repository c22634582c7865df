// Editing one value of a node, and forking the run there.

import { read, send } from "./api.js";
import { field, fill, h } from "./dom.js";
import { ask, goTo } from "./work.js";

export async function askForAFork(run, key) {
  const node = await read(`runs/${run}/nodes/${key}`, { whole: true });
  const choices = node.call ? partsOfACall(node.call) : partsOfATask(node);
  const text = h("textarea.editor", { rows: 12, spellcheck: "false" });
  const hint = h("p.quiet");
  const show = () => {
    const { value, options } = choices[which.value];
    text.value = typeof value === "string" ? value : JSON.stringify(value, null, 2);
    const form = options?.length
      ? `Give one of: ${options.join(", ")}. `
      : typeof value === "string"
        ? ""
        : "Give it as JSON. ";
    fill(hint, `${form}Only what depends on it runs again, in a new run. This run stays as it is.`);
  };
  const which = h(
    "select",
    { onchange: show },
    choices.map((one, at) => h("option", { value: at }, one.label)),
  );
  show();
  ask(`Fork at ${node.name}`, [field("What to change", which), field("New value", text), hint], "Fork", async () => {
    const { input } = choices[which.value];
    const edit = input === undefined ? { output: text.value } : { inputs: { [input]: text.value } };
    goTo("runs", (await send("POST", `runs/${run}/forks`, { node: key, attended: true, ...edit })).run);
  });
}

function partsOfACall({ messages, reply, options }) {
  const prompts = messages.map((one, at) => ({
    label: `Message ${at + 1}, ${one.role}`,
    input: `message ${at}`,
    value: one.content,
  }));
  return [{ label: "The reply", value: reply?.message.content ?? "", options }, ...prompts.reverse()];
}

/** The texts inside an input are offered by themselves, so that a goal needs no JSON. */
function partsOfATask(node) {
  const inputs = Object.entries(node.inputs).flatMap(([name, value]) => {
    const fields = value?.constructor === Object ? Object.entries(value) : [];
    const texts = fields.filter(([inner, one]) => typeof one === "string" && !inner.includes("."));
    return [...texts.map(([inner, one]) => [`${name}.${inner}`, one]), [name, value]];
  });
  const parts = inputs.map(([input, value]) => ({ label: `Input ${input}`, input, value }));
  const output = { label: "The output", value: node.output ?? "" };
  return node.parent && (node.kind === "question" || node.children === 0) ? [output, ...parts] : [...parts, output];
}
