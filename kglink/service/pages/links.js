// Pages through the links, the least probable first.
import { get } from "./api.js";
import { button, byId, fill, h, nameOf, number, pairLink, percent, table } from "./dom.js";
import { project } from "./project.js";

const PAGE = 25;
let turn = 0;

async function load(offset) {
  const own = ++turn;
  const { total, rows } = await get("links", {
    search: byId("search").value,
    order: "probability",
    limit: PAGE,
    offset,
  });
  if (own !== turn) return;
  const cell = (row, side) => [
    h("div", { dir: "auto" }, side === "source" ? pairLink(row, nameOf(row, side)) : nameOf(row, side)),
    h("div", { class: "address" }, row[side]),
  ];
  fill(
    byId("link-table"),
    total === 0
      ? h("p", { class: "quiet" }, "No link was found.")
      : [
          table(
            ["Source", "Target", "Probability"],
            rows.map((row) => [cell(row, "source"), cell(row, "target"), percent(row.probability, 1)]),
          ),
          h(
            "p",
            { class: "row spread" },
            button("Previous", () => load(offset - PAGE), { disabled: offset === 0 }),
            h(
              "span",
              { class: "quiet", role: "status" },
              `${number(offset + 1)} to ${number(offset + rows.length)} of ${number(total)}, the least probable first`,
            ),
            button("Next", () => load(offset + PAGE), { disabled: offset + PAGE >= total }),
          ),
        ],
  );
}

export const enter = () => load(0);
export const update = (old) => old.run.number !== project.run.number && enter();

byId("search").oninput = enter;
