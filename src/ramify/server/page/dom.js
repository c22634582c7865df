// Building elements. Whatever is not an element becomes a text node, so no text is ever read as markup.

const SVG_SPACE = "http://www.w3.org/2000/svg";
const ICON_PATHS = {
  brand: "M12 22V4M12 16 5 9V5M12 13l7-5V4",
  done: "m5 12.5 4.5 4.5L19 7.5",
  failed: "M6 6l12 12M18 6 6 18",
  running: "M12 4a8 8 0 1 1-8 8",
  paused: "M9 6v12M15 6v12",
  cancelled: "M6 12h12",
  back: "M9 14 4 9l5-5M4 9h10a5.5 5.5 0 0 1 0 11h-3",
  chevron: "m9 6 6 6-6 6",
  plus: "M12 5v14M5 12h14",
  menu: "M4 7h16M4 12h16M4 17h16",
  theme: "M20 14.5A8 8 0 1 1 9.5 4a6.5 6.5 0 0 0 10.5 10.5z",
  download: "M12 4v11m-5-4 5 5 5-5M5 20h14",
  upload: "M12 16V5m-5 4 5-5 5 5M5 20h14",
  fork: "M7 3v18M7 15c0-5 10-2 10-8V3",
  play: "M8 5v14l11-7z",
  warning: "M12 4 2.5 20h19zM12 10v4m0 3v.01",
};

/** `tag` may have classes, as in "p.quiet". A property that starts with "on" is a listener. */
export function h(tag, ...rest) {
  const [name, ...classes] = tag.split(".");
  return furnish(document.createElement(name), classes, rest);
}

export function drawn(tag, ...rest) {
  const [name, ...classes] = tag.split(".");
  return furnish(document.createElementNS(SVG_SPACE, name), classes, rest);
}

function furnish(element, classes, rest) {
  const properties = rest[0]?.constructor === Object ? rest.shift() : {};
  if (classes.length) element.classList.add(...classes);
  for (const [name, value] of Object.entries(properties)) {
    if (value === false || value === null || value === undefined) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(element.style, value);
    else element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, rest);
}

export function fill(element, ...children) {
  const kept = children.flat(Infinity).filter((child) => child || child === 0);
  const fragment = new DocumentFragment();
  for (const child of kept) fragment.append(child);
  element.replaceChildren(fragment);
  return element;
}

const lastFilledFrom = new WeakMap();

/** Only when `facts` have changed, so that a refresh takes away no focus and no half-typed text. */
export function refill(element, facts, make) {
  const text = JSON.stringify(facts);
  if (lastFilledFrom.get(element) === text) return;
  lastFilledFrom.set(element, text);
  fill(element, make());
}

export function icon(name) {
  return drawn("svg.icon", { viewBox: "0 0 24 24", "aria-hidden": "true" }, drawn("path", { d: ICON_PATHS[name] }));
}

export function statusMark(status) {
  const shape = { interrupted: "paused", unread: "cancelled", backtracked: "back" }[status] ?? status;
  return h(`span.mark.${status}`, { role: "img", "aria-label": status, title: status }, icon(shape));
}

export function section(title, ...children) {
  return children.flat().some(Boolean) && h("section", h("h3", title), children);
}

/** Its body is made when it is first opened. */
export function folded(summary, make, isOpen = false) {
  const body = h("div.fold-body");
  const show = () => details.open && !body.hasChildNodes() && fill(body, make());
  const details = h("details", { open: isOpen, ontoggle: show }, h("summary", icon("chevron"), summary), body);
  show();
  return details;
}

export function field(label, control) {
  return h("label.field", h("span", label), control);
}
