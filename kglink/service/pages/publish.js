// Previews what publishing would change, and then publishes just that.
import { download, get } from "./api.js";
import { button, byId, count, figures, fill, h, link, number, quiet, when } from "./dom.js";
import { jobPanel } from "./job.js";
import { isRunning, project, startJob } from "./project.js";

const BETWEEN_LOOKS = 300; // milliseconds
const DOWNLOADS = {
  Turtle: "links.ttl",
  "N-Triples": "links.nt",
  CSV: "links.csv",
  SSSOM: "links.sssom.tsv",
  "Decisions as SSSOM": "decisions.sssom.tsv",
};

const panel = jobPanel(),
  where = h("div", {}),
  news = h("p", { class: "notice", role: "status", hidden: true }, "The links have changed, so this is a new preview."),
  outcome = h("div", {});
let run = null, // an earlier one, or null for the latest
  job = null, // this page's own, since a colleague may have another
  turn = 0;

fill(byId("publishing"), where, news, panel.element, outcome);
fill(
  byId("downloads"),
  h("h2", {}, "Or download a file"),
  h(
    "p",
    { class: "row" },
    Object.entries(DOWNLOADS).map(([text, name]) => button(text, () => download(name, run))),
  ),
);

async function start(request, isNews = false) {
  const own = ++turn;
  [job, news.hidden] = [null, !isNews];
  draw();
  try {
    for (let now = await startJob("publish", request); own === turn; now = await get(`jobs/${job.id}`)) {
      if (now.is_outdated && !isRunning(now)) return preview(true);
      job = now;
      draw();
      if (!isRunning(job)) break;
      await new Promise((resolve) => setTimeout(resolve, BETWEEN_LOOKS));
    }
  } catch (error) {
    if (own === turn) fill(outcome, again());
    throw error;
  }
}

const preview = (isNews = false) => start({ dry_run: true, run }, isNews);
const again = () => button("Preview again", () => preview());

async function isOutdated() {
  const shown = job;
  return shown?.kind === "preview" && !isRunning(shown) && (await get(`jobs/${shown.id}`)).is_outdated && job === shown;
}

export function enter(parameters) {
  run = parameters.has("run") ? Number(parameters.get("run")) : null;
  byId("publish-title").textContent = run ? `Publish run ${run}` : "Publish";
  return preview();
}

export const leave = () => turn++;

export async function update() {
  drawDestination();
  if ((await isOutdated()) && !byId("publish").hidden) await preview(true);
}

function draw() {
  drawDestination();
  fill(outcome, job?.result ? result(job) : job && !isRunning(job) && again());
  panel.show(job, !job && "Starting");
}

function drawDestination() {
  const { store, graph, is_own } = project.destination,
    last = project.publications.at(-1);
  const [first, ...others] = project.run.inputs;
  const isTable = { source: first.is_table, target: others.some((input) => input.is_table) };
  const unnamed = Object.keys(isTable).filter((side) => isTable[side] && !project.settings[`${side}_base`]);
  const changes =
    last &&
    last.run <= (run ?? project.run.number) &&
    link("Changes since it finished", "changes", { run, since: last.run });
  fill(
    where,
    h(
      "dl",
      { class: "destination" },
      h("dt", {}, "Store"),
      h("dd", {}, is_own ? "An Oxigraph store in the project's folder" : (store ?? "Unknown")),
      h("dt", {}, "Graph"),
      h("dd", {}, graph),
      h("dt", {}, "Last published"),
      h("dd", {}, last ? [`Run ${last.run}, ${when(last.at)}. `, changes] : "Never"),
    ),
    is_own &&
      quiet("For your own triple store, start kglink serve with ", h("code", {}, "--publish URL --graph IRI"), "."),
    unnamed.length > 0 &&
      quiet(
        `The rows of the ${unnamed.join(" and the ")} get IRIs under urn:kglink:. `,
        "For your own, set the IRI before a table's ids under ",
        h("a", { href: "#data" }, "Data"),
        ".",
      ),
  );
}

function result({ id, result: { added, removed, unchanged, others, dry_run, run }, notes }) {
  const counts = figures([
    [dry_run ? "To add" : "Added", number(added), "good"],
    [dry_run ? "To remove" : "Removed", number(removed), removed ? "bad" : ""],
    ["Unchanged", number(unchanged)],
  ]);
  const rest = others > 0 && quiet(`Other people's triples in the graph, which stay: ${number(others)}.`);
  if (!dry_run)
    return [
      h("p", { class: "notice good", role: "status" }, h("strong", {}, `Run ${run} is published.`)),
      counts,
      rest,
    ];
  const isGuarded = notes.some((note) => note.includes("--max-removal"));
  const consent = h("input", {
    type: "checkbox",
    name: "max_removal",
    onchange: () => (go.disabled = !consent.checked),
  });
  const publish = async () =>
    (await isOutdated()) ? preview(true) : start({ preview: id, max_removal: isGuarded ? 1 : null });
  const go = button("Publish", publish, {
    class: "primary",
    id: "publish-now",
    disabled: isGuarded || !(added + removed),
  });
  return [
    h(
      "h2",
      { role: "status" },
      added + removed ? `What publishing run ${run} would change` : "The store is up to date",
    ),
    counts,
    rest,
    isGuarded && h("label", { class: "check" }, consent, `Yes, remove ${count(removed, "link")}`),
    h("p", {}, go),
  ];
}
