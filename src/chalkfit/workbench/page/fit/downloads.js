// Files that go out: the model, the results, and the whole piece of work.

import { $, blobOf, notify, save } from "../shared/dom.js";
import { outcome, workFile } from "../shared/server.js";
import { inputs, keep, work } from "../shared/work.js";

export function startDownloads() {
  $("download-model").addEventListener("click", () => {
    keep(); // By this version a restart knows the saved file, and finds the edits that follow.
    save(new Blob([work.text]), work.name);
  });
  for (const download of ["report", "figures"]) {
    const control = $(`download-${download}`);
    const request = () => ({ ...inputs(), plot: work.plot, choices: { download } });
    control.addEventListener("click", () => downloadFrom(control, "download", request()));
  }
  $("save-work").addEventListener("click", () => whileBusy($("save-work"), saveWork));
}

export function downloadFrom(control, kind, request) {
  whileBusy(control, async () => {
    const { download, problem } = await outcome(kind, request);
    if (problem) notify(problem.message);
    else save(blobOf(download), download.name);
  });
}

async function saveWork() {
  const stem = (work.data?.name ?? work.name).replace(/^.*\//, "").replace(/\.\w+$/, "");
  const { blob, problem } = await workFile(work);
  if (problem) notify(problem.message);
  else save(blob, `${stem}.chalkwork`);
}

async function whileBusy(control, run) {
  if (control.ariaBusy === "true") return;
  control.ariaBusy = "true";
  await run();
  control.ariaBusy = "false";
}
