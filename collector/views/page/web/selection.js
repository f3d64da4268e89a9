// Turns the reader's filters into a weight for each stack.
import { formatSeconds, NS_PER_SECOND } from "./format.js";
import { countBlocks } from "./heap.js";
import { SampleState } from "./profile.js";
import { parseIndex } from "./view_state.js";

/** @typedef {import("./profile.js").Profile} Profile */
/** @typedef {import("./profile.js").Metric} Metric */
/** @typedef {{fromNs: number, toNs: number}} TimeRange an open end is infinite */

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
 * @property {Float64Array} labelSets by index plus one
 * @property {number} whole
 * @property {Weights} [variances] of a heap metric, unless it is exact; they add up as weights do
 * @property {number | null} [atNs] the moment of a heap metric
 * @property {boolean} [runsOn] what counts as leaked may yet be freed
 */

/** @typedef {(sample: number, weight: number, thread: number) => void} SampleVisitor */

/**
 * Any other name gives the metric that the page opens on.
 * @param {Profile} profile
 * @param {string} name
 */
export function metricNamed({ metrics, openingMetric }, name) {
  const names = metrics.map((metric) => metric.name);
  return metrics[names.indexOf(names.includes(name) ? name : openingMetric)];
}

/**
 * @param {string} value two times in seconds, as "1_2.5", of which one may be left out
 * @returns {TimeRange | null}
 */
export function parseRange(value) {
  const [fromNs, toNs] = value
    .split("_")
    .map((seconds, end) => (seconds ? Math.round(Number(seconds) * NS_PER_SECOND) : end ? Infinity : -Infinity));
  return fromNs < toNs && [fromNs, toNs].some(Number.isFinite) ? { fromNs, toNs } : null;
}

/** @param {TimeRange} range */
export function rangeValue({ fromNs, toNs }) {
  const value = `${formatSeconds(fromNs)}_${formatSeconds(toNs)}`;
  return parseRange(value) ? value : "";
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
  // The heap has no samples, so its timeline shows those of the CPU.
  if (metric.heap) metrics[0] = 1;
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
 * @param {Profile} profile
 * @param {Metric} metric
 * @returns {Weights}
 */
function noWeights({ tree, threads, labelSets }, metric) {
  return {
    metric,
    self: new Float64Array(tree.size),
    kernel: new Float64Array(tree.size),
    totals: new Float64Array(),
    threads: new Float64Array(threads.length),
    labelSets: new Float64Array(labelSets.length + 1),
    whole: 0,
  };
}

/**
 * @param {Profile} profile
 * @param {Weights} weights
 */
function withTotals({ tree }, weights) {
  const totals = tree.totals(weights.self);
  return { ...weights, totals, whole: totals[0] };
}

/**
 * A sampled block stands for the inverse of its chance in blocks.
 * @type {typeof weigh}
 */
function weighHeap(profile, filter, range, isChosen) {
  const { origins, blockSizes, blockChances } = profile;
  const { metric } = filter;
  const { counts, atNs, runsOn } = countBlocks(profile, metric, range, isChosen);
  const [weights, variances] = [noWeights(profile, metric), noWeights(profile, metric)];
  const chosen = profile.threads.map((_, thread) => isChosen(thread));
  counts.forEach((count, origin) => {
    if (count <= 0 || !filter.labelSets[origins.labelSets[origin] + 1]) return;
    const chance = blockChances[origins.kinds[origin]];
    const each = (metric.unit === "bytes" ? blockSizes[origins.kinds[origin]] : 1) / chance;
    weights.threads[origins.threads[origin]] += count * each;
    if (!chosen[origins.threads[origin]]) return;
    weights.self[origins.nodes[origin]] += count * each;
    weights.labelSets[origins.labelSets[origin] + 1] += count * each;
    variances.self[origins.nodes[origin]] += count * each * each * (1 - chance);
  });
  const isExact = blockChances.every((chance) => chance === 1);
  return { ...withTotals(profile, weights), variances: isExact ? undefined : withTotals(profile, variances), atNs, runsOn };
}

/**
 * A sample of a thread's time covers the interval that ends at it, and counts for the part in range.
 * @param {Profile} profile
 * @param {SampleFilter} filter
 * @param {TimeRange | null} range
 * @param {SampleVisitor} visit
 */
export function forEachSample({ samples, threads, metrics }, filter, range, visit) {
  if (filter.metric.heap) return;
  const { fromNs, toNs } = range ?? { fromNs: -Infinity, toNs: Infinity };
  threads.forEach(({ firstSample, endSample }, thread) => {
    for (let sample = firstSample; sample < endSample; sample++) {
      const end = samples.timesNs[sample];
      const value = samples.values[sample];
      const weight =
        samples.states[sample] === SampleState.none && !metrics[samples.metrics[sample]].isInterval
          ? value * Number(end > fromNs && end <= toNs)
          : Math.min(end, toNs) - Math.max(end - value, fromNs);
      if (weight > 0 && passesFilter(samples, sample, filter)) visit(sample, weight, thread);
    }
  });
}

/**
 * @param {Profile} profile
 * @param {SampleFilter} filter
 * @param {TimeRange | null} range
 * @param {(thread: number) => boolean} isChosen
 * @returns {Weights}
 */
export function weigh(profile, filter, range, isChosen) {
  if (filter.metric.heap) return weighHeap(profile, filter, range, isChosen);
  const { samples } = profile;
  const weights = noWeights(profile, filter.metric);
  const { self, kernel, threads, labelSets } = weights;
  const chosen = profile.threads.map((_, thread) => isChosen(thread));
  forEachSample(profile, filter, range, (sample, weight, thread) => {
    threads[thread] += weight;
    if (!chosen[thread]) return;
    self[samples.nodes[sample]] += weight;
    labelSets[samples.labelSets[sample] + 1] += weight;
    if (samples.states[sample] === SampleState.kernel) kernel[samples.nodes[sample]] += weight;
  });
  return withTotals(profile, weights);
}
