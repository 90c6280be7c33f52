// Builds elements. Strings become text nodes, so data is never read as markup.

export const byId = (id) => document.getElementById(id);

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child != null && child !== false));
  return element;
}

function built(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.replace(/^on/, ""), value);
    else if (value != null && value !== false) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

export const h = (tag, attributes, ...children) => built(document.createElement(tag), attributes, children);
export const svg = (tag, attributes, ...children) =>
  built(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const button = (text, onclick, attributes) => h("button", { type: "button", onclick, ...attributes }, text);
export const tag = (text, kind = "") => h("span", { class: `tag ${kind}` }, text);

export function table(headings, rows) {
  return h(
    "table",
    {},
    h(
      "thead",
      {},
      h(
        "tr",
        {},
        headings.map((text) => h("th", { scope: "col" }, text)),
      ),
    ),
    h(
      "tbody",
      {},
      rows.map((cells) =>
        h(
          "tr",
          {},
          cells.map((cell) => h("td", {}, cell)),
        ),
      ),
    ),
  );
}

export function figures(entries) {
  return h(
    "dl",
    { class: "figures" },
    entries.map(([name, value, kind]) => h("div", { class: kind }, h("dt", {}, name), h("dd", {}, value))),
  );
}

export const number = (value) => value.toLocaleString("en");
export const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
export const when = (time) => new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
export const shortened = (text, length) => (text.length > length ? `${text.slice(0, length - 1)}…` : text);
export const nameOf = (row, side) => row[`${side}_label`] || row[side];

// Rounded down, so that only certainty reads as 100%.
export function percent(share, digits = 0) {
  return share == null ? "–" : `${(Math.floor(share * 10 ** (digits + 2) + 1e-4) / 10 ** digits).toFixed(digits)}%`;
}

export function pairLink(row, text) {
  return h("a", { href: `#review?${new URLSearchParams({ source: row.source, target: row.target })}` }, text);
}
