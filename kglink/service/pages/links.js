// The links of a run, the least probable first, or the queue as a table. Many rows can be decided at once.
import { record, SAID } from "./deciding.js";
import { byId, end, fill, pairLink, percent, tag } from "./dom.js";
import { project } from "./project.js";
import { pagedTable } from "./table.js";

let shown;

export const pairColumns = {
  Source: (row) => end(row, "source", (name) => pairLink(row, name)),
  Target: (row) => end(row, "target"),
};

const decideAll = (verdict) => (rows) =>
  record({ decisions: rows.map(({ source, target }) => ({ source, target, verdict })) });

function kind({ predicate, linked }) {
  const relation = predicate?.match(/skos\/core#((close|broad|narrow|related)Match)$/);
  return relation ? tag(relation[1]) : linked && tag("linked", "good");
}

export function enter(parameters) {
  const run = parameters.get("run");
  shown = pagedTable({
    view: "links",
    parameters,
    title: run ? `Links of run ${run}` : "Links",
    load: ({ list }) => [list === "queue" ? list : "links", { order: "probability" }],
    filters: run
      ? []
      : [
          {
            name: "list",
            label: "Which pairs",
            options: { "": "Links, the least probable first", queue: "Pairs to review" },
          },
        ],
    columns: { ...pairColumns, Probability: (row) => [percent(row.probability, 1), " ", kind(row)] },
    actions: Object.fromEntries(["same", "different", "unsure"].map((verdict) => [SAID[verdict], decideAll(verdict)])),
    empty: "There is none.",
  });
  fill(byId("links"), shown.element);
}

export const update = (old) => old.run.number !== project.run.number && shown.reload();
