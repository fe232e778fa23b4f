// Talking to the server. Addresses are relative, so each carries the token. Every failure arrives as {problem}.

import { $, say } from "./dom.js";

const STOPPED =
  "The workbench has stopped. Your text is safe in this browser, with the options and the pins. " +
  "To go on, start it again as before, open the address that it prints, and drop the files again.";
const RESTARTED = "The workbench was started again. Open the new address that it printed.";
const FORBIDDEN = 403;
const GONE = 410;
const FILES_GONE = "The workbench no longer has some files. Drop these on the page again:";
const LOST = { problem: { message: "There is no connection to the workbench.", lost: true } };

const lostKeys = new Set();

export const connection = new EventTarget();

async function send(path, options) {
  const response = await fetch(`api/${path}`, options).catch(() => null);
  if (options?.signal?.aborted) return null;
  const complaint = !response ? STOPPED : response.status === FORBIDDEN ? RESTARTED : "";
  if ($("lost").textContent !== complaint) {
    say($("lost"), complaint);
    if (!complaint) connection.dispatchEvent(new Event("back"));
  }
  return complaint ? null : response;
}

const post = (path, body, signal) => send(path, { method: "POST", body: JSON.stringify(body), signal });
const answer = async (response) => (await response?.json().catch(() => null)) ?? LOST;

export const ask = async (path, body) => answer(await (body ? post(path, body) : send(path)));

/** Unlike fetch, this tells in every browser how much has been sent. `report` gets the number of bytes. */
export async function upload(path, file, name, signal, report) {
  const request = new XMLHttpRequest();
  request.open("POST", `api/${path}?${new URLSearchParams({ name })}`);
  request.responseType = "json";
  request.upload.onprogress = ({ loaded }) => report(loaded);
  signal.addEventListener("abort", () => request.abort());
  await new Promise((resolve) => {
    request.onloadend = resolve;
    request.send(file);
  });
  if (request.response || signal.aborted) return request.response;
  // A file that cannot be read fails just as a lost connection does.
  const remedy = "If it is a folder, drop the files in it. If another program is writing it, wait and try again.";
  return (await ask("alive")).problem ? LOST : { problem: { message: `${name} could not be read. ${remedy}` } };
}

export async function dataFile({ key }) {
  const response = await send(`files/${key}`);
  return response?.ok ? response.blob() : null;
}

export async function workFile(someWork) {
  const response = await post("save", someWork);
  return response?.ok ? { blob: await response.blob() } : refusal(response, someWork);
}

async function refusal(response, request) {
  if (response?.status !== GONE) return answer(response);
  const names = new Set();
  for (const { key, name } of filesIn(request)) {
    if ((await send(`files/${key}`, { method: "HEAD" }))?.status !== GONE) continue;
    lostKeys.add(key);
    names.add(name);
  }
  return { problem: { message: `${FILES_GONE} ${[...names].join(", ")}.` } };
}

/** Whether all these are files of the work that a job has asked for in vain. They no longer count as lost. */
export function wereLost(files, someWork) {
  const wanted = new Set(filesIn(someWork).map(({ key }) => key));
  return files.map(({ key }) => lostKeys.delete(key) && wanted.has(key)).every(Boolean);
}

const filesIn = (value) =>
  value?.key ? [value] : value && typeof value === "object" ? Object.values(value).flatMap(filesIn) : [];

/** The events of a job as they come. Aborting the signal cancels the job and ends them. */
export async function* job(kind, request, signal) {
  const response = await post(`jobs/${kind}`, request, signal);
  if (!response?.ok) {
    const found = await refusal(response, request);
    if (!signal?.aborted) yield found;
    return;
  }
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  while (true) {
    const chunk = await reader.read().catch(() => null);
    if (signal?.aborted || chunk?.done) return;
    if (!chunk) return yield LOST;
    const lines = chunk.value.split("\n");
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop();
    for (const line of lines) if (!signal?.aborted) yield JSON.parse(line);
  }
}

/** All of a job's events in one object. */
export async function outcome(kind, request, signal) {
  const found = {};
  for await (const event of job(kind, request, signal)) Object.assign(found, event);
  return found;
}

setInterval(() => document.hidden || ask("alive"), 3000);
