// The lists from which controls offer their choices: the table's columns, and the names in the model.

export const names = {};
export const namings = new EventTarget();

export function offerNames(lists) {
  const isNews = Object.entries(lists).some(([key, list]) => JSON.stringify(list) !== JSON.stringify(names[key]));
  Object.assign(names, lists);
  if (isNews) namings.dispatchEvent(new Event("change"));
}

/** `choices` are pairs of a value and its words. A value that is not among them is added, so that it shows. */
export function fillSelect(select, choices, value) {
  const all = !value || choices.some(([own]) => own === value) ? choices : [...choices, [value, value]];
  const shown = [...select.options].map((option) => [option.value, option.text]);
  if (JSON.stringify(shown) !== JSON.stringify(all)) {
    select.replaceChildren(...all.map(([own, words]) => new Option(words, own)));
  }
  select.value = value || (all[0]?.[0] ?? "");
}

export const asChoices = (list = []) => list.map((name) => [name, name]);
