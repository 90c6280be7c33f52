// Switches between the views. Each has `enter(parameters)`, and may have `update(oldProject)`.
import * as data from "./data.js";
import { byId } from "./dom.js";
import * as links from "./links.js";
import * as overview from "./overview.js";
import { complain, isRunning, onChange, project, refresh } from "./project.js";
import * as publish from "./publish.js";
import * as review from "./review.js";

const VIEWS = { data, review, overview, links, publish };
let current;

function route() {
  if (!project) return;
  const [asked, parameters] = location.hash.slice(1).split("?");
  current = !project.run ? "data" : Object.hasOwn(VIEWS, asked) ? asked : "review";
  for (const name in VIEWS) byId(name).hidden = name !== current;
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#${current}` ? "page" : null;
  complain(null);
  VIEWS[current].enter(new URLSearchParams(parameters));
}

const isLinking = (state) => isRunning(state.jobs.link) || state.is_loading;

onChange((old) => {
  document.title = `${project.name} · kglink`;
  byId("project-name").textContent = project.name;
  for (const link of document.querySelectorAll("[data-needs-run]")) link.hidden = !project.run;
  byId("activity").hidden = !isLinking(project);
  byId("activity").textContent = isRunning(project.jobs.link) ? project.jobs.link.step : "Loading the run";
  if (!old) return route();
  VIEWS[current].update?.(old);
  if (!isLinking(old) || isLinking(project)) return;
  if (project.jobs.link?.state === "failed" && current !== "data") complain(project.jobs.link.message);
  if (project.jobs.link?.state === "done" && current === "data") location.hash = "review";
});

addEventListener("hashchange", route);
addEventListener("unhandledrejection", (event) => complain(event.reason.message));
addEventListener("keydown", (event) => {
  const isTyping = event.target.matches("input, select, textarea") || document.querySelector("dialog[open]");
  if (isTyping || event.ctrlKey || event.metaKey || event.altKey || !byId("use-keys").checked) return;
  if (event.key === "?") byId("help").showModal();
  else if (current === "review") review.press(event);
});
// A file that misses its box would replace the page.
for (const name of ["dragover", "drop"]) addEventListener(name, (event) => event.preventDefault());

byId("show-help").onclick = () => byId("help").showModal();
byId("close-help").onclick = () => byId("help").close();
byId("who").value = localStorage.who ?? "";
byId("who").oninput = () => (localStorage.who = byId("who").value);
byId("who").onkeydown = (event) => event.key === "Enter" && event.target.blur();
byId("use-keys").checked = !localStorage.withoutKeys;
byId("use-keys").onchange = (event) => (localStorage.withoutKeys = event.target.checked ? "" : "yes");

refresh();
