// The commands that give the same result in a terminal, with the copies that they need.

import { blobOf, button, element, notify, paragraph, save } from "../shared/dom.js";
import { dataFile, outcome } from "../shared/server.js";

export const commandLines = (command) =>
  element("div", { className: "command" }, element("h3", {}, title(command)), ...parts(command));

export function foldedCommandLines(command) {
  const inner = element("div", { className: "command" }, ...parts(command));
  return element("details", {}, element("summary", {}, title(command)), inner);
}

const title = ({ terminal }) => `The same from ${terminal}`;

function parts({ lines, copies }) {
  const text = lines.join("\n");
  const copy = () => navigator.clipboard.writeText(text).then(() => notify("Copied."));
  const downloads = copies.map((one) => button(`Download ${one.what}`, () => download(one), "quiet"));
  const advice = copies.some(({ inputs }) => inputs)
    ? "Download what was fitted, and unpack the zip file where it lands. Run the command there."
    : "Download what was fitted, and run the command in the folder that it lands in.";
  return [
    downloads.length && paragraph(advice, "muted"),
    element("code", {}, text),
    element("p", {}, ...downloads, button("Copy the command", copy, "quiet")),
  ];
}

async function download(copy) {
  const blob = await contentOf(copy);
  if (blob) save(blob, copy.name);
  else notify("The workbench no longer has these data. Open them again.");
}

async function contentOf({ text, file, inputs }) {
  if (file) return dataFile(file);
  if (!inputs) return new Blob([text]);
  const zipped = (await outcome("copies", inputs)).download;
  return zipped && blobOf(zipped);
}
