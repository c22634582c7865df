// Work that takes time: what a button starts, what is repeated, and what is said when it fails.

import { Unreachable } from "./api.js";
import { fill, h, icon } from "./dom.js";

export const notices = h("div.notices", { role: "alert" });
let isAboutTheServer = false;

export function complain(error) {
  isAboutTheServer = error instanceof Unreachable;
  const close = h("button.plain", { "aria-label": "Dismiss", onclick: () => fill(notices) }, icon("failed"));
  if (notices.textContent !== sentence(error.message))
    fill(notices, h("div.notice", h("p", sentence(error.message)), close));
}

export function sentence(text) {
  return text.replace(/^[a-z]+(?=[ ,])/, (word) => word[0].toUpperCase() + word.slice(1));
}

/** A listener that does not start again until it has ended. A failure is shown in its form, if it has one. */
export function action(work) {
  let isBusy = false;
  return async (event) => {
    event.preventDefault();
    if (isBusy) return;
    const source = event.currentTarget;
    const slot = source.querySelector(".problem");
    isBusy = true;
    source.ariaBusy = "true";
    fill(slot ?? notices);
    try {
      await work(event);
    } catch (error) {
      if (slot) fill(slot, sentence(error.message));
      else complain(error);
    } finally {
      isBusy = false;
      source.ariaBusy = "false";
    }
  };
}

export function problemSlot() {
  return h("p.problem", { role: "alert" });
}

/** One at a time. Calls that come meanwhile are served by one more go. */
export function coalesced(work) {
  let going = null;
  let isStale = false;
  const go = async () => {
    try {
      while (isStale) {
        isStale = false;
        await work();
      }
    } catch (error) {
      complain(error);
    } finally {
      going = null;
    }
  };
  return () => {
    isStale = true;
    return (going ??= go());
  };
}

/** `look` gives the milliseconds until its next turn. The function that is returned brings that forward. */
export function keepLooking(signal, look) {
  let timer;
  const now = coalesced(async () => {
    clearTimeout(timer);
    let wait = 2000;
    try {
      if (signal.aborted) return;
      wait = await look();
      if (isAboutTheServer) fill(notices);
      isAboutTheServer = false;
    } finally {
      if (!signal.aborted && !document.hidden) timer = setTimeout(now, wait);
    }
  });
  document.addEventListener("visibilitychange", now, { signal });
  now();
  return now;
}

export function goTo(...parts) {
  location.hash = `#/${parts.join("/")}`;
}

/** `submit` is given the form. The dialog closes when it has succeeded. */
export function ask(title, body, verb, submit) {
  const onsubmit = action(async () => {
    await submit(form);
    dialog.close();
  });
  const cancel = h("button", { type: "button", onclick: () => dialog.close() }, "Cancel");
  const buttons = h("div.buttons", cancel, h("button.primary", verb));
  const form = h("form", { onsubmit }, h("h2", title), body, problemSlot(), buttons);
  const dialog = h("dialog", { "aria-label": title, onclose: () => dialog.remove() }, form);
  document.body.append(dialog);
  dialog.showModal();
}
