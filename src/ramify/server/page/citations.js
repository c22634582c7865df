// The quotes that an answer rests on. Each opens its passage.

import { fill, h, icon, section } from "./dom.js";
import { counted, figure, lastPart } from "./format.js";

const CITATIONS_AT_ONCE = 30;

/** Numbered as in the terminal and the reports. */
export function citationsOf(evidence) {
  return evidence.filter(isCitation).map((one, at) => ({ ...one, number: at + 1 }));
}

export function isCitation(one) {
  return typeof one.quote === "string";
}

export function citationLists(citations) {
  const conflicts = citations.filter(isConflict);
  const others = citations.filter((one) => !isConflict(one));
  return [section("Conflicts", citationList(conflicts)), section("Citations", citationList(others))];
}

/** How `dataTable` is to show a cell, if any cell is cited. */
export function citedCells(citations) {
  const ofCells = citations.filter((one) => one.cell);
  const byCell = Map.groupBy(ofCells, (one) => one.cell.join());
  if (!byCell.size) return undefined;
  return (value, row, column) => {
    const shown = value ?? h("span.null", "not found");
    const cited = byCell.get(`${row},${column}`);
    if (!cited) return shown;
    const marks = cited.map((one) =>
      isConflict(one) ? h("sup.conflicting", `conflict [${one.number}]`) : h("sup", `[${one.number}]`),
    );
    return h("button.cited", opening(cited), shown, marks);
  };
}

function isConflict(citation) {
  return citation.kind === "conflict";
}

function citationList(citations) {
  const list = h("div.citations");
  const foot = h("div.table-foot");
  const showMore = () => {
    const shown = list.children.length;
    list.append(...citations.slice(shown, shown + CITATIONS_AT_ONCE).map(citationButton));
    const more = h("button.link", { type: "button", onclick: showMore }, "Show more");
    const said = `${figure(list.children.length)} of ${counted(citations.length, "citation")}. `;
    fill(foot, list.children.length < citations.length && [said, more]);
    if (shown) list.children[shown].focus();
  };
  showMore();
  return citations.length > 0 && [list, foot];
}

function citationButton(one) {
  const source = isWebAddress(one.source) ? one.source : lastPart(one.source ?? "");
  return h(
    "button.citation",
    opening([one]),
    h(isConflict(one) ? "b.conflicting" : "b", one.number),
    h("span", claimOf(one, "span"), h("q", { dir: "auto" }, one.quote), h("small", placeOf(source, one.page))),
  );
}

function opening(citations) {
  return { type: "button", "aria-haspopup": "dialog", onclick: () => openPassages(citations) };
}

function openPassages(citations) {
  const close = h("button.plain", { "aria-label": "Close", onclick: () => dialog.close() }, icon("failed"));
  const properties = { "aria-label": "Passage", onclose: () => dialog.remove() };
  const dialog = h("dialog.passages", properties, close, citations.map(passageView));
  document.body.append(dialog);
  dialog.showModal();
  dialog.querySelector("mark").scrollIntoView({ block: "nearest" });
}

function passageView(one) {
  const at = one.passage?.indexOf(one.quote) ?? -1;
  const [before, after] = at < 0 ? [] : [one.passage.slice(0, at), one.passage.slice(at + one.quote.length)];
  const place = placeOf(one.source, one.page);
  const href = isWebAddress(one.source) && (one.page ? `${one.source.split("#")[0]}#page=${one.page}` : one.source);
  return h(
    "article",
    isConflict(one) ? h("h3.conflicting", `Conflict ${one.number}`) : h("h3", `Citation ${one.number}`),
    claimOf(one, "h2"),
    h("blockquote.text", { dir: "auto" }, before, h("mark", one.quote), after),
    h("p.quiet.text", href ? h("a", { href, target: "_blank", rel: "noreferrer" }, place) : place),
  );
}

function claimOf({ text, quote }, tag) {
  const words = (said) => said.trim().replace(/\s+/g, " ");
  return words(text) !== words(quote) && h(tag, { dir: "auto" }, text);
}

function placeOf(source, page) {
  return [source, page && `page ${page}`].filter(Boolean).join(", ");
}

function isWebAddress(source) {
  return /^https?:\/\//i.test(source ?? "");
}
