// Highlighting SQL, Python, JSON and diffs.

import { h } from "./dom.js";

const SQL_WORDS = `all and as asc between by case cast create cross current desc distinct else end except exclude exists
  false filter following from full group having ilike in inner intersect interval is join left like limit not null nulls
  offset on or order outer over partition pivot preceding qualify replace right row rows select table then true
  unbounded union unpivot using values when where window with`;
const PYTHON_WORDS = `and as assert async await break class continue def elif else except False finally for from if import
  in is lambda None not or pass raise return True try while with yield`;
const QUOTED = String.raw`"(?:[^"\\\n]|\\.)*"`;
const LANGUAGES = {
  sql: grammarOf("--.*", "'[^']*'", SQL_WORDS, "gi"),
  python: grammarOf("#.*", String.raw`${QUOTED}|'(?:[^'\\\n]|\\.)*'`, PYTHON_WORDS, "g"),
  json: grammarOf(String.raw`${QUOTED}(?=\s*:)`, QUOTED, "true false null", "g"),
  diff: /(?<comment>^(?:@@|\+\+\+|---).*)|(?<added>^\+.*)|(?<removed>^-.*)/gm,
};
const LONGEST_HIGHLIGHTED = 30000;

function grammarOf(comment, string, words, flags) {
  const keyword = String.raw`\b(?:${words.trim().split(/\s+/).join("|")})\b`;
  const parts = { comment, string, keyword, number: String.raw`\b\d+(?:\.\d+)?\b`, call: String.raw`\b\w+(?=\()` };
  return new RegExp(
    Object.entries(parts)
      .map(([name, part]) => `(?<${name}>${part})`)
      .join("|"),
    flags,
  );
}

/** By the name that it goes by, or else by how it starts. */
export function languageOf(name, text) {
  if (/^\s*(SELECT\s|WITH\s+\w+\s+AS\s*\(|CREATE\s+(OR|TABLE|VIEW)\s)/.test(text)) return "sql";
  if (/^\s*(import \w|from [\w.]+ import |def \w+\()/.test(text) || name === "code") return "python";
  if (Object.hasOwn(LANGUAGES, name)) return name;
  return /^\s*(\{\s*"|\[\s*[{"])/.test(text) ? "json" : null;
}

export function codeBlock(text, language) {
  const pieces = [];
  let done = 0;
  for (const match of text.length > LONGEST_HIGHLIGHTED ? [] : text.matchAll(LANGUAGES[language])) {
    const kind = Object.keys(match.groups).find((name) => match.groups[name] !== undefined);
    pieces.push(text.slice(done, match.index), h(`span.${kind}`, match[0]));
    done = match.index + match[0].length;
  }
  return h("pre.code", pieces, text.slice(done));
}

/** Text as it was written, with any code in it highlighted. */
export function textBlock(text, name = "") {
  const language = languageOf(name, text);
  if (language) return codeBlock(text, language);
  const parts = text.split(/```(sql|python|json)\n([\s\S]*?)(?:```|$)/);
  return parts.map((part, at) => {
    if (at % 3 === 2) return codeBlock(part.trimEnd(), parts[at - 1]);
    return at % 3 === 0 && part.trim() && h("p.text", part.replace(/^\n+|\n+$/g, ""));
  });
}
