// A run's tree. It holds only the rows that are in sight, so that its size makes no difference.

import { read } from "./api.js";
import { fill, h, refill } from "./dom.js";
import { counted, duration } from "./format.js";
import { treeRow } from "./rows.js";
import { coalesced } from "./work.js";

const ROW_HEIGHT = 28;
const SPARE_ROWS = 12;
const TALLEST = 8e6; // browsers cannot scroll much further, so a longer tree moves faster than its scroll bar

export class TreeView {
  /** The number of the event at which the tree is shown, or null for the last. */
  at = null;
  refresh = coalesced(() => this.#load());
  #run;
  #onSelect;
  #page = { rows: [], offset: 0, total: 0, seconds: 0 };
  #depth = null;
  #toggled = new Set();
  #selected = null;
  #cursor = -1;
  #wanted = null; // a key, or a row's index, that is to be brought into sight
  #find = h("input", {
    type: "search",
    placeholder: "Find  ( / )",
    "aria-label": "Find a node",
    oninput: () => this.#refold(),
  });
  #count = h("span.quiet", { role: "status" });
  #span = h("span");
  #rows = h("div.rows");
  #spacer = h("div.spacer", this.#rows);
  #port = h("div.port", { role: "tree", tabindex: 0, "aria-label": "The run's nodes" }, this.#spacer);

  constructor(run, onSelect, signal) {
    this.#run = run;
    this.#onSelect = onSelect;
    const folder = (label, depth) => h("button.link", { onclick: () => this.#foldTo(depth) }, label);
    const heads = [
      h("span.label", "Node"),
      h("span.amount.tokens", "Tokens"),
      h("span.amount.cost", "Cost"),
      h("span.amount", "Time"),
    ];
    this.element = h(
      "div.tree",
      h("div.toolbar", this.#find, this.#count, folder("Fold", 1), folder("Unfold", null)),
      h("div.row.heads", { "aria-hidden": "true" }, heads, h("div.lane", h("span", "0"), this.#span)),
      this.#port,
    );
    this.#port.addEventListener("scroll", () => this.#follow(), { passive: true });
    this.#port.addEventListener("click", (event) => this.#onClick(event));
    this.#port.addEventListener("keydown", (event) => this.#onKey(event));
    const sizes = new ResizeObserver(() => this.#follow());
    sizes.observe(this.#port);
    signal.addEventListener("abort", () => sizes.disconnect());
  }

  /** Mark a node that was chosen elsewhere. */
  show(key) {
    if (key === this.#selected) return;
    this.#selected = this.#wanted = key;
    this.#cursor = -1;
    this.refresh();
  }

  get #stretch() {
    const [whole, seen] = [this.#page.total * ROW_HEIGHT, this.#port.clientHeight];
    return whole > TALLEST ? (whole - seen) / (TALLEST - seen) : 1;
  }

  get #inSight() {
    const first = Math.floor((this.#port.scrollTop * this.#stretch) / ROW_HEIGHT);
    return { first, count: Math.ceil((this.#port.clientHeight || 800) / ROW_HEIGHT) + 1 };
  }

  async #load() {
    const wanted = this.#wanted;
    const { first, count } = this.#inSight;
    const top =
      typeof wanted === "number" ? wanted - (wanted < first ? 0 : Math.min(count - 2, wanted - first)) : first;
    const page = await read(`runs/${this.#run}/nodes`, {
      offset: Math.max(top - SPARE_ROWS, 0),
      limit: count + 2 * SPARE_ROWS,
      around: typeof wanted === "string" ? wanted : null,
      depth: this.#depth,
      toggled: [...this.#toggled].join(),
      find: this.#find.value.trim(),
      at: this.at,
    });
    this.#page = page;
    this.#spacer.style.height = `${Math.min(page.total * ROW_HEIGHT, TALLEST)}px`;
    const at = page.rows.findIndex((row) => row.key === this.#selected);
    if (at >= 0 && typeof this.#wanted !== "number") this.#cursor = page.offset + at;
    if (wanted !== null && wanted === this.#wanted) {
      this.#wanted = null;
      if (typeof wanted === "number" && this.#rowAt(wanted)) this.#moveTo(wanted);
      else if (at >= 0) this.#scrollTo(this.#cursor);
    }
    this.#draw();
    this.#follow();
    if (page.is_read === false && this.at !== null) setTimeout(this.refresh, 200);
  }

  #rowAt(index) {
    return this.#page.rows[index - this.#page.offset];
  }

  #draw() {
    const { rows, offset, total, seconds, is_read: isRead } = this.#page;
    refill(this.#rows, [rows, offset, seconds, this.#selected], () =>
      rows.map((row, at) => treeRow(row, offset + at, seconds, row.key === this.#selected)),
    );
    if (offset === 0 && rows.length) this.element.classList.toggle("has-costs", rows[0].cost !== 0);
    this.#port.setAttribute("aria-activedescendant", `row-${this.#selected}`);
    fill(this.#span, duration(seconds));
    refill(this.#count, [total, isRead], () => counted(total, "node") + (isRead === false ? " so far" : ""));
  }

  #follow() {
    const { rows, offset, total } = this.#page;
    const { first, count } = this.#inSight;
    const drift = this.#port.scrollTop * (1 - this.#stretch);
    this.#rows.style.transform = `translateY(${offset * ROW_HEIGHT + drift}px)`;
    const isShort =
      Math.max(first - SPARE_ROWS / 2, 0) < offset ||
      Math.min(first + count + SPARE_ROWS / 2, total) > offset + rows.length;
    if (isShort) this.refresh();
  }

  #scrollTo(index) {
    const [top, seen] = [index * ROW_HEIGHT, this.#port.clientHeight];
    const now = this.#port.scrollTop * this.#stretch;
    this.#port.scrollTop = Math.min(top, Math.max(now, top + ROW_HEIGHT - seen)) / this.#stretch;
  }

  #moveTo(wish) {
    const index = (this.#cursor = Math.max(Math.min(wish, this.#page.total - 1), 0));
    const row = this.#rowAt(index);
    this.#wanted = row ? null : index;
    if (!row) return void this.refresh();
    this.#selected = row.key;
    this.#scrollTo(index);
    this.#draw();
    this.#onSelect(row.key);
  }

  #toggle(row) {
    if (!this.#toggled.delete(row.key)) this.#toggled.add(row.key);
    this.refresh();
  }

  #foldTo(depth) {
    this.#depth = depth;
    this.#toggled.clear();
    this.#refold();
  }

  #refold() {
    this.#cursor = -1;
    this.#port.scrollTop = 0;
    this.refresh();
  }

  #onClick({ target }) {
    const index = target.closest(".row")?.dataset.index;
    if (index === undefined) return;
    if (target.closest(".twisty") && this.#rowAt(+index).children) this.#toggle(this.#rowAt(+index));
    else this.#moveTo(+index);
  }

  #onKey(event) {
    const [cursor, row, screenful] = [this.#cursor, this.#rowAt(this.#cursor), this.#inSight.count - 3];
    const toParent = () => {
      this.show(row.parent);
      this.#onSelect(row.parent);
    };
    const act = {
      ArrowDown: () => this.#moveTo(cursor + 1),
      ArrowUp: () => this.#moveTo(cursor - 1),
      PageDown: () => this.#moveTo(cursor + screenful),
      PageUp: () => this.#moveTo(cursor - screenful),
      Home: () => this.#moveTo(0),
      End: () => this.#moveTo(Infinity),
      ArrowRight: () => row?.children && (row.is_open ? this.#moveTo(cursor + 1) : this.#toggle(row)),
      ArrowLeft: () => (row?.children && row.is_open ? this.#toggle(row) : row?.parent && toParent()),
    }[event.key];
    if (!act || event.altKey || event.metaKey) return;
    event.preventDefault();
    act();
  }
}
