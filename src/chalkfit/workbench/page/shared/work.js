// What the user has made: the text, the data files and the options. Whatever overwrites it first keeps a version.

import { offer, withdrawOffer } from "./offer.js";
import { storeCopy, storeDraft } from "./storage.js";

// Long enough to have read the results, which makes the text one to come back to.
const REST_MILLISECONDS = 20000;
// More than the mending of a slip removes.
const ERASED_CHARACTERS = 10;

// The fields that say which rows are read, and all that decide a fit. The rest are the pins and the tools' forms.
export const DATA_FIELDS = ["data", "stacked", "join", "sheet", "range", "transpose", "missing", "where"];
export const INPUT_FIELDS = ["text", "name", ...DATA_FIELDS, "by", "group", "method", "level", "seed"];

export const work = {};
export const changes = new EventTarget();

const claims = new Map();
let start;
let thread;
let edited;
let lastTime = 0;
let beforeErasing = null;
let isRangeOurs = false;

/** Goes on from a version, as storage.js describes them. */
export function begin(version) {
  ({ start, thread, edited } = version);
  Object.assign(work, version.work);
  beforeErasing = current();
}

export function change(fields) {
  for (const name of Object.keys(fields)) claims.get(name)?.abort();
  const differs = (name) => JSON.stringify(fields[name]) !== JSON.stringify(work[name]);
  const changed = Object.keys(fields).filter(differs);
  if (!changed.length) return;
  Object.assign(work, fields);
  if (changed.includes("range")) isRangeOurs = false;
  if (changed.includes("text")) edited = now();
  storeDraft(current());
  changes.dispatchEvent(new CustomEvent("change", { detail: changed }));
}

/** For a change that takes time to prepare. The signal aborts when a later one claims or changes the same field. */
export function claim(field) {
  claims.get(field)?.abort();
  claims.set(field, new AbortController());
  return claims.get(field).signal;
}

/** Puts the work as it is now into the history. */
export function keep() {
  if (work.text.trim() || work.where) storeCopy(current());
}

/** A change made in the editor. */
export function type(text) {
  const { erased, added } = difference(work.text, text);
  const hasRested = Date.now() - edited > REST_MILLISECONDS;
  if (hasRested || erased >= ERASED_CHARACTERS || erased === work.text.length) keep();
  // Much can also go one key at a time.
  if (beforeErasing && difference(beforeErasing.work.text, text).erased >= ERASED_CHARACTERS) {
    storeCopy(beforeErasing);
    beforeErasing = null;
  }
  change({ text });
  if (added) beforeErasing = current();
}

/** A change that overwrites the text, and so can be undone. Unless it names its thread, the text is a new one. */
export function replace(fields, message, nextThread = crypto.randomUUID()) {
  const before = Object.fromEntries(Object.keys(fields).map((name) => [name, work[name]]));
  const threadBefore = thread;
  const hadText = work.text.trim() && (work.text !== fields.text || "pinned" in fields);
  keep();
  thread = nextThread;
  change(fields);
  beforeErasing = current();
  if (hadText) offer(message, "Undo", () => replace(before, "Undone.", threadBefore));
  else withdrawOffer();
}

/** A change that the page makes within the user's text. */
export const amend = (fields, message) => replace(fields, message, thread);

/** The page set the range, only to keep to the table that was shown. The user did not ask for it. */
export function noteProvisionalRange() {
  isRangeOurs = true;
}

export const isRangeProvisional = () => isRangeOurs;
export const namesOfData = ({ data, stacked = [] }) => [data, ...stacked].map((file) => file?.name).join(" and ");
export const openFiles = () => (work.data ? [work.data, ...work.stacked, ...work.join] : []);
export const inputsOf = (someWork) => Object.fromEntries(INPUT_FIELDS.map((field) => [field, someWork[field]]));
export const inputs = () => inputsOf(work);

/** The labels of a figure are those of its data, so they go with them. */
export function withData(data) {
  return { ...choiceOfData({ data, sheet: null, missing: [], where: null }), group: null, plot: {}, compare: {} };
}

/** Work that an earlier release stored lacks the fields that have defaults here. */
export function choiceOfData(someWork) {
  const { data, sheet, missing, where, range = null, transpose = false, stacked = [], join = [] } = someWork;
  return { data, sheet, missing, where, range, transpose, stacked, join, by: someWork.by ?? null };
}

/** Whether more was chosen than one file and its sheet. */
export const hasOptions = ({ where, missing, range, transpose, stacked, join, by, plot }) =>
  Boolean(
    where || range || transpose || by || [missing, stacked, join, Object.keys(plot)].some(({ length }) => length),
  );

const current = () => ({ work: { ...work }, edited, stored: now(), thread, start });

/** Never the same twice, and never before the last edit, so that versions keep their order. */
function now() {
  lastTime = Math.max(Date.now(), lastTime + 1, edited + 1);
  return lastTime;
}

/** How many characters go and come, between the beginning and the end that two texts share. */
function difference(before, after) {
  const shorter = Math.min(before.length, after.length);
  let head = 0;
  while (head < shorter && before[head] === after[head]) head++;
  let tail = 0;
  while (head + tail < shorter && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  return { erased: before.length - head - tail, added: after.length - head - tail };
}
