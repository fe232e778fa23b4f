// The editor is a plain text area, with its undo and its keys, over a mirror that shows colours and the error.

import { fixButtons } from "../shared/advice.js";
import { $, button, element } from "../shared/dom.js";
import { keep, type, work } from "../shared/work.js";

const TOKENS = new RegExp(
  [
    /(?<comment>#.*)/u,
    /(?<text>"[^"]*"|'[^']*'|“[^”]*”|‘[^’]*’|`[^`]*`)/u,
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
    "solve every row",
    "ordered correlated where censored left right at if unit start along within to and or not",
  ].flatMap((words) => words.split(" ")),
);
// They stand where a family does, but have no curve to explore.
const OTHER_FAMILIES = ["Mixture", "Drift", "Smooth", "LKJ"];
const MOST_COLOURED = 20000; // characters; past this, colours would slow the typing

let families = new Set();
let problem = null;

export function startEditor(familyNames) {
  families = new Set([...familyNames, ...OTHER_FAMILIES]);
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
  const message = problem && element("span", {}, problem.message, fixButtons(problem));
  const parts = problem ? [button(`Line ${problem.line}`, goToProblem), message] : [];
  if ($("model-problem").textContent !== parts.map((part) => part.textContent).join("")) {
    $("model-problem").replaceChildren(...parts);
  }
  showText();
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
    if (kind === "word") kind = kindOfWord(token, line);
    const isMarked = token.index < to && from < token.index + token[0].length;
    const className = [kind && `is-${kind}`, isMarked && "marked"].filter(Boolean).join(" ");
    row.append(className ? element("span", { className }, token[0]) : token[0]);
  }
  return row;
}

/** A keyword is one only where the grammar can take it, so a parameter may be called start. */
function kindOfWord({ 0: word, index }, line) {
  if (!KEYWORDS.has(word)) return families.has(word) ? "family" : "";
  const [before, after] = [line.slice(0, index), line.slice(index + word.length)];
  const isOperand = /(^|[-+*/^(,=~])\s*$/.test(before) && /^\s*($|[-+*/^),=~[#])/.test(after);
  return isOperand ? "" : "keyword";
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
