import { $ } from "./dom.js";

const NAMES = ["data", "priors", "fit", "explorer"];

export const tabs = Object.assign(new EventTarget(), { current: null });

export function selectTab(name) {
  tabs.current = name;
  for (const other of NAMES) {
    Object.assign($(`tab-${other}`), { ariaSelected: String(other === name), tabIndex: other === name ? 0 : -1 });
    $(`view-${other}`).hidden = other !== name;
  }
  tabs.dispatchEvent(new Event("select"));
}

NAMES.forEach((name, place) => {
  $(`tab-${name}`).addEventListener("click", () => selectTab(name));
  $(`tab-${name}`).addEventListener("keydown", (event) => {
    const next = { ArrowLeft: place - 1, ArrowRight: (place + 1) % NAMES.length, Home: 0, End: -1 }[event.key];
    if (next === undefined) return;
    event.preventDefault();
    selectTab(NAMES.at(next));
    $(`tab-${NAMES.at(next)}`).focus();
  });
});
