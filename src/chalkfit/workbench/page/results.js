// The bodies of the tabs. The server has already put every number into words.

import { blobOf, button, element, notify, paragraph, save, table } from "./dom.js";
import { dataFile, outcome } from "./server.js";
import { work } from "./work.js";

const STATUS_WORDS = { ok: "passed", warn: "warning", fail: "failed" };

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
  return { body, footer: [commandLine(command)] };
}

export function renderPriors({ status, verdict, priors, checks, remarks }) {
  const body = [
    verdictBox(status, verdict, checks),
    table(priors, "priors"),
    ...remarks.map((remark) => paragraph(remark, "muted remarks")),
    !work.data && paragraph("With data, you also see here what these priors expect beside what was measured.", "muted"),
  ];
  return { body };
}

export function renderData({ is_provisional, account, summary, preview, checks, remarks }) {
  const body = [
    paragraph(account, "account"),
    is_provisional && paragraph("This is the table as it stands in the file. It cannot be fitted yet.", "muted"),
    table(summary, "columns"),
    checkList(checks),
    ...remarks.map((remark) => paragraph(remark, "muted remarks")),
    element("details", {}, element("summary", {}, "The first rows"), table(preview, "preview")),
  ];
  return { body };
}

const verdictBox = (status, verdict, checks) =>
  element("div", { className: `verdict ${status}` }, element("h2", {}, verdict), checkList(checks));

function checkList(checks) {
  const item = ({ name, status, message, remedy }) => {
    const tag = element("span", { className: `tag ${status}` }, STATUS_WORDS[status]);
    const topic = name && element("b", {}, `${name.replaceAll("_", " ")}: `);
    return element("li", {}, tag, element("span", {}, topic, message, remedy && modelLines(remedy)));
  };
  return checks.length ? element("ul", { className: "checks" }, ...checks.map(item)) : null;
}

function modelLines({ title, text }) {
  const copy = () => navigator.clipboard.writeText(`${text}\n`).then(() => notify("Copied."));
  const parts = [title, element("code", {}, text), button("Copy the lines", copy, "quiet")];
  return element("span", { className: "remedy" }, ...parts);
}

function commandLine({ line, terminal, copies }) {
  const fitted = { ...work }; // As fitted. The work may have moved on by the time of a click.
  const copy = () => navigator.clipboard.writeText(line).then(() => notify("Copied."));
  const contents = {
    model: async () => new Blob([fitted.text]),
    data: () => dataFile(fitted.data),
    folder: () => outcome("copies", fitted).then(({ download }) => download && blobOf(download)),
  };
  const downloads = Object.entries(copies).map(([kind, name]) => {
    const download = async () => {
      const blob = await contents[kind]();
      if (blob) save(blob, name);
      else notify("The workbench no longer has these data. Open them again.");
    };
    return button(`Download the ${kind === "model" ? "model" : "data"}`, download, "quiet");
  });
  const advice = copies.folder
    ? "Download what was fitted, and unpack the zip file where it lands. Run the command there."
    : "Download what was fitted, and run the command in the folder that it lands in.";
  return element(
    "div",
    { className: "command" },
    element("h3", {}, `The same numbers from ${terminal}`),
    downloads.length && paragraph(advice, "muted"),
    element("code", { id: "command" }, line),
    element("p", {}, ...downloads, button("Copy the command", copy, "quiet")),
  );
}
