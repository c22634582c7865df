// Two runs side by side: their answers, and where their trees part.

import { read } from "./api.js";
import { textBlock } from "./code.js";
import { fill, h } from "./dom.js";
import { warning } from "./files.js";
import { duration, titleOf } from "./format.js";
import { runFacts } from "./heading.js";
import { nodeBody } from "./inspector.js";
import { indent, rowLabel } from "./rows.js";
import { dataTable } from "./tables.js";
import { complain, sentence } from "./work.js";

export function compareView(ids) {
  document.title = "Two runs · Ramify";
  const view = h("div.compare", h("p.waiting", "Comparing…"));
  const both = (part) => Promise.all(ids.map((id) => read(`runs/${id}${part}`)));
  Promise.all([both(""), both("/result"), read(`runs/${ids[0]}/comparison/${ids[1]}`)]).then(
    ([runs, results, { pairs, is_cut: isCut }]) =>
      fill(
        view,
        h(
          "div.two",
          runs.map((run, side) => outcomeOf(run, results[side])),
        ),
        h("h3", pairs[0]?.is_same ? "The two trees are the same" : "Where they differ"),
        h(
          "div.pairs",
          pairs.map((pair) => pairView(ids, pair)),
        ),
        isCut && h("p.quiet", `Only the first ${pairs.length} nodes are listed.`),
      ),
    (error) => fill(view, h("p.waiting", sentence(error.message))),
  );
  return h("div.scrolls", view);
}

function outcomeOf(run, result) {
  return h(
    "div.card",
    h("h2", h("a", { href: `#/runs/${run.run}` }, titleOf(run))),
    h("div.facts", runFacts({ ...run, forked_from: null })),
    h("p.text.headline", result.answer),
    result.warnings.map(warning),
    result.table && dataTable(result.table.columns, result.table.rows),
    result.evidence.filter((one) => one.kind === "sql").map((one) => textBlock(one.text, "sql")),
  );
}

function pairView(ids, { depth, left, right, is_same: isSame }) {
  const half = (row) =>
    h(
      "div.label",
      { style: indent(depth) },
      row ? [rowLabel(row), h("span.amount", duration(row.seconds))] : h("span.note", "not in this run"),
    );
  const body = h("div.two");
  const ontoggle = async () => {
    if (body.hasChildNodes()) return;
    const nodes = await Promise.all(
      [left, right].map((row, side) => row && read(`runs/${ids[side]}/nodes/${row.key}`)),
    ).catch(complain);
    fill(
      body,
      nodes?.map((node, side) => h("div", node && nodeBody(ids[side], node))),
    );
  };
  return h(isSame ? "details.same" : "details.differs", { ontoggle }, h("summary.two", half(left), half(right)), body);
}
