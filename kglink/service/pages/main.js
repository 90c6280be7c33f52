// Switches between the views. Each has `enter(parameters)`, and may have `update(oldProject)` and `leave()`.
import { guest } from "./api.js";
import * as changes from "./changes.js";
import * as data from "./data.js";
import * as decisions from "./decisions.js";
import { byId, fill } from "./dom.js";
import { clusters, entities } from "./entities.js";
import * as entity from "./entity.js";
import * as links from "./links.js";
import * as overview from "./overview.js";
import { complain, hasClusters, isRunning, onChange, project, refresh } from "./project.js";
import * as publish from "./publish.js";
import * as review from "./review.js";

const VIEWS = { data, overview, review, entities, entity, clusters, links, decisions, changes, publish };
let current;

function route() {
  if (!project) return;
  const [asked, parameters] = location.hash.slice(1).split("?"),
    before = current;
  current = !project.run ? "data" : Object.hasOwn(VIEWS, asked) ? asked : "review";
  if (current !== before) VIEWS[before]?.leave?.();
  for (const section of document.querySelectorAll("[data-drawn]")) fill(section); // old rows must take no click
  for (const name in VIEWS) byId(name).hidden = name !== current;
  const tab = current !== "entity" ? current : hasClusters() ? "clusters" : "entities";
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#${tab}` ? "page" : null;
  complain(null);
  scrollTo(0, 0);
  VIEWS[current].enter(new URLSearchParams(parameters));
}

const isLinking = (state) => isRunning(state.jobs.link) || state.is_loading;

onChange((old) => {
  document.title = `${project.name} · kglink`;
  byId("project-name").textContent = project.name;
  for (const link of document.querySelectorAll("nav a:not(:first-child)")) {
    link.hidden = !project.run || (link.hash === "#clusters" && !hasClusters());
  }
  byId("activity").hidden = !isLinking(project);
  byId("activity").textContent = isRunning(project.jobs.link) ? project.jobs.link.step : "Loading the run";
  if (!old) return route();
  VIEWS[current].update?.(old);
  if (!isLinking(old) || isLinking(project)) return;
  const { state, message } = project.jobs.link ?? {};
  if (state === "failed" && isRunning(old.jobs.link) && current !== "data") complain(message);
  if (state === "done" && current === "data") location.hash = "overview";
});

addEventListener("hashchange", route);
addEventListener("unhandledrejection", (event) => complain(event.reason.message));
addEventListener("keydown", (event) => {
  const isTyping = event.target.matches("input, select, textarea") || document.querySelector("dialog[open]");
  if (isTyping || event.ctrlKey || event.metaKey || event.altKey || !byId("use-keys").checked) return;
  if (event.key === "?") byId("help").showModal();
  else if (current === "review") review.press(event);
});
// The second click of a double click would meet whatever the first has brought under the pointer.
function dropRepeat(event) {
  if (event.detail < 2 || !event.target.closest("button:not(.repeats), .button")) return;
  event.preventDefault();
  event.stopPropagation();
}
addEventListener("click", dropRepeat, { capture: true });
// A file that misses its box would replace the page.
for (const name of ["dragover", "drop"]) addEventListener(name, (event) => event.preventDefault());

byId("show-help").onclick = () => byId("help").showModal();
byId("close-help").onclick = () => byId("help").close();
byId("who").value = localStorage.who ?? "";
byId("who").placeholder = guest;
byId("who").oninput = () => (localStorage.who = byId("who").value);
byId("who").addEventListener("keydown", (event) => event.key === "Enter" && event.target.blur());
byId("use-keys").checked = !localStorage.withoutKeys;
byId("use-keys").onchange = (event) => (localStorage.withoutKeys = event.target.checked ? "" : "yes");

refresh();
