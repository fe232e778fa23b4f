// What is dropped on the page, as a list of [{file, name}]. A folder stands for the files in it.

import { complain } from "./uploading.js";

// What a system or a spreadsheet leaves in a folder, unseen.
const LITTER = /^(\.|~\$|thumbs\.db$|desktop\.ini$)/i;

export function startDropping(mostFiles, receive) {
  for (const type of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(type, (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      document.body.classList.toggle("dropping", type === "dragover");
      if (type === "drop") dropped(event.dataTransfer, mostFiles).then(receive, unreadable);
    });
  }
}

const unreadable = () => complain("What was dropped could not be read. Choose the files with “Open data…”.");

async function dropped(transfer, mostFiles) {
  // The browser lets go of the items as soon as the event is over.
  const items = [...transfer.items].filter(({ kind }) => kind === "file");
  const tops = items.map((item) => ({ entry: item.webkitGetAsEntry(), file: item.getAsFile() }));
  const found = [];
  for (const { entry, file } of tops) {
    if (!entry?.isDirectory) found.push({ file, path: file.name });
    else for await (const one of filesUnder(entry)) if (found.push(one) > mostFiles) break;
  }
  if (!found.length) complain("That folder has no files in it.");
  return withNames(found);
}

async function* filesUnder(folder) {
  const reader = folder.createReader();
  const entries = [];
  // Each call gives some more, until there are none.
  while (true) {
    const more = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (!more.length) break;
    entries.push(...more.filter(({ name }) => !LITTER.test(name)));
  }
  entries.sort((a, b) => a.name.localeCompare(b.name, "en", { numeric: true }));
  for (const entry of entries) {
    if (entry.isDirectory) yield* filesUnder(entry);
    else yield { file: await new Promise((...settle) => entry.file(...settle)), path: entry.fullPath.slice(1) };
  }
}

/** Files of one name get their folders too, or else a number. */
export function withNames(found) {
  const shared = (key) => (one) => found.filter((other) => key(other) === key(one)).length > 1;
  const [sharesName, sharesPath] = [shared(({ file }) => file.name), shared(({ path }) => path)];
  return found.map((one, place) => {
    const name = !sharesName(one) ? one.file.name : sharesPath(one) ? `${place + 1}/${one.file.name}` : one.path;
    return { file: one.file, name };
  });
}
