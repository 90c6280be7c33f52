// The latest run in figures, with its notices, and how far it can be trusted.
import { get } from "./api.js";
import { auditCard } from "./audit.js";
import { byId, card, figures, fill, h, list, number, percent, quiet } from "./dom.js";
import { withFlags } from "./flags.js";
import { hasClusters, project } from "./project.js";
import { thresholdCard } from "./threshold.js";

let turn = 0;

export async function enter() {
  const own = ++turn;
  const [overview, audits] = await Promise.all([get("overview"), get("audits")]);
  if (own !== turn) return;
  const { run, jobs } = project,
    notes = jobs.link?.result?.run === run.number ? jobs.link.notes : [];
  const inputs = new Intl.ListFormat("en-GB").format(run.inputs.map(({ name }) => name));
  const sizes = hasClusters()
    ? [["Entities", number(run.source_entities)]]
    : [
        ["Source entities", number(run.source_entities)],
        ["Target entities", number(run.target_entities)],
      ];
  const notices = [
    ...notes,
    run.unreadable_values > 0 && `Values that could not be read as their datatype: ${number(run.unreadable_values)}.`,
    run.placeholders.length > 0 && `Ignored as placeholders: ${run.placeholders.slice(0, 10).join(", ")}.`,
  ];
  const decisions = Object.values(overview.decisions).reduce((sum, size) => sum + size, 0);
  fill(
    byId("overview"),
    h(
      "div",
      { class: "row heading" },
      h("h1", {}, `Run ${run.number}`),
      overview.queue > 0 && h("a", { class: "button primary", href: "#review" }, "Review the doubtful pairs"),
    ),
    h("p", { class: "lead" }, hasClusters() ? `Clusters in ${inputs}` : `${inputs}, matched ${run.cardinality}`),
    run.remark && h("p", { class: "notice" }, withFlags(run.remark)),
    list(notices.filter(Boolean).map(withFlags), { class: "notes" }),
    h(
      "div",
      { class: "card" },
      figures([
        ["Links", number(overview.links)],
        ["Estimated precision", percent(run.estimated_precision, 1)],
        ...sizes,
        ["Decisions", number(decisions)],
        ["To review", number(overview.queue)],
      ]),
    ),
    auditCard(audits),
    thresholdCard(overview),
    !hasClusters() && reconciliation(project.reconciliation),
  );
}

export const update = (old) =>
  (old.run.number !== project.run.number || old.jobs.link?.state !== project.jobs.link?.state) && enter();

function reconciliation({ url, origins }) {
  return card(
    "Reconcile with OpenRefine",
    h("p", {}, "To match a column against the target, add this as a standard service:"),
    h("p", {}, h("code", {}, url)),
    !origins.length && quiet("First start kglink serve again with ", h("code", {}, "--openrefine"), "."),
  );
}
