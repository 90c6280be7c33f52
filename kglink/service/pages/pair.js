// One pair: the two entities side by side, and what speaks for and against.
import { sideBySide } from "./cards.js";
import { verdictTag } from "./deciding.js";
import { address, button, h, link, nameOf, percent, quiet, shortened, tag, when, withLocalTimes } from "./dom.js";
import { drawNeighbourhood } from "./neighbourhood.js";
import { hasClusters } from "./project.js";

const SIDES = ["source", "target"];
const TYPE = "http://www.w3.org/1999/02/22-rdf-syntax-ns#type";
const ROWS = 10;
const SIGNS = { agrees: "=", similar: "≈", conflicts: "≠", source_only: "", target_only: "" };
const WORDS = /([\p{L}\p{M}\p{N}]+)/u;

// `now` is how the pair stands, and `found` its explanation. Until they come, there are only the queue's names.
// A blind review shows nothing of what the model thinks, which would sway an audit.
export function drawPair(row, now = null, found = null, { open, isBlind } = {}) {
  const name = (side, node) => found?.labels?.[side][node] ?? (node === row[side] ? nameOf(row, side) : node);
  const sides = found?.evidence?.length ? found : row; // in a cluster, the explanation may have them the other way round
  const heads = SIDES.map((side) => {
    const own = shortened(name(side, sides[side]), 200);
    return h(
      "th",
      { scope: "col", class: side },
      h(
        "span",
        { class: "role" },
        [hasClusters() ? "entity" : side, ...(found?.types?.[side] ?? []).slice(0, 3)].join(" · "),
      ),
      h(
        "span",
        { class: "name", dir: "auto" },
        side === "source" || hasClusters() ? link(own, "entity", { id: sides[side] }) : own,
      ),
      address(sides[side]),
    );
  });
  const head = h("thead", {}, h("tr", {}, h("td", {}), heads[0], h("td", {}), heads[1]));
  if (!now) {
    const waiting = h("div", { class: "verdict" }, h("progress", { "aria-label": "Explaining" }));
    return h("article", { class: "card", "aria-busy": "true" }, waiting, h("table", { class: "facts" }, head));
  }
  const standing = [!isBlind && verdict(now, found), decided(now)];
  if (!found.evidence?.length) {
    return [
      h("article", { class: "card" }, standing, found.error && quiet(found.error)),
      sideBySide(now.entities, { opens: hasClusters() }),
    ];
  }
  const facts = found.evidence.filter((item) => (item.property ?? item.target_property) !== TYPE);
  const neighbours = facts.filter((item) => item.kind === "neighbour").sort(inOrder);
  return [
    h("article", { class: "card" }, standing, comparison(head, facts.sort(inOrder), found, name)),
    h(
      "div",
      { class: "reasons" },
      !isBlind && panel("What would change the answer", counterfactual(found)),
      !isBlind && (found.rivals.length > 0 || !hasClusters()) && panel("Rivals", rivals(found, name, open)),
      neighbours.length > 0 && panel("Neighbourhood", drawNeighbourhood(neighbours, found, name), "whole"),
    ),
  ];
}

const panel = (title, body, kind = "") => h("section", { class: `card ${kind}` }, h("h2", {}, title), body);

// Values before neighbours, and what both sides have before what one lacks. Otherwise the weightiest stay first.
function inOrder(one, other) {
  const rank = (item) => 2 * (item.kind === "neighbour") + !SIGNS[item.status];
  return rank(one) - rank(other);
}

function verdict({ linked, probability, decision }, found) {
  const summary = withNames(found.summary ?? "", found);
  return h(
    "div",
    { class: "verdict" },
    h("strong", { class: "probability" }, percent(found.probability ?? probability)),
    tag(linked ? "Linked" : "Not linked", linked ? "good" : ""),
    (!decision || decision.verdict === "unsure") && h("span", { class: "quiet" }, withLocalTimes(summary)),
  );
}

// An explanation's words give an entity as its id, and then its label if it has one.
function withNames(text, { labels }) {
  return text.replace(/(?<=(source|target)'s )(\S+?)( "|(?=[.,]?(?: |$)))/g, (all, side, node, quote) => {
    if (!Object.hasOwn(labels[side], node)) return all;
    return quote ? '"' : `"${labels[side][node]}"`;
  });
}

function decided({ decision }) {
  return (
    decision && h("p", { class: "decided" }, verdictTag(decision.verdict), ` by ${decision.who}, ${when(decision.at)}`)
  );
}

function comparison(head, facts, found, name) {
  // The picture shows the neighbours.
  const listed = Math.min(ROWS, facts.filter((item) => item.kind !== "neighbour").length);
  const rows = facts.map((item, place) => {
    const names = new Set([item.property, item.target_property].filter(Boolean).map((term) => found.names[term]));
    const texts = SIDES.map((side) => (item[side] && item.kind === "neighbour" ? name(side, item[side]) : item[side]));
    const differs = item.kind === "value" && ["similar", "conflicts"].includes(item.status);
    const [ours, theirs] = texts.map((text, side) =>
      h(
        "td",
        { dir: "auto" },
        differs ? marked(text, texts[1 - side]) : (text ?? h("span", { class: "absent" }, "none")),
      ),
    );
    const label = item.kind === "transformation" ? "spelling" : [...names].join(" / ") + (item.inward ? " of" : "");
    const status = item.status.replace("_", " ");
    const sign = h(
      "td",
      { class: "sign" },
      h("span", { role: "img", "aria-label": status, title: status }, SIGNS[item.status]),
    );
    return h(
      "tr",
      { class: item.status, hidden: place >= listed },
      h("th", { scope: "row" }, label),
      ours,
      sign,
      theirs,
    );
  });
  const showAll = ({ target }) => [...rows, target].forEach((element) => (element.hidden = element === target));
  return [
    h("table", { class: "facts" }, head, h("tbody", {}, rows)),
    rows.length > listed && button(`List all ${rows.length} facts`, showAll, { class: "plain more" }),
    found.omitted > 0 && h("p", { class: "quiet" }, `The source has ${found.omitted} more facts.`),
  ];
}

// Marks the words that the other text lacks.
function marked(text, other) {
  const plain = (word) => word.normalize().toLowerCase(),
    shared = new Set(other.split(WORDS).map(plain));
  const parts = text.split(WORDS),
    lacks = (place) => place in parts && !shared.has(plain(parts[place]));
  const isMarked = (place) => (place % 2 ? lacks(place) : lacks(place - 1) && lacks(place + 1));
  return parts.map((part, place) => (isMarked(place) ? h("mark", {}, part) : part));
}

function counterfactual({ change, reason, labels }) {
  if (!change) {
    return h("p", { class: "quiet" }, reason === "reviewer" ? "Only another decision." : "No small edit was found.");
  }
  const named = (text) => (text.includes(":") && (labels.source[text] ?? labels.target[text])) || text;
  const edit = ([property, parts]) =>
    h(
      "li",
      {},
      h("span", { class: "quiet" }, `${property}: `),
      parts.map(([mark, text]) => [mark === "same" ? text : h(mark, {}, named(text)), " "]),
    );
  return [h("p", {}, change.heading), h("ul", { class: "edits" }, change.edits.map(edit)), change.rest];
}

function rivals(found, name, open) {
  if (!found.rivals.length) return h("p", { class: "quiet" }, "Nothing else comes close to either entity.");
  return h(
    "ol",
    { class: "rivals" },
    found.rivals.map((rival, place) => {
      const side = rival.source === found.source ? "target" : "source";
      return h(
        "li",
        {},
        button(
          [
            h("kbd", {}, place + 1),
            tag(side, side),
            h("span", { class: "clipped" }, name(side, rival[side])),
            h("span", { class: "address clipped" }, h("bdi", {}, rival[side].match(/[^/#]*[/#]?$/)[0])),
            rival.linked && tag("linked", "good"),
            h("span", { class: "chance" }, percent(rival.probability)),
          ],
          () => open({ source: rival.source, target: rival.target }),
          { class: "plain", title: rival[side] },
        ),
      );
    }),
  );
}
