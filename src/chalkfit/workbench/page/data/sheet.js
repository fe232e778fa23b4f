// The file as a sheet, with the table outlined. What is done to chosen cells becomes an option or a line of the model.

import { showAdvice, whyNotEdited } from "../shared/advice.js";
import { $ } from "../shared/dom.js";
import { fillSelect } from "../shared/names.js";
import { outcome } from "../shared/server.js";
import { amend, change, claim, inputs, noteProvisionalRange, work } from "../shared/work.js";
import { Grid, letters } from "./grid.js";

const ROWS_ABOVE_THE_TABLE = 2; // They often hold its title.
const FIRST_BLOCK = "0,0";

let grid;
let shown = null; // what the server says of the sheet as a whole
let blocks = new Map(); // by the place of the first cell: rows of texts, or null while they are on their way
let loading = new AbortController();
let isFetching = false;

export function startSheet() {
  grid = new Grid($("grid"), textAt, showControls);
  $("shown-file").addEventListener("change", renewSheet);
  $("use-cells").addEventListener("click", () => act(() => change({ sheet: shown.sheet, range: rangeChosen() })));
  $("forget-cells").addEventListener("click", () => act(() => change({ range: null })));
  $("turn").addEventListener("click", () => change({ transpose: !work.transpose }));
  for (const control of $("marks").querySelectorAll("button")) {
    control.addEventListener("click", () => mark(control.value));
  }
}

export function clearSheet() {
  loading.abort();
  shown = null;
  $("cells").hidden = true;
  grid.choose(null);
}

export async function renewSheet() {
  const files = [work.data, ...work.stacked].map(({ name }, place) => [String(place), name]);
  fillSelect($("shown-file"), files, files[$("shown-file").value]?.[0]);
  $("shown-file").hidden = files.length < 2;
  loading.abort();
  const { signal } = (loading = new AbortController());
  const { cells } = await outcome("cells", request({}), signal);
  if (signal.aborted) return;
  if (!cells?.size[0]) return clearSheet(); // The card Data says why.
  const hasMoved = String([cells.sheet, cells.table]) !== String([shown?.sheet, shown?.table]);
  if (cells.sheet !== shown?.sheet || String(cells.size) !== String(shown.size)) grid.choose(null);
  [shown, blocks, isFetching] = [cells, new Map([[FIRST_BLOCK, cells.rows]]), false];
  $("cells").hidden = false;
  grid.show(cells.size, cells.table, cells.stacked);
  showControls();
  if (hasMoved) showTable();
}

/** A hidden sheet cannot be scrolled, so this is also for when it comes into view. */
export function showTable() {
  const [top, left] = shown?.table ?? [1, 1];
  grid.scrollTo(Math.max(top - ROWS_ABOVE_THE_TABLE, 1), Math.max(left - 1, 1));
}

const request = (choices) => ({ ...inputs(), choices: { file: Number($("shown-file").value), ...choices } });

function textAt(row, column) {
  if (!shown) return;
  const [top, left] = [row - 1, column - 1].map((place, axis) => place - (place % shown.block[axis]));
  const block = blocks.get(`${top},${left}`);
  if (!block && !isFetching && !blocks.has(`${top},${left}`)) fetchBlock(top, left);
  return block?.[row - 1 - top]?.[column - 1 - left];
}

/** One at a time, so that a quick scroll asks only for where it ends. */
async function fetchBlock(top, left) {
  const { signal } = loading;
  isFetching = true;
  blocks.set(`${top},${left}`, null);
  const { cells } = await outcome("cells", request({ top, left }), signal);
  if (signal.aborted) return;
  blocks.set(`${top},${left}`, cells?.rows);
  isFetching = false;
  grid.draw();
}

function rangeChosen() {
  const [top, left, bottom, right] = grid.chosen;
  return `${letters(left)}${top}:${letters(right)}${bottom}`;
}

function showControls() {
  const [top, left, bottom, right] = grid.chosen ?? [0, 0, 0, 0];
  const [height, width] = [bottom - top + 1, right - left + 1];
  const isChosen = height * width > 1;
  $("chosen").hidden = !isChosen;
  $("chosen-cells").textContent = isChosen ? rangeChosen() : "";
  $("use-cells").hidden = !shown?.has_ranges || (work.transpose ? width : height) < 2;
  $("marks").hidden = (work.transpose ? height : width) < 2;
  $("marks-title").textContent = `These ${work.transpose ? "rows" : "columns"} are`;
  $("turn").hidden = !shown?.has_ranges;
  $("turn").ariaPressed = String(work.transpose);
  $("forget-cells").hidden = !work.range || isChosen;
  showAdvice($("sheet-problem"), null);
}

/** The button goes with the choice, so the keyboard returns to the sheet. */
function act(run) {
  run();
  grid.choose(null);
  $("grid").focus({ preventScroll: true });
}

async function mark(across) {
  const [signal, area] = [claim("text"), rangeChosen()];
  const { changed, problem } = await outcome("mark", request({ marked_as: across, area }), signal);
  if (signal.aborted) return;
  if (!problem) {
    act(() => amend(changed, `The model now stacks ${area}.`));
    if (changed.range) noteProvisionalRange();
    return;
  }
  showAdvice($("sheet-problem"), { message: whyNotEdited(problem) });
}
