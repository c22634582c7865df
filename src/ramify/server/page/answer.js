// What a run handed back, and going on from it.

import { isPicture, linkTo, read, send } from "./api.js";
import { citationLists, citationsOf, citedCells, isCitation } from "./citations.js";
import { languageOf, textBlock } from "./code.js";
import { fill, folded, h, icon, section, statusMark } from "./dom.js";
import { FilePicker, warning } from "./files.js";
import { lastPart } from "./format.js";
import { pipelineGraph } from "./graph.js";
import { areSegments, segmentsIn, segmentTimeline } from "./segments.js";
import { shared } from "./shared.js";
import { goalBox } from "./start.js";
import { dataTable } from "./tables.js";
import { fileLink, picture } from "./values.js";
import { action, ask, goTo, problemSlot, sentence } from "./work.js";

const EVIDENCE_TITLES = {
  sql: "SQL",
  assumption: "Assumptions",
  source: "Sources",
  definition: "Definitions",
  rejected: "Rejected",
};
const EVIDENCE_FOLDED = new Set(["source", "steps", "reading"]);

export function answerView(run, result, select) {
  const hasEnded = result.status === "done" || result.status === "failed";
  const earlier = run.earlier.map((turn) => h("div.turn", h("b", turn.goal), h("p.text", turn.answer)));
  const citations = citationsOf(result.evidence);
  const evidence = result.evidence.filter((one) => !isCitation(one));
  return [
    earlier.length > 0 && folded("Earlier in this conversation", () => earlier),
    hasEnded
      ? h(
          result.status === "done" ? "p.text.headline" : "p.text.no-answer",
          result.status === "done" ? result.answer : sentence(result.answer),
        )
      : h(
          "p.waiting",
          run.status === "running"
            ? "The answer will appear here. Choose any node to see what it is doing."
            : "There is no answer yet.",
        ),
    h("div.warnings", result.warnings.map(warning)),
    result.status === "done" && timelineOf(run, result),
    result.files.map((name, at) => isPicture(name) && picture(run.run, `files/${at}`, lastPart(name))),
    result.table && dataTable(result.table.columns, result.table.rows, [], citedCells(citations)),
    run.takes_follow_ups && !shared && followUp(run),
    run.pipeline.length > 0 && section("Pipeline", pipelineGraph(run.pipeline, select)),
    filesOf(run, result),
    citationLists(citations),
    [...Map.groupBy(evidence, (one) => one.kind)].map(([kind, items]) => evidenceView(kind, items)),
    section(
      "Checks",
      result.checks.map((one) => checkLine(one.passed, one.name, one.detail)),
    ),
  ];
}

export function checkLine(passed, name, detail) {
  return h("p.check", statusMark(passed ? "done" : "failed"), h("span", h("b", name), " ", detail));
}

/** A question about a recording is answered with a table of its own, and the segments are in the whole result. */
function timelineOf(run, result) {
  const listed = result.table && segmentsIn(result.table);
  if (listed) return segmentTimeline(listed);
  const slot = h("div");
  const show = async () => {
    const [root] = (await read(`runs/${run.run}/nodes`, { limit: 1 })).rows;
    const { output } = await read(`runs/${run.run}/nodes/${root.key}`);
    if (areSegments(output?.segments)) fill(slot, segmentTimeline(output.segments));
  };
  if (result.files.some((name) => lastPart(name) === "segments.csv")) show().catch(() => slot.remove());
  return slot;
}

function evidenceView(kind, items) {
  const title = Object.hasOwn(EVIDENCE_TITLES, kind)
    ? EVIDENCE_TITLES[kind]
    : kind.charAt(0).toUpperCase() + kind.slice(1);
  const body = () =>
    items.map(({ text }) => (languageOf(kind, text) ? textBlock(text, kind) : h("p.text.evidence", text)));
  return EVIDENCE_FOLDED.has(kind) ? h("section", folded(h("h3", title), body)) : section(title, body());
}

function filesOf(run, result) {
  const names = [...new Set([...result.files, result.recipe].filter(Boolean))];
  const links = names.map((name, at) =>
    name.includes("://") ? h("span.chip", name) : fileLink(run.run, `files/${at}`, lastPart(name)),
  );
  const all =
    names.length > 1 &&
    h("a.chip", { href: linkTo(`runs/${run.run}/files.zip`), download: true }, icon("download"), "All, zipped");
  const again = result.recipe && h("button", { onclick: () => askForNewFiles(run) }, "Rerun on new files…");
  return names.length > 0 && section("Files", h("div.chips", links, !shared && [all, again]));
}

function followUp(run) {
  const goal = goalBox("Follow-up", "Ask a follow-up…", 1);
  const onsubmit = action(async () => {
    const begun = await send("POST", "runs", { goal: goal.value, after: run.run, attended: true });
    goTo("runs", begun.run);
  });
  return h("form.follow-up", { onsubmit }, goal, h("button.primary", "Ask"), problemSlot());
}

function askForNewFiles(run) {
  const picker = new FilePicker();
  const repair = h("input", { type: "checkbox" });
  const body = [
    h("p.quiet", "The recipe does the same work, with the same checks. With no files, it reads the same ones again."),
    picker.element,
    run.pipeline.length > 0 &&
      h("label.tick", repair, "If the files have drifted, mend the recipe and show what changed"),
    picker.preview,
  ];
  ask("Rerun on new files", body, "Rerun", async () => {
    const begun = await send("POST", `runs/${run.run}/reruns`, {
      repair: repair.checked,
      attended: true,
      ...(await picker.chosen()),
    });
    goTo("runs", begun.run);
  });
}
