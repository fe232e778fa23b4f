// The line beside the tabs that says what the fit is doing.

import { $ } from "./dom.js";

const SECONDS_BEFORE_STOP = 2;

let timer;
let began;
let words;

export function beginActivity(first) {
  began = performance.now();
  clearInterval(timer);
  timer = setInterval(tick, 500);
  $("activity").className = "running";
  reportActivity(first);
}

export function reportActivity(latest) {
  words = latest;
  tick();
}

export function endActivity(last = "", status = "") {
  clearInterval(timer);
  $("activity").className = status;
  $("activity-text").textContent = last;
  $("stop").hidden = true;
}

export const secondsOfActivity = () => (performance.now() - began) / 1000;

function tick() {
  const isSlow = secondsOfActivity() >= SECONDS_BEFORE_STOP;
  $("activity-text").textContent = isSlow ? `${words} (${Math.floor(secondsOfActivity())} s)` : words;
  $("stop").hidden = !isSlow;
}

export const describeProgress = ({ activity, done }) => activity + (done ? `, ${Math.round(done * 100)}%` : "");
