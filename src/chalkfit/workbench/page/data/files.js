// Files that come in: data, further tables, a model, or a whole piece of work.

import { $, notify, onFiles } from "../shared/dom.js";
import { offer, withdrawOffer } from "../shared/offer.js";
import { connection, wereLost } from "../shared/server.js";
import { tabs } from "../shared/tabs.js";
import { change, claim, hasOptions, keep, openFiles, replace, withData, work } from "../shared/work.js";
import { askForUses } from "./arrivals.js";
import { startDropping, withNames } from "./dropping.js";
import { complain, reopened, startUploads, uploaded } from "./uploading.js";

const MODEL_BYTES = 800000;

const isModel = ({ name }) => /\.model$/i.test(name);
const isWork = ({ name }) => /\.chalkwork$/i.test(name);

let library;

export function startFiles(given) {
  library = given;
  startUploads(library.limits);
  startDropping(library.limits.files, (entries) => receive(entries, { isInstead: hasOnlyAnExample() }));
  const chosen = (files) => withNames(files.map((file) => ({ file, path: file.name })));
  onFiles($("open-data"), $("data-input"), (files) => receive(chosen(files), { isInstead: true }));
  onFiles($("add-file"), $("further-input"), (files) => receive(chosen(files)));
  onFiles($("open-model"), $("model-input"), ([file]) => (isWork(file) ? openWork(file) : openModel(file)));
  onFiles($("open-work"), $("work-input"), ([file]) => openWork(file));
}

const hasOnlyAnExample = () => library.examples.some(({ data }) => data.key === work.data?.key);

/** `isInstead` if the data that are open are to go. */
async function receive(entries, { isInstead = false } = {}) {
  const [works, models] = [entries.filter(isWork), entries.filter(isModel)];
  const tables = entries.filter((entry) => !isWork(entry) && !isModel(entry));
  const first = works.length && !tables.length ? works[0] : models[0];
  const unopened = [...works, ...models].filter((entry) => entry !== first).map(({ name }) => name);
  if (unopened.length) notify(`Not opened: ${unopened.join(", ")}. Drop one of them alone to open it.`);
  if (first) (isWork(first) ? openWork : openModel)(first.file);
  if (tables.length) await openTables(tables, isInstead || Boolean(first));
}

async function openTables(entries, isInstead) {
  const signal = claim("data");
  const files = await uploaded(entries, signal);
  if (!files) return;
  // A pin's file goes back to the pin, and the data that are open stay.
  if (wereLost(files, work) && !isInstead) return connection.dispatchEvent(new Event("back"));
  const uses = plainUses(files, isInstead) ?? (await askForUses(files, isInstead || !work.data, signal));
  if (!uses || signal.aborted) return;
  // Instruments give every export the same name, and stacked files must differ in theirs.
  const taken = uses.data ? [] : openFiles().map(({ name }) => name);
  for (const [place, file] of (uses.stacked ?? []).entries()) {
    if (!taken.includes(file.name)) continue;
    const name = freeName(file.name, [...taken, ...files.map((other) => other.name)]);
    const renamed = await uploaded([{ ...entries[files.indexOf(file)], name }], signal);
    if (!renamed) return;
    uses.stacked[place] = renamed[0];
  }
  use(uses);
}

/** Those that need no asking. */
function plainUses(files, isInstead) {
  const open = isInstead && work.data ? [work.data, ...work.stacked] : openFiles();
  if (files.every((file) => open.some(({ key }) => key === file.key))) return { newer: files };
  if (files.length > 1 || (work.data && !isInstead)) return null;
  return files[0].name === work.data?.name && !work.stacked.length ? { newer: files } : { data: files };
}

function freeName(name, taken) {
  for (let number = 2; ; number++) {
    const numbered = name.replace(/(\.\w+)?$/, ` (${number})$1`);
    if (!taken.includes(numbered)) return numbered;
  }
}

function use({ data = [], newer = [], stacked = [], join = [], unknowns = [] }) {
  const renewed = (files) => files.map((file) => ({ ...file, ...newer.find(({ name }) => name === file.name) }));
  const keepsData = work.data && !data.length;
  const [first, ...others] = [...(keepsData ? renewed([work.data, ...work.stacked]) : data), ...stacked];
  if (!first) return complain("Nothing was opened, since none of the files was chosen as the data.");
  const fields = { ...(keepsData ? { data: first } : withData(first)), stacked: others };
  const joined = keepsData ? renewed(work.join) : [];
  fields.join = [...joined.filter(({ name }) => !join.some((file) => file.name === name)), ...join];
  // A table of unknowns may be the data file itself, and then follows its newer copy.
  if (work.unknowns.unknowns) fields.unknowns = { ...work.unknowns, unknowns: renewed([work.unknowns.unknowns])[0] };
  if (unknowns.length) fields.unknowns = { ...work.unknowns, question: "table", unknowns: unknowns[0] };
  if (hasOptions(work)) keep();
  if (!keepsData && work.data) offerOptions(fields);
  changeAnew(fields);
  if (!unknowns.length) tabs.select("data");
}

/** Options that suit one file may cut another short, so they go. But the next run of an assay may need them all. */
function offerOptions(next) {
  const { sheet, range, transpose, missing, where, by, plot } = work;
  const earlier = { sheet, range, transpose, missing, where, by, plot, join: next.join.length ? next.join : work.join };
  if (JSON.stringify({ ...next, ...earlier }) === JSON.stringify(next)) return;
  const cleared = [where && `the filter ${where}`, work.join.length && !next.join.length && "the joined files"];
  const such = cleared.some(Boolean) ? `, such as ${cleared.filter(Boolean).join(" and ")},` : "";
  const again = () => {
    change(earlier);
    withdrawOffer();
  };
  offer(`The options of ${work.data.name}${such} are not used for the new data.`, "Use them again", again);
}

async function openModel(file) {
  const signal = claim("text");
  if (file.size > MODEL_BYTES) return complain(`${file.name} is too large for a model. Is it the data file?`);
  const name = isModel(file) ? file.name : `${file.name}.model`;
  const text = await file.text().catch(() => complain(`${file.name} could not be read. Choose it again.`));
  if (text !== undefined && !signal.aborted) replace({ text, name }, `Opened ${file.name} in place of your text.`);
}

async function openWork(file) {
  const opened = await reopened(file, AbortSignal.any([claim("data"), claim("text")]));
  if (!opened) return;
  replace({ ...library.blank, ...opened }, `Opened ${file.name} in place of your work.`);
  changeAnew({ data: opened.data });
  tabs.goTo("fit");
}

/** The same file again is news too, if the server had lost it. */
function changeAnew(fields) {
  change({ data: null });
  change(fields);
}
