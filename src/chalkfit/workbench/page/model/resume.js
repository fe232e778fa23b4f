// Which version of the work the page opens with. All others are in the history.

import { openHistory } from "./history.js";
import { offer } from "../shared/offer.js";
import { keyOfModel, openStorage, orNull } from "../shared/storage.js";
import { begin, choiceOfData, replace, work } from "../shared/work.js";

/** Takes up where the user left off with what the server was started with. */
export async function resume(served) {
  const given = JSON.stringify(choiceOfData(served));
  const start = { key: await keyOfModel(served), name: served.name, given, rest: JSON.stringify(restOf(served)) };
  const { versions, ofThisTab } = await openStorage();
  const namesakes = versions.filter((version) => [version.start.name, version.work.name].includes(served.name));
  // If the file holds a text that was written here, the user saved it, and what followed are edits of the file.
  const saved = namesakes.filter((version) => served.text && isSameText(version.work.text, served.text));
  const threads = new Set(saved.map((version) => version.thread));
  const follows = (version) => version.start.key === start.key || threads.has(version.thread);
  const newest = newestOf(versions.filter(follows));
  // This tab's own work comes first, so that two tabs do not swap theirs on a reload.
  const chosen = ofThisTab.findLast(follows) ?? newest;

  if (chosen) begin({ ...chosen, start, work: carriedOver(chosen, served, start) });
  else begin({ work: served, edited: 0, thread: crypto.randomUUID(), start });

  const differs = (version) => version?.work.text.trim() && !isSameText(version.work.text, work.text);
  if (differs(newest) && newest.edited > chosen.edited) {
    offer("There is a newer text, from another tab.", "Show it", () => openHistory(newest));
  } else if (served.text && !isSameText(work.text, served.text)) {
    const back = () => replace(served, `Back to ${served.name} as it was when the workbench started.`);
    offer(`These are your edits from before. They are not in ${served.name}.`, "Back to the file", back);
  } else if (served.text && !chosen && differs(newestOf(namesakes))) {
    const message = `This is ${served.name} as it is on disk. You also have another text of that name.`;
    offer(message, "Show it", () => openHistory(newestOf(namesakes)));
  }
}

function carriedOver(version, served, start) {
  const carried = { ...served, ...version.work };
  // The edits carry over to other data on the command line, but the choice of data does not.
  const given = orNull(() => JSON.stringify(choiceOfData(JSON.parse(version.start.given))));
  if (given !== start.given) Object.assign(carried, choiceOfData(served));
  // Nor do the pins and the forms, if the server was started with saved work that has others.
  if (version.start.rest && version.start.rest !== start.rest) Object.assign(carried, restOf(served));
  if (version.start.key !== start.key) carried.name = served.name;
  return carried;
}

/** All but the model and the choice of data. */
function restOf(someWork) {
  const taken = ["text", "name", ...Object.keys(choiceOfData(someWork))];
  return Object.fromEntries(Object.entries(someWork).filter(([field]) => !taken.includes(field)));
}

/** By the text, so that to change an option in an older tab does not bring its text to the front. */
const newestOf = (versions) => versions.toSorted((a, b) => a.edited - b.edited || a.stored - b.stored).at(-1);

/** An editor may change the line ends of a text as it saves it. */
function isSameText(one, other) {
  const plain = (text) => text.replaceAll("\r\n", "\n").trimEnd();
  return plain(one) === plain(other);
}
