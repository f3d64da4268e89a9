// Time by function, caller, callee and line. However often one recurs in a stack, it counts once.
import { functionOf } from "./stack_tree.js";

/** @typedef {import("./profile.js").Profile} Profile */
/** @typedef {import("./selection.js").Weights} Weights */
/** @typedef {{self: Float64Array, total: Float64Array, kernel: Float64Array}} FunctionTimes */
/** @typedef {{self: number, total: number, countedUpTo: number}} Tally */

/**
 * @param {Profile} profile
 * @param {Weights} weights
 * @returns {FunctionTimes}
 */
export function functionTimes({ tree, nodeEnds, functionNames }, weights) {
  const [self, total, kernel] = [0, 1, 2].map(() => new Float64Array(functionNames.length));
  const countedUpTo = new Int32Array(functionNames.length);
  for (let node = 1; node < tree.size; node++) {
    const id = functionOf(tree.keys[node]);
    self[id] += weights.self[node];
    kernel[id] += weights.kernel[node];
    if (node < countedUpTo[id]) continue;
    total[id] += weights.totals[node];
    countedUpTo[id] = nodeEnds[node];
  }
  return { self, total, kernel };
}

/**
 * @param {Profile} profile
 * @param {Weights} weights
 * @param {number} id
 */
export function functionBreakdown({ tree, nodeEnds, nodeFrames, frames }, weights, id) {
  /** @type {Map<number, Tally>} */
  const callers = new Map();
  /** @type {Map<number, Tally>} */
  const callees = new Map();
  /** @type {Map<number, Map<number, Tally>>} */
  const linesByFile = new Map();

  /** @type {(tallies: Map<number, Tally>, key: number, node: number) => void} */
  const count = (tallies, key, node) => {
    const tally = tallies.get(key) ?? { self: 0, total: 0, countedUpTo: 0 };
    tallies.set(key, tally);
    tally.self += weights.self[node];
    if (node < tally.countedUpTo) return;
    tally.total += weights.totals[node];
    tally.countedUpTo = nodeEnds[node];
  };

  for (let node = 1; node < tree.size; node++) {
    if (weights.totals[node] <= 0) continue;
    const callee = functionOf(tree.keys[node]);
    const caller = functionOf(tree.keys[tree.parents[node]]);
    if (caller === id) count(callees, callee, node);
    if (callee !== id) continue;
    if (caller >= 0) count(callers, caller, node);
    const file = frames.files[nodeFrames[node]];
    if (file < 0) continue;
    const lines = linesByFile.get(file) ?? new Map();
    linesByFile.set(file, lines);
    count(lines, frames.lines[nodeFrames[node]], node);
  }
  return { callers, callees, linesByFile };
}
