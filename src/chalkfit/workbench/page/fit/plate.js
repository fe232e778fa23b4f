// One fit for each group: a plate of wells to click, or a row of groups, with the chosen one's fit below.

import { checkList, verdictBox } from "../shared/advice.js";
import { ARROWS, element, paragraph, table } from "../shared/dom.js";
import { View } from "../shared/view.js";
import { change, changes, work } from "../shared/work.js";
import { commandLines } from "./command.js";
import { remarksOf, renderFit } from "./results.js";

const FLAGS = {
  ok: { sign: "", words: "passed" },
  "no signal": { sign: "○", words: "no signal" },
  warn: { sign: "!", words: "warning" },
  fail: { sign: "×", words: "failed a check" },
  "no fit": { sign: "?", words: "no fit" },
};
const MOST_COLUMNS_WITH_NUMBERS = 12;

const title = element("h2");
const chosen = new View("group", renderFit, { panel: element("div", { id: "view-group", className: "view" }) });
const section = element("section", { className: "chosen-group" }, title, chosen.panel);

let fits = null; // null while those that are shown are out of date
let wells = []; // {control, name, plate, row, column}, in the order of the groups
let colouredBy = "";

changes.addEventListener("change", ({ detail }) => detail.includes("group") && fits && showChosen());

export const hasChosenGroup = () => Boolean(fits?.groups.some(({ name }) => name === work.group));

export function outdateGroups() {
  fits = null;
  chosen.outdate();
}

export function renderGroups(found) {
  fits = found;
  wells = found.groups.map(well);
  const legend = element("div", { className: "legend" });
  const picker = element("select", {}, ...found.quantities.map((quantity) => new Option(quantity.title)));
  if (found.quantities.some((quantity) => quantity.title === colouredBy)) picker.value = colouredBy;
  const paint = () => colour(found, found.quantities[picker.selectedIndex], legend);
  picker.addEventListener("change", () => {
    colouredBy = picker.value;
    paint();
  });
  const body = [
    verdict(found),
    found.quantities.length && element("label", { className: "row" }, "Colour by", picker),
    ...(found.plates.length ? found.plates.map(plate) : [sideBySide()]),
    legend,
    section,
    element("details", {}, element("summary", {}, "The estimates of all"), table(found.estimates, "groups")),
    ...remarksOf(found.remarks),
  ];
  paint();
  showChosen();
  return { body, footer: [commandLines(found.command)] };
}

/** The messages are folded, since they would push the plate out of sight, and it shows whom they concern. */
function verdict({ status, verdict: words, checks }) {
  const box = verdictBox(status, words);
  const summary = element("summary", {}, "What was found, and where");
  if (checks.length) box.append(element("details", {}, summary, checkList(checks)));
  return box;
}

function well({ name }, place) {
  const control = element("button", { type: "button", className: "well", onclick: () => change({ group: name }) });
  const made = { control, name, plate: null, row: 0, column: place };
  control.addEventListener("keydown", (event) => step(event, made));
  return made;
}

function plate({ title: caption, rows, columns, wells: places }) {
  const made = element("div", { className: "plate", role: "group", ariaLabel: caption || "The plate" });
  const put = (part, row, column) => {
    part.style.gridArea = `${row + 2} / ${column + 2}`;
    made.append(part);
  };
  made.style.setProperty("--columns", columns.length);
  made.classList.toggle("crowded", columns.length > MOST_COLUMNS_WITH_NUMBERS);
  columns.forEach((number, column) => put(element("small", { ariaHidden: "true" }, number), -1, column));
  rows.forEach((letter, row) => put(element("small", { ariaHidden: "true" }, letter), row, -1));
  const byName = new Map(wells.map((one) => [one.name, one]));
  for (const [name, row, column] of places) {
    put(Object.assign(byName.get(name), { plate: made, row, column }).control, row, column);
  }
  return element("div", { className: "scrolls whole" }, caption && element("h3", {}, caption), made);
}

const sideBySide = () =>
  element(
    "div",
    { className: "groups-row", role: "group", ariaLabel: "The groups" },
    ...wells.map((one) => one.control),
  );

function colour({ groups }, quantity, legend) {
  wells.forEach(({ control, plate: itsPlate }, n) => {
    const { name, flag, about } = groups[n];
    const [text, fill] = [quantity?.texts[n] ?? "", quantity?.fills[n]];
    const badge = FLAGS[flag].sign && element("b", { className: `badge ${flag.replace(" ", "-")}` }, FLAGS[flag].sign);
    control.replaceChildren(
      ...[!itsPlate && element("small", {}, name), element("span", {}, text), badge].filter(Boolean),
    );
    Object.assign(control.style, { background: fill ?? "", color: fill ? quantity.inks[n] : "" });
    control.classList.toggle("valueless", !text);
    control.title = control.ariaLabel = [name, about, text, FLAGS[flag].words].filter(Boolean).join(", ");
  });
  const flags = Object.keys(FLAGS).filter((flag) => flag !== "ok" && groups.some((group) => group.flag === flag));
  const keys = flags.map((flag) => `${FLAGS[flag].sign} ${FLAGS[flag].words}`);
  if (wells.some((_, n) => !quantity?.texts[n])) keys.push("Hatched: no value");
  legend.replaceChildren(
    ...(quantity?.ramp.length ? scale(quantity) : []),
    ...keys.map((key) => element("small", {}, key)),
  );
}

function scale({ ramp, ends, is_log }) {
  const bar = element("span", { className: "ramp" });
  bar.style.background = `linear-gradient(to right, ${ramp})`;
  return [element("small", { className: "row" }, ends[0], bar, ends[1], is_log && " on a log scale")];
}

function showChosen() {
  const group = fits.groups.find(({ name }) => name === work.group);
  for (const [place, { control, name }] of wells.entries()) {
    control.ariaCurrent = String(name === work.group);
    control.tabIndex = (group ? name === work.group : place === 0) ? 0 : -1;
  }
  title.textContent = group ? [`${work.by} ${group.name}`, group.about].filter(Boolean).join(", ") : "";
  if (group) chosen.refresh();
  else chosen.clear(paragraph("Click one to see its fit, and to use the tools on it.", "muted"));
}

/** To the nearest in that direction on the same plate, or else on to the next in the list. */
function step(event, from) {
  if (!ARROWS[event.key]) return;
  event.preventDefault();
  const [down, across] = ARROWS[event.key];
  const distance = ({ row, column }) => (row - from.row) * down + (column - from.column) * across;
  const isInLine = ({ row, column }) => (down ? column === from.column : row === from.row);
  const ahead = wells.filter((one) => one.plate === from.plate && isInLine(one) && distance(one) > 0);
  const next = ahead.sort((a, b) => distance(a) - distance(b))[0] ?? wells[wells.indexOf(from) + down + across];
  next?.control.focus();
}
