// Turns the reader's filters into a weight for each stack.
import { NS_PER_SECOND } from "./format.js";
import { SampleState } from "./profile.js";
import { parseIndex, parseNumbers } from "./view_state.js";

/** @typedef {import("./profile.js").Profile} Profile */
/** @typedef {{fromNs: number, toNs: number}} TimeRange */

/**
 * @typedef {object} SampleFilter
 * @property {boolean} wall
 * @property {Uint8Array} labelSets whether each set passes, by its index plus one
 */

/**
 * @typedef {object} Weights
 * @property {Float64Array} self by node
 * @property {Float64Array} kernel the part of self spent in the kernel
 * @property {Float64Array} totals by node, with all below it
 * @property {Float64Array} threads by thread, chosen or not
 * @property {number} whole
 */

/**
 * @param {string} value two times in seconds
 * @returns {TimeRange | null}
 */
export function parseRange(value) {
  const [fromNs, toNs] = parseNumbers(value).map((seconds) => Math.round(seconds * NS_PER_SECOND));
  return fromNs < toNs && Number.isFinite(toNs - fromNs) ? { fromNs, toNs } : null;
}

/** @param {TimeRange | null} range */
export function rangeValue(range) {
  return range ? [range.fromNs, range.toNs].map((ns) => Math.round(ns) / NS_PER_SECOND).join("_") : "";
}

/**
 * @param {Profile} profile
 * @param {boolean} wall
 * @param {string} labelValue the index of a label, or empty for all samples
 * @returns {SampleFilter}
 */
export function sampleFilter(profile, wall, labelValue) {
  const label = parseIndex(labelValue, profile.labels.length);
  const sets = [[], ...profile.labelSets];
  return { wall, labelSets: Uint8Array.from(sets, (set) => Number(label < 0 || set.includes(label))) };
}

/**
 * @param {Profile["samples"]} samples
 * @param {number} sample
 * @param {SampleFilter} filter
 */
export function passesFilter(samples, sample, filter) {
  const counts = filter.wall || samples.states[sample] <= SampleState.kernel;
  return counts && filter.labelSets[samples.labelSets[sample] + 1] === 1;
}

/**
 * A sample covers the interval of its weight that ends at its time, and counts for the part in range.
 * @param {Profile} profile
 * @param {SampleFilter} filter
 * @param {TimeRange | null} range
 * @param {(thread: number) => boolean} isChosen
 * @returns {Weights}
 */
export function weigh(profile, filter, range, isChosen) {
  const { samples, tree } = profile;
  const { fromNs, toNs } = range ?? { fromNs: -Infinity, toNs: Infinity };
  const self = new Float64Array(tree.size);
  const kernel = new Float64Array(tree.size);
  const threads = new Float64Array(profile.threads.length);
  profile.threads.forEach(({ firstSample, endSample }, thread) => {
    const chosen = isChosen(thread);
    for (let sample = firstSample; sample < endSample; sample++) {
      const end = samples.timesNs[sample];
      const weight = Math.min(end, toNs) - Math.max(end - samples.weightsNs[sample], fromNs);
      if (weight <= 0 || !passesFilter(samples, sample, filter)) continue;
      threads[thread] += weight;
      if (!chosen) continue;
      self[samples.nodes[sample]] += weight;
      if (samples.states[sample] === SampleState.kernel) kernel[samples.nodes[sample]] += weight;
    }
  });
  const totals = tree.totals(self);
  return { self, kernel, totals, threads, whole: totals[0] };
}
