import { barStyle, byId, element, swatch } from "./dom.js";
import { figureCells } from "./format.js";
import { memo } from "./memo.js";
import { shortenName } from "./short_name.js";
import { VirtualList } from "./virtual_list.js";

/** @typedef {import("./profile.js").Profile} Profile */
/** @typedef {import("./function_times.js").FunctionTimes} FunctionTimes */

const TABLE_ROW_PX = 24;
// Of the usual monospaced fonts at 12 px, rounded up.
const NAME_CHARACTER_PX = 7.3;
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
  const ranks = profile.functionNames.map((name, id) => {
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
  #profile;
  #adjust;
  #list = new VirtualList(byId("rows"), TABLE_ROW_PX);
  #sorted = memo(sortedFunctions);
  /** @type {number[]} */
  #ids = [];
  #selected = -1;
  #sort = "";

  /**
   * @param {Profile} profile
   * @param {(changes: {sort?: string, function?: string}) => void} adjust
   */
  constructor(profile, adjust) {
    this.#profile = profile;
    this.#adjust = adjust;
    for (const [column, title] of Object.entries(TABLE_COLUMNS)) {
      const button = element("button", {}, title);
      button.addEventListener("click", () => {
        const present = parseSort(this.#sort);
        adjust({ sort: present.column === column && !present.reversed ? `-${column}` : column });
      });
      byId("table-head").append(element("div", { role: "columnheader", id: `column-${column}` }, button));
    }
    byId("rows").addEventListener("keydown", (event) => {
      const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
      if (!step) return;
      event.preventDefault();
      const index = this.#ids.indexOf(this.#selected) + step;
      if (index < 0 || index >= this.#ids.length) return;
      this.#list.reveal(index);
      adjust({ function: `${this.#ids[index]}` });
    });
  }

  /**
   * @param {import("./details.js").Figures} figures
   * @param {Uint8Array | null} matches
   * @param {string} sort
   * @param {number} selected
   */
  show({ weights, times, variances, whole, palette }, matches, sort, selected) {
    const ids = this.#sorted(this.#profile, times, matches, sort);
    if (ids !== this.#ids) this.#list.reveal(0);
    this.#ids = ids;
    this.#sort = sort;
    this.#selected = selected;
    this.#markSortedColumn();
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
      const name = this.#profile.functionNames[id];
      const origin = this.#profile.functionOrigins[id];
      const row = element(
        "div",
        { role: "row", "aria-current": `${id === selected}` },
        timeCell(times.self[id], variances?.self[id]),
        timeCell(times.total[id], variances?.total[id]),
        timeCell(times.kernel[id]),
        element("div", { role: "cell", class: "name", title: name }, shortenName(name, room)),
        element("div", { role: "cell", title: origin }, swatch(palette.ofFunction(id)), origin),
      );
      row.addEventListener("click", () => this.#adjust({ function: `${id}` }));
      return row;
    });
  }

  #markSortedColumn() {
    const { column, reversed } = parseSort(this.#sort);
    const ascending = (column === "name" || column === "module") !== reversed;
    for (const header of byId("table-head").children) header.removeAttribute("aria-sort");
    byId(`column-${column}`).setAttribute("aria-sort", ascending ? "ascending" : "descending");
  }
}
