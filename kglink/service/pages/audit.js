// The precision as people have measured it on a sample, and the threshold for the precision that they want.
import { get, post } from "./api.js";
import { button, card, count, figures, fill, h, link, number, percent, quiet, when } from "./dom.js";
import { isRunning, project, startJob } from "./project.js";

const roundedUp = (share) => percent(Math.min(1, share + 0.000999), 1);

function result({ at, run, links, size, right, wrong, open, is_finished, precision, low, high }) {
  const drawn = `${number(size)} of the ${number(links)} unchecked links of run ${run}, drawn ${when(at)}.`;
  if (open) {
    return [
      quiet(`${drawn} Still to judge: ${number(open)}.`),
      h("p", { class: "row" }, link("Judge the sample", "review", { list: "audit" }, { class: "button primary" })),
    ];
  }
  const unsure = size - right - wrong;
  return [
    is_finished &&
      figures([
        ["Precision", percent(precision, 1)],
        ["95% confidence interval", `${percent(low, 1)} to ${roundedUp(high)}`],
        ["Right", number(right), "good"],
        ["Wrong", number(wrong), wrong ? "bad" : ""],
      ]),
    quiet(drawn, unsure > 0 && ` The interval allows for ${count(unsure, "link")} with no answer.`),
  ];
}

function drawing(isFirst) {
  const size = h("input", { type: "number", min: 1, max: 10000, value: 200, required: true });
  const start = async () => {
    if (!size.reportValidity()) return;
    await post("audits", { size: size.valueAsNumber });
    location.hash = "review?list=audit";
  };
  return h(
    "div",
    { class: "row asking" },
    h("label", {}, "Links to judge", size),
    button(isFirst ? "Start an audit" : "Start a new audit", start),
  );
}

function wanting(isMeasured) {
  const wanted = h("input", { type: "number", min: 1, max: 99.99, step: "any", placeholder: "99", required: true }),
    outcome = h("output", { class: "quiet" });
  const precision = () => Number((wanted.value / 100).toFixed(6));
  wanted.oninput = async () => {
    const asked = precision();
    if (!isMeasured || !wanted.validity.valid)
      return fill(outcome, !isMeasured && "With no audit, this goes by the estimate.");
    const text = await get("audits/threshold", { precision: asked }).then(
      ({ threshold, links }) =>
        `By the audit, that needs a threshold of ${percent(threshold, 2)}, which ${count(links, "link")} reach.`,
      (error) => error.message,
    );
    if (asked === precision()) fill(outcome, text);
  };
  if (project.settings.precision) wanted.value = Number((100 * project.settings.precision).toFixed(4));
  wanted.oninput();
  const apply = async () => {
    if (!wanted.reportValidity()) return;
    await startJob("jobs", { settings: { precision: precision() } });
    location.hash = "data";
  };
  const again = button("Link again for this precision", apply, { disabled: isRunning(project.jobs.link) });
  return h("div", { class: "row asking" }, h("label", {}, "Precision that you want, in %", wanted), again, outcome);
}

export function auditCard(audits) {
  const [latest] = audits,
    finished = audits.find(({ is_finished }) => is_finished);
  return card(
    "Measured precision",
    !latest &&
      quiet("The estimate is the model's own, and can be far off. To know, judge a random sample of the links."),
    [...new Set([latest, finished])].filter(Boolean).map(result),
    drawing(!latest),
    wanting(Boolean(finished)),
  );
}
