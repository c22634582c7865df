// Choosing files, sending them, and showing how they are read.

import { read, send } from "./api.js";
import { field, fill, folded, h, icon } from "./dom.js";
import { counted, fileSize } from "./format.js";
import { dataTable } from "./tables.js";
import { sentence } from "./work.js";

const TABLES_OPEN = 2;
const FILES_LISTED = 24;
const READINGS = {
  dates: ["Dates", { dmy: "Day first: 31/12", mdy: "Month first: 12/31" }],
  decimal: ["Decimal mark", { ".": "Point: 1,234.5", ",": "Comma: 1.234,5" }],
};

export class FilePicker {
  #upload = null;
  #sizes = {};
  #reading = {};
  #sending = Promise.resolve();
  #previews = 0;
  #list = h("div.chips");
  #state = h("p.quiet", { role: "status" });
  #refusals = h("div.warnings");
  preview = h("div.preview");

  constructor() {
    const chooser = (label, properties) => {
      const onchange = () => {
        this.#add([...input.files].map((file) => [file.webkitRelativePath || file.name, file]));
        input.value = "";
      };
      const input = h("input", { type: "file", hidden: true, onchange, ...properties });
      return [input, h("button.link", { type: "button", onclick: () => input.click() }, label)];
    };
    const hover = (isOver) => (event) => {
      event.preventDefault();
      zone.classList.toggle("over", isOver);
    };
    const ondrop = (event) => {
      hover(false)(event);
      this.#add(droppedFiles(event.dataTransfer));
    };
    const zone = h(
      "div.drop",
      { ondragover: hover(true), ondragleave: hover(false), ondrop },
      icon("upload"),
      h(
        "p",
        "Drop files here, or ",
        chooser("choose files", { multiple: true }),
        " or ",
        chooser("a folder", { webkitdirectory: true }),
      ),
      h("small", "CSV, Excel, JSON, SQLite, PDF, Word, slides, email and more. Your originals are never changed."),
    );
    this.element = h("div.picker", zone, this.#list, this.#state, this.#refusals);
  }

  /** The fields of an order, once every file has arrived. */
  async chosen() {
    await this.#sending;
    return Object.keys(this.#sizes).length ? { upload: this.#upload, reading: this.#reading } : {};
  }

  #add(files) {
    this.#change(async (refusals) => {
      const wanted = (await files).filter(([name]) => !/(^|\/)\./.test(name));
      const { upload_bytes: bytes, upload_files: most } = await read("choices");
      if (wanted.length > most || wanted.reduce((sum, [, file]) => sum + file.size, 0) > bytes) {
        throw new Error(
          `The page takes up to ${fileSize(bytes)} in ${counted(most, "file")}. Give more to \`ramify run\`.`,
        );
      }
      for (const [at, [name, file]] of wanted.entries()) {
        fill(this.#state, `Adding ${name} (${at + 1} of ${wanted.length})…`);
        await send("PUT", this.#routeOf(name), file).catch((error) => refusals.push(error.message));
      }
    });
  }

  #routeOf(name) {
    return `uploads/${this.#upload}/files/${name.split("/").map(encodeURIComponent).join("/")}`;
  }

  #change(work) {
    this.#sending = this.#sending.then(async () => {
      const refusals = [];
      try {
        this.#upload ??= (await send("POST", "uploads")).upload;
        await work(refusals);
        this.#sizes = (await read(`uploads/${this.#upload}`)).files;
      } catch (error) {
        refusals.push(error.message);
      }
      fill(
        this.#refusals,
        refusals.map((text) => warning(sentence(text))),
      );
      this.#showFiles();
      this.#showReading();
    });
  }

  #showFiles() {
    const chips = Object.entries(this.#sizes).map(([name, size]) => {
      const onclick = () => this.#change(() => send("DELETE", this.#routeOf(name)));
      const remove = h("button.plain", { type: "button", "aria-label": `Remove ${name}`, onclick }, icon("failed"));
      return h("span.chip", name, h("span.quiet", fileSize(size)), remove);
    });
    fill(
      this.#list,
      chips.length > FILES_LISTED ? folded(counted(chips.length, "file"), () => h("div.chips", chips)) : chips,
    );
  }

  async #showReading() {
    const turn = ++this.#previews;
    const hasFiles = Object.keys(this.#sizes).length > 0;
    fill(this.#state, hasFiles && "Reading the files…");
    const isOverridden = Object.keys(this.#reading).length > 0;
    const overrides = folded("Read them differently", () => this.#overrides(), isOverridden);
    const shown =
      hasFiles &&
      (await send("POST", `uploads/${this.#upload}/preview`, { reading: this.#reading }).then(
        ({ tables, documents, warnings }) => [
          warnings.map(warning),
          documents.length > 0 && documentsPreview(documents),
          tables.map((table) => tablePreview(table, tables.length <= TABLES_OPEN)),
          (tables.length > 0 || documents.length === 0 || isOverridden) && overrides,
        ],
        (error) => [warning(sentence(error.message)), overrides],
      ));
    if (turn !== this.#previews) return;
    fill(this.#state);
    fill(this.preview, shown && [h("h3", "How your files were read"), shown]);
  }

  #overrides() {
    const fields = Object.entries(READINGS).map(([name, [label, choices]]) => {
      const onchange = ({ target }) => {
        if (target.value) this.#reading[name] = target.value;
        else delete this.#reading[name];
        this.#showReading();
      };
      const options = Object.entries(choices).map(([value, text]) =>
        h("option", { value, selected: this.#reading[name] === value }, text),
      );
      return field(label, h("select", { onchange }, h("option", { value: "" }, "Work it out"), options));
    });
    return h("div.fields", fields);
  }
}

export function warning(text) {
  return h("p.warning", icon("warning"), h("span", text));
}

function documentsPreview(documents) {
  const line = ({ name, title, words }) =>
    h("li", title === null ? name : `${name}: ${title}, ${counted(words, "word")}`);
  const body = () => h("ul.notes", documents.map(line));
  return h("div.card", folded(h("b", counted(documents.length, "document")), body, documents.length <= FILES_LISTED));
}

function tablePreview(table, isOpen) {
  const size = `${counted(table.row_count, "row")}, ${counted(table.columns.length, "column")}`;
  const notes = table.notes.filter((note) => !table.warnings.includes(note));
  const body = () => [
    dataTable(
      table.columns.map((one) => one.name),
      table.rows,
      table.columns.map((one) => one.type.toLowerCase()),
    ),
    h(
      "ul.notes",
      [`From ${table.source.path}${table.source.sheet ? `, sheet ${table.source.sheet}` : ""}.`, ...notes].map((note) =>
        h("li", note),
      ),
    ),
  ];
  return h("div.card", folded([h("b", table.name), h("span.quiet", size)], body, isOpen), table.warnings.map(warning));
}

/** Pairs of a path and a file, with the files inside any folder. */
async function droppedFiles(transfer) {
  const items = [...transfer.items].filter((item) => item.kind === "file");
  const found = items.map((item) => [item.webkitGetAsEntry(), item.getAsFile()]); // they are gone after any wait
  const lists = await Promise.all(
    found.map(([entry, file]) => (entry?.isDirectory ? filesBelow(entry) : [[file.name, file]])),
  );
  return lists.flat();
}

async function filesBelow(entry) {
  if (entry.isFile) return [[entry.fullPath.slice(1), await new Promise((done, fail) => entry.file(done, fail))]];
  const reader = entry.createReader();
  const files = [];
  for (let batch; (batch = await new Promise((done, fail) => reader.readEntries(done, fail))).length;) {
    for (const inner of batch) files.push(...(await filesBelow(inner)));
  }
  return files;
}
