// The tools that follow a fit. Each is a form and a view, and works only while it is in sight.

import { describeProgress } from "../shared/activity.js";
import { $, blobOf, button, debounced, element, paragraph, save } from "../shared/dom.js";
import { namings, offerNames } from "../shared/names.js";
import { tabs, toolTabs } from "../shared/tabs.js";
import { View } from "../shared/view.js";
import { change, changes, INPUT_FIELDS, inputs, work } from "../shared/work.js";
import { downloadFrom } from "./downloads.js";
import { Form } from "./form.js";
import { showPins, startPins } from "./pins.js";
import { hasChosenGroup } from "./plate.js";
import { renderAnswer } from "./results.js";

const PAUSE_MILLISECONDS = 400;

const tools = new Map();
let fit = { isModelSound: false, hasEstimates: false, isUnderWay: false };

const subject = () => (work.by && hasChosenGroup() ? `${work.by} ${work.group}` : "");

class Tool {
  #interruption = ""; // why a slow tool has no answer, although it was started
  #status = element("p", { className: "muted row", role: "status" });

  /** `fields` are those of the work that it reads besides the inputs. One that `isSlow` waits for its button. */
  constructor(name, controls, { fields = [], isSlow = false } = {}) {
    Object.assign(this, { name, isSlow, fields: [name, ...fields], form: new Form(name, controls) });
    const fetch = (control, { file, download }) => {
      if (file) save(blobOf(file), file.name);
      else downloadFrom(control, name, { ...this.request(), choices: { download } });
    };
    const panel = element("div", { id: `view-${name}`, className: "view" });
    const options = { panel, request: () => this.request(), listen: (event) => this.#hear(event) };
    this.view = new View(name, (answer) => renderAnswer(answer, fetch, subject()), options);
    if (isSlow) {
      this.start = element("button", { className: "primary" }, "Work it out");
      this.form.element.append(element("p", { className: "row" }, this.start, this.#status));
      this.form.element.addEventListener("submit", () => this.view.refresh());
    }
    $(`panel-${name}`).append(this.form.element, ...(isSlow ? [] : [this.#status]), panel);
  }

  request() {
    return { ...inputs(), ...Object.fromEntries(this.fields.map((field) => [field, work[field]])) };
  }

  outdate() {
    if (this.view.panel.ariaBusy === "true") this.#interruption = "This was stopped by a change. Start it again.";
    this.view.outdate();
    this.#status.replaceChildren();
  }

  renew() {
    const obstacle = this.#obstacle();
    if (this.start) this.start.disabled = Boolean(obstacle);
    if (this.view.isCurrent) return;
    if (obstacle) this.view.explain(paragraph(obstacle));
    else if (this.isSlow) this.view.explain(...(this.#interruption ? [paragraph(this.#interruption)] : []));
    else this.view.refresh();
  }

  #obstacle() {
    if (this.name === "plan" && !work.data && fit.isModelSound) return ""; // It can start from the priors.
    if (!fit.hasEstimates) return fit.isUnderWay ? "Waiting for the fit…" : "There is no fit. “Estimates” says why.";
    if (work.by && !hasChosenGroup()) return "There is one fit for each group. Click one under “Estimates” first.";
    if (this.name === "compare" && !work.pinned.length) {
      return "Press “Pin this fit”, and change the model or the data. The fits then stand side by side here.";
    }
    const { question, measured, unknowns } = work.unknowns;
    if (this.name === "unknowns" && !(question ? unknowns : measured?.trim())) {
      return "Give the readings of your samples, to learn what each of them holds.";
    }
    return "";
  }

  #hear({ began, progress, readings, dilution, ended }) {
    if (began) this.#interruption = "";
    if (readings) offerNames({ readings });
    if (dilution && work.unknowns.dilution === undefined) change({ unknowns: { ...work.unknowns, dilution } });
    if (ended) this.#status.replaceChildren();
    if (!progress && !(began && this.isSlow)) return;
    const stop = button("Stop", () => this.#stop());
    if (!this.#status.firstChild) this.#status.append(element("span"), stop);
    this.#status.firstChild.textContent = progress ? describeProgress(progress) : "Starting";
  }

  #stop() {
    this.outdate();
    this.#interruption = "You stopped this.";
    const again = this.isSlow ? [] : [button("Start again", () => this.renew())];
    this.view.explain(paragraph(this.#interruption), ...again);
    $(`tab-${this.name}`).focus();
  }
}

export function startTools({ forms, limits }) {
  const options = { compare: { fields: ["pinned"] }, plan: { isSlow: true } };
  for (const [name, controls] of Object.entries(forms)) tools.set(name, new Tool(name, controls, options[name]));
  startPins(limits.pins);
  const renewAfterPause = debounced(renew, PAUSE_MILLISECONDS);
  changes.addEventListener("change", ({ detail }) => {
    for (const tool of tools.values()) {
      if (detail.some((field) => [...INPUT_FIELDS, ...tool.fields].includes(field))) tool.outdate();
      if (detail.includes("data")) tool.view.clear();
    }
    showForms();
    showBar();
    renewAfterPause();
  });
  namings.addEventListener("change", showForms);
  for (const row of [tabs, toolTabs]) row.addEventListener("select", renew);
  toolTabs.select("estimates");
  showForms();
}

/** What the tools have to start from. */
export function tellTools(state) {
  fit = { ...fit, ...state };
  if (!fit.hasEstimates && work.data) for (const tool of tools.values()) tool.outdate();
  renew();
}

function showForms() {
  for (const tool of tools.values()) tool.form.show();
  showPins();
}

function showBar() {
  $("pin").disabled = !fit.hasEstimates || Boolean(work.by && !hasChosenGroup());
  $("tools-subject").textContent = subject();
}

function renew() {
  showBar();
  if (tabs.current === "fit") tools.get(toolTabs.current)?.renew();
}
