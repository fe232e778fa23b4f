// Files in and out: opening, dropping and downloads.

import { $, blobOf, notify, save, say } from "./dom.js";
import { outcome, upload } from "./server.js";
import { selectTab } from "./tabs.js";
import { change, claim, hasOptions, keep, replace, withData, work } from "./work.js";

const MODEL_BYTES = 800000;

export function startFiles(uploadBytes) {
  /** The file as the work holds it, or nothing if it was refused or a later choice came first. */
  async function uploaded(file, field) {
    const signal = claim(field);
    if (file.size > uploadBytes) {
      const remedy = "Keep only the rows and columns that you need, or name the file after chalkfit serve MODEL.";
      return say($("data-problem"), `${file.name} is over the limit of ${uploadBytes / 1e6} MB. ${remedy}`);
    }
    const data = await upload(file, signal);
    if (signal.aborted) return;
    if (data.problem) return say($("data-problem"), data.problem.message);
    return data;
  }

  async function openData(file) {
    const data = await uploaded(file, "data");
    if (!data) return;
    // A file of the same name is a newer copy, to which the other files and the options still apply.
    const isNewerCopy = work.data && [work.data, ...work.stacked, ...work.join].some(isNamesakeOf(data));
    const options = isNewerCopy ? withNewerCopy(data) : withData(data);
    if (hasOptions(work)) keep();
    change({ data: null });
    change(options);
    selectTab("data");
  }

  async function openJoin(file) {
    const data = await uploaded(file, "join");
    if (!data) return;
    const join = work.join.some(isNamesakeOf(data)) ? renewed(work.join, data) : [...work.join, data];
    change({ join: [] }); // The same file again is news too, if the server had lost it.
    change({ join });
    selectTab("data");
  }

  for (const [kind, open] of Object.entries({ data: openData, join: openJoin, model: openModel })) {
    const input = $(`${kind}-input`);
    $(`open-${kind}`).addEventListener("click", () => input.click());
    input.addEventListener("change", () => {
      if (input.files[0]) open(input.files[0]);
      input.value = "";
    });
  }
  for (const type of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(type, (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      document.body.classList.toggle("dropping", type === "dragover");
      if (type !== "drop") return;
      const files = [...event.dataTransfer.files];
      const isModel = (file) => /\.model$/i.test(file.name);
      const [model, data] = [files.find(isModel), files.find((file) => !isModel(file))];
      if (model) openModel(model);
      if (data) openData(data);
    });
  }

  $("download-model").addEventListener("click", () => {
    keep(); // By this version a restart knows the saved file, and finds the edits that follow.
    save(new Blob([work.text]), work.name);
  });
  for (const file of ["report", "figures"]) $(`download-${file}`).addEventListener("click", () => download(file));
}

const isNamesakeOf = (file) => (other) => other.name === file.name;
const renewed = (files, file) => files.map((other) => (isNamesakeOf(file)(other) ? file : other));

function withNewerCopy(file) {
  const tables = [work.data, ...work.stacked];
  if (!tables.some(isNamesakeOf(file))) return { data: work.data, join: renewed(work.join, file) };
  const [data, ...stacked] = renewed(tables, file);
  return { data, stacked };
}

async function openModel(file) {
  const signal = claim("text");
  if (file.size > MODEL_BYTES) return notify(`${file.name} is too large for a model. Is it the data file?`);
  const name = /\.model$/i.test(file.name) ? file.name : `${file.name}.model`;
  const text = await file.text();
  if (!signal.aborted) replace({ text, name }, `Opened ${file.name} in place of your text.`);
}

async function download(file) {
  const control = $(`download-${file}`);
  if (control.ariaBusy === "true") return;
  control.ariaBusy = "true";
  const found = await outcome("download", { ...work, file });
  control.ariaBusy = "false";
  if (found.problem) notify(found.problem.message);
  else save(blobOf(found.download), found.download.name);
}
