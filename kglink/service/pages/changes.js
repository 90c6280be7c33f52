// What changed between two runs, and all the runs.
import { download, get } from "./api.js";
import { button, byId, end, fill, h, link, number, table, tag, when } from "./dom.js";
import { pairColumns } from "./links.js";
import { project } from "./project.js";
import { pagedTable } from "./table.js";

const TONES = { added: "good", removed: "bad" };
const LISTED = 5; // more runs than this would push the changes off the screen
let asked,
  turn = 0;

const counted = (counts, all) => ({
  "": all,
  ...Object.fromEntries(Object.entries(counts).map(([name, size]) => [name, `${name} (${number(size)})`])),
});

function runRow({ number: run, finished, links, published }) {
  const ways = [
    link("Changes", "changes", { run }),
    link("Links", "links", { run }),
    link("Publish", "publish", { run }),
    button("Download", () => download("links.ttl", run), { class: "plain" }),
  ];
  return [run, when(finished), number(links), published && when(published), h("div", { class: "row" }, ways)];
}

export async function enter(parameters) {
  asked = parameters;
  const own = ++turn;
  const run = Number(parameters.get("run") ?? project.run.number),
    since = Number(parameters.get("since") ?? run - 1);
  const [runs, { counts }] = await Promise.all([get("runs"), get("diff", { run, since: since || null, limit: 0 })]);
  if (own !== turn) return;
  const earlier = h(
    "select",
    {
      "aria-label": "Since which run",
      onchange: (event) => link("", "changes", { run, since: event.target.value }).click(),
    },
    runs
      .filter((one) => one.number <= run)
      .map((one) => h("option", { value: one.number, selected: one.number === since }, `run ${one.number} finished`)),
  );
  const changes = pagedTable({
    view: "changes",
    parameters,
    title: since ? [`Run ${run}, since `, earlier] : "The first run",
    load: () => ["diff", { run }],
    filters: [
      { name: "change", label: "Which changes", options: counted(counts.change, "Any change") },
      { name: "cause", label: "Which cause", options: counted(counts.cause, "Any cause") },
    ],
    columns: {
      Change: (row) => tag(row.change, TONES[row.change]),
      ...pairColumns,
      "Old target": (row) => end(row, "old_target"),
      Cause: (row) => row.cause,
    },
    empty: "Nothing has changed.",
  });
  const all = table(["Run", "Finished", "Links", "Published", ""], runs.map(runRow));
  const history = h("details", { class: "card", open: runs.length <= LISTED }, h("summary", {}, "All runs"), all);
  fill(byId("changes"), history, changes.element);
}

export const update = (old) => old.run.number !== project.run.number && enter(asked);
