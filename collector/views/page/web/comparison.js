// The comparison as collector/views/page/diff_page.cpp writes it, and the look of its flame graph.
import { cssVariable } from "./dom.js";
import { formatValue, formatValueAndShare } from "./format.js";
import { embeddedJson } from "./payload.js";
import { functionOf, keyOf, StackTree } from "./stack_tree.js";

/**
 * @typedef {object} ComparisonText the columns have a row for each node, the root first
 * @property {import("./shell.js").Heading} heading
 * @property {string} metric
 * @property {"count" | "nanoseconds" | "bytes"} unit
 * @property {boolean} comparable
 * @property {string[]} functionNames whole
 * @property {string[]} shortNames empty where that is the whole name
 * @property {number[]} parents
 * @property {number[]} functions
 * @property {number[]} baseValues
 * @property {number[]} newValues
 * @property {number[]} withinNoise
 * @property {number[]} changeOf the one of `changes` that arises at the node, or -1
 * @property {Finding[]} changes
 */

/** @typedef {ReturnType<typeof loadComparison>} Comparison */
/** @typedef {{before: number, after: number}} Times */
/** @typedef {Times & {function: number, share: number, proven: boolean}} Finding share is of the base's total */
/** @typedef {"proven" | "callee" | "unproven"} Certainty a callee changed as part of its caller's change */

// A change of this fraction of the larger time gets the strongest colour.
const STRONGEST_CHANGE = 0.5;
const WEAK_COLOURS = { callee: 0.3, unproven: 0 };

/**
 * For each finding the node that changed most, and for each node whether a finding arises below it.
 * @param {ComparisonText} comparison
 */
function locateFindings({ parents, baseValues, newValues, changeOf }) {
  const size = (/** @type {number} */ node) => Math.abs(newValues[node] - baseValues[node]);
  /** @type {Map<number, number>} */
  const largestNodes = new Map();
  const callsFinding = new Uint8Array(parents.length);
  for (let node = parents.length - 1; node > 0; node--) {
    const finding = changeOf[node];
    if (finding >= 0 || callsFinding[node]) callsFinding[parents[node]] = 1;
    if (finding >= 0 && size(node) >= size(largestNodes.get(finding) ?? node)) largestNodes.set(finding, node);
  }
  return { largestNodes, callsFinding };
}

export function loadComparison() {
  /** @type {ComparisonText} */
  const text = embeddedJson();
  const keys = Int32Array.from(text.functions, (id) => (id < 0 ? -1 : keyOf(id, false)));
  const tree = new StackTree(Int32Array.from(text.parents), keys);
  /** @param {number[]} totals */
  const selfOf = (totals) => {
    const self = Float64Array.from(totals);
    for (let node = 1; node < tree.size; node++) self[tree.parents[node]] -= totals[node];
    return self.map((time) => Math.max(0, time));
  };
  return {
    ...text,
    tree,
    shortNames: text.shortNames.map((name, id) => name || text.functionNames[id]),
    words: text.unit === "nanoseconds" ? { up: "slower", down: "faster" } : { up: "grew", down: "shrank" },
    ...locateFindings(text),
    baseSelf: selfOf(text.baseValues),
    newSelf: selfOf(text.newValues),
  };
}

/** @param {number} fraction */
export function formatSignedPercent(fraction) {
  return `${fraction < 0 ? "−" : "+"}${Math.abs(100 * fraction).toFixed(1)}%`;
}

/** @param {Times} times */
export function formatRelativeChange({ before, after }) {
  if (before === 0) return after === 0 ? "" : "new";
  return after === 0 ? "gone" : formatSignedPercent(after / before - 1);
}

/**
 * Red for slower and blue for faster, which most people with colour blindness can tell apart.
 * @param {Times} times
 * @param {Certainty} certainty
 * @param {boolean} dark
 */
export function changeColour({ before, after }, certainty, dark) {
  const size = Math.min(1, Math.abs(after - before) / Math.max(before, after, 1) / STRONGEST_CHANGE);
  const strength = certainty === "proven" ? 0.6 + 0.4 * size : WEAK_COLOURS[certainty];
  const [saturation, lightness] = dark ? [38 + 25 * strength, 27 + 15 * strength] : [88, 88 - 22 * strength];
  return `hsl(${after > before ? 6 : 212} ${saturation}% ${lightness}%)`;
}

/**
 * @param {Comparison} comparison
 * @param {{whole: number, matches: Uint8Array | null, marked: number, dark: boolean}} view
 * @returns {import("./flame_painter.js").BoxStyle}
 */
export function comparisonBoxStyle(comparison, { whole, matches, marked, dark }) {
  const neutralColour = cssVariable("--neutral");
  /** @param {import("./flame_graph.js").Box} box */
  const label = (box) => (box.parent ? comparison.shortNames[functionOf(box.key)] : "all");
  /** @param {import("./flame_graph.js").Box} box */
  const timesOf = ({ members }) => ({
    before: members.reduce((sum, node) => sum + comparison.baseValues[node], 0),
    after: members.reduce((sum, node) => sum + comparison.newValues[node], 0),
  });
  /** @param {import("./flame_graph.js").Box} box */
  const callsFinding = ({ members }) => members.some((node) => comparison.callsFinding[node]);
  /**
   * A caller stays grey, so that the eye goes to the function that the page names.
   * @param {import("./flame_graph.js").Box} box
   * @returns {Certainty | undefined}
   */
  const certaintyOf = (box) => {
    const finding = box.members.map((node) => comparison.changes[comparison.changeOf[node]]).find(Boolean);
    if (finding) return finding.proven ? "proven" : "unproven";
    return callsFinding(box) || box.members.every((node) => comparison.withinNoise[node]) ? undefined : "callee";
  };
  /** @param {import("./flame_graph.js").Box} box */
  const changeLines = (box) => {
    const { before, after } = timesOf(box);
    const times = `${formatValue(comparison, before)} → ${formatValue(comparison, after)}`;
    if (!comparison.comparable) return [times];
    const difference = `${after < before ? "−" : "+"}${formatValue(comparison, Math.abs(after - before))}`;
    const change = `${times} (${difference}, ${formatRelativeChange({ before, after })})`;
    if (!box.parent) return [change];
    const certainty = certaintyOf(box);
    if (!certainty) return [change, callsFinding(box) ? "calls a function in the list" : "within noise"];
    const { up, down } = comparison.words;
    return [change, (after > before ? up : down) + (certainty === "unproven" ? ", not proven" : "")];
  };
  return {
    label,
    matches,
    greysMisses: true,
    marked,
    amount: (weight) => formatValueAndShare(comparison, weight, whole),
    inlined: () => false,
    figure(box) {
      const certainty = certaintyOf(box);
      return certainty ? formatRelativeChange(timesOf(box)) + (certainty === "unproven" ? "?" : "") : "";
    },
    colour(box) {
      const certainty = certaintyOf(box);
      return certainty ? changeColour(timesOf(box), certainty, dark) : neutralColour;
    },
    describe(box) {
      const name = comparison.functionNames[functionOf(box.key)] ?? label(box);
      return [label(box), ...changeLines(box), ...(name === label(box) ? [] : [name])];
    },
  };
}
