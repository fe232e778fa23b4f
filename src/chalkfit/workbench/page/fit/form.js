// A tool's form, built from the server's list of its controls. What it holds is the work's field of the tool's name.

import { uploaded } from "../data/uploading.js";
import { button, element, onFiles } from "../shared/dom.js";
import { asChoices, fillSelect, names } from "../shared/names.js";
import { change, claim, work } from "../shared/work.js";

// Each makes a control from its description and a function that stores its value. It gives [element, show(value)].
const MAKERS = { text: typed, number: typed, lines: typed, choice, several, file };

export class Form {
  #parts;
  #more;

  constructor(tool, controls) {
    this.tool = tool;
    this.#parts = controls.map((control) => {
      const store = (value) => change({ [tool]: { ...work[tool], [control.name]: value } });
      const [made, show] = MAKERS[control.entry](control, store);
      return { control, made, show };
    });
    const fields = (isFolded) => {
      const own = this.#parts.filter(({ control }) => control.is_folded === isFolded);
      return element("div", { className: "fields" }, ...own.map(({ made }) => made));
    };
    this.#more = element("details", {}, element("summary", {}, "More options"), fields(true));
    this.element = element("form", { onsubmit: (event) => event.preventDefault() }, fields(false), this.#more);
  }

  show() {
    const entries = work[this.tool];
    for (const { control, made, show } of this.#parts) {
      made.hidden = control.questions.length > 0 && !control.questions.includes(entries.question ?? "");
      show(entries[control.name]);
    }
    // An option that changes the result is never out of sight for good.
    const count = this.#parts.filter(({ control, made }) => control.is_folded && !made.hidden && entries[control.name]);
    this.#more.firstChild.textContent = count.length ? `More options (${count.length} set)` : "More options";
  }
}

const labelled = ({ label }, input, className = "") =>
  element("label", { className }, element("span", {}, label), input);

function typed(control, store) {
  const isLines = control.entry === "lines";
  const placeholder = control.example && `e.g. ${control.example}`;
  const properties = { name: control.name, placeholder, autocomplete: "off", spellcheck: false };
  const input = element(isLines ? "textarea" : "input", properties);
  if (isLines) input.rows = control.example.split("\n").length;
  input.addEventListener("input", () => store(input.value));
  const show = (value = "") => input.value !== value && (input.value = value);
  return [labelled(control, input, isLines ? "wide" : ""), show];
}

function choice(control, store) {
  const select = element("select", { name: control.name });
  select.addEventListener("change", () => store(select.value));
  const show = (value) => {
    // An object would list keys such as "1" first, and the default belongs there.
    const own = Object.entries(control.choices).sort(([a], [b]) => Boolean(a) - Boolean(b));
    fillSelect(select, [...own, ...asChoices(names[control.source])], value);
  };
  return [labelled(control, select, control.name === "question" ? "wide" : ""), show];
}

function several(control, store) {
  const boxes = element("div", { className: "row" });
  const ticked = () => [...boxes.querySelectorAll(":checked")].map((box) => box.value);
  boxes.addEventListener("change", () => store(ticked()));
  const show = (values = []) => {
    const all = [...new Set([...(names[control.source] ?? []), ...values])];
    const tick = (value) =>
      element("label", { className: "tick" }, element("input", { type: "checkbox", value }), value);
    const shown = [...boxes.querySelectorAll("input")].map((box) => box.value);
    if (JSON.stringify(shown) !== JSON.stringify(all)) boxes.replaceChildren(...all.map(tick));
    for (const box of boxes.querySelectorAll("input")) box.checked = values.includes(box.value);
  };
  return [element("fieldset", { className: "wide" }, element("legend", {}, control.label), boxes), show];
}

/** One of the data's files, or any other. */
function file(control, store) {
  const select = element("select", { name: control.name, ariaLabel: control.label });
  const part = element("input", {
    placeholder: "Sheet or cells, if need be",
    ariaLabel: `Sheet or cells of the table`,
  });
  const [open, input] = [button("Open…"), element("input", { type: "file", hidden: true })];
  let files = [];
  const chosen = () => files.find(({ key }) => key === select.value) ?? null;
  select.addEventListener("change", () => store(chosen() && { ...chosen(), part: "" }));
  part.addEventListener("input", () => store({ ...chosen(), part: part.value }));
  onFiles(open, input, async ([picked]) => {
    const sent = await uploaded([{ file: picked, name: picked.name }], claim(control.name));
    if (!sent) return;
    store(null); // The same file again is news too, if the server had lost it.
    store(sent[0]);
  });
  const show = (value) => {
    const own = work.data ? [work.data, ...work.stacked] : [];
    files = !value || own.some(({ key }) => key === value.key) ? own : [...own, value];
    fillSelect(select, [["", "None"], ...files.map(({ key, name }) => [key, name])], value?.key);
    part.hidden = !value;
    if (part.value !== (value?.part ?? "")) part.value = value?.part ?? "";
  };
  const row = element("div", { className: "row file-choice" }, select, open, part, input);
  return [element("fieldset", { className: "wide" }, element("legend", {}, control.label), row), show];
}
