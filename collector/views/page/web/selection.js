// Turns the reader's filters into a weight for each stack.
import { NS_PER_SECOND } from "./format.js";
import { SampleState } from "./profile.js";
import { parseIndex, parseNumbers } from "./view_state.js";

/** @typedef {import("./profile.js").Profile} Profile */
/** @typedef {import("./profile.js").Metric} Metric */
/** @typedef {{fromNs: number, toNs: number}} TimeRange */

/**
 * @typedef {object} SampleFilter
 * @property {Metric} metric
 * @property {Uint8Array} metrics whether the samples of each count in it
 * @property {Uint8Array} labelSets whether each set passes, by its index plus one
 */

/**
 * @typedef {object} Weights
 * @property {Metric} metric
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
 * @param {Metric} metric
 * @param {string} labelValue the index of a label, or empty for all samples
 * @returns {SampleFilter}
 */
export function sampleFilter(profile, metric, labelValue) {
  const label = parseIndex(labelValue, profile.labels.length);
  const sets = [[], ...profile.labelSets];
  const labelSets = Uint8Array.from(sets, (set) => Number(label < 0 || set.includes(label)));
  const metrics = new Uint8Array(profile.metrics.length);
  for (let id = profile.metrics.indexOf(metric); id >= 0; id = profile.metrics[id].includes) metrics[id] = 1;
  return { metric, metrics, labelSets };
}

/**
 * @param {Profile["samples"]} samples
 * @param {number} sample
 * @param {SampleFilter} filter
 */
export function passesFilter(samples, sample, filter) {
  return filter.metrics[samples.metrics[sample]] === 1 && filter.labelSets[samples.labelSets[sample] + 1] === 1;
}

/**
 * A sample of a thread's time covers the interval that ends at it, and counts for the part in range.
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
      const value = samples.values[sample];
      const weight =
        samples.states[sample] === SampleState.none && !profile.metrics[samples.metrics[sample]].isInterval
          ? value * Number(end > fromNs && end <= toNs)
          : Math.min(end, toNs) - Math.max(end - value, fromNs);
      if (weight <= 0 || !passesFilter(samples, sample, filter)) continue;
      threads[thread] += weight;
      if (!chosen) continue;
      self[samples.nodes[sample]] += weight;
      if (samples.states[sample] === SampleState.kernel) kernel[samples.nodes[sample]] += weight;
    }
  });
  const totals = tree.totals(self);
  return { metric: filter.metric, self, kernel, totals, threads, whole: totals[0] };
}
