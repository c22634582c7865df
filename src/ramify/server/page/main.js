// The frame of the page, its addresses and its keys.

import { compareView } from "./compare.js";
import { fill, h, icon } from "./dom.js";
import { RunView } from "./run.js";
import { shared } from "./shared.js";
import { sidebar } from "./sidebar.js";
import { startView } from "./start.js";
import { goTo, notices } from "./work.js";

const stage = h("main", { tabindex: -1 });
const menuButton = h(
  "button.plain.menu",
  { "aria-label": "Runs", "aria-controls": "runs", onclick: () => showMenu() },
  icon("menu"),
);
let leaving = new AbortController();

function route() {
  leaving.abort();
  leaving = new AbortController();
  const [, place, first, second] = location.hash.match(/^#\/(runs|compare)\/(\w+)(?:\/(\w+))?$/) ?? [];
  if (shared || place === "runs") fill(stage, new RunView(shared?.run.run ?? first, second, leaving.signal).element);
  else fill(stage, second ? compareView([first, second]) : startView());
  showMenu(false);
  (stage.querySelector(".start textarea") ?? stage).focus({ preventScroll: true });
}

function showMenu(isOpen) {
  menuButton.ariaExpanded = String(document.body.classList.toggle("menu-open", isOpen));
}

/** A file that was opened from disk may have no storage. */
function remembered(theme) {
  try {
    if (theme) localStorage.setItem("theme", theme);
    return localStorage.getItem("theme") ?? "";
  } catch {
    return theme ?? "";
  }
}

function switchTheme() {
  const { style } = document.documentElement;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = remembered(isDark ? "light" : "dark");
}

function onShortcut(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.closest("input, textarea, select, dialog")) return;
  const act = {
    n: () => shared || goTo(),
    t: () => stage.querySelector(".port")?.focus(),
    "/": () => stage.querySelector("input[type=search]")?.focus(),
  }[event.key];
  if (!act) return;
  event.preventDefault();
  act();
}

document.documentElement.style.colorScheme = remembered();
document.body.classList.toggle("is-shared", Boolean(shared));
document.body.append(
  h(
    "div.top",
    !shared && menuButton,
    h("span.brand", icon("brand"), "Ramify"),
    h("button.plain", { "aria-label": "Switch between light and dark", onclick: switchTheme }, icon("theme")),
  ),
  shared ? "" : sidebar(),
  stage,
  notices,
);
addEventListener("hashchange", route);
addEventListener("keydown", onShortcut);
for (const name of ["dragover", "drop"])
  addEventListener(name, (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
route();
