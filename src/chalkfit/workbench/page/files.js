// Files in and out: opening, dropping, the options for reading, and downloads.

import { $, blobOf, button, notify, save, say } from "./dom.js";
import { outcome, upload } from "./server.js";
import { selectTab } from "./tabs.js";
import { change, claim, keep, replace, withData, work } from "./work.js";

const MODEL_BYTES = 800000;
// From what is typed in each field to its value in the work.
const DATA_OPTIONS = {
  where: (typed) => typed || null,
  sheet: (typed) => typed || null,
  missing: (typed) => typed.split(";").map((marker) => marker.trim()).filter(Boolean),
};

export function startFiles(uploadBytes) {
  async function openData(file) {
    const signal = claim("data");
    if (file.size > uploadBytes) {
      const remedy = "Keep only the rows and columns that you need, or name the file after chalkfit serve MODEL.";
      return say($("data-problem"), `${file.name} is over the limit of ${uploadBytes / 1e6} MB. ${remedy}`);
    }
    const data = await upload(file, signal);
    if (signal.aborted) return;
    if (data.problem) return say($("data-problem"), data.problem.message);
    // A file of the same name is a newer copy, to which the sheet and the filter still apply.
    const options = data.name === work.data?.name ? { data } : withData(data);
    if (work.where || work.missing.length) keep();
    change({ data: null });
    change(options);
    selectTab("data");
  }

  for (const [kind, open] of Object.entries({ data: openData, model: openModel })) {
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

  for (const [id, read] of Object.entries(DATA_OPTIONS)) {
    $(id).addEventListener("input", () => change({ [id]: read($(id).value) }));
  }
  $("download-model").addEventListener("click", () => {
    keep(); // By this version a restart knows the saved file, and finds the edits that follow.
    save(new Blob([work.text]), work.name);
  });
  for (const file of ["report", "figures"]) $(`download-${file}`).addEventListener("click", () => download(file));
}

export function showDataOptions() {
  $("data-name").textContent = work.data?.name ?? "";
  $("drop-hint").hidden = Boolean(work.data);
  $("data-options").hidden = !work.data;
  const values = { where: work.where ?? "", sheet: work.sheet ?? "", missing: work.missing.join("; ") };
  for (const [id, read] of Object.entries(DATA_OPTIONS)) {
    // A field that already means the right thing is left as it is being typed.
    if (JSON.stringify(read($(id).value)) !== JSON.stringify(work[id])) $(id).value = values[id];
  }
  // An option that changes the numbers is never out of sight.
  if (values.where || values.missing) $("data-options").open = true;
  for (const choice of $("sheets").children) choice.ariaPressed = String(choice.textContent === work.sheet);
}

export function showSheets(names) {
  $("sheet-choice").hidden = names.length < 2 && !work.sheet;
  if (names.join("\n") !== [...$("sheets").children].map((choice) => choice.textContent).join("\n")) {
    $("sheets").replaceChildren(...names.map((sheet) => button(sheet, () => change({ sheet }))));
  }
  showDataOptions();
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
