// The two ways to start: a template bound to columns, and an example.

import { applyFix, showAdvice } from "../shared/advice.js";
import { $, element, say, shape } from "../shared/dom.js";
import { outcome } from "../shared/server.js";
import { tabs, toolTabs } from "../shared/tabs.js";
import {
  changes,
  claim,
  inputs,
  isRangeProvisional,
  noteProvisionalRange,
  replace,
  withData,
  work,
} from "../shared/work.js";
import { forgetWishes, offerHeaders, showRoles, startPickers, wishes } from "./pickers.js";

const SKETCHES = {
  line: "M4 32L76 5",
  "errors-in-x": "M4 32L76 5M12 24H28M20 18V30M33 22H49M41 16V28M54 9H70M62 3V15",
  decay: "M4 4C14 28 30 32 76 33",
  "michaelis-menten": "M4 33C10 10 26 6 76 4",
  hill: "M4 5H20C42 5 38 32 60 32H76",
  logistic: "M4 33C48 33 32 4 76 4",
  peak: "M4 32H22C35 32 35 4 40 4S45 32 58 32H76",
  "oral-dose": "M4 33C8 12 12 4 19 4C32 4 38 28 76 32",
  "enzyme-progress": "M4 33L36 10C42 6 46 4 56 4H76M4 33L20 23C25 20 29 19 38 19H76",
  "wash-out": "M4 33C10 12 20 6 38 5C44 22 54 30 76 32",
  depletion: "M4 33L30 9C34 5 38 4 48 4H76",
  distribution: "M10 33V27H22V15H34V4H46V13H58V26H70V33Z",
  "two-conditions": "M4 33C18 33 19 7 27 7S36 33 50 33M30 33C44 33 45 7 53 7S62 33 76 33",
};

let columns = [];
let templates = [];
let examples = [];
let writing;
let asking;
let writtenFor; // the name of the data file that was open when the text last changed

export function startStarters(library) {
  ({ templates, examples } = library);
  $("template-list").append(...templates.map(tile));
  $("example-list").append(exampleList());
  $("open-templates").addEventListener("click", openTemplates);
  $("open-examples").addEventListener("click", () => $("examples").showModal());
  $("template-list").addEventListener("change", () => {
    // Whether x is wanted, and what it means, depends on the template.
    if (!chosenTemplate().has_x) forgetWishes("x");
    if (!chosenTemplate().has_errors) forgetWishes("dx", "dy");
    forgetWishes("amount");
    suitTemplate();
  });
  startPickers(suitTemplate);
  $("template-form").addEventListener("submit", writeModel);
  $("templates").addEventListener("close", () => writing?.abort());
  changes.addEventListener("change", () => writing?.abort()); // Its ranges would be those of other data.
  writtenFor = work.data?.name;
  changes.addEventListener("change", ({ detail }) => detail.includes("text") && (writtenFor = work.data?.name));
  for (const control of document.querySelectorAll("[data-closes]")) {
    control.addEventListener("click", () => control.closest("dialog").close());
  }
}

export function offerColumns(found) {
  if (JSON.stringify(found) !== JSON.stringify(columns)) offerHeaders(found);
  columns = found;
  suitTemplate();
}

export function openTemplates() {
  $("templates").showModal();
  suitTemplate();
  $("template-list").querySelector(":checked").focus();
}

export function exampleList() {
  const entry = ({ title, name, text, data, join }) => {
    const onclick = () => {
      $("examples").close();
      replace({ text, name, ...withData(data), join }, "The example took the place of your model and data.");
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

function request() {
  const history = { text_is_older: writtenFor !== work.data?.name, range_is_provisional: isRangeProvisional() };
  const choices = { ...wishes, ...history, template: chosenTemplate().name };
  return { ...inputs(), choices };
}

function suitTemplate() {
  $("template-columns").hidden = !columns.length;
  $("template-write").disabled = Boolean(work.data) && !columns.length;
  $("template-note").textContent = columns.length
    ? "You get ordinary model text, with broad priors for you to confirm."
    : work.data
      ? "The data have not been read, so there are no columns to choose from."
      : "Open a data file first to choose its columns, and to get priors of the right size.";
  asking?.abort();
  if (columns.length && $("templates").open) askForRoles();
  else for (const part of ["template-choices", "template-problem"]) say($(part), "");
}

/** The server fills in whatever the user has not chosen, as it will when it writes the model. */
async function askForRoles() {
  const template = chosenTemplate();
  const { signal } = (asking = new AbortController());
  $("template-columns").ariaBusy = true;
  const found = await outcome("columns", request(), signal);
  if (signal.aborted) return;
  $("template-columns").ariaBusy = false;
  showRoles(template, found.columns);
  say($("template-choices"), found.notes?.join(" "));
  showAdvice($("template-problem"), found.problem, applyHere);
}

/** A fix may be a wish for the template, such as how its times are written. */
function applyHere(fix) {
  if (fix.field === "x") wishes.x = fix.value;
  else applyFix(fix);
  suitTemplate();
  $("template-list").querySelector(":checked").focus();
}

async function writeModel(event) {
  event.preventDefault();
  const template = chosenTemplate();
  claim("text").addEventListener("abort", () => writing.abort());
  const { signal } = (writing = new AbortController());
  const found = await outcome("template", request(), signal);
  if (signal.aborted) return;
  showAdvice($("template-problem"), found.problem, applyHere);
  if (!found.template) return;
  $("templates").close();
  const fields = { by: null, group: null, ...found.template, name: `${template.name}.model` };
  replace(fields, "The template took the place of your text.");
  if (found.template.range) noteProvisionalRange();
  showTab(work.data ? "fit" : "priors");
}

function showTab(name) {
  toolTabs.select("estimates");
  tabs.goTo(name);
}
