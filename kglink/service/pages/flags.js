// Messages name the command line's flags. Where the page has a field for one, a click leads there.
import { button, h } from "./dom.js";

const FLAG = /(--[a-z][a-z-]+)/g;

function fieldFor(flag) {
  const name = flag.slice(2).replaceAll("-", "_");
  return document.querySelector(["name", "data-upload", "data-once"].map((key) => `[${key}=${name}]`).join());
}

export function reveal(message) {
  for (const flag of message.match(FLAG) ?? []) fieldFor(flag)?.closest("details")?.setAttribute("open", "");
}

function goTo(flag) {
  const view = fieldFor(flag).closest("main > section"),
    focus = () => fieldFor(flag)?.focus();
  reveal(flag);
  if (!view.hidden) return focus();
  addEventListener("hashchange", focus, { once: true });
  location.hash = view.id;
}

export function withFlags(text) {
  const shown = (flag) => {
    const code = h("code", {}, flag);
    return fieldFor(flag) ? button(code, () => goTo(flag), { class: "flag", title: "Go to this setting" }) : code;
  };
  return text.split(FLAG).map((part, place) => (place % 2 ? shown(part) : part));
}
