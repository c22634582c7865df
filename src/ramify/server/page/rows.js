// One row of the tree: its name, its totals and its bar on the timeline.

import { h, icon, statusMark } from "./dom.js";
import { compact, dollars, duration } from "./format.js";

const DEEPEST_INDENT = 14;

export function rowLabel(row) {
  const why = row.rejection ?? row.error;
  const tag =
    (row.is_edited && "edited") ||
    (row.rejection !== null && "backtracked") ||
    (row.attempt > 1 && `attempt ${row.attempt}`);
  return [
    statusMark(row.is_backtracked && row.status === "done" ? "backtracked" : row.status),
    h(row.kind === "model" ? "span.name.model" : "span.name", row.name),
    tag && h("span.tag", tag),
    h(why ? "span.note.why" : "span.note", { title: why ?? row.note }, why ?? row.note),
  ];
}

export function indent(depth) {
  return { paddingLeft: `${4 + 14 * Math.min(depth, DEEPEST_INDENT)}px` };
}

export function treeRow(row, index, seconds, isSelected) {
  const share = (time) => `${Math.min(100, (100 * time) / (seconds || 1))}%`;
  const bar = h(`i.${row.status}.${row.kind === "model" ? "model" : "work"}`, {
    style: { left: share(row.start), width: share(row.end - row.start) },
  });
  const properties = {
    id: `row-${row.key}`,
    role: "treeitem",
    "data-index": index,
    "aria-level": row.depth + 1,
    "aria-selected": String(isSelected),
    "aria-expanded": row.children > 0 && String(row.is_open),
  };
  return h(
    `div.row${row.is_backtracked ? ".is-backtracked" : ""}${row.is_inherited ? ".is-inherited" : ""}`,
    properties,
    h("div.label", { style: indent(row.depth) }, h("span.twisty", row.children > 0 && icon("chevron")), rowLabel(row)),
    h("span.amount.tokens", row.tokens > 0 && compact(row.tokens)),
    h("span.amount.cost", row.cost === null ? "?" : row.cost > 0 && dollars(row.cost)),
    h("span.amount", duration(row.seconds)),
    h("div.lane", !row.is_inherited && bar),
  );
}
