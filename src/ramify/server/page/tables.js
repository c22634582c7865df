// Rows as a table, a hundred at a time.

import { fill, h } from "./dom.js";
import { counted, figure } from "./format.js";

const ROWS_AT_ONCE = 100;

/** `dress` is given a cell's text, or null if it is empty, with its row and column. It gives what the cell shows. */
export function dataTable(columns, rows, types = [], dress = (text) => text ?? h("span.null", "empty")) {
  const isNumeric = columns.map((_, at) => rows.slice(0, ROWS_AT_ONCE).some((row) => typeof row[at] === "number"));
  const cell = (tag, at, ...rest) => h(isNumeric[at] ? `${tag}.numeric` : tag, ...rest);
  const heads = columns.map((name, at) => cell("th", at, { scope: "col" }, name, types[at] && h("small", types[at])));
  const body = h("tbody");
  const foot = h("div.table-foot");
  const showMore = () => {
    const first = body.rows.length;
    const next = rows.slice(first, first + ROWS_AT_ONCE);
    body.append(
      ...next.map((row, down) =>
        h(
          "tr",
          row.map((value, at) => cell("td", at, dress(cellText(value), first + down, at))),
        ),
      ),
    );
    const more = h("button.link", { type: "button", onclick: showMore }, "Show more");
    if (body.rows.length < rows.length)
      fill(foot, `${figure(body.rows.length)} of ${counted(rows.length, "row")}. `, more);
    else fill(foot, (rows.length > 10 || !rows.length) && counted(rows.length, "row"));
  };
  showMore();
  return h("div", h("div.table", { tabindex: 0 }, h("table", h("thead", h("tr", heads)), body)), foot);
}

function cellText(value) {
  if (value === null || value === undefined) return null;
  if (typeof value === "number" && !Number.isInteger(value)) return String(+value.toPrecision(15));
  return typeof value === "object" ? JSON.stringify(value) : String(value);
}
