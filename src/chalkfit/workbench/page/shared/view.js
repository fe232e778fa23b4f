// A tab that shows the outcome of a job: a body first, then figures as they come.

import { advised } from "./advice.js";
import { $, blobOf, button, element, paragraph, save } from "./dom.js";
import { job } from "./server.js";
import { inputs } from "./work.js";

export class View {
  #controller = null;
  #figures = new Map();
  #message = element("div", { className: "message" });
  #body = element("div", { className: "body" });
  #gallery = element("div", { className: "gallery" });
  #footer = element("div", { className: "body" });

  /** `render` turns the job's main event into {body, footer}, `listen` hears them all, and `request` gives the job. */
  constructor(kind, render, { listen = () => {}, request = inputs, panel = $(`view-${kind}`) } = {}) {
    Object.assign(this, { kind, render, listen, request, panel, isCurrent: false });
    this.panel.append(this.#message, this.#body, this.#gallery, this.#footer);
  }

  /** What is shown no longer matches the inputs. It stays, dimmed, so that the next result moves into its place. */
  outdate() {
    this.#controller?.abort();
    this.isCurrent = false;
    this.panel.ariaBusy = "false";
    for (const part of [this.#body, this.#footer, ...this.#figures.values()]) part.classList.add("stale");
  }

  /** Keeps the result, and stops waiting for the rest of its figures. */
  abandonFigures() {
    this.#controller.abort();
    this.panel.ariaBusy = "false";
    this.#dropStaleFigures();
  }

  /** Says why there is no current result. */
  explain(...content) {
    if (!content.length && !this.#body.childElementCount) return this.#message.replaceChildren();
    const hasOldResult = this.#body.childElementCount > 0;
    const reminder = hasOldResult ? [paragraph("What you see below is from before.", "muted")] : [];
    this.#message.replaceChildren(element("div", { className: "explanation" }, ...content, ...reminder));
  }

  clear(...content) {
    this.outdate();
    this.#message.replaceChildren(...content);
    this.#body.replaceChildren();
    this.#footer.replaceChildren();
    this.#dropStaleFigures();
  }

  /** Resolves to whether the job ran to its end. */
  async refresh() {
    this.outdate();
    const { signal } = (this.#controller = new AbortController());
    this.isCurrent = true;
    this.panel.ariaBusy = "true";
    this.#message.replaceChildren();
    this.listen({ began: true });
    let hasResult = false;
    for await (const event of job(this.kind, this.request(), signal)) {
      if (event[this.kind]) {
        hasResult = true;
        this.#show(this.render(event[this.kind]));
      }
      if (event.figure) this.#showFigure(event.figure);
      if (event.problem) this.#showProblem(event.problem, hasResult);
      if (!(event.problem && hasResult)) this.listen(event); // A missing figure is no problem with the result.
    }
    if (signal.aborted) return false;
    if (hasResult) this.#dropStaleFigures();
    this.panel.ariaBusy = "false";
    this.listen({ ended: true });
    return true;
  }

  #show({ body, footer = [] }) {
    for (const [part, content] of [
      [this.#body, body],
      [this.#footer, footer],
    ]) {
      const fold = () => part.querySelector(":scope > details");
      const wasOpen = fold()?.open;
      part.replaceChildren(...content.filter(Boolean));
      if (wasOpen) fold()?.setAttribute("open", "");
      part.classList.remove("stale");
    }
  }

  #showProblem(problem, hasResult) {
    const text = advised(problem, "problem", problem.line ? `Line ${problem.line}: ` : "");
    const parts = problem.crashed || problem.lost ? [text, button("Try again", () => this.refresh())] : [text];
    if (hasResult) this.#footer.prepend(element("div", { className: "explanation" }, "A figure is missing.", ...parts));
    else this.explain(...parts);
  }

  #showFigure(figure) {
    const blob = blobOf(figure);
    const download = button("Download", () => save(blob, figure.name), "quiet");
    download.ariaLabel = `Download the figure ${figure.title}`;
    // The same image takes the new source, so that the page does not jump while it loads.
    const shown =
      this.#figures.get(figure.name) ?? element("figure", {}, element("div"), element("img"), element("figcaption"));
    const [heading, image, caption] = shown.children;
    heading.replaceChildren(element("h3", {}, figure.title), download);
    heading.hidden = !figure.title; // Such a figure is all that its view shows, and has its own downloads.
    URL.revokeObjectURL(image.src);
    Object.assign(image, { src: URL.createObjectURL(blob), alt: figure.title || "The figure", width: figure.width });
    caption.textContent = figure.caption;
    shown.classList.remove("stale");
    this.#gallery.insertBefore(shown, this.#gallery.querySelector(".stale"));
    this.#figures.set(figure.name, shown);
  }

  #dropStaleFigures() {
    for (const [name, shown] of this.#figures) {
      if (!shown.classList.contains("stale")) continue;
      URL.revokeObjectURL(shown.children[1].src);
      shown.remove();
      this.#figures.delete(name);
    }
  }
}
