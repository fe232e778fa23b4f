// Files that come in: data, further tables, a model, or a whole piece of work.

import { $, notify, onFiles } from "../shared/dom.js";
import { tabs } from "../shared/tabs.js";
import { change, claim, hasOptions, keep, replace, withData, work } from "../shared/work.js";
import { askForUses } from "./arrivals.js";
import { startDropping, withNames } from "./dropping.js";
import { complain, reopened, startUploads, uploaded } from "./uploading.js";

const MODEL_BYTES = 800000;

const isModel = ({ name }) => /\.model$/i.test(name);
const isWork = ({ name }) => /\.chalkwork$/i.test(name);
const openFiles = () => (work.data ? [work.data, ...work.stacked, ...work.join] : []);

let library;

export function startFiles(given) {
  library = given;
  startUploads(library.limits);
  startDropping(library.limits.files, (entries) => receive(entries, { isInstead: hasOnlyAnExample() }));
  const chosen = (files) => withNames(files.map((file) => ({ file, path: file.name })));
  onFiles($("open-data"), $("data-input"), (files) => receive(chosen(files), { isInstead: true }));
  onFiles($("add-file"), $("further-input"), (files) => receive(chosen(files), { isFurther: true }));
  onFiles($("open-model"), $("model-input"), ([file]) => (isWork(file) ? openWork(file) : openModel(file)));
  onFiles($("open-work"), $("work-input"), ([file]) => openWork(file));
}

const hasOnlyAnExample = () => library.examples.some(({ data }) => data.key === work.data?.key);

/** `isInstead` if the data that are open are to go, and `isFurther` if they are to stay, whatever the files' names. */
async function receive(entries, { isInstead = false, isFurther = false }) {
  const [works, models] = [entries.filter(isWork), entries.filter(isModel)];
  const tables = entries.filter((entry) => !isWork(entry) && !isModel(entry));
  const first = works.length && !tables.length ? works[0] : models[0];
  const unopened = [...works, ...models].filter((entry) => entry !== first).map(({ name }) => name);
  if (unopened.length) notify(`Not opened: ${unopened.join(", ")}. Drop one of them alone to open it.`);
  if (first) (isWork(first) ? openWork : openModel)(first.file);
  if (!tables.length) return;

  const signal = claim("data");
  const files = await uploaded(tables, signal);
  if (!files) return;
  // A file of the same name is a newer copy, to which the other files and the options still apply.
  const isKnown = (file) => !isFurther && openFiles().some(({ name }) => name === file.name);
  const [known, fresh] = [files.filter(isKnown), files.filter((file) => !isKnown(file))];
  const startsAfresh = !work.data || (!known.length && (isInstead || Boolean(first)));
  const needsNoAsking = !fresh.length || (startsAfresh && fresh.length === 1);
  const uses = needsNoAsking ? { data: fresh } : await askForUses(fresh, startsAfresh, signal);
  if (uses && !signal.aborted) use(uses, known);
}

function use({ data = [], stacked = [], join = [], unknowns = [] }, newerCopies) {
  const renewed = (files) => files.map((file) => ({ ...file, ...newerCopies.find(({ name }) => name === file.name) }));
  const withMore = (files, more) => [...files.filter(({ name }) => !more.some((one) => one.name === name)), ...more];
  const keepsData = work.data && !data.length;
  const [first, ...others] = withMore(keepsData ? renewed([work.data, ...work.stacked]) : data, stacked);
  if (!first) return complain("Nothing was opened, since none of the files was chosen as the data.");
  const fields = { ...(keepsData ? { data: first } : withData(first)), stacked: others };
  fields.join = withMore(keepsData ? renewed(work.join) : [], join);
  if (unknowns.length) fields.unknowns = { ...work.unknowns, question: "table", unknowns: unknowns[0] };
  if (hasOptions(work)) keep();
  change({ data: null }); // The same file again is news too, if the server had lost it.
  change(fields);
  if (!unknowns.length) tabs.select("data");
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
  const isSameData = opened.data?.key === work.data?.key;
  if (isSameData) change({ data: null }); // The server may have lost it.
  replace({ ...library.blank, ...opened }, `Opened ${file.name} in place of your work.`);
  tabs.goTo("fit");
}
