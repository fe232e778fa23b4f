// What the user has made: the text, the data file and the options. The browser keeps it across reloads.

import { $, button, element } from "./dom.js";

export const work = {};
export const changes = new EventTarget();

let storageKey;
let given;

/** Takes up where the user left off, unless the server was started with another model. */
export async function resume(start) {
  const digest = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(start.name + start.text));
  storageKey = `chalkfit ${new Uint32Array(digest).join("-")}`;
  // This tab's own work comes first, so that two tabs do not swap theirs on a reload.
  const kept = JSON.parse(stored((storage) => storage.getItem(storageKey)).find(Boolean) ?? "{}");
  const { data, sheet, missing, where } = start;
  given = JSON.stringify({ data, sheet, missing, where });
  // The edits carry over to other data on the command line, but the choice of data does not.
  Object.assign(work, start, kept.work, kept.given === given ? {} : JSON.parse(given));
  if (start.text && work.text !== start.text) {
    const run = () => replace(start, `Back to ${start.name} as it is on disk.`);
    offer(`These are your edits from before; ${start.name} itself is unchanged.`, "Back to the file", run);
  }
}

export function change(fields) {
  const differs = (name) => JSON.stringify(fields[name]) !== JSON.stringify(work[name]);
  const changed = Object.keys(fields).filter(differs);
  Object.assign(work, fields);
  stored((storage) => storage.setItem(storageKey, JSON.stringify({ given, work })));
  if (changed.length) changes.dispatchEvent(new CustomEvent("change", { detail: changed }));
}

/** A change that overwrites the text, and so can be undone. */
export function replace(fields, message) {
  const before = Object.fromEntries(Object.keys(fields).map((name) => [name, work[name]]));
  const hadText = work.text.trim() && work.text !== fields.text;
  change(fields);
  // Undoing overwrites the text too, with whatever was typed since.
  if (hadText) offer(message, "Undo", () => replace(before, "Undone."));
  else $("undo").replaceChildren();
}

function offer(message, label, run) {
  const withFocusKept = (act) => () => {
    act();
    $("text").focus({ preventScroll: true });
  };
  const close = button("×", withFocusKept(() => $("undo").replaceChildren()), "quiet");
  close.ariaLabel = "Dismiss";
  $("undo").replaceChildren(element("span", {}, message), button(label, withFocusKept(run), "quiet"), close);
}

export const withData = (data) => ({ data, sheet: null, missing: [], where: null });

function stored(use) {
  return ["sessionStorage", "localStorage"].map((name) => {
    try {
      return use(window[name]);
    } catch {
      return null; // Storage can be switched off, or full.
    }
  });
}
