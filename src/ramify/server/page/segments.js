// The timeline of a motion recording's activities.

import { drawn, h } from "./dom.js";
import { counted, duration } from "./format.js";

const HUES = 8;
const MOST_RECORDINGS = 30;

export function areSegments(items) {
  const isOne = (one) => Number.isFinite(one?.start) && Number.isFinite(one.end) && typeof one.activity === "string";
  return Array.isArray(items) && items.length > 0 && items.every(isOne);
}

export function segmentsIn({ columns, rows }) {
  if (!columns.includes("activity")) return null;
  const items = rows.map((row) => Object.fromEntries(columns.map((name, at) => [name, row[at]])));
  return areSegments(items) ? items : null;
}

export function segmentTimeline(segments) {
  const totals = [...Map.groupBy(segments, (one) => one.activity)]
    .map(([activity, some]) => [activity, some.reduce((sum, one) => sum + one.end - one.start, 0)])
    .sort((one, other) => other[1] - one[1]);
  const hues = new Map(totals.map(([activity], at) => [activity, activity === "unknown" ? "none" : at % HUES]));
  const recordings = [...Map.groupBy(segments, (one) => String(one.recording ?? ""))];
  const legend = totals.map(([activity, seconds]) =>
    h("li", h(`i.hue-${hues.get(activity)}`), activity, h("span.quiet", duration(seconds))),
  );
  return h(
    "figure.segments",
    recordings.slice(0, MOST_RECORDINGS).map(([name, some]) => strip(name, some, hues)),
    recordings.length > MOST_RECORDINGS &&
      h("p.quiet", `And ${counted(recordings.length - MOST_RECORDINGS, "more recording")}.`),
    h("ul.legend", legend),
  );
}

function strip(name, segments, hues) {
  const first = segments.reduce((least, one) => Math.min(least, one.start), Infinity);
  const last = segments.reduce((most, one) => Math.max(most, one.end), first);
  const share = (seconds) => `${(100 * seconds) / (last - first || 1)}%`;
  const blocks = segments.map((one) => {
    const place = { x: share(one.start - first), width: share(one.end - one.start), height: "100%" };
    const said = `${one.activity}, ${one.start.toFixed(1)} to ${one.end.toFixed(1)} s. ${one.explanation ?? ""}`;
    return drawn(`rect.hue-${hues.get(one.activity)}`, place, drawn("title", said));
  });
  return [
    drawn("svg.strip", { role: "img", "aria-label": `The activities in ${name}` }, blocks),
    h("div.strip-axis", h("span", `${+first.toFixed(1)} s`), h("span", name), h("span", duration(last))),
  ];
}
