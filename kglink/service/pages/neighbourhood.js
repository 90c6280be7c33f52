// A picture of both entities' neighbours. Those that are linked to each other close a ring.
import { h, shortened, svg } from "./dom.js";

const ROWS = 5,
  WIDTH = 900,
  ROW = 46,
  BOX = { width: 260, height: 38 },
  GAP = 70;
const ORDER = ["agrees", "conflicts", "source_only", "target_only"];

export function drawNeighbourhood(neighbours, found, name) {
  const of = (status) => neighbours.filter((item) => item.status === status);
  const [shared, conflicting, ours, theirs] = ORDER.map(of);
  const lone = Array.from({ length: Math.max(ours.length, theirs.length) }, (_, place) => [ours[place], theirs[place]]);
  const rows = [...shared, ...conflicting]
    .map((item) => [item, item])
    .concat(lone)
    .slice(0, ROWS);
  const height = Math.max(rows.length * ROW, 56),
    middle = height / 2;
  const level = (place) => middle + (place - (rows.length - 1) / 2) * ROW;

  function half(side, direction) {
    const at = (distance) => WIDTH / 2 + direction * distance,
      centre = at(WIDTH / 2 - 24),
      edge = at(GAP / 2 + BOX.width);
    const boxes = rows.map((row, place) => {
      const item = row[side === "source" ? 0 : 1],
        y = level(place),
        bend = (centre + edge) / 2;
      if (!item) return null;
      const x = at(GAP / 2 + BOX.width / 2),
        property = side === "source" ? item.property : item.target_property;
      return svg(
        "g",
        { class: item.status },
        svg("path", { d: `M${centre} ${middle}C${bend} ${middle} ${bend} ${y} ${edge} ${y}` }),
        svg("rect", { x: x - BOX.width / 2, y: y - BOX.height / 2, rx: 9, ...BOX }),
        svg(
          "text",
          { x, y: y - 5, class: "property" },
          shortened(found.names[property] + (item.inward ? " of" : ""), 40),
        ),
        svg("text", { x, y: y + 11 }, shortened(name(side, item[side]), 32)),
      );
    });
    return svg(
      "g",
      {},
      boxes,
      svg("circle", { class: side, cx: centre, cy: middle, r: 17 }),
      svg("text", { class: "initial", x: centre, y: middle + 5 }, side[0].toUpperCase()),
    );
  }

  const bridges = rows.map(
    ([item, other], place) =>
      item === other &&
      svg(
        "g",
        { class: item.status },
        svg("path", { class: "bridge", d: `M${(WIDTH - GAP) / 2} ${level(place)}h${GAP}` }),
        svg(
          "text",
          { class: "property", x: WIDTH / 2, y: level(place) - 6 },
          item.status === "agrees" ? "linked" : "not linked",
        ),
      ),
  );
  const caption =
    `Neighbours linked to each other: ${shared.length}. Not linked: ${conflicting.length}. ` +
    `On one side only: ${ours.length + theirs.length}.`;
  return h(
    "figure",
    { class: "neighbourhood" },
    svg(
      "svg",
      { viewBox: `0 0 ${WIDTH} ${height}`, role: "img", "aria-label": caption },
      half("source", -1),
      half("target", 1),
      bridges,
    ),
    h("figcaption", { class: "quiet" }, caption),
  );
}
