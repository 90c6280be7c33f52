// One entity with its candidates, or one cluster with its members. Any other partner can be searched for.
import { get } from "./api.js";
import { sideBySide } from "./cards.js";
import { canUndo, inWords, record, RELATIONS, SAID, undo, undoLast, verdictTag } from "./deciding.js";
import { button, byId, count, fill, h, number, pairLink, percent, quiet, tag, when } from "./dom.js";
import { hasClusters, project } from "./project.js";

const TYPING = 200; // milliseconds
const search = byId("partner-search");
let id,
  turn = 0,
  timer;

async function load() {
  const own = ++turn,
    found = await get("entity", { id, search: search.value });
  if (own !== turn) return;
  const isSearch = Boolean(search.value.trim());
  fill(byId("members"), hasClusters() ? cluster(found) : entity(found));
  byId("candidates-title").textContent = isSearch ? `${number(found.found)} found` : "Candidates";
  search.placeholder = hasClusters() ? "Search for an entity to merge with" : "Search the target for a partner";
  fill(
    byId("candidates"),
    sideBySide(found.candidates, { head: standing, foot: choices, opens: hasClusters() }),
    !found.found && quiet(isSearch ? "Try fewer words." : "The run found none."),
    found.found > found.candidates.length &&
      isSearch &&
      quiet(`These are the first ${found.candidates.length}. Add a word to narrow the search.`),
  );
  byId("entity-undo").disabled = !canUndo();
}

async function decide(batch, expected) {
  const decisions = await record(batch, expected);
  if (!decisions) return;
  byId("entity-status").textContent = inWords(decisions);
  await load();
}

function noPartner({ none }, text) {
  if (!none) return button(text, () => decide({ decisions: [{ source: id, verdict: "none" }] }));
  const says = h("span", { class: "quiet" }, `${none.who}, ${when(none.at)}`);
  return [verdictTag("none"), says, button("Undo", () => undo([none]).then(load), { class: "plain" })];
}

function entity(found) {
  return sideBySide(found.members, {
    head: () => h("span", { class: "role" }, "Source"),
    foot: () => noPartner(found, "Has no partner"),
  });
}

function cluster(found) {
  const { members, size } = found,
    chosen = new Set();
  if (size === 1) return sideBySide(members, { foot: () => noPartner(found, "Has no duplicate") });
  const split = button("Split off the chosen", () => decide({ split: [...chosen] }), { disabled: true });
  const choose = (member) => (event) => {
    chosen[event.target.checked ? "add" : "delete"](member.id);
    split.disabled = chosen.size % size === 0;
  };
  const foot = (member) => [
    h("label", { class: "check" }, h("input", { type: "checkbox", onchange: choose(member) }), "Does not belong"),
    member !== members[0] && pairLink({ source: members[0].id, target: member.id }, "Why?"),
  ];
  return [
    h("div", { class: "row heading" }, h("h1", {}, `A cluster of ${count(size, "member")}`), split),
    sideBySide(members, { foot }),
    size > members.length && quiet(`These are the first ${members.length}.`),
  ];
}

function standing({ probability, linked, decision }) {
  return h(
    "div",
    { class: "row" },
    probability == null
      ? h("span", { class: "quiet" }, "Not proposed")
      : h("strong", { class: "chance" }, percent(probability)),
    linked && tag("Linked", "good"),
    decision && h("span", { title: `${decision.who}, ${when(decision.at)}` }, verdictTag(decision.verdict)),
  );
}

function choices(pair) {
  const { source, target, linked } = pair;
  const choose = (verdict) => decide({ decisions: [{ source, target, verdict }] }, Number(linked));
  const relations = h(
    "select",
    { "aria-label": "Another relation" },
    h("option", { value: "" }, "Other"),
    RELATIONS.map((value) => h("option", { value }, SAID[value])),
  );
  relations.onchange = () => choose(relations.value).finally(() => (relations.value = ""));
  return [
    button(hasClusters() ? "Merge" : SAID.same, () => choose("same"), { class: "good" }),
    button(SAID.different, () => choose("different"), { class: "bad" }),
    !hasClusters() && relations,
    pairLink(pair, "Why?"),
  ];
}

export function enter(parameters) {
  [id, search.value, byId("entity-status").textContent] = [parameters.get("id"), "", ""];
  for (const name of ["members", "candidates"]) fill(byId(name));
  return load();
}

export const update = (old) => old.run.number !== project.run.number && load();

search.oninput = () => {
  clearTimeout(timer);
  timer = setTimeout(load, TYPING);
};
byId("entity-undo").onclick = async () => {
  const undone = await undoLast();
  if (undone) byId("entity-status").textContent = inWords(undone, "Undone");
  await load();
};
