// Shows a job's progress, or why it failed.
import { post } from "./api.js";
import { button, fill, h } from "./dom.js";
import { withFlags } from "./flags.js";
import { isRunning, refresh } from "./project.js";

const ENDINGS = { failed: "That did not work.", cancelled: "Cancelled." };

// Its elements stay while the job runs, so that a click on Cancel is never lost to a redrawing.
export function jobPanel() {
  let shown;
  const step = h("strong", { role: "status" }),
    seconds = h("span", { class: "quiet" });
  const bar = h("progress", { "aria-label": "Progress" }),
    notes = h("ul", { class: "notes" });
  const cancel = button("Cancel", () => post(`jobs/${shown.id}/cancel`).then(refresh));
  const running = h("div", { class: "notice job" }, h("div", { class: "row" }, step, seconds, cancel), bar);
  const ended = h("p", { role: "alert" }),
    element = h("div", { hidden: true }, running, ended, notes);
  const tick = () => (seconds.textContent = shown ? elapsed(shown.started) : "");
  setInterval(tick, 1000);

  function show(job, afterwards = null) {
    shown = job;
    element.hidden = !job && !afterwards;
    running.hidden = !isRunning(job) && !afterwards;
    cancel.hidden = seconds.hidden = !isRunning(job);
    step.textContent = isRunning(job) ? job.step : afterwards;
    if (isRunning(job) && job.total) bar.value = job.done / job.total;
    else bar.removeAttribute("value");
    ended.hidden = !job?.message;
    ended.className = `notice ${job?.state === "failed" ? "bad" : ""}`;
    fill(ended, job?.message && [h("strong", {}, ENDINGS[job.state]), " ", withFlags(job.message)]);
    fill(
      notes,
      job?.notes.map((note) => h("li", {}, withFlags(note))),
    );
    tick();
  }
  return { element, show };
}

function elapsed(since) {
  const seconds = Math.max(0, Math.floor((Date.now() - new Date(since)) / 1000));
  return `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
}
