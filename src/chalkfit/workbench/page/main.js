// Joins the parts: every change to the work outdates what depends on it, and a pause in the typing renews it.

import { startFiles } from "./data/files.js";
import { offerSheets, offerTables, showLayout, startLayout, withdrawTables } from "./data/layout.js";
import { clearSheet, renewSheet, showTable, startSheet } from "./data/sheet.js";
import { renderData } from "./data/summary.js";
import { startDownloads } from "./fit/downloads.js";
import { outdateGroups, renderGroups } from "./fit/plate.js";
import { renderFit, renderPriors } from "./fit/results.js";
import { startTools, tellTools } from "./fit/tools.js";
import { showProblem, showText, startEditor } from "./model/editor.js";
import { startExplorer } from "./model/explorer.js";
import { startHistory } from "./model/history.js";
import { resume } from "./model/resume.js";
import { showSettings, startSettings } from "./model/settings.js";
import { exampleList, offerColumns, openTemplates, startStarters } from "./model/starters.js";
import { beginActivity, describeProgress, endActivity, reportActivity, secondsOfActivity } from "./shared/activity.js";
import { showAdvice } from "./shared/advice.js";
import { $, button, debounced, element, paragraph, say } from "./shared/dom.js";
import { offerNames } from "./shared/names.js";
import { ask, connection } from "./shared/server.js";
import { tabs, toolTabs } from "./shared/tabs.js";
import { View } from "./shared/view.js";
import { changes, DATA_FIELDS, INPUT_FIELDS, work } from "./shared/work.js";

const PAUSE_MILLISECONDS = 250;
const OUTCOMES = { ok: "The fit passed", warn: "The fit has warnings", fail: "The fit failed a check" };
const OUTCOMES_OF_GROUPS = { ok: "All fits passed", warn: "Some fits have warnings", fail: "Some fits failed" };

const data = new View("data", renderData, { listen: hearData });
const priors = new View("priors", renderPriors);
const fit = new View("fit", (found) => (found.groups ? renderGroups(found) : renderFit(found)), { listen: hearFit });

let edits = 0;
let isModelSound = false;
let hasEstimates = false;
let ending = [];
let reading; // Stands for all that the model says of how the data are read. A model with an error has none.
let obstacle = null;
let note = null;

function hearData(event) {
  if (event.began) {
    obstacle = note = null;
    renewSheet();
  }
  if (event.note) note = event.note;
  if (event.data || event.problem) say($("data-note"), note);
  if (event.sheets) offerSheets(event.sheets);
  if (event.tables) offerTables(event.tables);
  if (event.headers) offerColumns(event.headers);
  // What has a line in the model is shown there, and what follows from a half-typed model is no news.
  const isHalfTyped = work.text.trim() && !reading;
  if (event.obstacle && !event.obstacle.line && !isHalfTyped) obstacle = event.obstacle;
  if (event.data) {
    showAdvice($("data-problem"), obstacle);
    $("data-size").textContent = event.data.size;
    offerNames(event.data.names);
  } else if (event.problem && !event.problem.lost) {
    showAdvice($("data-problem"), obstacle ?? event.problem);
    $("data-size").textContent = "";
  }
}

function hearFit({ began, progress, fit: result, problem, ended }) {
  if (began) {
    ending = ["No fit", "fail"];
    setHasEstimates(false, { isUnderWay: true });
    beginActivity("Fitting");
  }
  if (progress) reportActivity(describeProgress(progress));
  if (result) {
    const outcome = (result.groups ? OUTCOMES_OF_GROUPS : OUTCOMES)[result.status];
    ending = [`${outcome} · ${secondsOfActivity().toFixed(1)} s`, result.status];
    reportActivity("Drawing the figures");
    $("spoken").textContent = result.verdict;
    setHasEstimates(true);
  }
  if (problem) $("spoken").textContent = problem.message;
  if (problem?.line) showProblem(problem);
  if (ended) finish(...ending);
}

function finish(...words) {
  endActivity(...words);
  tellTools({ isUnderWay: false });
}

function setHasEstimates(value, more) {
  hasEstimates = value;
  $("download-report").disabled = $("download-figures").disabled = !value;
  tellTools({ hasEstimates, isModelSound, ...more });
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

  const checked = work.text.trim() ? await ask("check", { text: work.text }) : { names: { parameters: [] } };
  if (edit !== edits) return;
  const { problem } = checked;
  if (!problem?.lost) {
    if (checked.reading !== reading) data.outdate();
    reading = checked.reading;
  }
  if (work.data && !data.isCurrent) data.refresh();
  showProblem(problem?.line ? problem : null);
  if (problem) return waitForRepair(problem);
  offerNames(checked.names);
  showStage(checked.is_begun);
  if (!checked.is_begun) return finish();
  isModelSound = true;
  if (tabs.current === "priors") renewPriors();
  if (work.data) return (await fit.refresh()) && renewPriors();
  fit.clear(needsData("Until there are, the tab Priors shows what the model assumes."));
  setHasEstimates(false, { isUnderWay: false });
}

function waitForRepair({ line, message }) {
  const reason = line ? `Waiting for you to mend line ${line} of the model.` : message;
  for (const view of [fit, priors]) view.explain(paragraph(reason));
  finish(line ? `Error in line ${line}` : "No fit", "fail");
}

/** Until there is a model, the page shows only the next step. */
function showStage(isModelBegun) {
  $("open-templates").classList.toggle("primary", Boolean(work.data) && !isModelBegun);
  $("tools").hidden = !isModelBegun;
  if (isModelBegun) return;
  toolTabs.select("estimates");
  priors.clear(needsModel("Here you will see what each prior means, and what they expect of the data."));
  fit.clear(work.data ? needsModel("A template writes a first model for your columns.") : welcome());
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
  finish(...(hasEstimates ? ending : ["Stopped"]));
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
    clearSheet();
    $("data-size").textContent = "";
    showAdvice($("data-problem"), null);
    say($("data-note"), "");
    offerSheets([]);
    offerNames({ columns: [], labels: [], groupings: [] });
  }
  if (touches("data", "transpose")) withdrawTables();
  if (touches("data", "sheet", "range", "transpose")) offerColumns([]);
  if (touches(...DATA_FIELDS)) data.outdate();
  // A filter may use the model's names for columns.
  if (touches("text") && work.where) data.outdate();
  for (const view of [priors, fit]) view.outdate();
  outdateGroups();
  endActivity();
  setHasEstimates(false, { isUnderWay: true });
  showText();
  showLayout();
  showSettings();
  $("download-model").disabled = !work.text.trim();
  $("save-work").disabled = !work.text.trim() && !work.data;
}

const library = await ask("start");
await resume({ ...library.blank, ...library.work });
startEditor(library.families.map(({ name }) => name));
startFiles(library);
startLayout();
startSheet();
startSettings(library);
startHistory();
startStarters(library);
startExplorer(library.families);
startTools(library);
startDownloads();
$("stop").addEventListener("click", stop);
changes.addEventListener("change", ({ detail }) => {
  // Which group is looked at, and what the tools hold, change no fit.
  if (!detail.some((field) => INPUT_FIELDS.includes(field) && field !== "group")) return;
  outdate(detail);
  renewAfterPause();
});
connection.addEventListener("back", () => {
  data.outdate();
  outdate([]);
  renewAfterPause();
});
tabs.addEventListener("select", () => {
  if (tabs.current === "priors") renewPriors();
  if (tabs.current === "data") showTable();
});

tabs.select("fit");
outdate(DATA_FIELDS);
renew();
