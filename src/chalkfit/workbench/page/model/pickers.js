// The columns of a template. Each picker shows the server's choice until the user makes one.

import { $, debounced } from "../shared/dom.js";

const ROLES = ["x", "y", "dx", "dy", "amount", "group", "within", "paired", "each"];
const NONE = "0"; // for an error or an amount
const PAUSE_MILLISECONDS = 250;

/** Only what the user chose, as the server takes it. */
export const wishes = {};

let columns = [];
let isSideBySide = false;

const picker = (role) => $(`template-${role}`);
// An option may stand for several columns or for none, so it carries its wish beside its text.
const option = (text, wish) => Object.assign(new Option(text, [wish].flat().join("\n")), { wish });

export function startPickers(onChange) {
  const afterTyping = debounced(onChange, PAUSE_MILLISECONDS);
  for (const role of ROLES) {
    // A text's "change" would come as the user presses the button, and the answer could move it from under the pointer.
    picker(role).addEventListener("input", ({ target }) => {
      const isTyped = target instanceof HTMLInputElement;
      wishes[role] = isTyped ? target.value.trim() || NONE : target.selectedOptions[0].wish;
      releaseColumns(role);
      (isTyped ? afterTyping : onChange)();
    });
  }
}

export function forgetWishes(...roles) {
  for (const role of roles) delete wishes[role];
}

export function offerHeaders(found) {
  columns = found;
  forgetWishes(...ROLES);
  $("template-errors").replaceChildren(...numeric().map((header) => new Option(header)));
  showRoles({ has_x: true });
}

/** `roles` are those that the server gave the columns, if it could. */
export function showRoles(template, roles = wishes) {
  isSideBySide = Boolean(roles.is_side_by_side);
  for (const role of ["x", "y"]) {
    fill(
      role,
      numeric().map((header) => option(header, header)),
      roles[role] ?? null,
      roles[role] ?? "Choose…",
    );
  }
  for (const role of ["group", "within"]) {
    const chosen = roles[role] ?? [];
    // These may come from stacking, or from a plate's map.
    const each = (roles.others ?? columns.map(({ header }) => header)).map((header) => option(header, [header]));
    fill(role, [option("None", []), ...each], chosen, chosen.join(" and "));
  }
  const levels = (roles.labels ?? []).map((headers) => option(headers.join(" and "), headers));
  fill("each", [option("One fit of all rows", []), ...levels], roles.each ?? [], roles.each?.join(" and "));
  picker("each").parentElement.hidden = picker("each").length < 2;
  for (const role of ["dx", "dy", "amount"]) {
    if (picker(role) !== document.activeElement) picker(role).value = roles[role] ?? "";
    picker(role).parentElement.hidden = !(role === "amount" ? template.has_amount : template.has_errors);
  }
  fill("paired", [option("The same ones (paired)", true), option("Different ones", false)], Boolean(roles.paired));
  picker("paired").parentElement.hidden = typeof roles.paired !== "boolean";
  picker("x").parentElement.hidden = !template.has_x && !isSideBySide;
  entitle("x", isSideBySide ? "x, the first condition" : "x, what you varied");
  entitle("y", isSideBySide ? "y, the second condition" : "y, what you measured");
  entitle("paired", isSideBySide ? "A row's two individuals are" : "In each condition, these are");
}

const numeric = () => columns.filter((column) => !column.is_label).map(({ header }) => header);

function entitle(role, text) {
  picker(role).previousSibling.textContent = text;
}

/** A choice that is not among the options is added to them, with this text. */
function fill(role, options, chosen, text) {
  const own = option(text, chosen);
  const isListed = options.some(({ value }) => value === own.value);
  picker(role).replaceChildren(...(isListed ? [] : [own]), ...options);
  picker(role).value = own.value;
}

/** A column has one role, so an earlier wish for it gives way to the newest. */
function releaseColumns(newest) {
  const headers = (role) => [wishes[role]].flat().filter((wish) => columns.some(({ header }) => header === wish));
  const taken = headers(newest);
  forgetWishes(...ROLES.filter((role) => role !== newest && headers(role).some((header) => taken.includes(header))));
  // With a group, x no longer holds a condition.
  if (newest === "group" && isSideBySide) forgetWishes("x");
}
