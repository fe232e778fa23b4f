// The bodies of the tabs Priors and Fit, and of the tools. The server has already put every number into words.

import { checkList, verdictBox } from "../shared/advice.js";
import { button, element, paragraph, table } from "../shared/dom.js";
import { work } from "../shared/work.js";
import { commandLines, foldedCommandLines } from "./command.js";

export const remarksOf = (remarks) => remarks.map((remark) => paragraph(remark, "muted remarks"));

export function renderFit({ status, verdict, estimates, footnotes, checks, remarks, command }) {
  const hasMode = estimates.headers[2]?.startsWith("Mode");
  const flagged = checks.filter((check) => check.status !== "ok");
  const passed = checks.filter((check) => check.status === "ok");
  const summary = element("summary", {}, `${passed.length} check${passed.length === 1 ? "" : "s"} passed`);
  const body = [
    verdictBox(status, verdict, flagged),
    estimates.rows.length && table(estimates, `estimates ${status} ${hasMode ? "with-mode" : ""}`),
    ...footnotes.map((footnote) => paragraph(footnote, "muted remarks mode-note")),
    paragraph(remarks.join(" "), "muted remarks"),
    passed.length && element("details", {}, summary, checkList(passed)),
  ];
  return { body, footer: [command && commandLines(command)] };
}

export function renderPriors({ status, verdict, priors, checks, remarks }) {
  const body = [
    verdictBox(status, verdict, checks),
    table(priors, "priors"),
    ...remarksOf(remarks),
    !work.data && paragraph("With data, you also see here what these priors expect beside what was measured.", "muted"),
  ];
  return { body };
}

/** `fetch(control, download)` saves one of the files that the answer offers. `group` names whose it is, if need be. */
export function renderAnswer(answer, fetch, group) {
  const { status, verdict, checks, command } = answer;
  const { notes = [], tables = [], findings = [], remarks = [], downloads = [] } = answer;
  const offers = downloads.map((download) => button(download.label, ({ target }) => fetch(target, download)));
  const body = [
    group && element("h3", {}, `For ${group}`),
    verdict && verdictBox(status, verdict, checks),
    notes.length && paragraph(notes.join(" "), "note"),
    ...tables.map((one) => table(one, `answer ${status ?? ""}`)),
    checkList(findings),
    ...remarksOf(remarks),
    offers.length && element("p", { className: "row" }, element("span", { className: "muted" }, "Download"), ...offers),
  ];
  return { body, footer: [command && foldedCommandLines(command)] };
}
