// All the source's entities, linked or not, and in a project of clusters the clusters.
import { record, SAID } from "./deciding.js";
import { byId, end, fill, link, number, percent, shortened, tag } from "./dom.js";
import { project } from "./project.js";
import { pagedTable } from "./table.js";

const STATES = { linked: "Linked", open: "To review", unlinked: "Unlinked", none: SAID.none };

function listView(view, description) {
  let shown;
  return {
    enter(parameters) {
      shown = pagedTable({ view, parameters, load: () => [view], empty: "There is none.", ...description });
      fill(byId(view), shown.element);
    },
    update: (old) => old.run.number !== project.run.number && shown.reload(),
  };
}

export const entities = listView("entities", {
  title: "Entities",
  filters: [{ name: "state", label: "Which entities", options: { "": "All", ...STATES } }],
  columns: {
    Entity: (row) => end(row, "source", (name) => link(name, "entity", { id: row.source })),
    State: (row) => tag(STATES[row.state], row.state === "linked" ? "good" : ""),
    "Partner or best candidate": (row) => end(row, "target"),
    Probability: (row) => row.target && percent(row.probability),
  },
  actions: { [SAID.none]: (rows) => record({ decisions: rows.map(({ source }) => ({ source, verdict: "none" })) }) },
});

export const clusters = listView("clusters", {
  title: "Clusters",
  columns: {
    Members({ labels, member }) {
      const names = labels.map((label) => shortened(label, 60)).join("; ");
      return link(names, "entity", { id: member });
    },
    Size: (row) => number(row.size),
    "Weakest link": (row) => percent(row.weakest),
  },
});
