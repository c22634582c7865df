// A pipeline as a graph, from its sources down, with the rows on each edge.

import { drawn, h } from "./dom.js";
import { counted } from "./format.js";

const BOX = { width: 172, height: 46, across: 196, down: 96, letters: 22 };

export function pipelineGraph(steps, select) {
  const tables = laidOut(steps);
  const width = Math.max(...[...tables.values()].map((table) => table.x)) + BOX.width + 2;
  const height = Math.max(...[...tables.values()].map((table) => table.y)) + BOX.height + 2;
  const edges = steps.flatMap((step) =>
    Object.entries(step.reads).map(([name, rows]) => edge(tables.get(name), tables.get(step.table), rows)),
  );
  const boxes = [...tables.values()].map((table) => tableBox(table, select));
  const size = {
    viewBox: `-2 -2 ${width + 2} ${height + 2}`,
    style: { width: `${width}px`, minWidth: `${width * 0.7}px` },
  };
  return h("div.graph", drawn("svg", { ...size, role: "group", "aria-label": "The pipeline" }, edges, boxes));
}

/** Each table lies just above the first step that reads it, and below all that it reads. */
function laidOut(steps) {
  const tables = new Map();
  for (const step of steps) {
    for (const [name, rows] of Object.entries(step.reads))
      if (!tables.has(name)) tables.set(name, { name, rows, level: 0 });
    const level = Math.max(0, ...Object.keys(step.reads).map((name) => tables.get(name).level + 1));
    tables.set(step.table, { name: step.table, rows: step.rows, step, level });
  }
  for (const table of [...tables.values()].reverse()) {
    const readers = steps.filter((step) => Object.hasOwn(step.reads, table.name));
    if (readers.length) table.level = Math.min(...readers.map((step) => tables.get(step.table).level)) - 1;
  }
  const levels = [...Map.groupBy(tables.values(), (table) => table.level).values()];
  const widest = Math.max(...levels.map((level) => level.length));
  for (const level of levels) {
    level.forEach((table, at) => {
      table.x = (at + (widest - level.length) / 2) * BOX.across;
      table.y = table.level * BOX.down;
    });
  }
  return tables;
}

function edge(from, to, rows) {
  const [x1, y1, x2, y2] = [from.x + BOX.width / 2, from.y + BOX.height, to.x + BOX.width / 2, to.y];
  const middle = (y1 + y2) / 2;
  const swerve = to.level - from.level > 1 ? BOX.width * 0.8 : 0;
  const curve = `M${x1} ${y1}C${x1 + swerve} ${middle} ${x2 + swerve} ${middle} ${x2} ${y2}m-4 -6l4 6 4 -6`;
  const label = drawn("text", { x: (x1 + x2) / 2 + swerve * 0.75, y: middle + 3 }, counted(rows, "row"));
  return drawn("g.edge", drawn("path", { d: curve }), label);
}

function tableBox({ name, rows, step, x, y }, select) {
  const size = rows === null ? step.status : counted(rows, "row");
  const facts = step ? size + (step.rejected ? `, ${step.rejected} rejected` : "") : "source";
  const open = () => select(step.node);
  const control = step && {
    tabindex: 0,
    role: "button",
    onclick: open,
    onkeydown: (event) => event.key === "Enter" && open(),
  };
  return drawn(
    `g.box.${step?.status ?? "source"}`,
    { transform: `translate(${x} ${y})`, ...control },
    drawn("title", name),
    drawn("rect", { width: BOX.width, height: BOX.height, rx: 8 }),
    drawn("text.name", { x: 12, y: 19 }, name.length > BOX.letters ? `${name.slice(0, BOX.letters - 1)}…` : name),
    drawn("text.facts", { x: 12, y: 36 }, facts),
  );
}
