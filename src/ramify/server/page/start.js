// The view in which a run is begun.

import { read, send } from "./api.js";
import { field, fill, folded, h } from "./dom.js";
import { FilePicker } from "./files.js";
import { action, complain, goTo, problemSlot } from "./work.js";

const BUDGET_FIELDS = { seconds: "Seconds", calls: "Model calls", tokens: "Tokens", cost: "US dollars" };
const RESEARCH_FIELDS = { depth: ["Research depth", 0, 4], breadth: ["Research breadth", 1, 8] };
let draftOfARun = null;

/** What was typed and chosen stays until the run begins, wherever the person looks meanwhile. */
export function startView() {
  document.title = "Ramify";
  return (draftOfARun ??= startForm());
}

export function goalBox(label, placeholder, rows) {
  const onkeydown = (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    event.target.form.requestSubmit();
  };
  return h("textarea", { name: "goal", rows, required: true, "aria-label": label, placeholder, onkeydown });
}

function numbersIn(fields) {
  const given = fields.map((one) => one.control).filter((input) => input.value !== "");
  return Object.fromEntries(given.map((input) => [input.name, +input.value]));
}

function startForm() {
  const picker = new FilePicker();
  const goal = goalBox("Goal", "Which region's revenue grew most from 2024 to 2025?", 3);
  const models = h("select", { onchange: () => showHosted() });
  const hosted = h("input", { placeholder: "anthropic:claude-sonnet-5-5", spellcheck: "false" });
  const hostedField = field("Its name", hosted);
  const privacy = h("p.quiet");
  const teams = h("input", { list: "teams", placeholder: "The one that fits", spellcheck: "false" });
  const teamNames = h("datalist", { id: "teams" });
  const limits = Object.entries(BUDGET_FIELDS).map(([name, label]) =>
    field(label, h("input", { type: "number", name, min: 0, step: "any", placeholder: "Default" })),
  );
  const research = Object.entries(RESEARCH_FIELDS).map(([name, [label, min, max]]) =>
    field(label, h("input", { type: "number", name, min, max, placeholder: "Default" })),
  );
  let choices = null;

  const showHosted = () => {
    hostedField.hidden = !(hosted.required = models.value === "");
    const keys = choices.providers.length
      ? `has keys for ${choices.providers.join(", ")}`
      : "was started with no provider's key";
    const firstTime = choices.fetched_models.length ? "" : " Its first run downloads it, which takes a few minutes.";
    const isLocal = models.value.startsWith("local");
    const searches = choices.web?.search;
    fill(
      privacy,
      isLocal
        ? `This model runs on this machine${searches ? "" : ", so your data stays here"}.${firstTime}`
        : `A hosted model is sent parts of your data. The server ${keys}.`,
      searches && " Research may search the web, with words from your goal and your files.",
    );
  };
  read("choices").then((given) => {
    choices = given;
    const names = new Set([given.default_model, "local", ...given.fetched_models]);
    fill(
      models,
      [...names].map((name) => h("option", { value: name }, name === "local" ? "The embedded model" : name)),
      h("option", { value: "" }, "Another…"),
    );
    fill(
      teamNames,
      given.teams.map((value) => h("option", { value })),
    );
    showHosted();
  }, complain);

  const onsubmit = action(async () => {
    const { run } = await send("POST", "runs", {
      goal: goal.value,
      model: models.value || hosted.value.trim() || null,
      team: teams.value.trim() || null,
      budget: numbersIn(limits),
      ...numbersIn(research),
      attended: true,
      ...(await picker.chosen()),
    });
    draftOfARun = null;
    goTo("runs", run);
  });
  hostedField.hidden = true;
  const more = h(
    "div",
    h("div.fields", limits),
    h("p.quiet", "When a limit is reached the run pauses, and you can add more."),
    field("Team", teams),
    teamNames,
    h("div.fields", research),
  );
  const form = h(
    "form.start",
    { onsubmit },
    h("h1", "What would you like done?"),
    h(
      "p.lead",
      "Ask a question, or describe the tables that you want. You get the answer, its evidence, and a recipe for next time.",
    ),
    picker.element,
    field("Goal", goal),
    h("div.fields.launch", field("Model", models), hostedField, h("button.primary", "Run")),
    privacy,
    folded("Budget and team", () => more),
    problemSlot(),
    picker.preview,
  );
  return h("div.scrolls", form);
}
