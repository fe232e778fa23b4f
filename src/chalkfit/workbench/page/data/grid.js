// A sheet of any size, of which only the cells in view are drawn. Rows and columns count from 1.
//
// An area is [top, left, bottom, right].

import { ARROWS, element } from "../shared/dom.js";

// In pixels. The styles have the same sizes.
const ROW_HEIGHT = 24;
const COLUMN_WIDTH = 84;
const MARGIN_WIDTH = 56;
// Firefox lays out nothing taller than 17 million.
const MOST_PIXELS = 8e6;
const SCROLL_MILLISECONDS = 50;
const PAGES = { PageUp: -1, PageDown: 1 };

const clamp = (value, low, high) => Math.max(low, Math.min(value, high));
const numbers = (first, last) => Array.from({ length: Math.max(last - first + 1, 0) }, (_, n) => first + n);
const holds = (area, row, column) => area && area[0] <= row && row <= area[2] && area[1] <= column && column <= area[3];

export const letters = (column) =>
  column ? letters(Math.floor((column - 1) / 26)) + String.fromCharCode(65 + ((column - 1) % 26)) : "";

export class Grid {
  #size = [0, 0];
  #outline = null;
  #tinted = [];
  // The corners of what is chosen. A row or a column of 0 is the margin, and stands for all.
  #anchor = null;
  #reach = null;
  #space = element("div");
  #window = element("div", { className: "window" });
  #dragging = null;

  /** `textAt(row, column)` gives a cell's text, or nothing if that is yet to come. */
  constructor(frame, textAt, onChoice) {
    Object.assign(this, { frame, textAt, onChoice });
    this.#space.append(this.#window);
    frame.append(this.#space);
    frame.addEventListener("scroll", () => this.draw());
    frame.addEventListener("keydown", (event) => this.#press(event));
    this.#window.addEventListener("pointerdown", (event) => this.#beginDrag(event));
    this.#window.addEventListener("pointermove", (event) => this.#drag(event));
    this.#window.addEventListener("lostpointercapture", () => this.#endDrag());
    new ResizeObserver(() => this.draw()).observe(frame);
  }

  get chosen() {
    if (!this.#anchor) return null;
    const ends = (axis) => {
      if (!this.#anchor[axis]) return [1, this.#size[axis]];
      return [this.#anchor[axis], this.#reach[axis]].sort((a, b) => a - b);
    };
    const [[top, bottom], [left, right]] = [ends(0), ends(1)];
    return [top, left, bottom, right];
  }

  show(size, outline, tinted) {
    [this.#size, this.#outline, this.#tinted] = [size, outline, tinted];
    Object.assign(this.frame, { ariaRowCount: size[0] + 1, ariaColCount: size[1] + 1 });
    this.#space.style.height = `${Math.min((size[0] + 2) * ROW_HEIGHT, MOST_PIXELS)}px`;
    this.#space.style.width = `${MARGIN_WIDTH + (size[1] + 1) * COLUMN_WIDTH}px`;
    this.draw();
  }

  choose(anchor, reach = anchor) {
    [this.#anchor, this.#reach] = [anchor, reach];
    this.draw();
    this.onChoice();
  }

  /** Puts this cell in the top left corner, or as near as it can go. */
  scrollTo(row, column) {
    this.frame.scrollTo((column - 1) * COLUMN_WIDTH, Math.ceil((row - 1) * this.#pixelsForARow()));
  }

  draw() {
    if (!this.frame.clientHeight) return;
    this.#window.style.width = `${this.frame.clientWidth}px`;
    this.#window.style.height = `${this.frame.clientHeight}px`;
    const [[top, left], [height, width]] = [this.#corner(), this.#room()];
    const rows = numbers(top, Math.min(top + height, this.#size[0]));
    const columns = numbers(left, Math.min(left + width, this.#size[1]));
    const line = (row, cells) => element("div", { role: "row", ariaRowIndex: row + 1 }, ...cells);
    const margin = (role, text, column) => element("div", { role, ariaColIndex: column + 1 }, text);
    this.#window.replaceChildren(
      line(
        0,
        [0, ...columns].map((column) => margin("columnheader", letters(column), column)),
      ),
      ...rows.map((row) => line(row, [margin("rowheader", `${row}`, 0), ...columns.map((n) => this.#cell(row, n))])),
    );
    const active = this.#reach && document.getElementById(`cell-${letters(this.#reach[1])}${this.#reach[0]}`);
    this.frame.setAttribute("aria-activedescendant", active?.id ?? "");
  }

  #cell(row, column) {
    const text = this.textAt(row, column) ?? "";
    const id = `cell-${letters(column)}${row}`;
    const cell = element("div", { id, role: "gridcell", title: text, ariaColIndex: column + 1 }, text);
    cell.ariaSelected = String(Boolean(holds(this.chosen, row, column)));
    cell.classList.toggle(
      "stacked",
      this.#tinted.some((area) => holds(area, row, column)),
    );
    if (holds(this.#outline, row, column)) {
      const sides = ["top", "left", "bottom", "right"].filter((_, n) => this.#outline[n] === [row, column][n % 2]);
      cell.classList.add("read", ...sides);
    }
    return cell;
  }

  /** How many whole rows and columns are in view. */
  #room() {
    const { clientHeight, clientWidth } = this.frame;
    const counts = [clientHeight / ROW_HEIGHT - 1, (clientWidth - MARGIN_WIDTH) / COLUMN_WIDTH];
    return counts.map((count) => Math.max(Math.floor(count), 1));
  }

  #pixelsForARow() {
    if (this.#space.offsetHeight < MOST_PIXELS) return ROW_HEIGHT;
    return (MOST_PIXELS - this.frame.clientHeight) / (this.#size[0] - this.#room()[0] + 1);
  }

  #corner() {
    const { scrollTop, scrollLeft } = this.frame;
    return [Math.round(scrollTop / this.#pixelsForARow()) + 1, Math.round(scrollLeft / COLUMN_WIDTH) + 1];
  }

  /** Beyond the window it counts on, so that a drag scrolls the faster the further it goes. */
  #placeOf({ clientX, clientY }) {
    const box = this.#window.getBoundingClientRect();
    const steps = [(clientY - box.top - ROW_HEIGHT) / ROW_HEIGHT, (clientX - box.left - MARGIN_WIDTH) / COLUMN_WIDTH];
    return this.#corner().map((first, axis) => first + Math.floor(steps[axis]));
  }

  #onSheet(place) {
    return place.map((number, axis) => clamp(number, 1, this.#size[axis]));
  }

  #beginDrag(event) {
    if (event.button) return;
    const [place, corner] = [this.#placeOf(event), this.#corner()];
    const start = this.#onSheet(place).map((number, axis) => (place[axis] < corner[axis] ? 0 : number));
    this.choose(event.shiftKey && this.#anchor ? this.#anchor : start, this.#onSheet(place));
    this.#window.setPointerCapture(event.pointerId);
    this.frame.focus({ preventScroll: true });
    event.preventDefault();
    this.#dragging = { event, timer: setInterval(() => this.#followPointer(), SCROLL_MILLISECONDS) };
  }

  #drag(event) {
    if (!this.#dragging) return;
    this.#dragging.event = event;
    this.choose(this.#anchor, this.#onSheet(this.#placeOf(event)));
  }

  #followPointer() {
    const { event } = this.#dragging;
    const box = this.#window.getBoundingClientRect();
    const isBeyond = [
      event.clientY > box.bottom || event.clientY < box.top + ROW_HEIGHT,
      event.clientX > box.right || event.clientX < box.left + MARGIN_WIDTH,
    ];
    const scrolls = isBeyond.map((is, axis) => is && this.#anchor[axis] > 0);
    if (!scrolls.includes(true)) return;
    this.#drag(event);
    this.#reveal(this.#reach.map((number, axis) => (scrolls[axis] ? number : this.#corner()[axis])));
  }

  #endDrag() {
    clearInterval(this.#dragging?.timer);
    this.#dragging = null;
  }

  #press(event) {
    if (event.key === "Escape") return this.choose(null);
    const step = ARROWS[event.key] ?? (PAGES[event.key] && [PAGES[event.key] * this.#room()[0], 0]);
    if (!step) return;
    event.preventDefault();
    const from = this.#reach ?? this.#outline?.slice(0, 2) ?? this.#corner();
    const leap = !this.#reach ? 0 : event.ctrlKey || event.metaKey ? Math.max(...this.#size) : 1;
    const to = this.#onSheet(from.map((number, axis) => number + leap * step[axis]));
    this.choose(event.shiftKey && this.#anchor ? this.#anchor : to, to);
    this.#reveal(to);
  }

  #reveal(place) {
    const room = this.#room();
    this.scrollTo(...this.#corner().map((first, axis) => clamp(first, place[axis] - room[axis] + 1, place[axis])));
  }
}
