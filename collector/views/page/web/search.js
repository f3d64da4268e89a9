import { byId, inputById } from "./dom.js";
import { formatCount, formatValueAndShare } from "./format.js";
import { focusView } from "./shell.js";

/**
 * Which names a query matches: a /regular expression/, or else any part of the name in either case.
 * @param {string[]} names
 * @param {string} query
 * @returns {Uint8Array | null} null when there is no query
 */
export function matchNames(names, query) {
  if (!query) return null;
  const pattern = regularExpressionIn(query);
  const part = query.toLowerCase();
  return Uint8Array.from(names, (name) => Number(pattern?.test(name) ?? name.toLowerCase().includes(part)));
}

/** @param {string} query */
function regularExpressionIn(query) {
  try {
    return /^\/.+\/$/.test(query) ? new RegExp(query.slice(1, -1)) : null;
  } catch {
    return null;
  }
}

/**
 * @param {string} query
 * @param {Uint8Array | null} matches
 * @param {import("./stack_tree.js").StackTree} tree
 * @param {{metric: Parameters<typeof formatValueAndShare>[0], self: Float64Array, whole: number,
 *     variances?: {self: Float64Array}}} weights
 */
export function showSearch(query, matches, tree, { metric, self, whole, variances }) {
  if (inputById("search").value !== query) inputById("search").value = query;
  let result = "";
  if (matches) {
    const count = formatCount(matches.filter(Boolean).length, "match", "matches");
    const variance = variances && tree.matchedWeight(variances.self, matches);
    result = `${count}: ${formatValueAndShare(metric, tree.matchedWeight(self, matches), whole, variance)}`;
  }
  byId("matched").textContent = result;
}

/**
 * However many letters it takes, a search is one step of the history.
 * @param {import("./view_state.js").ViewState<"search">} state
 * @returns {import("./shell.js").Shortcut[]}
 */
export function connectSearch(state) {
  const box = inputById("search");
  box.addEventListener("input", () => state.edit("search", { search: box.value }));
  box.addEventListener("blur", () => state.finish());
  box.addEventListener("keydown", ({ key }) => {
    if (key === "Escape") state.edit("search", { search: "" });
    if (key === "Escape" || key === "Enter") focusView();
  });
  return [{ key: "/", does: "Search; /slashes/ make a regular expression", run: () => box.select() }];
}
