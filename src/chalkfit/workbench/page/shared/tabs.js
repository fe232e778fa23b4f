// The two rows of tabs: the views of the page, and the tools within the view Fit.

import { $ } from "./dom.js";

class TabRow extends EventTarget {
  current = null;

  constructor(names) {
    super();
    this.names = names;
    names.forEach((name, place) => {
      $(`tab-${name}`).addEventListener("click", () => this.select(name));
      $(`tab-${name}`).addEventListener("keydown", (event) => this.#step(event, place));
    });
  }

  select(name) {
    this.current = name;
    for (const other of this.names) {
      Object.assign($(`tab-${other}`), { ariaSelected: String(other === name), tabIndex: other === name ? 0 : -1 });
      $(`panel-${other}`).hidden = other !== name;
    }
    this.dispatchEvent(new Event("select"));
  }

  /** For when the control that was pressed may be gone, and the keyboard's place with it. */
  goTo(name) {
    this.select(name);
    $(`tab-${name}`).focus();
  }

  #step(event, place) {
    const next = { ArrowLeft: place - 1, ArrowRight: (place + 1) % this.names.length, Home: 0, End: -1 }[event.key];
    if (next === undefined) return;
    event.preventDefault();
    this.goTo(this.names.at(next));
  }
}

export const tabs = new TabRow(["data", "priors", "fit", "explorer"]);
export const toolTabs = new TabRow(["estimates", "plot", "compare", "unknowns", "plan"]);
