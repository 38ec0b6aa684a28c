// Talks to the server, and shows the receipt of every action.

import { $ } from "./dom.js";

/** Fires `changed` after each action that the robot has carried out. */
export const actions = new EventTarget();

async function call(path, seconds, options = {}) {
  let response, answer;
  try {
    response = await fetch(`/api/${path}`, { ...options, signal: AbortSignal.timeout(1000 * seconds) });
    answer = await response.json();
  } catch {
    throw new Error("The connection to the robot is lost");
  }
  if (!response.ok) throw Object.assign(new Error(answer.error), { status: response.status });
  return answer;
}

export const get = (path, query = {}, seconds = 40) =>
  call(`${path}?${new URLSearchParams(query)}`, seconds);

export const post = (path, body, type = "application/json") =>
  call(path, 150, { method: "POST", body, headers: { "Content-Type": type } });

/** Runs `work` again and again, but never twice at once, and not while the page is out of sight. */
export async function poll(milliseconds, work) {
  for (;;) {
    if (!document.hidden) await work().catch(() => {});
    await new Promise((resolve) => setTimeout(resolve, milliseconds));
  }
}

let undo = null;

export function showReceipt(text, tone, undoing = null) {
  undo = undoing;
  $("receipt").hidden = false;
  $("receipt").className = tone;
  $("receipt-text").textContent = text;
  $("receipt-undo").hidden = !undoing;
}

export function hideReceipt() {
  $("receipt").hidden = true;
}

const underWay = new Set(); // A double tap must not undo two changes.

async function act(path, fields, inverse) {
  const body = JSON.stringify(fields);
  if (underWay.has(body)) return false;
  underWay.add(body);
  showReceipt("Sending…", "quiet");
  try {
    const { text, entry } = await post(path, body);
    const undoable = entry && fields.command !== "undo";
    showReceipt(text, "good", inverse ?? (undoable ? { command: "undo", of: entry } : null));
    actions.dispatchEvent(new Event("changed"));
    return true;
  } catch (error) {
    const doubt = error.status ? "" : ", so this may not have been stored";
    showReceipt(error.message + doubt, "bad");
    return false;
  } finally {
    underWay.delete(body);
  }
}

export const teach = (fields) => act("teach", fields);

/** `inverse` is the command that takes it back, where that is no `undo`. */
export const command = (fields, inverse) => act("command", fields, inverse);

$("receipt-undo").addEventListener("click", () => command(undo));
$("receipt-close").addEventListener("click", hideReceipt);
