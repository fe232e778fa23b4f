// Joins the parts: every change to the work outdates what depends on it, and a pause in the typing renews it.

import { beginActivity, endActivity, reportActivity, secondsOfActivity } from "./activity.js";
import { $, button, debounced, element, paragraph, say } from "./dom.js";
import { showProblem, showText, startEditor } from "./editor.js";
import { offerParameters, startExplorer } from "./explorer.js";
import { startFiles } from "./files.js";
import { startHistory } from "./history.js";
import { offerSheets, offerTables, showLayout, startLayout, withdrawTables } from "./layout.js";
import { renderData, renderFit, renderPriors } from "./results.js";
import { resume } from "./resume.js";
import { ask, connection } from "./server.js";
import { exampleList, offerColumns, openTemplates, startStarters } from "./starters.js";
import { selectTab, tabs } from "./tabs.js";
import { View } from "./view.js";
import { change, changes, work } from "./work.js";

const PAUSE_MILLISECONDS = 250;
const DATA_FIELDS = ["data", "stacked", "join", "sheet", "range", "transpose", "missing", "where"];
const METHODS = { auto: "Automatic", map: "The mode only", mcmc: "Sampling", grid: "A grid", exact: "A closed form" };
const OUTCOMES = { ok: "The fit passed", warn: "The fit has warnings", fail: "The fit failed a check" };

const data = new View("data", renderData, hearData);
const priors = new View("priors", renderPriors);
const fit = new View("fit", renderFit, hearFit);

let edits = 0;
let isModelSound = false;
let hasEstimates = false;
let ending = [];
let reading; // Stands for all that the model says of how the data are read. A model with an error has none.
let obstacle = "";

function hearData(event) {
  if (event.began) obstacle = "";
  if (event.sheets) offerSheets(event.sheets);
  if (event.tables) offerTables(event.tables);
  if (event.headers) offerColumns(event.headers);
  // What has a line in the model is shown there, and what follows from a half-typed model is no news.
  const isHalfTyped = work.text.trim() && !reading;
  if (event.obstacle && !event.obstacle.line && !isHalfTyped) obstacle = event.obstacle.message;
  if (event.data) {
    say($("data-problem"), obstacle);
    $("data-size").textContent = event.data.size;
  } else if (event.problem && !event.problem.lost) {
    say($("data-problem"), obstacle || event.problem.message);
    $("data-size").textContent = "";
  }
}

function hearFit({ began, progress, fit: result, problem, ended }) {
  if (began) {
    ending = ["No fit", "fail"];
    setHasEstimates(false);
    beginActivity("Fitting");
  }
  if (progress) reportActivity(progress.activity + (progress.done ? `, ${Math.round(progress.done * 100)}%` : ""));
  if (result) {
    ending = [`${OUTCOMES[result.status]} · ${secondsOfActivity().toFixed(1)} s`, result.status];
    reportActivity("Drawing the figures");
    $("spoken").textContent = result.verdict;
    setHasEstimates(true);
  }
  if (problem) $("spoken").textContent = problem.message;
  if (problem?.line) showProblem(problem);
  if (ended) endActivity(...ending);
}

function setHasEstimates(value) {
  hasEstimates = value;
  $("download-report").disabled = $("download-figures").disabled = !value;
}

function invitation(title, text, ...actions) {
  return element("div", { className: "invitation" }, element("h2", {}, title), paragraph(text, "muted"), ...actions);
}

const openData = () => $("open-data").click();
const needsData = (text) => invitation("No data yet", text, button("Open data…", openData, "primary"));
const needsModel = (text) => invitation("No model yet", text, button("Choose a template…", openTemplates, "primary"));

function welcome() {
  const made = $("welcome").content.firstElementChild.cloneNode(true);
  made.append(exampleList());
  return made;
}

async function renew() {
  const edit = edits;
  if (!work.data) data.clear(needsData("Drop a data file on the page to see its columns and plots."));

  const checked = work.text.trim() ? await ask("check", { text: work.text }) : { parameters: [] };
  if (edit !== edits) return;
  const { problem } = checked;
  if (!problem?.lost) {
    if (checked.reading !== reading) data.outdate();
    reading = checked.reading;
  }
  if (work.data && !data.isCurrent) data.refresh();
  showProblem(problem?.line ? problem : null);
  if (problem) {
    const reason = problem.line ? `Waiting for you to mend line ${problem.line} of the model.` : problem.message;
    for (const view of [fit, priors]) view.explain(paragraph(reason));
    return endActivity(problem.line ? `Error in line ${problem.line}` : "No fit", "fail");
  }
  offerParameters(checked.parameters);
  if (!work.text.trim()) {
    priors.clear(needsModel("Here you will see what each prior means, and what they expect of the data."));
    fit.clear(work.data ? needsModel("A template writes a first model for your columns.") : welcome());
    return;
  }
  isModelSound = true;
  if (tabs.current === "priors") renewPriors();
  if (!work.data) fit.clear(needsData("Until there are, the tab Priors shows what the model assumes."));
  else if (await fit.refresh()) renewPriors();
}

/** Out of sight, the priors wait for the fit, so that they do not slow it. */
function renewPriors() {
  if (isModelSound && !priors.isCurrent) priors.refresh();
}

function stop() {
  if (hasEstimates) fit.abandonFigures();
  else {
    fit.outdate();
    fit.explain(paragraph("You stopped this fit."), button("Fit again", renew));
  }
  endActivity(...(hasEstimates ? ending : ["Stopped"]));
  $(`tab-${tabs.current}`).focus();
}

const renewAfterPause = debounced(renew, PAUSE_MILLISECONDS);

function outdate(changed) {
  const touches = (...names) => names.some((name) => changed.includes(name));
  edits++;
  isModelSound = false;
  if (touches("data")) {
    // Results for other data are no guide to the next ones.
    for (const view of [data, priors, fit]) view.clear();
    $("data-size").textContent = "";
    say($("data-problem"), "");
    offerSheets([]);
  }
  if (touches("data", "transpose")) withdrawTables();
  if (touches("data", "sheet", "range", "transpose")) offerColumns([]);
  if (touches(...DATA_FIELDS)) data.outdate();
  // A filter may use the model's names for columns.
  if (touches("text") && work.where) data.outdate();
  for (const view of [priors, fit]) view.outdate();
  endActivity();
  setHasEstimates(false);
  showText();
  showLayout();
  $("download-model").disabled = !work.text.trim();
  $("open-templates").classList.toggle("primary", Boolean(work.data) && !work.text.trim()); // The next step.
  $("method").value = work.method;
  $("level").value = work.level;
  if (work.method !== "auto" || work.level !== library.work.level) $("fit-options").open = true;
}

const library = await ask("start");
await resume(library.work);
startEditor(library.families.map(({ name }) => name));
startFiles(library.upload_bytes);
startLayout();
startHistory();
startStarters(library);
startExplorer(library.families);
$("method").append(...library.methods.map((method) => new Option(METHODS[method] ?? method, method)));
$("method").addEventListener("change", () => change({ method: $("method").value }));
$("level").addEventListener("change", () => change({ level: Number($("level").value) }));
$("stop").addEventListener("click", stop);
changes.addEventListener("change", ({ detail }) => {
  outdate(detail);
  renewAfterPause();
});
connection.addEventListener("back", () => {
  data.outdate();
  outdate([]);
  renewAfterPause();
});
tabs.addEventListener("select", () => tabs.current === "priors" && renewPriors());

selectTab("fit");
outdate(DATA_FIELDS);
renew();
