// Records decisions for every view, and asks first where one would do more than the reviewer has been shown.
import { post, signed } from "./api.js";
import { byId, count, fill, h, list, nameOf, number, oneAtATime, quiet, tag, withLocalTimes } from "./dom.js";
import { complain } from "./project.js";

export const RELATIONS = ["close", "broader", "narrower", "related"];
export const SAID = {
  same: "Same",
  different: "Different",
  unsure: "Unsure",
  none: "No partner",
  close: "Close match",
  broader: "Broader match",
  narrower: "Narrower match",
  related: "Related match",
};
const TONES = { same: "good", different: "bad", none: "bad" };

// An undo that came while a decision was on its way would meet the one before.
const inTurn = oneAtATime((action) => action());
const made = []; // this page's steps, each a list of decisions

export const canUndo = () => made.length > 0;
export const verdictTag = (verdict) => tag(SAID[verdict], TONES[verdict]);

export function effectInWords({ added, removed, clusters, refusal }) {
  if (refusal) return "ruled out";
  const gain = clusters.length === 1 ? `makes a cluster of ${number(clusters[0])}` : `adds ${count(added, "link")}`;
  const parts = [added > 0 && gain, removed > 0 && `removes ${count(removed, "link")}`];
  return parts.filter(Boolean).join(", ") || "changes no link";
}

export function inWords([first, ...others], verb = SAID[first.verdict]) {
  const names = [nameOf(first, "source"), nameOf(first, "target")].filter(Boolean).join(" and ");
  return `${verb}: ${names}${others.length ? `, and ${number(others.length)} more` : ""}`;
}

function isConfirmed(effect) {
  const dialog = byId("confirm"),
    { clusters, decisions, disagreement, going, removed } = effect;
  byId("confirm-title").textContent = disagreement
    ? "Someone has decided otherwise"
    : `Record ${count(decisions, "decision")}?`;
  byId("confirm-yes").textContent = disagreement ? "Overrule" : "Record";
  fill(
    byId("confirm-text"),
    disagreement && h("p", { class: "notice bad" }, withLocalTimes(disagreement)),
    h("p", {}, `This ${effectInWords(effect)}.`),
    clusters.length === 2
      ? h("p", {}, `It leaves clusters of ${clusters.map(number).join(" and ")}.`)
      : [
          list(
            going.map((row) => `${nameOf(row, "source")} and ${nameOf(row, "target")}`),
            { class: "notes" },
          ),
          removed > going.length && quiet(`And ${number(removed - going.length)} more.`),
        ],
  );
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue === "yes")));
}

for (const answer of ["yes", "no"]) byId(`confirm-${answer}`).onclick = () => byId("confirm").close(answer);

// Resolves to the decisions, or to nothing if the reviewer draws back. `expected` links may go without a question.
export const record = (batch, expected = 1) =>
  inTurn(async () => {
    const body = { ...batch, ...signed() },
      effect = await post("decisions/effect", body);
    const isPlain = !effect.disagreement && effect.decisions === 1 && effect.removed <= expected;
    if (!isPlain && !(await isConfirmed(effect))) return;
    const decisions = await post("decisions/batch", { ...body, overrule: Boolean(effect.disagreement) });
    complain(null);
    made.push(decisions);
    return decisions;
  });

export async function undo(decisions) {
  await post("decisions/undo", { ids: decisions.map(({ id }) => id), ...signed() });
  complain(null);
}

// The step stays until the service has answered, so that a second try after a failure means the same one.
export const undoLast = () =>
  inTurn(async () => {
    if (!canUndo()) return;
    await undo(made.at(-1));
    return made.pop();
  });
