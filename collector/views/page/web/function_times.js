// Time by function, caller, callee and line. However often one recurs in a stack, it counts once.
import { functionOf } from "./stack_tree.js";

/** @typedef {import("./profile.js").Profile} Profile */
/** @typedef {import("./selection.js").Weights} Weights */
/** @typedef {{self: Float64Array, total: Float64Array, kernel: Float64Array}} FunctionTimes */
/** @typedef {{self: number, total: number, innermost: number, countedUpTo: number}} Tally `innermost` is the total, less further calls of the function */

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
 * Under recursion, a sample counts for the caller of the outermost call and for the callee of the innermost,
 * as in CostTree of collector/analysis/call_tree.h.
 * @param {Profile} profile
 * @param {Weights} weights
 * @param {number} id
 */
export function functionBreakdown({ tree, nodeEnds, nodeFrames, frames }, weights, id) {
  /** @type {Map<number, number>} */
  const callers = new Map();
  /** @type {Map<number, number>} */
  const callees = new Map();
  /** @type {Map<number, Map<number, Tally>>} */
  const linesByFile = new Map();
  const calleeAbove = new Int32Array(tree.size).fill(-1);
  /** @type {{end: number, tally?: Tally}[]} */
  const openCalls = [];

  for (let node = 1; node < tree.size; node++) {
    if (weights.totals[node] <= 0) continue;
    const caller = functionOf(tree.keys[tree.parents[node]]);
    if (functionOf(tree.keys[node]) !== id) {
      const callee = caller === id ? functionOf(tree.keys[node]) : calleeAbove[tree.parents[node]];
      calleeAbove[node] = callee;
      if (callee >= 0 && weights.self[node] > 0) callees.set(callee, (callees.get(callee) ?? 0) + weights.self[node]);
      continue;
    }
    while (node >= (openCalls.at(-1)?.end ?? Infinity)) openCalls.pop();
    const outer = openCalls.at(-1);
    if (!outer && caller >= 0) callers.set(caller, (callers.get(caller) ?? 0) + weights.totals[node]);
    if (outer?.tally) outer.tally.innermost -= weights.totals[node];
    openCalls.push({ end: nodeEnds[node] });
    const [file, line] = [frames.files[nodeFrames[node]], frames.lines[nodeFrames[node]]];
    if (file < 0) continue;
    const lines = linesByFile.get(file) ?? new Map();
    const tally = lines.get(line) ?? { self: 0, total: 0, innermost: 0, countedUpTo: 0 };
    linesByFile.set(file, lines.set(line, tally));
    openCalls[openCalls.length - 1].tally = tally;
    tally.innermost += weights.totals[node];
    tally.self += weights.self[node];
    if (node < tally.countedUpTo) continue;
    tally.total += weights.totals[node];
    tally.countedUpTo = nodeEnds[node];
  }
  return { callers, callees, linesByFile };
}
