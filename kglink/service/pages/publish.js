// Previews what publishing would change, and then does it.
import { download, get } from "./api.js";
import { button, byId, count, figures, fill, h, nameOf, number, pairLink, table, tag, when } from "./dom.js";
import { jobPanel } from "./job.js";
import { isRunning, project, startJob } from "./project.js";

const LISTED = 15;
const TONES = { added: "good", removed: "bad" };
const DOWNLOADS = {
  Turtle: "links.ttl",
  "N-Triples": "links.nt",
  CSV: "links.csv",
  SSSOM: "links.sssom.tsv",
  "Decisions as SSSOM": "decisions.sssom.tsv",
};

const panel = jobPanel(),
  where = h("div", {}),
  outcome = h("div", {});
let followed = null,
  drawn = null; // the id of the job that this page started, and the last that was drawn

fill(byId("publishing"), where, panel.element, outcome);
fill(
  byId("downloads"),
  h("h2", {}, "Or download a file"),
  h(
    "p",
    { class: "row" },
    Object.entries(DOWNLOADS).map(([text, name]) => button(text, () => download(name))),
  ),
);

async function start(request) {
  followed = (await startJob("publish", request)).id;
  update();
}

export async function enter() {
  followed = [project.jobs.publish, project.jobs.preview].find(isRunning)?.id;
  update();
  await Promise.all([followed ?? start({ dry_run: true }), drawChanges()]);
}

export function update() {
  const job = Object.values(project.jobs).find(({ id }) => id === followed);
  const { store, graph, is_own } = project.destination,
    last = project.publications.at(-1);
  const [first, ...others] = project.run.inputs;
  const isTable = { source: first.is_table, target: others.some((input) => input.is_table) };
  const unnamed = Object.keys(isTable).filter((side) => isTable[side] && !project.settings[`${side}_base`]);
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
      h("dd", {}, last ? `Run ${last.run}, ${when(last.at)}` : "Never"),
    ),
    is_own &&
      h(
        "p",
        { class: "quiet" },
        "For your own triple store, start kglink serve with ",
        h("code", {}, "--publish URL --graph IRI"),
        ".",
      ),
    unnamed.length > 0 &&
      h(
        "p",
        { class: "quiet" },
        `The rows of the ${unnamed.join(" and the ")} get IRIs under urn:kglink:. `,
        "For your own, set the IRI before a table's ids under ",
        h("a", { href: "#data" }, "Data"),
        ".",
      ),
  );
  panel.show(job);
  if (drawn === `${job?.id} ${job?.state}`) return;
  drawn = `${job?.id} ${job?.state}`;
  if (job?.kind === "publish" && job.result) byId("changes").hidden = true;
  if (job?.result) fill(outcome, result(job));
  else fill(outcome, job && !isRunning(job) && button("Preview again", () => start({ dry_run: true })));
}

function result({ result: { added, removed, unchanged, others, dry_run, run }, notes }) {
  const counts = figures([
    [dry_run ? "To add" : "Added", number(added), "good"],
    [dry_run ? "To remove" : "Removed", number(removed), removed ? "bad" : ""],
    ["Unchanged", number(unchanged)],
  ]);
  const rest =
    others > 0 && h("p", { class: "quiet" }, `Other people's triples in the graph, which stay: ${number(others)}.`);
  if (!dry_run)
    return [
      h("p", { class: "notice good", role: "status" }, h("strong", {}, `Run ${run} is published.`)),
      counts,
      rest,
    ];
  const isGuarded = notes.some((note) => note.includes("--max-removal"));
  const consent = h("input", { type: "checkbox", onchange: () => (go.disabled = !consent.checked) });
  const limit = isGuarded ? { max_removal: 1 } : {};
  const go = button("Publish", () => start({ run, ...limit }), {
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

async function drawChanges() {
  const since = project.publications.at(-1)?.run;
  const { total, rows } = await get("diff", { limit: LISTED, ...(since && { since }) });
  const from = since ?? project.run.number - 1;
  byId("changes").hidden = total === 0;
  fill(
    byId("changes"),
    h(
      "h2",
      {},
      from ? `${count(total, "change")} since run ${from} finished` : `The first run's ${count(total, "link")}`,
    ),
    table(
      ["Change", "Source", "Target", "Cause"],
      rows.map((row) => [
        tag(row.change, TONES[row.change]),
        pairLink(row, nameOf(row, "source")),
        nameOf(row, "target"),
        row.cause,
      ]),
    ),
    total > LISTED && h("p", { class: "quiet" }, `And ${number(total - LISTED)} more.`),
  );
}
