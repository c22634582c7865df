// Any value that a node took or gave, shown as what it is.

import { isPicture, linkTo, pictureAt } from "./api.js";
import { textBlock } from "./code.js";
import { folded, h, icon } from "./dom.js";
import { counted, fileSize } from "./format.js";
import { areSegments, segmentTimeline } from "./segments.js";
import { shared } from "./shared.js";
import { dataTable } from "./tables.js";
import { sentence } from "./work.js";

const ITEMS_AT_ONCE = 50;
const LEVELS_OPEN = 2;

export function valueView(run, value, name = "", depth = 0) {
  if (typeof value === "string" && value) return textBlock(value, name);
  if (isBlank(value) || typeof value !== "object") return h("code.scalar", JSON.stringify(value));
  if (isArtifact(value)) return artifactView(run, value);
  if (isTable(value)) return dataTable(value.columns, value.rows);
  const make = () => [areSegments(value) && segmentTimeline(value), collectionView(run, value, depth)];
  if (depth < LEVELS_OPEN) return make();
  return folded(
    Array.isArray(value) ? counted(value.length, "item") : counted(Object.keys(value).length, "field"),
    make,
  );
}

export function picture(run, route, name) {
  const frame = h("figure.picture");
  const show = (src) => h("img", { src, alt: name, onload: () => URL.revokeObjectURL(src) });
  pictureAt(run, route).then(
    (src) => frame.append(show(src)),
    (error) => frame.append(h("p.quiet", sentence(error.message))),
  );
  return frame;
}

export function fileLink(run, route, name) {
  if (shared) return h("span.chip", name);
  return h("a.chip", { href: linkTo(`runs/${run}/${route}`), download: name }, icon("download"), name);
}

function isBlank(value) {
  return value === null || value === "" || (typeof value === "object" && !Object.keys(value).length);
}

function isArtifact(value) {
  return Object.keys(value).sort().join() === "digest,name,size" && /^[0-9a-f]{64}$/.test(value.digest);
}

function isTable({ columns, rows }) {
  const hasHeads = Array.isArray(columns) && columns.every((one) => typeof one === "string");
  return hasHeads && Array.isArray(rows) && rows.every(Array.isArray);
}

function artifactView(run, { name, digest, size }) {
  const route = `artifacts/${digest}`;
  return [
    isPicture(name) && picture(run, route, name),
    fileLink(run, route, String(name)),
    h("span.quiet", ` ${fileSize(size)}`),
  ];
}

function collectionView(run, value, depth) {
  if (Array.isArray(value) && areRecords(value)) {
    const columns = Object.keys(value[0]);
    return dataTable(
      columns,
      value.map((record) => columns.map((name) => record[name])),
    );
  }
  const entries = Array.isArray(value) ? value.map((one, at) => [String(at + 1), one]) : Object.entries(value);
  const blanks = Array.isArray(value) ? [] : entries.filter(([, one]) => isBlank(one));
  const filled = blanks.length ? entries.filter(([, one]) => !isBlank(one)) : entries;
  return [
    entriesView(run, filled, depth),
    blanks.length > 0 && h("p.blanks", `Empty: ${blanks.map(([name]) => name).join(", ")}`),
  ];
}

function entriesView(run, entries, depth) {
  const rest = entries.slice(ITEMS_AT_ONCE);
  const pairs = entries.slice(0, ITEMS_AT_ONCE).map(([name, one]) => {
    const isShort = typeof one !== "object" && String(one).length < 90 && !String(one).includes("\n");
    return h(isShort ? "div.short" : "div", h("dt", name), h("dd", valueView(run, one, name, depth + 1)));
  });
  return [h("dl.value", pairs), rest.length > 0 && folded(`${rest.length} more`, () => entriesView(run, rest, depth))];
}

function areRecords(items) {
  const shape = (item) => item?.constructor === Object && !isArtifact(item) && Object.keys(item).join();
  const isCell = (one) => one === null || (typeof one !== "object" && !String(one).includes("\n"));
  return (
    items.length > 1 &&
    items.every((item) => shape(item) && shape(item) === shape(items[0]) && Object.values(item).every(isCell))
  );
}
