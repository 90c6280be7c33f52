// The latest run in figures, the decisions and the earlier runs.
import { get, post, signed } from "./api.js";
import { button, byId, figures, fill, h, nameOf, number, pairLink, percent, table, tag, when } from "./dom.js";
import { hasClusters, project } from "./project.js";
import { thresholdCard } from "./threshold.js";

const RECENT = 10;
const TONES = { same: "good", different: "bad" };

export async function enter() {
  const [overview, decisions, runs] = await Promise.all([
    get("overview"),
    get("decisions", { limit: RECENT }),
    get("runs"),
  ]);
  const [run] = runs,
    job = project.jobs.link,
    notes = job?.result?.run === run.number ? job.notes : [];
  const inputs = new Intl.ListFormat("en-GB").format(run.inputs.map(({ name }) => name));
  const ofRun = hasClusters()
    ? [["Entities", number(run.source_entities)]]
    : [
        ["Estimated precision", percent(run.estimated_precision, 1)],
        ["Source entities", number(run.source_entities)],
        ["Target entities", number(run.target_entities)],
      ];
  fill(
    byId("overview"),
    h("h1", {}, `Run ${run.number}`),
    h("p", { class: "lead" }, hasClusters() ? `Clusters in ${inputs}` : `${inputs}, matched ${run.cardinality}`),
    run.why_empty && h("p", { class: "notice" }, run.why_empty),
    h(
      "ul",
      { class: "notes" },
      notes.map((note) => h("li", {}, note)),
    ),
    h(
      "div",
      { class: "card" },
      figures([
        ["Links", number(overview.links)],
        ...ofRun,
        ["Decisions", number(decisions.total)],
        ["To review", number(overview.queue)],
      ]),
    ),
    thresholdCard(overview),
    decisions.total > 0 &&
      h(
        "section",
        { class: "card" },
        h("h2", {}, "Latest decisions"),
        table(["Source", "Target", "Decision", "By", "When", "Undo"], decisions.rows.map(decisionRow)),
      ),
    h(
      "div",
      { class: "two" },
      h(
        "section",
        { class: "card" },
        h("h2", {}, "Runs"),
        table(
          ["Run", "Finished", "Links"],
          runs.slice(0, RECENT).map((each) => [each.number, when(each.finished), number(each.links)]),
        ),
      ),
      !hasClusters() && reconciliation(project.reconciliation),
    ),
  );
}

export const update = (old) => old.run.number !== project.run.number && enter();

function decisionRow(row) {
  const undo = () => post(`decisions/${row.id}/undo`, signed()).then(enter);
  return [
    pairLink(row, nameOf(row, "source")),
    nameOf(row, "target"),
    tag(row.verdict, TONES[row.verdict]),
    row.who,
    when(row.at),
    button("Undo", undo, { class: "plain" }),
  ];
}

function reconciliation({ url, origins }) {
  return h(
    "section",
    { class: "card" },
    h("h2", {}, "Reconcile with OpenRefine"),
    h("p", {}, "To match a column against the target, add this as a standard service:"),
    h("p", {}, h("code", {}, url)),
    !origins.length &&
      h("p", { class: "quiet" }, "First start kglink serve again with ", h("code", {}, "--openrefine"), "."),
  );
}
