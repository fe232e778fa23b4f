// A tab that shows the outcome of a job: a body first, then figures as they come.

import { $, blobOf, button, element, paragraph, save } from "./dom.js";
import { job } from "./server.js";
import { work } from "./work.js";

export class View {
  #controller = null;
  #figures = new Map();
  #message = element("div", { className: "message" });
  #body = element("div", { className: "body" });
  #gallery = element("div", { className: "gallery" });
  #footer = element("div", { className: "body" });

  /** `render` turns the job's main event into {body, footer}, and `listen` hears all of them. */
  constructor(kind, render, listen = () => {}) {
    Object.assign(this, { kind, render, listen, panel: $(`view-${kind}`), isCurrent: false });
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
    for await (const event of job(this.kind, work, signal)) {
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
    const opened = this.panel.querySelector("details")?.open;
    this.#body.replaceChildren(...body.filter(Boolean));
    this.#footer.replaceChildren(...footer);
    if (opened) this.panel.querySelector("details")?.setAttribute("open", "");
    for (const part of [this.#body, this.#footer]) part.classList.remove("stale");
  }

  #showProblem({ message, line, crashed, lost }, hasResult) {
    const text = paragraph(line ? `Line ${line}: ${message}` : message, "problem");
    const parts = crashed || lost ? [text, button("Try again", () => this.refresh())] : [text];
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
    URL.revokeObjectURL(image.src);
    Object.assign(image, { src: URL.createObjectURL(blob), alt: figure.title, width: figure.width });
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
