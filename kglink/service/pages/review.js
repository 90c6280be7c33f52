// The queue, and deciding on one pair after another.
import { get, post, signed } from "./api.js";
import { button, byId, fill, h, nameOf, number, percent } from "./dom.js";
import { drawPair } from "./pair.js";
import { complain, isRunning, project, startJob } from "./project.js";

const LISTED = 40,
  FETCHED_AHEAD = 2;
const SAID = { same: "Same", different: "Different", unsure: "Unsure" };

const explanations = new Map(); // promises, by `keyOf` their pair
const made = []; // the ids of this page's decisions
let queue = [],
  position = 0,
  queueTurn = 0;
let pair = null,
  explanation = null; // what is on show. Nothing can be decided until its evidence has come.
let isSaving = false;

const keyOf = ({ source, target }) => JSON.stringify([source, target]);
const overlap = (one, other) => one.source === other.source || one.target === other.target;

function explain({ source, target }) {
  const key = keyOf({ source, target });
  if (!explanations.has(key)) explanations.set(key, get("explain", { source, target }));
  return explanations.get(key).catch((error) => {
    explanations.delete(key);
    return { error: error.message };
  });
}

async function loadQueue() {
  const turn = ++queueTurn,
    page = await get("queue", { limit: position + LISTED });
  if (turn !== queueTurn) return;
  queue = page.rows;
  const place = queue.findIndex((row) => pair && keyOf(row) === keyOf(pair));
  position = place < 0 ? Math.max(0, Math.min(position, queue.length - 1)) : place;
  byId("queue-total").textContent = number(page.total);
  drawQueue();
}

function drawQueue() {
  const item = (row, place) =>
    button(
      [
        h("span", { class: "clipped" }, nameOf(row, "source")),
        h("span", { class: "clipped quiet" }, nameOf(row, "target")),
        h("span", { class: `chance ${row.linked ? "good" : ""}`, title: row.reason }, percent(row.probability)),
      ],
      () => moveTo(place),
      { "aria-current": pair && keyOf(row) === keyOf(pair) && "true", tabindex: -1 },
    );
  fill(
    byId("queue"),
    queue.map((row, place) => h("li", {}, item(row, place))),
  );
  byId("queue").querySelector("[aria-current]")?.scrollIntoView({ block: "nearest" });
}

function drawButtons() {
  for (const name of [...Object.keys(SAID), "skip"]) byId(name).ariaDisabled = !explanation;
  byId("undo").ariaDisabled = !made.length;
  byId("learn").hidden = !made.length || isRunning(project.jobs.link);
}

async function show(next) {
  [pair, explanation] = [next ?? null, null];
  drawQueue();
  drawButtons();
  if (!next) return fill(byId("pair"), finished());
  const placeholder = setTimeout(() => pair === next && fill(byId("pair"), drawPair(next)), 60);
  const found = await explain(next);
  clearTimeout(placeholder);
  if (pair !== next) return;
  explanation = found;
  fill(byId("pair"), drawPair(next, found, show)).scrollTo(0, 0);
  drawButtons();
  for (const row of queue.slice(position + 1, position + 1 + FETCHED_AHEAD)) await explain(row);
}

function finished() {
  const text = project.run.why_empty ?? "No doubtful pair is left.";
  return h(
    "div",
    { class: "card finished" },
    h("h1", {}, "Nothing to review"),
    h("p", { class: "lead" }, text),
    h("a", { class: "button primary", href: "#publish" }, "Go on to publishing"),
  );
}

function moveTo(place) {
  position = Math.max(0, Math.min(place, queue.length - 1));
  show(queue[position]);
  if (queue.length - position < LISTED / 2) loadQueue();
}

// Makes one change at a time, and forgets the explanations that it may have outdated.
async function save(path, body, verb) {
  isSaving = true;
  try {
    const decision = await post(path, { ...body, ...signed() });
    complain(null);
    for (const key of explanations.keys()) {
      const [source, target] = JSON.parse(key);
      if (overlap(decision, { source, target })) explanations.delete(key);
    }
    byId("last-decision").textContent = `${verb}: ${nameOf(decision, "source")} and ${nameOf(decision, "target")}`;
    return decision;
  } finally {
    isSaving = false;
  }
}

async function decide(verdict) {
  if (!explanation || isSaving) return;
  const decision = await save("decisions", { source: pair.source, target: pair.target, verdict }, SAID[verdict]);
  made.push(decision.id);
  // The next pair is shown before the new queue comes, so it must be one that this decision cannot have settled.
  const isOpen = (row) => (verdict === "same" ? !overlap(row, decision) : keyOf(row) !== keyOf(decision));
  position = queue.slice(0, position).filter(isOpen).length;
  queue = queue.filter(isOpen);
  explanation = null;
  if (position < queue.length) return Promise.all([show(queue[position]), loadQueue()]);
  position = 0;
  await loadQueue();
  await show(queue[position]);
}

async function undo() {
  if (!made.length || isSaving) return;
  const id = made.pop(); // also if it fails: someone else has undone it
  await Promise.all([show(await save(`decisions/${id}/undo`, {}, "Undone")), loadQueue()]);
}

const step = (by) => () => moveTo(position + by);
const ONCE = { s: () => decide("same"), d: () => decide("different"), u: () => decide("unsure"), z: undo };
const MOVES = { j: step(1), arrowright: step(1), k: step(-1), arrowleft: step(-1) };

export function press(event) {
  const key = event.key.toLowerCase(),
    rival = explanation?.rivals?.[key - 1];
  const action = MOVES[key] ?? (!event.repeat && (ONCE[key] ?? (rival && (() => show(rival)))));
  if (!action) return;
  event.preventDefault();
  action();
}

export async function enter(parameters) {
  const asked = parameters.has("source") && { source: parameters.get("source"), target: parameters.get("target") };
  explanations.clear();
  [pair, explanation, position] = [null, null, 0];
  await loadQueue();
  await show(asked || queue[0]);
}

export function update(old) {
  drawButtons();
  if (!project.is_loading && (old.is_loading || old.run.number !== project.run.number)) {
    // The pair on show stays, or a key that was meant for it would decide another.
    explanations.clear();
    loadQueue().then(() => show(pair ?? queue[0]));
  }
}

for (const verdict in SAID) byId(verdict).onclick = () => decide(verdict);
byId("undo").onclick = undo;
byId("skip").onclick = step(1);
byId("learn").onclick = () => startJob("jobs", {});
