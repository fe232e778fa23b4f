// How the model is fitted: all rows at once or each group apart, the method, the intervals and the seed.

import { $ } from "../shared/dom.js";
import { asChoices, fillSelect, names, namings } from "../shared/names.js";
import { change, work } from "../shared/work.js";

const LEVELS = [0.68, 0.9, 0.95, 0.99];

let library;

export function startSettings(given) {
  library = given;
  $("by").addEventListener("change", () => change({ by: $("by").value || null, group: null }));
  $("method").addEventListener("change", () => change({ method: $("method").value }));
  $("level").addEventListener("change", () => change({ level: Number($("level").value) }));
  $("seed").addEventListener("input", () => $("seed").validity.valid && change({ seed: $("seed").valueAsNumber }));
  $("seed").addEventListener("blur", () => ($("seed").value = work.seed));
  namings.addEventListener("change", showSettings);
}

export function showSettings() {
  fillSelect($("by"), [["", "One fit of all rows"], ...asChoices(names.groupings)], work.by);
  fillSelect($("method"), Object.entries(library.methods), work.method);
  fillSelect(
    $("level"),
    LEVELS.map((level) => [String(level), `${Math.round(100 * level)}%`]),
    String(work.level),
  );
  if ($("seed") !== document.activeElement) $("seed").value = work.seed;
  // An option that changes the numbers is never out of sight.
  if (["by", "method", "level", "seed"].some((field) => work[field] !== library.blank[field])) {
    $("fit-options").open = true;
  }
}
