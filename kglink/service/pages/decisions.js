// Everyone's decisions: to search, to reopen and to undo. A filled-in table of them can be uploaded.
import { download, upload } from "./api.js";
import { record, SAID, undo, verdictTag } from "./deciding.js";
import { button, byId, card, end, fill, h, link, pairLink, quiet, tag, when } from "./dom.js";
import { pagedTable } from "./table.js";

let shown;

const reopening = (row, name) => (row.target ? pairLink(row, name) : link(name, "entity", { id: row.source }));

function fate(row) {
  if (row.undone_at) return h("span", { class: "quiet" }, `Undone by ${row.undone_by}, ${when(row.undone_at)}`);
  return [!row.stands && tag("outranked"), button("Undo", () => undo([row]).then(shown.reload), { class: "plain" })];
}

function fromFile() {
  const picker = h("input", { type: "file" });
  picker.onchange = async () => {
    const [file] = picker.files;
    picker.value = "";
    if (file && (await record({ upload: await upload(file) }, 0))) await shown.reload();
  };
  return card(
    "Decide in a spreadsheet",
    quiet("Write same, different, unsure or none in the column “decision”. Rows that you leave empty are skipped."),
    h(
      "p",
      {},
      button("Download the queue", () => download("queue.csv")),
    ),
    h("label", {}, "The filled-in table", picker),
  );
}

export function enter(parameters) {
  shown = pagedTable({
    view: "decisions",
    parameters,
    title: "Decisions",
    load: () => ["decisions"],
    filters: [
      { name: "verdict", label: "Which decisions", options: { "": "Any decision", ...SAID } },
      { name: "history", label: "Standing or all", options: { "": "Standing", true: "Undone and outranked too" } },
    ],
    columns: {
      Source: (row) => end(row, "source", (name) => reopening(row, name)),
      Target: (row) => end(row, "target"),
      Decision: (row) => verdictTag(row.verdict),
      By: (row) => [h("div", {}, row.who), h("div", { class: "address" }, when(row.at))],
      "": fate,
    },
    actions: { "Undo these": (rows) => undo(rows).then(() => true) },
    empty: "There is none.",
  });
  fill(byId("decisions"), shown.element, fromFile());
}
