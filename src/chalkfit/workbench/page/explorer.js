// The distribution explorer: a family's story, its curves under sliders, and its line for the model.

import { drawChart, spelled } from "./chart.js";
import { $, element, say } from "./dom.js";
import { withPrior } from "./editor.js";
import { ask } from "./server.js";
import { amend, work } from "./work.js";

const KINDS = { real: "Any value", positive: "Positive", bounded: "Bounded", counts: "Counts", improper: "Improper" };

let family;
let portrait = null;
let sliders = [];
let waiting = null;
let isAsking = false;

export function startExplorer(families) {
  for (const [kind, label] of Object.entries(KINDS)) {
    const options = families.filter((other) => other.kind === kind).map(({ name }) => new Option(name));
    $("family").append(element("optgroup", { label }, ...options));
  }
  const choose = () => chooseFamily(families.find(({ name }) => name === $("family").value));
  $("family").addEventListener("change", choose);
  $("between").addEventListener("submit", (event) => {
    event.preventDefault();
    const between = numbersIn([$("low"), $("high")]);
    if (between) request({ between });
  });
  $("use").addEventListener("submit", putIntoModel);
  new ResizeObserver(draw).observe($("density"));
  choose();
}

export function offerParameters(names) {
  $("parameters").replaceChildren(...names.map((name) => new Option(name)));
}

function chooseFamily(chosen) {
  family = chosen;
  portrait = null;
  for (const [part, text] of Object.entries(family.story)) $(part).textContent = text;
  $("density-title").textContent = family.kind === "counts" ? "Probability" : "Density";
  $("between-words").textContent = family.name.endsWith("Uniform") ? "All between" : "95% between";
  $("counts-note").hidden = family.kind !== "counts";
  $("between").hidden = !family.takes_range;
  $("member").hidden = family.kind === "improper";
  sliders = family.arguments.map(slider);
  $("sliders").replaceChildren(...sliders.map(({ row }) => row));
  if (family.kind === "improper") offer(`${family.name}()`);
  else request({});
}

function slider({ name, meaning }) {
  const range = element("input", { type: "range", id: `slider-${name}`, min: 0 });
  const box = element("input", { className: "number", ariaLabel: `Value of ${name}` });
  const label = element("label", { htmlFor: range.id }, element("code", {}, name), element("small", {}, meaning));
  const made = { range, box, stops: [], value: null, row: element("div", { className: "slider" }, label, range, box) };
  const set = (value, more) => {
    made.value = value;
    request({ arguments: sliders.map((other) => other.value), ...more });
  };
  range.addEventListener("input", () => {
    const value = made.stops[range.value];
    box.value = range.ariaValueText = spelled(value);
    set(value, { window: portrait?.window, isSliding: true });
  });
  box.addEventListener("change", () => {
    const typed = numbersIn([box]);
    if (typed) set(typed[0]);
  });
  return made;
}

function numbersIn(inputs) {
  const numbers = inputs.map((input) => Number(input.value.trim().replaceAll("−", "-") || NaN));
  const wrong = inputs[numbers.findIndex((number) => !Number.isFinite(number))];
  if (wrong) offer(null, `"${wrong.value}" is not a number. Write one such as 0.5 or 2e-9.`);
  return wrong ? null : numbers;
}

/** One request at a time, and of those that pile up meanwhile only the last. */
async function request(wanted) {
  waiting = { ...wanted, family: family.name };
  if (isAsking) return;
  isAsking = true;
  while (waiting) {
    const asked = waiting;
    waiting = null;
    const found = await ask("family", asked);
    if (asked.family !== family.name) continue;
    offer(found.written, found.problem?.message);
    if (found.problem) continue;
    portrait = found;
    if (!asked.isSliding) sliders.forEach(centre);
    $("family-summary").textContent = portrait.summary;
    draw();
  }
  isAsking = false;
}

function centre(made, place) {
  Object.assign(made, { stops: portrait.stops[place], value: portrait.arguments[place] });
  Object.assign(made.range, { max: made.stops.length - 1, value: made.stops.indexOf(made.value) });
  made.box.value = made.range.ariaValueText = spelled(made.value);
}

function offer(written, complaint) {
  say($("family-problem"), complaint);
  for (const part of ["density", "cdf", "family-summary"]) $(part).classList.toggle("stale", !written);
  $("written").textContent = written ? `~ ${written}` : "";
  $("use").querySelector("button").disabled = !written;
}

function draw() {
  if (!portrait || !$("density").clientWidth) return;
  const { x, window, density, cdf, lower, upper } = portrait;
  const isCount = family.kind === "counts";
  const top = 1.05 * Math.max(...density) || 1;
  drawChart($("density"), { x, y: density, window, top, middle: [lower, upper], style: isCount ? "bars" : "curve" });
  drawChart($("cdf"), { x, y: cdf, window, top: 1, style: isCount ? "steps" : "curve" });
}

function putIntoModel(event) {
  event.preventDefault();
  const [name, written] = [$("parameter").value.trim(), $("written").textContent.slice(2)];
  amend(withPrior(work.text, name, written), `The model now has ${name} ~ ${written}.`);
  $("text").scrollIntoView({ block: "nearest" });
}
