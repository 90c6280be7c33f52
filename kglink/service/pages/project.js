// The project's state, asked for often while something is under way and seldom otherwise.
import { get, post } from "./api.js";
import { byId, fill, withLocalTimes } from "./dom.js";
import { withFlags } from "./flags.js";

const BUSY = 300,
  IDLE = 3000; // milliseconds
const listeners = [];
let timer,
  asked = 0,
  isCutOff = false;

export let project = null;
export const onChange = (listener) => listeners.push(listener);
export const hasClusters = () => Boolean(project.run) && project.run.inputs.length !== 2;
export const isRunning = (job) => job?.state === "running";

export function complain(message) {
  fill(byId("trouble"), message && withFlags(withLocalTimes(message))).hidden = !message;
}

export async function refresh() {
  const turn = ++asked;
  clearTimeout(timer);
  try {
    const old = project,
      now = await get("project");
    if (turn !== asked) return;
    if (isCutOff) complain(null);
    isCutOff = false;
    project = now;
    if (JSON.stringify(old) !== JSON.stringify(now)) for (const listener of listeners) listener(old);
  } catch (error) {
    if (turn !== asked) return;
    isCutOff = true;
    complain(error.message);
  }
  const isBusy = !isCutOff && (project.is_loading || Object.values(project.jobs).some(isRunning));
  timer = setTimeout(refresh, isBusy ? BUSY : IDLE);
}

export async function startJob(path, body) {
  complain(null);
  const job = await post(path, body);
  await refresh();
  return job;
}
