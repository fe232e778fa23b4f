// Pinned fits. A pin is the inputs of a fit under a label, and so outlasts the edits that follow.

import { $, button, element, notify } from "../shared/dom.js";
import { toolTabs } from "../shared/tabs.js";
import { change, inputs, inputsOf, keep, namesOfData, replace, work } from "../shared/work.js";

let mostPins;

export function startPins(most) {
  mostPins = most;
  $("pin").addEventListener("click", pin);
}

const isCurrent = (one) => JSON.stringify(inputsOf(one)) === JSON.stringify(inputs());

function pin() {
  if (work.pinned.some(isCurrent)) return notify("This fit is pinned already.");
  if (work.pinned.length >= mostPins) {
    toolTabs.goTo("compare");
    return notify(`${mostPins} fits are pinned, which is the limit. Unpin one first.`);
  }
  let number = 1;
  while (work.pinned.some(({ label }) => label === `Pin ${number}`)) number++;
  keep(); // So that the text is still in the history after it is unpinned.
  change({ pinned: [...work.pinned, { ...inputs(), label: `Pin ${number}` }] });
  notify("Pinned. Change the model, and see both under Compare.");
}

export function showPins() {
  $("pin-count").textContent = work.pinned.length ? ` ${work.pinned.length}` : "";
  // A label that is being typed stays where it is.
  const state = JSON.stringify(work.pinned.map(inputsOf));
  if ($("pins").state !== state) $("pins").replaceChildren(...work.pinned.map(row));
  $("pins").state = state;
  $("pins")
    .querySelectorAll("input")
    .forEach((input, place) => {
      if (input.value !== work.pinned[place].label) input.value = work.pinned[place].label;
    });
}

function row(one, place) {
  const label = element("input", { ariaLabel: `Name of pin ${place + 1}`, maxLength: 40, autocomplete: "off" });
  label.addEventListener("input", () => {
    change({ pinned: work.pinned.with(place, { ...work.pinned[place], label: label.value }) });
  });
  const back = button("Bring back", () => replace(inputsOf(one), "The pinned fit took the place of yours."), "quiet");
  const unpin = () => {
    change({ pinned: work.pinned.toSpliced(place, 1) });
    $("tab-compare").focus();
  };
  const about = [one.name, namesOfData(one), one.where, one.group && `${one.by} ${one.group}`]
    .filter(Boolean)
    .join(", ");
  return element("li", {}, label, element("small", { title: one.text }, about), back, button("Unpin", unpin, "quiet"));
}
