// The editor is a plain text area, with its undo and its keys, over a mirror that shows colours and the error.

import { $, button, element } from "./dom.js";
import { keep, type, work } from "./work.js";

const TOKENS = new RegExp(
  [
    /(?<comment>#.*)/u,
    /(?<text>"[^"]*"|'[^']*'|“[^”]*”|‘[^’]*’)/u,
    /(?<word>[\p{L}_][\p{L}\p{N}_]*)/u,
    /(?<number>(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)/u,
    /(?<keyword>[~∼→⟶↔⇌⇄⇋⇆]|<-+>|<=+>|-+>|\+=)/u,
    /\s+|./u,
  ]
    .map((pattern) => pattern.source)
    .join("|"),
  "gu",
);
const KEYWORDS = new Set(
  [
    "data columns by in as",
    "solve every",
    "ordered correlated where censored left right at if unit start along within to and or not",
  ].flatMap((words) => words.split(" ")),
);
const MOST_COLOURED = 20000; // characters; past this, colours would slow the typing

let families = new Set();
let problem = null;

export function startEditor(familyNames) {
  families = new Set([...familyNames, "Mixture"]);
  $("text").addEventListener("input", () => type($("text").value));
  $("text").addEventListener("copy", keep); // It may be on its way into the model file.
  $("text").readOnly = false; // Until now, the resumed work would have overwritten what was typed.
}

export function showText() {
  if ($("text").value !== work.text) $("text").value = work.text;
  $("model-name").textContent = $("model-name").title = work.text ? work.name : "";
  const lines = $("text").value.split("\n");
  $("mirror").replaceChildren(...lines.map((line, n) => mirrored(line, problem?.line === n + 1 ? problem : null)));
}

export function showProblem(found) {
  problem = found ?? null;
  $("text").ariaInvalid = String(Boolean(problem));
  const parts = problem ? [button(`Line ${problem.line}`, goToProblem), element("span", {}, problem.message)] : [];
  if ($("model-problem").textContent !== parts.map((part) => part.textContent).join("")) {
    $("model-problem").replaceChildren(...parts);
  }
  showText();
}

/** The text with this prior, in place of the distribution that the name has, or else in a new line. */
export function withPrior(text, name, distribution) {
  const statements = [...text.matchAll(/^[ \t]*([^\s#~=[]+)(\[[^\]\n]*\])?[ \t]*~[ \t]*\w+[ \t]*\(/gmu)];
  const own = statements.find((found) => name === found[1] || name === found[1] + found[2]);
  if (own) {
    let depth = 0;
    for (const sign of text.slice(own.index).matchAll(/#.*|"[^"\n]*"|[()]/g)) {
      depth += { "(": 1, ")": -1 }[sign[0]] ?? 0;
      if (sign[0] === ")" && !depth) {
        const [before, after] = [text.slice(0, text.indexOf("~", own.index)), text.slice(own.index + sign.index + 1)];
        return `${before}~ ${distribution}${after}`;
      }
    }
  }
  return `${text}${text && !text.endsWith("\n") ? "\n" : ""}${name} ~ ${distribution}\n`;
}

function mirrored(line, fault) {
  const row = element("div", { className: fault ? "faulty" : "" });
  if (work.text.length > MOST_COLOURED) {
    row.append(line);
    return row;
  }
  const [from, to] = fault?.column ? marked(line, fault) : [0, 0];
  for (const token of line.matchAll(TOKENS)) {
    let kind = Object.keys(token.groups).find((name) => token.groups[name]) ?? "";
    if (kind === "word") kind = KEYWORDS.has(token[0]) ? "keyword" : families.has(token[0]) ? "family" : "";
    const isMarked = token.index < to && from < token.index + token[0].length;
    const className = [kind && `is-${kind}`, isMarked && "marked"].filter(Boolean).join(" ");
    row.append(className ? element("span", { className }, token[0]) : token[0]);
  }
  return row;
}

/** Python counts characters, and JavaScript their 16-bit halves. */
function marked(line, { column, length }) {
  const offset = (count) => [...line].slice(0, count).join("").length;
  return [offset((column ?? 1) - 1), offset((column ?? 1) - 1 + (column ? length : 0))];
}

function goToProblem() {
  const lines = $("text").value.split("\n");
  const start = lines.slice(0, problem.line - 1).reduce((sum, line) => sum + line.length + 1, 0);
  const [from, to] = marked(lines[problem.line - 1] ?? "", problem);
  $("text").focus({ preventScroll: true });
  $("text").setSelectionRange(start + from, start + to);
  $("mirror").querySelector(".faulty")?.scrollIntoView({ block: "nearest" });
}
