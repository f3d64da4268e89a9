// The search box, which both pages share.
import { byId, element, inputById } from "./dom.js";
import { compileExpression } from "./expression.js";
import { formatCount, formatValueAndShare } from "./format.js";
import { memo } from "./memo.js";
import { focusView } from "./shell.js";

/** @typedef {import("./stack_tree.js").StackTree} StackTree */
/** @typedef {{functionNames: string[], shortNames: string[]}} SearchedNames */
/** @typedef {{matches: Uint8Array | null, problem: string}} SearchResult matches are by function */

/**
 * @typedef {object} SearchedWeights
 * @property {Parameters<typeof formatValueAndShare>[0]} metric
 * @property {Float64Array} self by node
 * @property {number} whole
 * @property {{self: Float64Array}} [variances]
 */

/**
 * A query is a /regular expression/ and its flags, or else any part of a name in either case.
 * @param {SearchedNames} names
 * @param {string} typed
 * @returns {SearchResult} without matches if there is no query, or it is broken
 */
function matchNames({ functionNames, shortNames }, typed) {
  const query = typed.trim();
  if (!query) return { matches: null, problem: "" };
  /** @param {(name: string) => boolean} test */
  const matching = (test) =>
    Uint8Array.from(functionNames, (name, id) => Number(test(name) || (shortNames[id] !== name && test(shortNames[id]))));
  const part = query.toLowerCase();
  const asText = () => matching((name) => name.toLowerCase().includes(part));
  // An expression that is still being typed lacks its last slash.
  const [, source, flags = ""] = /^\/(.+)\/([a-zA-Z]*)$/s.exec(query) ?? /^\/([^/]+)$/.exec(query) ?? [];
  if (!source) return { matches: asText(), problem: "" };
  try {
    return { matches: matching(compileExpression(source, flags)), problem: "" };
  } catch (error) {
    // It may have been a path.
    const matches = asText();
    if (matches.includes(1)) return { matches, problem: "" };
    return { matches: null, problem: `Bad expression: ${/** @type {Error} */ (error).message}` };
  }
}

/**
 * The time of the stacks that hold a match, each counted once.
 * @param {StackTree} tree
 * @param {SearchedWeights} weights
 * @param {Uint8Array} matches
 */
function matchedAmount(tree, { metric, self, whole, variances }, matches) {
  const holds = tree.stacksHolding((id) => matches[id] === 1);
  const sum = (/** @type {Float64Array} */ values) => values.reduce((total, value, node) => total + value * holds[node], 0);
  return formatValueAndShare(metric, sum(self), whole, variances && sum(variances.self));
}

/**
 * The matches that have any weight, heaviest first.
 * @param {Uint8Array | null} matches
 * @param {Float64Array} totals by function
 * @param {Float64Array} ranks what counts before the total
 */
export function rankMatches(matches, totals, ranks) {
  const ids = matches ? [...matches.keys()].filter((id) => matches[id] && totals[id] > 0) : [];
  return ids.sort((a, b) => ranks[b] - ranks[a] || totals[b] - totals[a]);
}

export class SearchBox {
  #state;
  #input = inputById("search");
  #buttons;
  #match = memo(matchNames);
  #amount = memo(matchedAmount);
  /** @type {SearchResult} */
  #result = { matches: null, problem: "" };
  /** @type {number[]} */
  #ranked = [];
  #position = -1;
  /** @type {string[]} */
  #names = [];

  /**
   * However many letters it takes, a search is one step of the history. So is a walk through its matches.
   * @param {import("./view_state.js").ViewState<"search" | "function">} state
   */
  constructor(state) {
    this.#state = state;
    const input = this.#input;
    input.addEventListener("input", () => state.edit("search", { search: input.value }));
    input.addEventListener("blur", ({ relatedTarget }) => {
      if (!this.#buttons.some((button) => button === relatedTarget)) state.finish();
    });
    input.addEventListener("keydown", (event) => {
      if (event.isComposing) return;
      if (event.key === "Enter") this.#step(event.shiftKey ? -1 : 1);
      if (event.key === "Escape") state.go({ search: "" });
      if (event.key !== "Escape" && event.key !== "ArrowDown") return;
      event.preventDefault();
      focusView();
    });
    /** @type {(label: string, keys: string, sign: string, by: number) => HTMLElement} */
    const stepButton = (label, keys, sign, by) => {
      const button = element("button", { "aria-label": label, title: `${label} (${keys})` }, sign);
      button.addEventListener("click", () => this.#step(by));
      return button;
    };
    this.#buttons = [stepButton("Previous match", "Shift-Enter", "‹", -1), stepButton("Next match", "Enter", "›", 1)];
    input.after(element("span", { id: "search-steps", class: "choices" }, ...this.#buttons));
    /** @type {import("./shell.js").Shortcut[]} */
    this.shortcuts = [
      { key: "/", does: "Search; /slashes/ make a regular expression", run: () => input.select() },
      { key: "n", does: "Next match; Enter in the search box", run: () => this.#step(1) },
      { key: "N", does: "Previous match; Shift-Enter in the search box", run: () => this.#step(-1) },
    ];
  }

  /** @param {SearchedNames} names */
  matches(names) {
    this.#names = names.shortNames;
    this.#result = this.#match(names, this.#state.values.search);
    return this.#result.matches;
  }

  /**
   * Follows matches().
   * @param {number[]} ranked the matches that are shown, in the order to visit them
   * @param {number} selected
   * @param {StackTree} tree
   * @param {SearchedWeights} weights
   */
  show(ranked, selected, tree, weights) {
    const { matches, problem } = this.#result;
    const { search } = this.#state.values;
    this.#ranked = ranked;
    this.#position = ranked.indexOf(selected);
    if (this.#input.value !== search) this.#input.value = search;
    this.#input.setAttribute("aria-invalid", `${Boolean(problem)}`);
    for (const button of this.#buttons) button.setAttribute("aria-disabled", `${ranked.length === 0}`);
    let text = problem;
    if (matches && ranked.length === 0) {
      text = matches.includes(1) ? "0 matches in what is shown" : "0 matches";
    } else if (matches) {
      const place = this.#position < 0 ? "" : `${(this.#position + 1).toLocaleString("en-US")} of `;
      text = `${place}${formatCount(ranked.length, "match", "matches")}: ${this.#amount(tree, weights, matches)}`;
    }
    byId("matched").textContent = byId("matched").title = text;
    byId("matched").classList.toggle("problem", Boolean(problem));
  }

  /**
   * A walk through the matches starts at one that has just the name that was typed.
   * @param {number} by
   */
  #step(by) {
    const query = this.#state.values.search.trim();
    const first = by < 0 ? -1 : Math.max(0, this.#ranked.findIndex((id) => this.#names[id] === query));
    const id = this.#ranked.at(this.#position < 0 ? first : (this.#position + by) % this.#ranked.length);
    if (id !== undefined) this.#state.edit("match", { function: `${id}` });
  }
}
