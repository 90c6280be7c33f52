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

// Calls that come while an earlier one is under way are dropped.
export function oneAtATime(action) {
  let isBusy = false;
  return async (...given) => {
    if (isBusy) return;
    isBusy = true;
    try {
      return await action(...given);
    } finally {
      isBusy = false;
    }
  };
}

export const button = (text, action, attributes) =>
  h("button", { type: "button", onclick: oneAtATime(action), ...attributes }, text);
export const tag = (text, kind = "") => h("span", { class: `tag ${kind}` }, text);
export const quiet = (...text) => h("p", { class: "quiet" }, text);
export const card = (title, ...body) => h("section", { class: "card" }, h("h2", {}, title), body);
export const list = (items, attributes = {}) =>
  h(
    "ul",
    attributes,
    items.map((item) => h("li", {}, item)),
  );

// On a phone each row is a block, and a cell shows its heading itself.
export function table(headings, rows) {
  const cell = (content, place) =>
    h("td", { "data-heading": typeof headings[place] === "string" && headings[place] }, content);
  const head = h(
    "tr",
    {},
    headings.map((text) => h("th", { scope: "col" }, text)),
  );
  const body = rows.map((cells) => h("tr", {}, cells.map(cell)));
  return h("table", { class: "list" }, h("thead", {}, head), h("tbody", {}, body));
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
export const withLocalTimes = (text) => text.replace(/(?<= at )\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ/g, when);
export const shortened = (text, length) => (text.length > length ? `${text.slice(0, length - 1)}…` : text);
export const nameOf = (row, side) => row[`${side}_label`] || row[side];

// Rounded down, so that only certainty reads as 100%.
export function percent(share, digits = 0) {
  return share == null ? "–" : `${(Math.floor(share * 10 ** (digits + 2) + 1e-4) / 10 ** digits).toFixed(digits)}%`;
}

export const query = (parameters) =>
  new URLSearchParams(Object.entries(parameters).filter(([, value]) => value != null && value !== ""));
export const link = (text, view, parameters = {}, attributes = {}) =>
  h("a", { href: `#${view}?${query(parameters)}`, ...attributes }, text);
export const pairLink = ({ source, target }, text) => link(text, "review", { source, target });

// A long id shows its end, which is what differs.
export function address(node) {
  const attributes = { class: "address clipped", title: node },
    text = h("bdi", {}, node);
  return /^https?:\/\//.test(node)
    ? h("a", { ...attributes, href: node, target: "_blank", rel: "noopener noreferrer" }, text)
    : h("span", attributes, text);
}

// One end of a pair, in a table. `linked` may make a link of its name.
export function end(row, side, linked = (name) => name) {
  if (row[side] == null) return null;
  return h(
    "div",
    { class: "end" },
    h("div", { dir: "auto" }, linked(shortened(nameOf(row, side), 120))),
    address(row[side]),
  );
}
