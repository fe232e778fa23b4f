// The dialog that lists the earlier texts, from every tab and every start, and brings one back.

import { $, element } from "../shared/dom.js";
import { allVersions } from "../shared/storage.js";
import { choiceOfData, namesOfData, replace, work } from "../shared/work.js";

const DATES = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
const LONGEST_HINT = 80; // characters; more than a row of the list has room for

let listed = [];

export function startHistory() {
  $("history-port").textContent = `--port ${location.port || 80}`;
  $("open-history").addEventListener("click", () => openHistory());
  $("history-list").addEventListener("change", preview);
  $("history-form").addEventListener("submit", (event) => {
    event.preventDefault();
    bringBack({});
  });
  $("history-with-data").addEventListener("click", () => {
    const { plot = {}, compare = {} } = chosen().work;
    bringBack({ ...choiceOfData(chosen().work), plot, compare });
  });
}

/** Opens at the version that is wanted, or else at the latest text that is not the editor's. */
export async function openHistory(wanted) {
  listed = distinct(await allVersions());
  const isFirstChoice = (version) => (wanted ? content(version) === content(wanted) : version.work.text !== work.text);
  $("history-list").replaceChildren(...listed.map(row));
  $("history-empty").hidden = listed.length > 0;
  $("history-versions").hidden = $("history-use").hidden = $("history-with-data").hidden = !listed.length;
  $("history").showModal();
  if (!listed.length) return;
  const choice = $("history-list").querySelectorAll("input")[Math.max(listed.findIndex(isFirstChoice), 0)];
  choice.checked = true;
  preview();
  choice.focus();
}

const timeOf = (version) => version.edited || version.stored;
const dataOf = (someWork) => JSON.stringify(choiceOfData(someWork));
const content = (version) => dataOf(version.work) + version.work.text;
const linesOf = (text) => text.trimEnd().split(/\r?\n/);
const chosen = () => listed[$("history-list").querySelector(":checked").value];

/** Newest first, each once. */
function distinct(versions) {
  const written = versions.filter((version) => version.work.text.trim() || version.work.where);
  const oldestFirst = written.toSorted((a, b) => timeOf(a) - timeOf(b) || a.stored - b.stored);
  const latest = new Map(oldestFirst.map((version) => [content(version), version]));
  return oldestFirst.filter((version) => latest.get(content(version)) === version).reverse();
}

function row(version, place) {
  const choice = element("input", { type: "radio", name: "version", value: place });
  const date = timeOf(version) ? DATES.format(timeOf(version)) : "Undated";
  const when = content(version) === content({ work }) ? "In the editor now" : date;
  const hint = element("code", {}, tellingLine(version, listed[place + 1]).slice(0, LONGEST_HINT));
  const name = element("span", {}, element("b", {}, version.work.name), " ", namesOfData(version.work));
  return element("label", {}, choice, name, element("small", {}, when), hint);
}

/** The first line that the version before it lacks, since most versions begin alike. */
function tellingLine(version, older) {
  const known = new Set(linesOf(older?.work.text ?? ""));
  const lines = linesOf(version.work.text).filter((line) => line.trim());
  return lines.find((line) => !known.has(line)) ?? lines[0] ?? "";
}

function preview() {
  const earlier = chosen().work;
  const inEditor = new Set(linesOf(work.text));
  const shown = (line) => element(inEditor.has(line) || !line.trim() ? "span" : "mark", {}, `${line}\n`);
  $("history-text").replaceChildren();
  for (const line of linesOf(earlier.text)) $("history-text").append(shown(line));
  $("history-data").textContent = describeData(choiceOfData(earlier));
  $("history-use").disabled = earlier.text === work.text;
  $("history-with-data").hidden = !earlier.data || dataOf(earlier) === dataOf(work);
}

function describeData({ data, stacked, join, sheet, range, transpose, missing, where, by }) {
  if (!data) return "";
  const names = (files) => files.map(({ name }) => name).join(" and ");
  const parts = [`Data: ${names([data, ...stacked])}`];
  if (sheet) parts.push(`sheet ${sheet}`);
  if (range) parts.push(`cells ${range}`);
  if (transpose) parts.push("transposed");
  if (join.length) parts.push(`joined with ${names(join)}`);
  if (where) parts.push(`rows where ${where}`);
  if (missing.length) parts.push(`missing cells marked ${missing.join("; ")}`);
  if (by) parts.push(`one fit for each ${by}`);
  return parts.join(", ");
}

function bringBack(data) {
  const version = chosen();
  const { text, name } = version.work;
  $("history").close();
  replace({ text, name, ...data }, "A text from the history took the place of yours.", version.thread);
}
