// Sending files to the server, with a bar that shows how far that is. Meanwhile the results are dimmed.

import { showAdvice } from "../shared/advice.js";
import { $ } from "../shared/dom.js";
import { upload } from "../shared/server.js";

const MEGABYTE = 1e6;

let limits;
let latest = null;

export function startUploads(given) {
  limits = given;
  $("cancel-upload").addEventListener("click", () => latest.abort());
}

export const complain = (message) => showAdvice($("file-problem"), message && { message });

/** From [{file, name}] to the files as the work holds them. Nothing if one was refused, or the signal aborted. */
export async function uploaded(entries, signal) {
  const objection = objectionTo(entries);
  return objection ? complain(objection) : withProgress("files", entries, signal);
}

export async function reopened(file, signal) {
  if (file.size > limits.work) return complain(`${file.name} is larger than any work that the workbench saves.`);
  return (await withProgress("reopen", [{ file, name: file.name }], signal))?.[0].work;
}

const sizeOf = (entries) => entries.reduce((sum, { file }) => sum + file.size, 0);

function objectionTo(entries) {
  const large = entries.find(({ file }) => file.size > limits.file);
  if (large) {
    const remedy = "Save only the rows and columns that you need, or name the file when you start the workbench.";
    return `${large.name} is over the limit of ${limits.file / MEGABYTE} MB. ${remedy}`;
  }
  if (entries.length > limits.files || sizeOf(entries) > limits.data) {
    return `That is more than ${limits.files} files or ${limits.data / MEGABYTE} MB. Choose only those that you need.`;
  }
}

async function withProgress(path, entries, claimed) {
  const own = (latest = new AbortController());
  claimed.addEventListener("abort", () => own.abort());
  complain("");
  showProgress(true);
  $("upload-bar").max = sizeOf(entries) || 1;
  const answers = [];
  for (const [place, { file, name }] of entries.entries()) {
    const report = (bytes) => ($("upload-bar").value = sizeOf(entries.slice(0, place)) + bytes);
    $("upload-name").textContent = `Opening ${name}`;
    report(0);
    const found = await upload(path, file, name, own.signal, report);
    if (own.signal.aborted) break;
    if (found.problem) {
      complain(found.problem.message);
      break;
    }
    answers.push(found);
  }
  if (latest === own) showProgress(false);
  return answers.length === entries.length ? answers : undefined;
}

function showProgress(isShown) {
  $("upload").hidden = !isShown;
  document.body.classList.toggle("uploading", isShown);
}
