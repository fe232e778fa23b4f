// The versions of the work that this browser holds. None is ever removed, and a tab overwrites only its own draft.
//
// A version is {id, work, edited, stored, thread, start}:
//   edited  when its text last changed, or 0 if that is not known
//   stored  when anything in it last changed
//   thread  shared by the versions that grew out of one text
//   start   what the server was started with: the model's {key, name}, the choice of data as `given`, and the `rest`

import { $, say } from "./dom.js";

const TABLE = "versions";
const TAB_KEY = "chalkfit-tab";
const SINGLE_COPY_PREFIX = "chalkfit ";
const UNSAFE =
  "This browser cannot keep your text: its storage is full or switched off. " +
  "Download the model file before you close this tab, and likewise any text under History that you need.";

// By id. A version stays here until the database confirms it, and so is tried again with each later one.
const unsaved = new Map();
let database = null;
let own = null;

/** All versions, and this tab's own from before a reload. What the database lacks is put into it. */
export async function openStorage() {
  const tab = readItem("sessionStorage", TAB_KEY);
  const ofThisTab = [...singleCopies("sessionStorage"), ...(tab?.own ? [tab.own] : [])];
  own = tab?.own ?? null;
  const known = new Set((await allVersions()).map(identity));
  for (const version of [...singleCopies("localStorage"), ...(tab?.unsaved ?? []), ...ofThisTab]) {
    // Under a new id, because a duplicated tab starts with the draft that its twin is still writing.
    if (!known.has(identity(version))) storeCopy(version);
    known.add(identity(version));
  }
  return { versions: await allVersions(), ofThisTab };
}

export async function allVersions() {
  const waiting = [...unsaved.values()];
  const saved = await transact("readonly", (table) => table.getAll()).catch(() => []);
  return [...new Map([...saved, ...waiting].map((version) => [version.id, version])).values()];
}

export function storeCopy(version) {
  store({ ...version, id: crypto.randomUUID() });
}

const draftId = crypto.randomUUID();

export function storeDraft(version) {
  own = { ...version, id: draftId };
  store(own);
}

async function store(version) {
  unsaved.set(version.id, version);
  noteInTab();
  // In one transaction, so that a draft is never overwritten without the copy that was made of it.
  const batch = [...unsaved.values()];
  try {
    await transact("readwrite", (table) => batch.map((each) => table.put(each)).at(-1));
    for (const each of batch) if (unsaved.get(each.id) === each) unsaved.delete(each.id);
    noteInTab();
    say($("unsafe"), "");
  } catch {
    if (hasUnsavedText() && $("unsafe").hidden) say($("unsafe"), UNSAFE);
  }
}

/** The result of the request that `use` returns, once the whole transaction is through. */
async function transact(mode, use) {
  try {
    const transaction = (await (database ??= openDatabase())).transaction(TABLE, mode);
    const request = use(transaction.objectStore(TABLE));
    transaction.commit(); // At once, for the tab may be about to close.
    return await new Promise((resolve, reject) => {
      transaction.oncomplete = () => resolve(request.result);
      transaction.onabort = () => reject(transaction.error);
    });
  } catch (error) {
    database = null; // The browser may have closed it.
    throw error;
  }
}

function openDatabase() {
  return new Promise((resolve, reject) => {
    const request = indexedDB.open("chalkfit");
    request.onupgradeneeded = () => request.result.createObjectStore(TABLE, { keyPath: "id" });
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

/** A tab's storage is written at once and has room of its own, so a reload loses nothing that the database lacks. */
function noteInTab() {
  try {
    sessionStorage.removeItem(TAB_KEY); // If the new note does not fit, the old one must not pass for it.
    sessionStorage.setItem(TAB_KEY, JSON.stringify({ own, unsaved: [...unsaved.values()] }));
  } catch {
    // The database is what lasts, and a failure there is reported.
  }
}

/** Before it had a history, the workbench kept one {given, work} for each model that it was started with. */
function singleCopies(area) {
  const keys = orNull(() => Object.keys(window[area])) ?? [];
  return keys.flatMap((key) => {
    const { given, work } = (key.startsWith(SINGLE_COPY_PREFIX) && readItem(area, key)) || {};
    if (typeof work?.text !== "string") return [];
    return [{ work, edited: 0, stored: 0, thread: key, start: { key, name: work.name, given } }];
  });
}

/** The key is that of the single copies, so that the work in them is taken up. */
export async function keyOfModel({ name, text }) {
  const digest = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(name + text));
  return SINGLE_COPY_PREFIX + new Uint32Array(digest).join("-");
}

const identity = ({ start, work }) => JSON.stringify([start.key, work]);
const hasUnsavedText = () => [...unsaved.values()].some(({ work }) => work.text.trim());
const readItem = (area, key) => orNull(() => JSON.parse(window[area].getItem(key)));

/** Storage can be switched off, or hold what another program on this port left there. */
export function orNull(read) {
  try {
    return read();
  } catch {
    return null;
  }
}

window.addEventListener("beforeunload", (event) => {
  if (hasUnsavedText()) event.preventDefault();
});
