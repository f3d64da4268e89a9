// Time by line of source, whichever function the line was compiled into.
import { functionOf } from "./stack_tree.js";

/**
 * @typedef {object} HotLine
 * @property {number} file
 * @property {number} line
 * @property {number} time
 * @property {number} variance
 * @property {Map<number, number>} functions the time of each that has the line, as a template's instances do
 */

/**
 * A line has its self time, and the waits that began on it, which have no line of their own.
 * @param {import("./profile.js").Profile} profile
 * @param {import("./selection.js").Weights} weights
 * @returns {HotLine[]} heaviest first
 */
export function hottestLines({ tree, nodeFrames, frames, functionModules, modules }, { self, variances }) {
  const [times, spreads] = [0, 1].map(() => new Float64Array(frames.lines.length));
  for (let leaf = 1; leaf < tree.size; leaf++) {
    if (self[leaf] <= 0) continue;
    const isCode = modules[functionModules[functionOf(tree.keys[leaf])]]?.synthetic === false;
    const node = isCode || frames.files[nodeFrames[leaf]] >= 0 ? leaf : tree.parents[leaf];
    if (node <= 0) continue;
    times[nodeFrames[node]] += self[leaf];
    spreads[nodeFrames[node]] += variances?.self[leaf] ?? 0;
  }
  /** @type {Map<string, HotLine>} */
  const lines = new Map();
  times.forEach((time, frame) => {
    const [file, line, id] = [frames.files[frame], frames.lines[frame], frames.functions[frame]];
    if (time <= 0 || file < 0) return;
    const hot = lines.get(`${file}:${line}`) ?? { file, line, time: 0, variance: 0, functions: new Map() };
    lines.set(`${file}:${line}`, hot);
    hot.time += time;
    hot.variance += spreads[frame];
    hot.functions.set(id, (hot.functions.get(id) ?? 0) + time);
  });
  return [...lines.values()].sort((a, b) => b.time - a.time);
}
