// Talking to the server. Addresses are relative, so each carries the token. Every failure arrives as {problem}.

import { $, say } from "./dom.js";

const STOPPED =
  "The workbench has stopped. Your text is safe here, and the model file can still be downloaded. " +
  "To go on, start it again as before and open the address that it prints.";
const RESTARTED = "The workbench was started again. Open the new address that it printed.";
const GONE = 410;
const FILES_GONE = "The workbench no longer has all of these files. Open them again, one at a time:";
const LOST = { problem: { message: "There is no connection to the workbench.", lost: true } };

export const connection = new EventTarget();

async function send(path, options) {
  const response = await fetch(`api/${path}`, options).catch(() => null);
  if (options?.signal?.aborted) return null;
  const complaint = !response ? STOPPED : response.status === 403 ? RESTARTED : "";
  if ($("lost").textContent !== complaint) {
    say($("lost"), complaint);
    if (!complaint) connection.dispatchEvent(new Event("back"));
  }
  return complaint ? null : response;
}

const answer = async (response) => (await response?.json().catch(() => null)) ?? LOST;

export const ask = async (path, body) =>
  answer(await send(path, body && { method: "POST", body: JSON.stringify(body) }));

export const upload = async (file, signal) =>
  answer(await send(`files?${new URLSearchParams({ name: file.name })}`, { method: "POST", body: file, signal }));

export async function dataFile({ key }) {
  const response = await send(`files/${key}`);
  return response?.ok ? response.blob() : null;
}

/** The events of a job as they come. Aborting the signal cancels the job and ends them. */
export async function* job(kind, work, signal) {
  const keys = (files) => files.map(({ key }) => key);
  const body = JSON.stringify({ ...work, data: work.data?.key, stacked: keys(work.stacked), join: keys(work.join) });
  const response = await send(`jobs/${kind}`, { method: "POST", body, signal });
  if (!response?.ok) {
    const refusal = await answer(response);
    const names = [work.data, ...work.stacked, ...work.join].map((file) => file?.name);
    if (response?.status === GONE && names.length > 1) {
      refusal.problem = { message: `${FILES_GONE} ${names.join(", ")}.` };
    }
    if (!signal?.aborted) yield refusal;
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
export async function outcome(kind, work, signal) {
  const found = {};
  for await (const event of job(kind, work, signal)) Object.assign(found, event);
  return found;
}

setInterval(() => document.hidden || ask("alive"), 3000);
