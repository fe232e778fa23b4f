// The dialog that asks what each of several files, or a further one, is for. The server proposes an answer.

import { $, element } from "../shared/dom.js";
import { outcome } from "../shared/server.js";
import { inputs, openFiles, withData } from "../shared/work.js";

/** Resolves to the files by their use, or to nothing if the user cancels or the signal aborts. */
export async function askForUses(files, startsAfresh, signal) {
  const request = { ...inputs(), ...(startsAfresh && withData(null)), choices: { arrivals: files } };
  const pickers = files.map((file) => picker(file, startsAfresh));
  const remarks = files.map(() => element("small", {}, "Reading…"));
  $("arrivals-title").textContent = files.length > 1 ? "What are these files for?" : "What is this file for?";
  $("arrivals-list").replaceChildren(
    ...files.map(({ name }, n) => element("li", {}, element("code", {}, name), pickers[n], remarks[n])),
  );
  $("arrivals-use").disabled = true;
  $("arrivals").returnValue = "";
  $("arrivals").showModal();
  signal.addEventListener("abort", () => $("arrivals").close());
  const closed = new Promise((resolve) => $("arrivals").addEventListener("close", resolve, { once: true }));

  outcome("arrivals", request, signal).then(({ arrivals, problem }) => {
    if (signal.aborted) return;
    files.forEach((_, n) => {
      // A file with the name of an open one is a newer copy of it, unless the user says otherwise.
      if (pickers[n].value !== "newer") pickers[n].value = arrivals?.[n].use ?? "";
      pickers[n].disabled = false;
      remarks[n].textContent = arrivals?.[n].remark ?? problem.message;
    });
    $("arrivals-use").disabled = false;
    $("arrivals-use").focus();
  });
  await closed;
  if ($("arrivals").returnValue !== "use") return;
  const uses = {};
  files.forEach((file, n) => (uses[pickers[n].value] ??= []).push(file));
  return uses;
}

function picker({ name }, startsAfresh) {
  const hasNamesake = !startsAfresh && openFiles().some((file) => file.name === name);
  const uses = {
    ...(hasNamesake && { newer: "A newer copy, in place of its namesake" }),
    data: startsAfresh ? "The data" : "The data, in place of what is open",
    stacked: "More rows, to stack below the data",
    join: "A plate map or other table, to join",
    unknowns: "Unknowns, to read off the curve",
    "": "Leave it out",
  };
  const options = Object.entries(uses).map(([value, words]) => new Option(words, value));
  return element("select", { ariaLabel: `Use of ${name}`, disabled: true }, ...options);
}
