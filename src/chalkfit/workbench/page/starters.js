// The two ways to start: a template bound to columns, and an example.

import { $, element, say, shape } from "./dom.js";
import { outcome } from "./server.js";
import { selectTab } from "./tabs.js";
import { changes, claim, replace, withData, work } from "./work.js";

const SKETCHES = {
  line: "M4 32L76 5",
  decay: "M4 4C14 28 30 32 76 33",
  "michaelis-menten": "M4 33C10 10 26 6 76 4",
  hill: "M4 5H20C42 5 38 32 60 32H76",
  logistic: "M4 33C48 33 32 4 76 4",
  peak: "M4 32H22C35 32 35 4 40 4S45 32 58 32H76",
  distribution: "M10 33V27H22V15H34V4H46V13H58V26H70V33Z",
  "two-conditions": "M4 33C18 33 19 7 27 7S36 33 50 33M30 33C44 33 45 7 53 7S62 33 76 33",
};

let columns = [];
let templates = [];
let examples = [];
let writing;

export function startStarters(library) {
  ({ templates, examples } = library);
  $("template-list").append(...templates.map(tile));
  $("example-list").append(exampleList());
  $("open-templates").addEventListener("click", openTemplates);
  $("open-examples").addEventListener("click", () => $("examples").showModal());
  $("template-list").addEventListener("change", () => {
    if (chosenTemplate().compares) $("template-group").value ||= columns.find((c) => c.is_label)?.header ?? "";
    suitTemplate();
  });
  $("template-columns").addEventListener("change", suitTemplate);
  $("template-form").addEventListener("submit", writeModel);
  $("templates").addEventListener("close", () => writing?.abort());
  changes.addEventListener("change", () => writing?.abort()); // Its ranges would be those of other data.
  for (const control of document.querySelectorAll("[data-closes]")) {
    control.addEventListener("click", () => control.closest("dialog").close());
  }
}

export function offerColumns(found) {
  if (JSON.stringify(found) === JSON.stringify(columns)) return suitTemplate();
  columns = found;
  const options = () => columns.map(({ header }) => new Option(header, header));
  const numeric = columns.filter((column) => !column.is_label);
  for (const [role, column] of Object.entries({ x: numeric[0], y: numeric.at(-1) })) {
    $(`template-${role}`).replaceChildren(...options());
    if (column) $(`template-${role}`).value = column.header;
  }
  $("template-group").replaceChildren(new Option("None", ""), ...options());
  suitTemplate();
}

export function openTemplates() {
  suitTemplate();
  $("templates").showModal();
  $("template-list").querySelector(":checked").focus();
}

export function exampleList() {
  const entry = ({ title, name, text, data }) => {
    const onclick = () => {
      $("examples").close();
      replace({ text, name, ...withData(data) }, "The example took the place of your model and data.");
      showTab("fit");
    };
    return element("button", { onclick }, element("b", {}, title), element("code", {}, name));
  };
  return element("div", { className: "example-list" }, ...examples.map(entry));
}

function tile({ name, title, formula }, place) {
  const choice = element("input", { type: "radio", name: "template", value: name, checked: place === 0 });
  const outline = shape("path", { d: SKETCHES[name] ?? "" });
  const sketch = shape("svg", { viewBox: "0 0 80 37", "aria-hidden": true }, outline);
  return element("label", {}, choice, sketch, element("b", {}, title), element("small", {}, formula));
}

const chosenTemplate = () => templates.find(({ name }) => name === $("template-form").elements.template.value);

function suitTemplate() {
  const template = chosenTemplate();
  $("template-columns").hidden = !columns.length;
  const isSideBySide = template.compares && !$("template-group").value;
  $("template-x").disabled = !template.has_x && !isSideBySide;
  $("template-x").previousSibling.textContent = isSideBySide ? "x, the first condition" : "x, what you varied";
  $("template-y").previousSibling.textContent = isSideBySide ? "y, the second condition" : "y, what you measured";
  $("template-write").disabled = Boolean(work.data) && !columns.length;
  $("template-note").textContent = columns.length
    ? "You get ordinary model text, with broad priors for you to confirm."
    : work.data
      ? "The data have not been read, so there are no columns to choose from."
      : "Open a data file first to choose its columns, and to get priors of the right size.";
  say($("template-problem"), "");
}

async function writeModel(event) {
  event.preventDefault();
  const template = chosenTemplate();
  const chosen = (role) => (columns.length && !$(`template-${role}`).disabled ? $(`template-${role}`).value : null);
  const choices = { template: template.name, x: chosen("x"), y: chosen("y"), group: chosen("group") };
  claim("text").addEventListener("abort", () => writing.abort());
  const { signal } = (writing = new AbortController());
  const found = await outcome("template", { ...work, ...choices }, signal);
  if (signal.aborted) return;
  say($("template-problem"), found.problem?.message);
  if (!found.template) return;
  $("templates").close();
  replace({ text: found.template, name: `${template.name}.model` }, "The template took the place of your text.");
  showTab(work.data ? "fit" : "priors");
}

/** The button that was pressed may be gone by now, and the keyboard's place with it. */
function showTab(name) {
  selectTab(name);
  $(`tab-${name}`).focus();
}
