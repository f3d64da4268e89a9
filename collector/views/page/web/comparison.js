// The comparison as collector/views/page/diff_page.cpp writes it, and the look of its flame graph.
import { cssVariable } from "./dom.js";
import { formatTime } from "./format.js";
import { embeddedJson } from "./payload.js";
import { functionOf, keyOf, StackTree } from "./stack_tree.js";

/**
 * @typedef {object} ComparisonText the columns have a row for each node, the root first
 * @property {import("./shell.js").Heading} heading
 * @property {string} metric
 * @property {string[]} functionNames
 * @property {number[]} parents
 * @property {number[]} functions
 * @property {number[]} baseNs
 * @property {number[]} newNs
 * @property {number[]} withinNoise
 */

/** @typedef {ReturnType<typeof loadComparison>} Comparison */
/** @typedef {{before: number, after: number, withinNoise: boolean}} Change */

// A change of this fraction of the larger time gets the strongest colour.
const STRONGEST_CHANGE = 0.5;
// A caller is an origin only if its changed callees leave this much of its own change unexplained.
const UNEXPLAINED_FRACTION = 0.5;

/**
 * The call paths where changes beyond noise arise, as opposed to the callers that inherit them.
 * @param {ComparisonText} comparison
 */
function originsOfChange({ parents, baseNs, newNs, withinNoise }) {
  const explained = new Float64Array(parents.length);
  const origins = [];
  for (let node = parents.length - 1; node > 0; node--) {
    const delta = newNs[node] - baseNs[node];
    explained[parents[node]] += withinNoise[node] ? explained[node] : delta;
    if (withinNoise[node] || delta === 0 || 1 - explained[node] / delta < UNEXPLAINED_FRACTION) continue;
    origins.push({ node, delta, before: baseNs[node], after: newNs[node], withinNoise: false });
  }
  return origins.sort((a, b) => Math.abs(b.delta) - Math.abs(a.delta));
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
    origins: originsOfChange(text),
    baseSelfNs: selfOf(text.baseNs),
    newSelfNs: selfOf(text.newNs),
  };
}

/** @param {number} ns */
export function formatTimeChange(ns) {
  return `${ns < 0 ? "−" : "+"}${formatTime(Math.abs(ns))}`;
}

/** @param {Change} change */
export function formatRelativeChange({ before, after }) {
  if (before === 0) return after === 0 ? "" : "new";
  if (after === 0) return "gone";
  return `${after < before ? "−" : "+"}${Math.abs(100 * (after / before - 1)).toFixed(1)}%`;
}

/**
 * Red for slower and blue for faster, which most people with colour blindness can tell apart.
 * @param {Change} change
 * @param {boolean} dark
 * @param {boolean} [inherited] from callees; pale, so that the origin stands out
 */
export function changeColour({ before, after }, dark, inherited = false) {
  const size = Math.min(1, Math.abs(after - before) / Math.max(before, after, 1) / STRONGEST_CHANGE);
  const strength = inherited ? 0 : (1 + size) / 2;
  const [saturation, lightness] = dark ? [38 + 25 * strength, 27 + 15 * strength] : [88, 88 - 22 * strength];
  return `hsl(${after > before ? 6 : 212} ${saturation}% ${lightness}%)`;
}

/**
 * @param {Comparison} comparison
 * @param {Uint8Array | null} matches
 * @param {boolean} dark
 * @returns {import("./flame_painter.js").BoxStyle}
 */
export function comparisonBoxStyle(comparison, matches, dark) {
  const [neutralColour, matchColour, missColour] = ["--neutral", "--match", "--miss"].map(cssVariable);
  const originNodes = new Set(comparison.origins.map(({ node }) => node));
  /** @param {import("./flame_graph.js").Box} box */
  const label = (box) => (box.parent ? comparison.functionNames[functionOf(box.key)] : "all");
  /** @param {import("./flame_graph.js").Box} box */
  const changeOf = ({ members }) => ({
    before: members.reduce((sum, node) => sum + comparison.baseNs[node], 0),
    after: members.reduce((sum, node) => sum + comparison.newNs[node], 0),
    withinNoise: members.every((node) => comparison.withinNoise[node]),
  });
  return {
    label,
    inlined: () => false,
    figure: (box) => (box.parent && changeOf(box).withinNoise ? "" : formatRelativeChange(changeOf(box))),
    colour(box) {
      if (matches) return matches[functionOf(box.key)] ? matchColour : missColour;
      if (changeOf(box).withinNoise) return neutralColour;
      return changeColour(changeOf(box), dark, !box.members.some((node) => originNodes.has(node)));
    },
    describe(box) {
      const change = changeOf(box);
      const { before, after } = change;
      const times = `${formatTime(before)} → ${formatTime(after)}`;
      const lines = [
        label(box),
        `${times} (${formatTimeChange(after - before)}, ${formatRelativeChange(change)})`,
      ];
      if (!box.parent) return lines;
      return [...lines, change.withinNoise ? "within noise" : after > before ? "slower" : "faster"];
    },
  };
}
