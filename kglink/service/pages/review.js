// Deciding on one pair after another, from the queue or from an audit's sample.
import { get, send } from "./api.js";
import { canUndo, effectInWords, inWords, record, RELATIONS, SAID, undoLast } from "./deciding.js";
import { button, byId, fill, h, link, nameOf, number, oneAtATime, percent } from "./dom.js";
import { drawPair } from "./pair.js";
import { hasClusters, isRunning, project, startJob } from "./project.js";

const LISTED = 40,
  FEW_LINKS = 2; // that a key may remove with no further question, once its button has said so
const GLANCE = 250, // milliseconds before a new pair takes a decision, so that a doubled key does not reach it
  RENEWAL = 30_000;
const KEYS = {
  s: "same",
  d: "different",
  u: "unsure",
  n: "none",
  c: "close",
  b: "broader",
  a: "narrower",
  r: "related",
};
const SEAT = `seats/${(sessionStorage.seat ??= crypto.getRandomValues(new Uint32Array(2)).join("-"))}`;

let list = "queue",
  queue = [],
  place = 0,
  turn = 0,
  renewal;
let pair = null,
  shown = null, // what is known of it. Nothing can be decided until that is on the screen.
  ahead = null; // the explanation of the pair that will probably come next

const isSame = (one, other) => one?.source === other?.source && one?.target === other?.target;
const ends = ({ source, target }) => ({ source, target });
const explain = (row) => get("explain", ends(row)).catch((error) => ({ error: error.message }));

// Takes the pair that is `wanted`, or else the one at `place`, so that no colleague is asked about it.
async function sit(wanted = null) {
  const own = turn,
    body = { list, place, pair: wanted && [wanted.source, wanted.target], limit: place + LISTED };
  const seated = await (await send(SEAT, "PUT", body)).json();
  if (own !== turn) return;
  const [source, target] = seated.pair ?? [];
  queue = seated.rows;
  const found = queue.findIndex((row) => isSame(row, { source, target }));
  if (found >= 0) place = found;
  pair = queue[found] ?? wanted;
  byId("queue-total").textContent = number(seated.total + seated.taken);
  byId("queue-taken").textContent = seated.taken ? `Colleagues have ${number(seated.taken)} open.` : "";
  drawQueue();
  return seated;
}

async function open(wanted = null) {
  const own = ++turn;
  [pair, shown] = [wanted, null];
  drawButtons();
  const seated = await sit(wanted);
  if (!seated) return;
  if (!pair) return fill(byId("pair"), finished(seated.taken));
  const row = pair,
    placeholder = setTimeout(() => own === turn && fill(byId("pair"), drawPair(row)), 150);
  const fetched = isSame(ahead, row) ? ahead.explanation : explain(row);
  let [now, why] = await Promise.all([get("pair", ends(row)), fetched]).finally(() => clearTimeout(placeholder));
  if (why.linked !== now.linked) why = await explain(row); // a decision came after it was fetched
  if (own !== turn) return;
  fill(byId("pair"), drawPair(row, now, why, { open, isBlind: list === "audit" })).scrollTo(0, 0);
  const next = queue[place + 1];
  ahead = next && { ...next, explanation: explain(next) };
  await new Promise((resolve) => setTimeout(resolve, GLANCE));
  if (own !== turn) return;
  shown = { ...now, rivals: list === "audit" ? [] : why.rivals };
  drawButtons();
}

function drawQueue() {
  const item = (row, own) =>
    button(
      [
        h("span", { class: "clipped" }, nameOf(row, "source")),
        h("span", { class: "clipped quiet" }, nameOf(row, "target")),
        list === "queue" &&
          h(
            "span",
            { class: `chance ${row.linked ? "good" : ""}`, title: row.reason },
            row.reason?.match(/^proposed as (\w+)/)?.[1] ?? percent(row.probability),
          ),
      ],
      () => moveTo(own),
      { "aria-current": isSame(row, pair) && "true", tabindex: -1 },
    );
  fill(
    byId("queue"),
    queue.map((row, own) => h("li", {}, item(row, own))),
  );
  byId("queue").querySelector("[aria-current]")?.scrollIntoView({ block: "nearest" });
}

function drawButtons() {
  for (const name of [...Object.keys(SAID), "skip"]) byId(name).ariaDisabled = !shown;
  for (const name of ["same", "different"]) {
    const effect = shown?.effects[name];
    byId(`${name}-effect`).textContent = effect ? effectInWords(effect) : "";
    byId(`${name}-effect`).classList.toggle("bad", effect?.removed > FEW_LINKS);
  }
  for (const name of RELATIONS) byId(name).hidden = hasClusters();
  byId("undo").ariaDisabled = !canUndo();
  byId("learn").hidden = !canUndo() || isRunning(project.jobs.link);
}

function finished(taken) {
  const done = list === "audit" ? "The sample is judged." : (project.run.why_empty ?? "No doubtful pair is left.");
  const [text, view] = list === "audit" ? ["See the precision", "overview"] : ["Go on to publishing", "publish"];
  return h(
    "div",
    { class: "card finished" },
    h("h1", {}, "Nothing to review"),
    h("p", { class: "lead" }, taken ? "Colleagues have the last pairs open." : done),
    !taken && link(text, view, {}, { class: "button primary" }),
  );
}

function moveTo(wanted) {
  place = Math.max(0, wanted);
  return open();
}

const decide = oneAtATime(async (verdict) => {
  if (!shown || (hasClusters() && RELATIONS.includes(verdict))) return;
  const own = turn,
    row = { source: pair.source, target: verdict === "none" ? null : pair.target, verdict };
  const decisions = await record({ decisions: [row] }, Math.min(shown.effects[verdict]?.removed ?? 1, FEW_LINKS));
  if (decisions) byId("last-decision").textContent = inWords(decisions);
  if (own !== turn) return;
  if (ahead?.source === pair.source || ahead?.target === pair.target) ahead = null;
  open(decisions ? null : pair);
});

async function undo() {
  const undone = await undoLast();
  if (!undone) return;
  byId("last-decision").textContent = inWords(undone, "Undone");
  const [{ source, target, candidates }] = undone;
  ahead = null;
  await open((target ?? candidates) && { source, target: target ?? candidates[0] });
}

const step = (by) => () => moveTo(place + by);
const MOVES = { j: step(1), arrowright: step(1), k: step(-1), arrowleft: step(-1) };
const ONCE = { z: undo, e: () => pair && link("", "entity", { id: pair.source }).click() };
for (const [key, verdict] of Object.entries(KEYS)) byId(verdict).onclick = ONCE[key] = () => decide(verdict);

export function press(event) {
  const key = event.key.toLowerCase(),
    rival = shown?.rivals?.[key - 1];
  const action = MOVES[key] ?? (!event.repeat && (ONCE[key] ?? (rival && (() => open(ends(rival))))));
  if (!action) return;
  event.preventDefault();
  action();
}

export function enter(parameters) {
  [list, place, ahead] = [parameters.get("list") === "audit" ? "audit" : "queue", 0, null];
  byId("queue-name").textContent = list === "audit" ? "Audit" : "To review";
  byId("queue-hint").textContent =
    list === "audit" ? "A random sample. Judge them all." : "The most useful first. Stop when you like.";
  fill(byId("pair"));
  clearInterval(renewal);
  renewal = setInterval(() => (pair ? sit(pair) : open()).catch(() => {}), RENEWAL);
  return open(parameters.has("source") ? { source: parameters.get("source"), target: parameters.get("target") } : null);
}

export function leave() {
  turn++;
  clearInterval(renewal);
  send(SEAT, "DELETE").catch(() => {}); // it runs out by itself
}

// The pair on show stays, or a key that was meant for it would decide another.
export function update(old) {
  drawButtons();
  const isNewRun = !project.is_loading && (old.is_loading || old.run.number !== project.run.number);
  if (isNewRun) ahead = null;
  if (isNewRun || (!pair && String(old.revision) !== String(project.revision))) open(pair);
}

byId("undo").onclick = undo;
byId("skip").onclick = step(1);
byId("learn").onclick = oneAtATime(() => startJob("jobs", {}));
