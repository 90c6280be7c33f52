// The histogram of probabilities, with a slider that tries other thresholds.
import { get } from "./api.js";
import { button, count, fill, h, number, percent, svg } from "./dom.js";
import { isRunning, project, startJob } from "./project.js";

const WIDTH = 1000,
  HEIGHT = 170,
  TOP = 18;

export function thresholdCard({ histogram, links }) {
  const own = Math.max(1, Math.round(100 * project.run.threshold)),
    width = WIDTH / histogram.length;
  // By the square root, or the sure links would flatten every other bar.
  const tallest = Math.max(1, ...histogram.map((bin) => bin.linked + bin.unlinked));
  const bars = histogram.map(({ from, linked, unlinked }) => {
    const all = linked + unlinked,
      height = (HEIGHT - TOP) * Math.sqrt(all / tallest),
      x = from * WIDTH + 2;
    const bar = (kind, size) =>
      svg("rect", { class: kind, x, y: HEIGHT - size, width: width - 4, height: size, rx: 2 });
    return (
      all > 0 &&
      svg(
        "g",
        {},
        svg("title", {}, `From ${percent(from)}: ${number(linked)} linked, ${number(unlinked)} not`),
        bar("unlinked", height),
        bar("linked", (height * linked) / all),
        svg("text", { x: x + width / 2 - 2, y: HEIGHT - height - 5 }, number(all)),
      )
    );
  });
  const shade = svg("rect", { class: "shade", height: HEIGHT }),
    line = svg("path", { class: "line" });
  const slider = h("input", {
    type: "range",
    id: "threshold",
    min: 0,
    max: 100,
    value: own,
    "aria-label": "Threshold, in percent",
  });
  const outcome = h("output", { for: "threshold" });
  const apply = button("Link again with this threshold", async () => {
    await startJob("jobs", { settings: { min_probability: slider.value / 100 }, forget: ["precision"] });
    location.hash = "data";
  });

  slider.oninput = () => {
    const at = (slider.value = Math.max(1, slider.value));
    shade.setAttribute("width", (at * WIDTH) / 100);
    line.setAttribute("d", `M${(at * WIDTH) / 100} 0V${HEIGHT}`);
    apply.disabled = at === own || isRunning(project.jobs.link);
    fill(outcome, h("strong", {}, `At ${at}%: `));
  };
  slider.onchange = async () => {
    const at = slider.valueAsNumber,
      text = at < own ? gained(histogram, at) : await kept(links, at);
    if (at === slider.valueAsNumber) fill(outcome, outcome.firstChild, text);
  };
  slider.oninput();
  slider.onchange();

  return h(
    "section",
    { class: "card histogram" },
    h(
      "div",
      { class: "row spread" },
      h("h2", {}, "How probable the links are"),
      h(
        "span",
        { class: "quiet legend" },
        h("i", { class: "linked" }),
        "Links",
        h("i", { class: "unlinked" }),
        "Best pair of an entity with no link",
      ),
    ),
    svg(
      "svg",
      { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": "Histogram of the probabilities" },
      bars,
      shade,
      line,
    ),
    slider,
    h(
      "div",
      { class: "row spread quiet", "aria-hidden": "true" },
      [0, 25, 50, 75, 100].map((at) => h("span", {}, `${at}%`)),
    ),
    h("p", { class: "row spread" }, outcome, apply),
  );
}

function gained(histogram, at) {
  const reached = histogram.filter((bin) => 100 * bin.from + 100 / histogram.length > at + 0.5);
  const more = reached.reduce((sum, bin) => sum + bin.unlinked, 0);
  return `up to ${count(more, "more link")}, each less probable than those now kept.`;
}

async function kept(now, at) {
  const { links, precision } = await get("threshold", { at: at / 100 });
  const dropped = links < now ? `, ${number(now - links)} fewer than now` : "";
  return `${count(links, "link")}${dropped}. Estimated precision ${percent(precision, 1)}.`;
}
