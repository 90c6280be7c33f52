// The form that starts a run.
import { upload } from "./api.js";
import { byId, fill, h, oneAtATime } from "./dom.js";
import { reveal } from "./flags.js";
import { jobPanel } from "./job.js";
import { isRunning, onChange, project, startJob } from "./project.js";
import { sideBox } from "./side.js";

const TITLES = ["Find the duplicates in a dataset", "Link two datasets", "Link several datasets"];

const form = byId("link-form"),
  panel = jobPanel(),
  sides = [];
let wanted = 2, // inputs
  filledFrom = null;

fill(byId("link-job"), panel.element);
const fields = (selector) =>
  [...form.querySelectorAll(selector)].filter((field) => !field.closest("#link-form [hidden]"));

function draw() {
  const job = project.jobs.link,
    kept = project.run?.inputs.length;
  if (kept) wanted = kept > 2 ? Math.max(wanted, kept) : kept; // a project stays one kind
  while (sides.length < Math.max(wanted, 2)) {
    sides.push(sideBox(sides.length, draw));
    byId("sides").append(sides.at(-1).element);
  }
  for (const side of sides) side.draw(wanted);
  for (const part of form.querySelectorAll("[data-inputs]"))
    part.hidden = !part.dataset.inputs.includes(Math.min(wanted, 3));
  const missing = sides.slice(0, wanted).filter((side) => !side.isReady());
  panel.show(job, project.is_loading && "Loading the run");
  byId("may-leave").hidden = !isRunning(job);
  form.hidden = isRunning(job) || project.is_loading;
  byId("kinds").hidden = Boolean(kept);
  byId("again").hidden = !kept;
  byId("data-title").textContent = TITLES[Math.min(wanted, 3) - 1];
  byId("start").disabled = missing.length > 0;
  byId("start").textContent = kept ? "Link again" : wanted === 1 ? "Find duplicates" : "Find links";
  const hint = kept ? "The new run keeps all decisions, and learns from them." : "";
  byId("start-hint").textContent = missing.length
    ? `Waiting for ${missing.map((side) => side.name()).join(" and ")}.`
    : hint;
}

// Only when the project's settings change, so that what the user has typed stays.
function fillIn() {
  const remembered = JSON.stringify([project.settings, project.guidance]);
  if (remembered === filledFrom) return;
  filledFrom = remembered;
  const again = ([name, file]) =>
    h(
      "label",
      { class: "check" },
      h("input", { type: "checkbox", value: name, checked: true }),
      `Use the ${name} in ${file} again`,
    );
  fill(byId("guidance"), Object.entries(project.guidance).map(again));
  byId("more-options").open ||= byId("guidance").hasChildNodes();
  for (const field of form.querySelectorAll("[name]:not([type=radio])")) {
    const value = [project.settings[field.name] ?? ""].flat().join(field.type === "textarea" ? "\n" : "; ");
    field[field.type === "checkbox" ? "checked" : "value"] = value;
  }
}

// What was sent is now the project's own, which the command line may replace.
onChange((old) => {
  if (!isRunning(old?.jobs.link) || project.jobs.link.state !== "done") return;
  for (const side of sides) side.clear();
  for (const field of form.querySelectorAll("[data-upload]")) field.value = "";
  for (const box of form.querySelectorAll("[data-once]")) box.checked = false;
});

export function update(old) {
  draw();
  fillIn();
  const message = project.jobs.link?.message;
  if (message && message !== old?.jobs.link?.message) reveal(message);
}

export const enter = () => update(null);

async function start() {
  const request = { inputs: sides.slice(0, wanted).map((side) => side.given() ?? null), settings: {}, guidance: {} };
  request.forget = fields("#guidance input:not(:checked)").map((box) => box.value);
  for (const field of fields("[name]:not([type=radio])")) {
    const value = field.type === "checkbox" ? field.checked : field.value.trim();
    const between = field.type === "textarea" ? /\s*\n\s*/ : "list" in field.dataset && /\s*;\s*/;
    if (value) request.settings[field.name] = between ? value.split(between).filter(Boolean) : value;
    else if (field.name in project.settings) request.forget.push(field.name);
  }
  for (const box of fields("[data-once]")) request[box.dataset.once] = box.checked;
  for (const { dataset, files } of fields("[data-upload]")) {
    if (files.length) request.guidance[dataset.upload] = await upload(files[0]);
  }
  await startJob("jobs", request);
  scrollTo(0, 0);
}

form.addEventListener("submit", (event) => event.preventDefault());
form.addEventListener("submit", oneAtATime(start));
byId("kinds").onchange = (event) => {
  wanted = Number(event.target.value);
  draw();
};
byId("add-input").onclick = () => {
  wanted += 1;
  draw();
};
