// The form that starts a run.
import { upload } from "./api.js";
import { byId, fill, h } from "./dom.js";
import { jobPanel } from "./job.js";
import { hasClusters, isRunning, onChange, project, startJob } from "./project.js";
import { sideBox } from "./side.js";

const form = byId("link-form"),
  panel = jobPanel();
const sides = ["source", "target"].map((side, position) => sideBox(side, position, draw));
fill(
  byId("sides"),
  sides.map((side) => side.element),
);
fill(byId("link-job"), panel.element);
const fields = [...form.querySelectorAll("[name]")];
let filledFrom = null;

function draw() {
  const job = project.jobs.link,
    missing = sides.filter((side) => !side.isReady()).map(({ side }) => `a ${side}`);
  for (const side of sides) side.draw();
  panel.show(job, project.is_loading && "Loading the run");
  byId("may-leave").hidden = !isRunning(job);
  form.hidden = isRunning(job) || project.is_loading;
  byId("data-title").textContent = hasClusters() ? "Find the clusters again" : "Link two datasets";
  byId("data-lead").hidden = hasClusters();
  byId("start").disabled = missing.length > 0;
  byId("start").textContent = project.run ? "Link again" : "Find links";
  const hint = project.run ? "The new run keeps all decisions, and learns from them." : "";
  byId("start-hint").textContent = missing.length ? `Waiting for ${missing.join(" and ")}.` : hint;
}

// Only when the project's settings change, so that what the user has typed stays.
function fillIn() {
  const remembered = JSON.stringify([project.settings, project.guidance]);
  if (remembered === filledFrom) return;
  filledFrom = remembered;
  fill(
    byId("guidance"),
    Object.entries(project.guidance).map(([name, file]) =>
      h(
        "label",
        { class: "check" },
        h("input", { type: "checkbox", value: name, checked: true }),
        `Use the ${name} in ${file} again`,
      ),
    ),
  );
  byId("more-options").open ||= byId("guidance").hasChildNodes();
  for (const field of fields) {
    field[field.type === "checkbox" ? "checked" : "value"] = project.settings[field.name] ?? "";
  }
}

// What was sent is now the project's own, which the command line may replace.
onChange((old) => {
  if (!isRunning(old?.jobs.link) || project.jobs.link.state !== "done") return;
  for (const side of sides) side.clear();
  byId("seeds").value = "";
});

export function update(old) {
  fillIn();
  draw();
  const message = project.jobs.link?.message;
  if (message && message !== old?.jobs.link?.message) {
    for (const { side, details } of sides) details.open ||= message.includes(`--${side}-`);
  }
}

export const enter = () => update(null);

form.onsubmit = async (event) => {
  event.preventDefault();
  const [source, target] = sides.map((side) => side.given());
  const [seeds] = byId("seeds").files,
    settings = {};
  const forget = [...byId("guidance").querySelectorAll("input:not(:checked)")].map((box) => box.value);
  for (const field of fields) {
    const value = field.type === "checkbox" ? field.checked : field.value.trim();
    if (value) settings[field.name] = value;
    else if (field.name in project.settings) forget.push(field.name);
  }
  await startJob("jobs", { source, target, settings, forget, guidance: seeds && { seeds: await upload(seeds) } });
  scrollTo(0, 0);
};
