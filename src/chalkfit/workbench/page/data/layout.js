// How the data are read: the files that are stacked and joined, the sheet, the table on it, and the other options.

import { $, button, element } from "../shared/dom.js";
import { asChoices, fillSelect } from "../shared/names.js";
import { change, keep, work } from "../shared/work.js";

// From what is typed in each field to its value in the work.
const FIELDS = {
  where: (typed) => typed || null,
  sheet: (typed) => typed || null,
  range: (typed) => typed || null,
  missing: (typed) =>
    typed
      .split(";")
      .map((marker) => marker.trim())
      .filter(Boolean),
};
const NO_TABLES = { sheet: null, choices: [], is_in_doubt: true };

let sheets = [];
let tables = NO_TABLES;

export function startLayout() {
  for (const [id, read] of Object.entries(FIELDS)) {
    $(id).addEventListener("input", () => change({ [id]: read($(id).value) }));
  }
  $("transpose").addEventListener("change", () => change({ transpose: $("transpose").checked }));
  $("join-sheet").addEventListener("change", () => {
    const others = work.join.filter(({ name }) => name !== work.data.name);
    change({ join: [...others, { ...work.data, part: $("join-sheet").value }] });
    $("join-sheet").value = "";
  });
}

export function offerSheets(names) {
  sheets = names;
  showLayout();
}

export function offerTables(found) {
  const sheet = work.sheet ?? found.sheet;
  // Within a range only one table is found, so the others stay on offer.
  const choices = work.range && sheet === tables.sheet ? tables.choices : found.choices;
  tables = { ...found, sheet, choices };
  showLayout();
}

export function withdrawTables() {
  tables = NO_TABLES;
}

export function showLayout() {
  $("data-name").textContent = work.data?.name ?? "";
  if (work.data && work.stacked.length) $("data-name").textContent = `${work.stacked.length + 1} files`;
  $("drop-hint").hidden = Boolean(work.data);
  $("add-file").hidden = !work.data;
  showFiles();
  showSheets();
  showTables();
  showFields();
}

function showFiles() {
  const all = work.data && work.stacked.length ? [work.data, ...work.stacked] : [];
  // A row may outlive a newer copy of its file, so it goes by the name.
  const without = (files, file) => files.filter(({ name }) => name !== file.name);
  const unstack = (file) => {
    const [data, ...stacked] = without([work.data, ...work.stacked], file);
    return { data, stacked };
  };
  const unjoin = (file) => ({ join: without(work.join, file) });
  const stacked = all.map((file) => fileRow("Stacked", file, unstack));
  const joined = work.data ? work.join.map((file) => fileRow("Joined", file, unjoin, partField(file))) : [];
  fill($("files"), [...stacked, ...joined]);
  $("files")
    .querySelectorAll("input")
    .forEach((input, place) => {
      if (input.value !== (work.join[place].part ?? "")) input.value = work.join[place].part ?? "";
    });
  $("files").hidden = !$("files").childElementCount;
}

function partField({ name }) {
  const input = element("input", { placeholder: "Sheet or cells", ariaLabel: `Sheet or cells of ${name}` });
  input.addEventListener("input", () => {
    change({ join: work.join.map((file) => (file.name === name ? { ...file, part: input.value } : file)) });
  });
  return input;
}

function fileRow(role, file, fieldsWithout, more) {
  const onclick = () => {
    keep();
    change(fieldsWithout(file));
    $("open-data").focus();
  };
  const remove = button("Remove", onclick, "quiet");
  remove.ariaLabel = `Remove ${file.name}`;
  const names = [element("span", { className: "muted" }, role), element("code", {}, file.name)];
  return element("li", {}, ...names, more, remove);
}

function showSheets() {
  // A range is of one sheet.
  const choose = (sheet) => change(sheet === shownSheet() ? { sheet } : { sheet, range: null });
  fill(
    $("sheets"),
    sheets.map((sheet) => button(sheet, () => choose(sheet))),
  );
  $("sheet-choice").hidden = sheets.length < 2 && !work.sheet;
  const others = sheets.filter((sheet) => sheet !== shownSheet());
  fillSelect($("join-sheet"), [["", "Join a sheet as a map…"], ...asChoices(others)]);
  $("join-sheet").hidden = !others.length;
  for (const choice of $("sheets").children) choice.ariaPressed = String(choice.textContent === shownSheet());
}

const shownSheet = () => work.sheet ?? (tables.is_in_doubt ? null : tables.sheet);

function showTables() {
  const choice = ({ title, range }) => {
    const made = button(title, () => change({ sheet: tables.sheet, range }));
    made.append(title && " ", element("code", {}, range));
    return made;
  };
  fill($("tables"), [element("span", {}, "Table"), ...tables.choices.map(choice)]);
  $("tables").hidden = tables.choices.length < 2 || (work.sheet ?? tables.sheet) !== tables.sheet;
  tables.choices.forEach(({ range, is_read }, place) => {
    const isShown = work.range ? range === work.range : is_read && !tables.is_in_doubt;
    $("tables").querySelectorAll("button")[place].ariaPressed = String(isShown);
  });
}

function showFields() {
  $("data-options").hidden = !work.data;
  for (const [id, read] of Object.entries(FIELDS)) {
    // A field that already means the right thing is left as it is being typed.
    if (JSON.stringify(read($(id).value)) !== JSON.stringify(work[id])) $(id).value = [work[id]].flat().join("; ");
  }
  $("transpose").checked = work.transpose;
  // An option that changes the numbers is never out of sight.
  if (work.where || work.missing.length || work.range || work.transpose) $("data-options").open = true;
}

/** Controls that would read the same are left in place, and the keyboard's focus with them. */
function fill(parent, children) {
  const texts = (elements) => JSON.stringify([...elements].map((each) => each.textContent));
  if (texts(parent.children) !== texts(children)) parent.replaceChildren(...children);
}
