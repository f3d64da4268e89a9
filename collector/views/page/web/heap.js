// The heap metrics of a range of time, by the rules of collector/analysis/heap.h.

/** @typedef {import("./profile.js").Profile} Profile */
/** @typedef {import("./profile.js").Metric} Metric */
/** @typedef {import("./selection.js").TimeRange} TimeRange */
/** @typedef {ReturnType<typeof readLevels>} Levels each process's bytes from a moment on, in order of time */

/** The values of Ending in collector/profile/profile.h. */
const Ending = { none: 0, exited: 1, replaced: 2, killed: 3 };

/** @param {import("./payload.js").ColumnReader} columns */
function readTimes(columns) {
  let ns = 0;
  return columns.amounts().map((step) => (ns += step));
}

/** @param {import("./payload.js").ColumnReader} columns */
function readLevels(columns) {
  return { timesNs: readTimes(columns), processes: columns.indexes(), bytes: columns.amounts() };
}

/**
 * What collector/views/page/page_memory.cpp writes.
 * @param {import("./payload.js").ColumnReader} columns
 */
export function readMemory(columns) {
  return {
    lives: { startsNs: columns.amounts(), endsNs: columns.amounts(), endings: columns.indexes(), runs: columns.indexes() },
    heapLevels: readLevels(columns),
    residentLevels: readLevels(columns),
    changes: {
      timesNs: readTimes(columns),
      origins: columns.indexes(),
      allocated: columns.amounts(),
      gained: columns.amounts(),
      lost: columns.amounts(),
    },
    origins: {
      threads: columns.indexes(),
      nodes: columns.indexes(),
      labelSets: columns.indexes(),
      kinds: columns.indexes(),
    },
  };
}

/**
 * For each process, whether any of its threads is chosen.
 * @param {Profile} profile
 * @param {(thread: number) => boolean} isChosen
 */
export function chosenProcesses({ processes, threads }, isChosen) {
  const chosen = new Uint8Array(processes.length);
  threads.forEach(({ process }, thread) => (chosen[process] |= Number(isChosen(thread))));
  return chosen;
}

/**
 * @param {Profile} profile
 * @param {Uint8Array} chosen by process
 * @param {TimeRange} range
 * @returns {Map<number, number>} by run
 */
function peakTimes({ heapLevels: levels, lives }, chosen, { fromNs, toNs }) {
  /** @type {Map<number, {bytes: number, most: number, sinceNs: number, peakNs: number}>} */
  const runs = new Map();
  const held = new Float64Array(chosen.length);
  /** @param {{bytes: number, most: number, sinceNs: number, peakNs: number}} run */
  const compare = (run) => run.bytes > run.most && Object.assign(run, { most: run.bytes, peakNs: run.sinceNs });
  for (let level = 0; level < levels.timesNs.length && levels.timesNs[level] <= toNs; level++) {
    const process = levels.processes[level];
    if (!chosen[process]) continue;
    const ns = Math.max(levels.timesNs[level], fromNs);
    const run = runs.get(lives.runs[process]) ?? { bytes: 0, most: -1, sinceNs: ns, peakNs: ns };
    runs.set(lives.runs[process], run);
    if (run.sinceNs !== ns) compare(run);
    run.sinceNs = ns;
    run.bytes += levels.bytes[level] - held[process];
    held[process] = levels.bytes[level];
  }
  runs.forEach(compare);
  return new Map([...runs].map(([id, { peakNs }]) => [id, peakNs]));
}

/**
 * @param {Profile} profile
 * @param {Uint8Array} chosen by process
 * @param {TimeRange} range
 * @returns {Map<number, number>} by run
 */
function closingTimes({ lives }, chosen, { toNs }) {
  const isGiven = toNs < Infinity;
  /** @type {Map<number, number>} */
  const times = new Map();
  lives.runs.forEach((run, process) => {
    if (isGiven ? lives.startsNs[process] > toNs : !chosen[process]) return;
    times.set(run, Math.min(Math.max(times.get(run) ?? 0, lives.endsNs[process]), toNs));
  });
  return isGiven ? new Map([...times].sort((a, b) => b[0] - a[0]).slice(0, 1)) : times;
}

/**
 * The time at which each process's blocks are looked at, and words for it.
 * @param {Profile} profile
 * @param {Metric} metric
 * @param {Uint8Array} chosen by process
 * @param {TimeRange} range
 */
function momentsOf(profile, { heap }, chosen, range) {
  const { endsNs, endings, runs } = profile.lives;
  const byRun = heap === "leaked" ? new Map() : (heap === "peak" ? peakTimes : closingTimes)(profile, chosen, range);
  const moments = endsNs.map((endNs, process) => {
    if (endNs < range.fromNs) return -1;
    if (heap === "leaked")
      return endings[process] === Ending.replaced && endNs <= range.toNs ? -1 : Math.min(endNs, range.toNs);
    const ns = byRun.get(runs[process]) ?? -1;
    return ns <= endNs ? ns : -1;
  });
  return { moments, atNs: byRun.size === 1 ? [...byRun.values()][0] : null };
}

/**
 * How many sampled blocks of each origin count in a heap metric.
 * @param {Profile} profile
 * @param {Metric} metric
 * @param {TimeRange | null} chosenRange
 * @param {(thread: number) => boolean} isChosen
 * @returns {{counts: Float64Array, atNs: number | null, runsOn: boolean}} with the moment if it is one for all, and
 *     whether blocks that count as leaked are of a process that was still running
 */
export function countBlocks(profile, metric, chosenRange, isChosen) {
  const { changes, origins, threads, exportedRange, lives } = profile;
  const range = {
    fromNs: Math.max(chosenRange?.fromNs ?? -Infinity, exportedRange.fromNs ?? -Infinity),
    toNs: Math.min(chosenRange?.toNs ?? Infinity, exportedRange.toNs ?? Infinity),
  };
  const counts = new Float64Array(origins.nodes.length);
  if (range.fromNs >= range.toNs) return { counts, atNs: null, runsOn: false };
  if (metric.heap === "allocated" || metric.heap === "allocations") {
    changes.timesNs.forEach((ns, row) => {
      if (ns > range.fromNs && ns <= range.toNs) counts[changes.origins[row]] += changes.allocated[row];
    });
    return { counts, atNs: null, runsOn: false };
  }
  const { moments, atNs } = momentsOf(profile, metric, chosenProcesses(profile, isChosen), range);
  changes.timesNs.forEach((ns, row) => {
    const origin = changes.origins[row];
    if (ns <= moments[threads[origins.threads[origin]].process]) counts[origin] += changes.gained[row] - changes.lost[row];
  });
  const runsOn =
    metric.heap === "leaked" &&
    origins.threads.some((thread, origin) => {
      const { process } = threads[thread];
      const wasRunning = lives.endings[process] === Ending.none || moments[process] < lives.endsNs[process];
      return counts[origin] > 0 && isChosen(thread) && wasRunning;
    });
  return { counts, atNs, runsOn };
}

/**
 * The most that the chosen processes held together, for equal slices of a period.
 * @param {Levels} levels
 * @param {Uint8Array} chosen by process
 * @param {TimeRange} period
 * @param {number} slices
 */
export function highestLevels({ timesNs, processes, bytes }, chosen, { fromNs, toNs }, slices) {
  const highest = new Float64Array(slices);
  const held = new Float64Array(chosen.length);
  const slicesPerNs = slices / (toNs - fromNs);
  let total = 0;
  timesNs.forEach((ns, level) => {
    if (chosen[processes[level]]) total += bytes[level] - held[processes[level]];
    held[processes[level]] = bytes[level];
    const nextNs = timesNs[level + 1] ?? ns;
    if (nextNs === ns) return;
    const end = Math.min(slices, (nextNs - fromNs) * slicesPerNs);
    for (let slice = Math.max(0, Math.floor((ns - fromNs) * slicesPerNs)); slice < end; slice++)
      highest[slice] = Math.max(highest[slice], total);
  });
  return highest;
}
