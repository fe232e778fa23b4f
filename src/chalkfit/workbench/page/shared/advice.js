// Verdicts, findings and errors, each with a button for whatever it proposes.

import { button, element, notify } from "./dom.js";
import { amend, change, work } from "./work.js";

const STATUS_WORDS = { ok: "passed", warn: "warning", fail: "failed" };

// The new value of a field that a fix adds to. Any other field is simply set.
const ADDITIONS = {
  missing: (mark) => [...new Set([...work.missing, mark])],
  join: ({ name, part }) => work.join.map((file) => (file.name === name ? { ...file, part } : file)),
};

export const applyFix = ({ field, value }) => change({ [field]: ADDITIONS[field]?.(value) ?? value });

export function fixButtons({ fixes = [] }, apply = applyFix) {
  const buttons = fixes.map((fix) => button(fix.label, () => apply(fix)));
  return buttons.length ? element("span", { className: "fixes" }, ...buttons) : null;
}

/** Why the page cannot edit the model's text. */
export const whyNotEdited = ({ line, message }) =>
  line ? `Mend line ${line} of the model first: ${message}` : message;

export const advised = (advice, className, before = "") =>
  element("p", { className }, before + advice.message, fixButtons(advice));

/** Hides the element if there is no advice. */
export function showAdvice(target, advice, apply) {
  const parts = advice ? [advice.message, fixButtons(advice, apply)].filter(Boolean) : [];
  // An alert that stays the same is not read out again.
  if (target.textContent !== parts.map((part) => part.textContent ?? part).join("")) target.replaceChildren(...parts);
  target.hidden = !advice;
}

export const verdictBox = (status, verdict, checks = []) =>
  element("div", { className: `verdict ${status}` }, element("h2", {}, verdict), checkList(checks));

export function checkList(checks) {
  const item = (check) => {
    const tag = element("span", { className: `tag ${check.status}` }, STATUS_WORDS[check.status]);
    const topic = check.name && element("b", {}, `${check.name.replaceAll("_", " ")}: `);
    const proposals = [fixButtons(check), check.remedy && modelLines(check.remedy)];
    return element("li", {}, tag, element("span", {}, topic, check.message, ...proposals));
  };
  return checks.length ? element("ul", { className: "checks" }, ...checks.map(item)) : null;
}

function modelLines({ title, lines, text }) {
  const fitted = work.text;
  const apply = () => {
    if (work.text === fitted) amend({ text }, "The lines are in the model. Confirm any new prior.");
    else notify("These lines were for the model as it was before. Wait for the new fit.");
  };
  const parts = [title, element("code", {}, lines), button("Put these lines into the model", apply)];
  return element("span", { className: "remedy" }, ...parts);
}
