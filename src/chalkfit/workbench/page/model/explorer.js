// The distribution explorer: a family's story, its curves under sliders, and its line for the model.
//
// The line follows every key, so that what is shown is what is put in.

import { whyNotEdited } from "../shared/advice.js";
import { $, element, say } from "../shared/dom.js";
import { names, namings } from "../shared/names.js";
import { ask } from "../shared/server.js";
import { amend, claim, work } from "../shared/work.js";
import { drawChart, spelled } from "./chart.js";

const KINDS = { real: "Any value", positive: "Positive", bounded: "Bounded", counts: "Counts", improper: "Improper" };

let family;
let portrait = null;
let written = null; // the distribution as the model would get it, if what is typed makes one
let sliders = [];
let wanted = null; // the latest request, until it is answered or overtaken
let asking = null;

export function startExplorer(families) {
  for (const [kind, label] of Object.entries(KINDS)) {
    const options = families.filter((other) => other.kind === kind).map(({ name }) => new Option(name));
    $("family").append(element("optgroup", { label }, ...options));
  }
  const choose = () => chooseFamily(families.find(({ name }) => name === $("family").value));
  $("family").addEventListener("change", choose);
  for (const end of ["low", "high"]) $(end).addEventListener("input", followRange);
  $("use").addEventListener("submit", putIntoModel);
  $("parameter").addEventListener("input", () => say($("use-problem"), ""));
  namings.addEventListener("change", () => {
    $("parameters").replaceChildren(...(names.parameters ?? []).map((name) => new Option(name)));
  });
  new ResizeObserver(draw).observe($("density"));
  choose();
}

function chooseFamily(chosen) {
  family = chosen;
  portrait = null;
  for (const [part, text] of Object.entries(family.story)) $(part).textContent = text;
  $("between-words").textContent = family.is_flat ? "All between" : "95% between";
  $("low").placeholder = family.starts_at_zero ? "0" : "";
  $("counts-note").hidden = family.kind !== "counts";
  $("between").hidden = !family.takes_range;
  $("member").hidden = family.kind === "improper";
  sliders = family.arguments.map(slider);
  $("sliders").replaceChildren(...sliders.map(({ row }) => row));
  forgetRange();
  if (family.kind === "improper") settle(`${family.name}()`);
  else request({});
}

function slider({ name, meaning }) {
  const range = element("input", { type: "range", id: `slider-${name}`, min: 0 });
  const box = element("input", { className: "number", ariaLabel: `Value of ${name}` });
  const label = element("label", { htmlFor: range.id }, element("code", {}, name), element("small", {}, meaning));
  const made = { range, box, stops: [], row: element("div", { className: "slider" }, label, range, box) };
  range.addEventListener("input", () => {
    if (!made.stops.length) return; // The first answer is yet to come.
    box.value = range.ariaValueText = spelled(made.stops[range.value]);
    followArguments({ window: portrait?.window, isSliding: true });
  });
  box.addEventListener("input", () => followArguments());
  return made;
}

function followArguments(more) {
  forgetRange();
  const typed = numbersIn(sliders.map(({ box }) => box.value));
  if (typed) request({ arguments: typed, ...more });
}

function followRange() {
  const [low, high] = [$("low").value.trim(), $("high").value.trim()];
  if (!low && !high) return followArguments();
  const ends = [low || $("low").placeholder, high];
  if (ends.includes("")) return settle(null);
  const between = numbersIn(ends);
  if (between) request({ between });
}

function forgetRange() {
  $("low").value = $("high").value = "";
}

function numbersIn(texts) {
  const numbers = texts.map((text) => Number(text.trim().replaceAll("−", "-") || NaN));
  const wrong = texts.find((_, place) => !Number.isFinite(numbers[place]));
  if (wrong === undefined) return numbers;
  settle(null, wrong.trim() && `"${wrong}" is not a number. Write one such as 0.5 or 2e-9.`);
}

/** One request at a time, and of those that pile up meanwhile only the last. */
function request(fields) {
  wanted = { ...fields, family: family.name };
  asking ??= askUntilAnswered().finally(() => (asking = null));
}

async function askUntilAnswered() {
  while (wanted) {
    const asked = wanted;
    const found = await ask("family", asked);
    if (asked !== wanted) continue;
    settle(found.written, found.problem?.message);
    if (found.problem) continue;
    portrait = found;
    if (!asked.isSliding) sliders.forEach((made, place) => centre(made, place, !asked.arguments));
    $("family-summary").textContent = portrait.summary;
    draw();
  }
}

function centre(made, place, fillsBox) {
  const value = portrait.arguments[place];
  made.stops = portrait.stops[place];
  Object.assign(made.range, { max: made.stops.length - 1, value: made.stops.indexOf(value) });
  made.range.ariaValueText = spelled(value);
  if (fillsBox) made.box.value = spelled(value);
}

/** No answer that is still on its way counts after this. */
function settle(distribution, complaint) {
  wanted = null;
  written = distribution;
  say($("family-problem"), complaint);
  say($("use-problem"), "");
  for (const part of ["density", "cdf", "family-summary"]) $(part).classList.toggle("stale", !written);
  $("written").textContent = written ? `~ ${written}` : "";
}

function draw() {
  if (!portrait || !$("density").clientWidth) return;
  const { x, window, density, cdf, lower, upper, is_log: isLog } = portrait;
  const isCount = family.kind === "counts";
  const top = 1.05 * Math.max(...density) || 1;
  $("density-title").textContent = isCount ? "Probability" : isLog ? "Density for each factor of ten" : "Density";
  const shared = { x, window, isLog };
  drawChart($("density"), { ...shared, y: density, top, middle: [lower, upper], style: isCount ? "bars" : "curve" });
  drawChart($("cdf"), { ...shared, y: cdf, top: 1, style: isCount ? "steps" : "curve" });
}

async function putIntoModel(event) {
  event.preventDefault();
  const name = $("parameter").value.trim();
  while (asking) await asking;
  if (!written) return say($("use-problem"), "Nothing was put in. Finish or mend the numbers above first.");
  const [signal, distribution] = [claim("text"), written];
  const question = { text: work.text, name, distribution, is_for_counts: family.kind === "counts" };
  const { text, problem } = await ask("prior", question);
  if (signal.aborted) return;
  say($("use-problem"), problem && whyNotEdited(problem));
  if (problem) return;
  amend({ text }, `The model now has ${name} ~ ${distribution}.`);
  $("text").scrollIntoView({ block: "nearest" });
}
