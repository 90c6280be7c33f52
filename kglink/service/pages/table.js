// A table that the service searches, filters and pages, and whose rows can be chosen for an action.
import { get } from "./api.js";
import { button, fill, h, number, query, quiet, table } from "./dom.js";

const PAGE = 25,
  TYPING = 150; // milliseconds

// Its state is in the address, so that Back and a colleague's link lead to the same rows.
// `columns` maps headings to cells. `actions` maps a button's text to what it does with the chosen rows.
export function pagedTable({ view, parameters, title, load, columns, filters = [], actions = {}, empty }) {
  const state = { ...Object.fromEntries(parameters) },
    body = h("div", {}),
    bar = h("div", { class: "row chosen", hidden: true });
  let turn = 0,
    timer;

  function set(changes) {
    Object.assign(state, { offset: null }, changes);
    if (body.isConnected && !body.closest("[hidden]")) history.replaceState(null, "", `#${view}?${query(state)}`);
    return reload();
  }

  async function reload() {
    const own = ++turn,
      offset = Number(state.offset ?? 0);
    const [path, fixed] = load(state),
      { total, rows } = await get(path, { ...state, ...fixed, limit: PAGE });
    if (own !== turn) return;
    if (offset > 0 && !rows.length) return set({ offset: Math.max(0, total - PAGE) });
    const pager = h(
      "p",
      { class: "row spread" },
      button("Previous", () => set({ offset: Math.max(0, offset - PAGE) }), { disabled: !offset, class: "repeats" }),
      h(
        "span",
        { class: "quiet", role: "status" },
        `${number(offset + 1)} to ${number(offset + rows.length)} of ${number(total)}`,
      ),
      button("Next", () => set({ offset: offset + PAGE }), { disabled: offset + PAGE >= total, class: "repeats" }),
    );
    bar.hidden = true;
    fill(body, total ? [drawRows(rows), pager] : quiet(state.search ? "Nothing was found." : empty));
  }

  function drawRows(rows) {
    const cells = rows.map((row) => Object.values(columns).map((cell) => cell(row)));
    if (!Object.keys(actions).length) return table(Object.keys(columns), cells);
    const boxes = rows.map(() => h("input", { type: "checkbox", "aria-label": "Choose this row", onchange: drawBar }));
    const all = h("input", { type: "checkbox", "aria-label": "Choose all these rows" });
    all.onchange = () => {
      for (const box of boxes) box.checked = all.checked;
      drawBar();
    };
    function drawBar() {
      const chosen = rows.filter((_, place) => boxes[place].checked);
      const buttons = Object.entries(actions).map(([text, act]) =>
        button(text, async () => (await act(chosen)) && reload()),
      );
      fill(bar, h("strong", {}, `${chosen.length} chosen`), buttons).hidden = !chosen.length;
    }
    return table(
      [all, ...Object.keys(columns)],
      cells.map((row, place) => [boxes[place], ...row]),
    );
  }

  function select({ name, label, options }) {
    const choices = Object.entries(options).map(([value, text]) =>
      h("option", { value, selected: value === (state[name] ?? "") }, text),
    );
    return h("select", { "aria-label": label, onchange: (event) => set({ [name]: event.target.value }) }, choices);
  }

  const search = h("input", {
    type: "search",
    maxlength: 500,
    placeholder: "Search names and ids",
    "aria-label": "Search",
    value: state.search,
  });
  search.oninput = () => {
    clearTimeout(timer);
    timer = setTimeout(() => set({ search: search.value }), TYPING);
  };
  reload();
  const head = h("div", { class: "row heading" }, h("h1", {}, title), filters.map(select), search);
  return { element: [head, h("div", { class: "card" }, body), bar], reload };
}
