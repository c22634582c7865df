// The view of one run: its tree beside its answer, or beside the node that is chosen.

import { answerView } from "./answer.js";
import { Unreachable, read } from "./api.js";
import { fill, h, refill } from "./dom.js";
import { titleOf } from "./format.js";
import { runButtons, runFacts } from "./heading.js";
import { nodeBody, nodeFacts, nodeHeading } from "./inspector.js";
import { Scrubber } from "./scrubber.js";
import { shared } from "./shared.js";
import { questionForm, resumeForm } from "./steering.js";
import { TreeView } from "./tree.js";
import { coalesced, keepLooking, sentence } from "./work.js";

const MILLISECONDS_WHILE_GOING = 1000;
const MILLISECONDS_AT_REST = 3000;
const MILLISECONDS_WITH_NO_NEWS = 4000; // to redraw only the clocks takes a core from the embedded model

export class RunView {
  #id;
  #run = null;
  #key;
  #seen = "";
  #drawnAt = 0;
  #tree;
  #scrubber;
  #lookNow;
  #loadNode = coalesced(() => this.#showNode());
  #title = h("h1");
  #facts = h("div.facts");
  #buttons = h("div.buttons");
  #questions = h("div");
  #pause = h("div");
  #answer = h("div.answer");
  #node = { heading: h("div.node-heading"), facts: h("div.facts"), body: h("div") };
  #inspector = h("div.inspector", Object.values(this.#node));
  #tabs = {
    answer: h("button.tab", { onclick: () => this.#select(null) }, "Answer"),
    node: h("button.tab", { onclick: () => this.#select(this.#lastKey) }, "Node"),
  };
  #lastKey = null;

  constructor(id, key, signal) {
    this.#id = id;
    this.#tree = new TreeView(id, (chosen) => this.#select(chosen), signal);
    this.#scrubber = new Scrubber((at) => this.#replay(at), signal);
    const detail = h(
      "div.detail",
      h("div.tabs", Object.values(this.#tabs)),
      h("div.scrolls", this.#answer, this.#inspector),
    );
    this.element = h(
      "div.run",
      h("header", h("div", this.#title, this.#facts), this.#buttons),
      h("div.banners", this.#questions, this.#pause),
      h("div.panes", h("div.outline", this.#tree.element, !shared && this.#scrubber.element), detail),
    );
    const onEscape = (event) => event.key === "Escape" && !document.querySelector("dialog") && this.#select(null);
    document.addEventListener("keydown", onEscape, { signal });
    this.#select(key ?? null);
    this.#lookNow = keepLooking(signal, () => this.#look(signal));
  }

  async #look(signal) {
    const refresh = () => this.#lookNow();
    const run = await read(`runs/${this.#id}`).catch((error) => {
      if (this.#run || error instanceof Unreachable) throw error;
      fill(this.element, h("p.waiting", sentence(error.message)));
    });
    if (!run || signal.aborted) return MILLISECONDS_AT_REST;
    this.#run = run;
    document.title = `${run.questions.length ? "(?) " : ""}${titleOf(run).slice(0, 60)} · Ramify`;
    refill(this.#title, titleOf(run), () => titleOf(run));
    refill(this.#facts, [run.status, run.usage, run.model], () => runFacts(run));
    refill(this.#buttons, run.status, () => !shared && runButtons(run, refresh));
    refill(this.#questions, run.questions, () => run.questions.map((one) => questionForm(run, one, refresh)));
    refill(this.#pause, [run.status, run.pauses, run.problem], () => resumeForm(run, refresh));
    this.#scrubber.events = run.events;
    const isMoving = run.status === "running" || !run.is_read;
    const seen = `${run.status} ${run.events} ${run.is_read}`;
    const isOld = isMoving && performance.now() - this.#drawnAt > MILLISECONDS_WITH_NO_NEWS;
    if (!run.is_read || isOld || seen !== this.#seen) {
      await Promise.all([this.#tree.refresh(), this.#loadNode(), this.#showAnswer(run)]);
      [this.#seen, this.#drawnAt] = [seen, performance.now()];
    }
    return isMoving ? MILLISECONDS_WHILE_GOING : MILLISECONDS_AT_REST;
  }

  async #showAnswer(run) {
    const nothingYet = { status: "running", warnings: [], files: [], evidence: [], checks: [] };
    const result = run.status === "running" ? nothingYet : await read(`runs/${this.#id}/result`);
    const facts = [run.status, run.pipeline, run.takes_follow_ups, result.status, result.answer];
    refill(this.#answer, facts, () => answerView(run, result, (key) => this.#select(key)));
  }

  async #showNode() {
    const [key, at] = [this.#key, this.#tree.at];
    if (!key || !this.#run) return;
    const { heading, facts, body } = this.#node;
    try {
      const node = await read(`runs/${this.#id}/nodes/${key}`, { at });
      const canCancel = !shared && node.status === "running" && node.parent !== null && at === null;
      refill(heading, [key, node.status, canCancel], () =>
        nodeHeading(this.#id, node, canCancel, () => this.#lookNow()),
      );
      fill(facts, nodeFacts(node));
      refill(body, [key, node.status, node.note, node.failed_attempts, node.is_backtracked], () =>
        nodeBody(this.#id, node),
      );
    } catch (error) {
      if (error instanceof Unreachable) throw error;
      refill(heading, null, () => null);
      fill(facts);
      refill(body, error.message, () => h("p.waiting", sentence(error.message)));
    }
  }

  #select(key) {
    this.#key = key;
    this.#lastKey = key ?? this.#lastKey;
    this.#answer.hidden = !(this.#inspector.hidden = !key);
    this.#tabs.answer.ariaPressed = String(!key);
    this.#tabs.node.ariaPressed = String(Boolean(key));
    this.#tabs.node.disabled = !this.#lastKey;
    this.#answer.parentElement.scrollTop = 0;
    history.replaceState(null, "", `#/runs/${this.#id}${key ? `/${key}` : ""}`);
    if (key) this.#tree.show(key);
    this.#loadNode();
  }

  #replay(at) {
    this.#tree.at = at;
    this.#tree.refresh();
    this.#loadNode();
  }
}
