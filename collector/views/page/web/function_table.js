import { barStyle, byId, element, swatch } from "./dom.js";
import { figureCells } from "./format.js";
import { memo } from "./memo.js";
import { focusView } from "./shell.js";
import { shortenName } from "./short_name.js";
import { VirtualList } from "./virtual_list.js";

/** @typedef {import("./profile.js").Profile} Profile */
/** @typedef {import("./function_times.js").FunctionTimes} FunctionTimes */

const TABLE_ROW_PX = 24;
// Of the usual monospaced fonts at 12 px, rounded up.
const NAME_CHARACTER_PX = 7.3;
// Rows kept in view beyond one that was chosen elsewhere.
const ROWS_AROUND_CHOICE = 4;
const TABLE_COLUMNS = {
  self: "Self",
  total: "Total",
  kernel: "In kernel",
  name: "Function",
  module: "Module",
};

/**
 * @param {string} sort a column, after "-" if reversed
 * @returns {{column: keyof typeof TABLE_COLUMNS, reversed: boolean}}
 */
function parseSort(sort) {
  const name = sort.replace(/^-/, "");
  const column = /** @type {keyof typeof TABLE_COLUMNS} */ (
    Object.hasOwn(TABLE_COLUMNS, name) ? name : "self"
  );
  return { column, reversed: name !== sort };
}

/**
 * Times sort longest first, and text from A.
 * @param {Profile} profile
 * @param {FunctionTimes} times
 * @param {Uint8Array | null} matches
 * @param {string} sort
 */
function sortedFunctions(profile, times, matches, sort) {
  const { column, reversed } = parseSort(sort);
  const ranks = profile.shownNames.map((name, id) => {
    if (column === "name") return name.toLowerCase();
    return column === "module" ? profile.functionOrigins[id] : -times[column][id];
  });
  const ids = [...ranks.keys()].filter((id) => times.total[id] > 0 && (!matches || matches[id]));
  ids.sort(
    (a, b) => Number(ranks[a] > ranks[b]) - Number(ranks[a] < ranks[b]) || times.total[b] - times.total[a],
  );
  return reversed ? ids.reverse() : ids;
}

export class FunctionTable {
  #state;
  #list = new VirtualList(byId("rows"), TABLE_ROW_PX);
  #sorted = memo(sortedFunctions);
  /** @type {number[]} the function of each row */
  ids = [];
  #selected = -1;
  /** Set while the page shows a change that was made in the table, which then sees to its own scrolling. */
  #isActing = false;

  /** @param {import("./view_state.js").ViewState<"sort" | "function" | "view">} state */
  constructor(state) {
    this.#state = state;
    for (const [column, title] of Object.entries(TABLE_COLUMNS)) {
      const button = element("button", {}, title);
      button.addEventListener("click", () => {
        const present = parseSort(state.values.sort);
        const sort = present.column === column && !present.reversed ? `-${column}` : column;
        this.#act(0, () => state.go({ sort }));
      });
      byId("table-head").append(element("div", { role: "columnheader", id: `column-${column}` }, button));
    }
    byId("rows").addEventListener("keydown", (event) => this.#onKey(event));
  }

  /**
   * @param {number} index of the row to have in view
   * @param {() => void} change
   */
  #act(index, change) {
    this.#list.reveal(index);
    this.#isActing = true;
    change();
    this.#isActing = false;
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    if (event.altKey || event.ctrlKey || event.metaKey || this.ids.length === 0) return;
    if (event.key === "Enter" && this.#selected >= 0) {
      this.#state.go({ view: "callers" });
      focusView();
    }
    const page = Math.floor(byId("rows").clientHeight / TABLE_ROW_PX);
    const step = { ArrowDown: 1, ArrowUp: -1, PageDown: page, PageUp: -page, End: Infinity, Home: -Infinity }[event.key];
    if (!step) return;
    event.preventDefault();
    const index = Math.max(0, Math.min(this.ids.length - 1, this.ids.indexOf(this.#selected) + step));
    this.#act(index, () => this.#state.edit("rows", { function: `${this.ids[index]}` }));
  }

  /**
   * @param {import("./scene.js").Scene} scene
   * @param {Uint8Array | null} matches
   */
  show({ profile, figures, selected }, matches) {
    const { weights, times, variances, whole, palette } = figures;
    const ids = this.#sorted(profile, times, matches, this.#state.values.sort);
    const [isResorted, isNewChoice] = [ids !== this.ids, selected !== this.#selected];
    this.ids = ids;
    this.#selected = selected;
    this.#markSortedColumn();
    byId("table").classList.toggle("no-kernel", !weights.metric.heap && !times.kernel.some(Boolean));
    byId("nothing").hidden = ids.length > 0;

    /** @type {(time: number, variance?: number) => HTMLElement} */
    const timeCell = (time, variance) =>
      element(
        "div",
        { role: "cell", class: "time bar", style: barStyle(time / whole) },
        ...(time > 0 ? figureCells(weights.metric, time, whole, variance) : []).map((text) =>
          element("span", {}, text),
        ),
      );
    const room = Math.floor(byId("column-name").clientWidth / NAME_CHARACTER_PX);
    this.#list.show(ids.length, (index) => {
      const id = ids[index];
      const name = shortenName(profile.shownNames[id], room);
      const origin = profile.functionOrigins[id];
      const row = element(
        "div",
        { role: "row", "aria-current": `${id === selected}` },
        timeCell(times.self[id], variances?.self[id]),
        timeCell(times.total[id], variances?.total[id]),
        timeCell(times.kernel[id]),
        element("div", { role: "cell", class: "name", title: profile.functionNames[id] }, name),
        element("div", { role: "cell", title: origin }, swatch(palette.ofFunction(id)), origin),
      );
      row.addEventListener("click", () => this.#act(index, () => this.#state.go({ function: `${id}` })));
      return row;
    });
    if (this.#isActing) return;
    const index = ids.indexOf(selected);
    if (isResorted) this.#list.reveal(0);
    if (index < 0 || !(isResorted || isNewChoice)) return;
    for (const beyond of [ROWS_AROUND_CHOICE, -ROWS_AROUND_CHOICE, 0]) this.#list.reveal(index + beyond);
  }

  #markSortedColumn() {
    const { column, reversed } = parseSort(this.#state.values.sort);
    const ascending = (column === "name" || column === "module") !== reversed;
    for (const header of byId("table-head").children) header.removeAttribute("aria-sort");
    byId(`column-${column}`).setAttribute("aria-sort", ascending ? "ascending" : "descending");
  }
}
