// Moving through a run's events.

import { fill, h, icon } from "./dom.js";
import { figure } from "./format.js";

const STEPS_IN_A_REPLAY = 120;
const MILLISECONDS_A_STEP = 120;

export class Scrubber {
  #events = 1;
  #at = null;
  #timer = null;
  #onMove;
  #range = h("input", { type: "range", min: 1, "aria-label": "Replay position", oninput: () => this.#drag() });
  #button = h("button.plain", { onclick: () => (this.#timer ? this.#stop() : this.#play()) });
  #label = h("span.quiet");

  /** `onMove` is given an event's number, or null for the present. */
  constructor(onMove, signal) {
    this.#onMove = onMove;
    this.element = h("div.scrubber", this.#button, this.#range, this.#label);
    signal.addEventListener("abort", () => this.#stop());
    this.#stop();
  }

  set events(count) {
    this.#range.max = this.#events = count;
    this.#show();
  }

  #show() {
    this.#range.value = this.#at ?? this.#events;
    fill(this.#label, this.#at === null ? "Latest" : `Event ${figure(this.#at)} of ${figure(this.#events)}`);
  }

  #move(to) {
    this.#at = to < this.#events ? to : null;
    if (this.#at === null) this.#stop();
    this.#show();
    this.#onMove(this.#at);
  }

  #drag() {
    this.#stop();
    this.#move(+this.#range.value);
  }

  #play() {
    const step = () => this.#move((this.#at ?? 0) + Math.ceil(this.#events / STEPS_IN_A_REPLAY));
    this.#timer = setInterval(step, MILLISECONDS_A_STEP);
    fill(this.#button, icon("paused")).ariaLabel = "Pause the replay";
  }

  #stop() {
    clearInterval(this.#timer);
    this.#timer = null;
    fill(this.#button, icon("play")).ariaLabel = "Replay";
  }
}
