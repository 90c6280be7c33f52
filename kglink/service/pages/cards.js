// Entities side by side with all their facts, each property on one line across them.
import { address, h, link, shortened } from "./dom.js";

// Each entity has an `id`, a `label` and `facts`. `head` and `foot` add to its card.
export function sideBySide(entities, { head = () => null, foot = () => null, opens = false } = {}) {
  const names = [...new Set(entities.flatMap(({ facts }) => facts.map(([name]) => name)))];
  const texts = entities.map(({ facts }) =>
    names.map((name) =>
      facts
        .filter(([own]) => own === name)
        .flatMap(([, values]) => values)
        .join("; "),
    ),
  );
  const usual = names.map((_, row) => commonest(texts.map((own) => own[row]).filter(Boolean)));
  const cards = entities.map((entity, place) => {
    const name = shortened(entity.label ?? entity.id, 160);
    const element = h(
      "article",
      { class: "card entity" },
      h(
        "header",
        {},
        head(entity),
        h("h3", { dir: "auto" }, opens ? link(name, "entity", { id: entity.id }) : name),
        address(entity.id),
      ),
      texts[place].map((text, row) =>
        h(
          "dl",
          { class: !text ? "lacking" : entities.length > 1 && text === usual[row] && "shared" },
          h("dt", {}, names[row]),
          h("dd", { dir: "auto" }, text || "none"),
        ),
      ),
      h("footer", { class: "row" }, foot(entity)),
    );
    element.style.gridRow = `span ${names.length + 2}`;
    return element;
  });
  return h("div", { class: "cards" }, cards);
}

// Of texts that occur twice or more.
function commonest(texts) {
  const groups = [...Map.groupBy(texts, (text) => text).values()].filter((group) => group.length > 1);
  return groups.sort((one, other) => other.length - one.length)[0]?.[0];
}
