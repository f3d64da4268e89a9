// The rows of the timeline, and how busy each is over time.
import { passesFilter } from "./selection.js";

/** @typedef {import("./profile.js").Profile} Profile */

/**
 * @typedef {object} Track
 * @property {string} id "p3" for a process and "t7" for a thread; a row of spans has its thread's
 * @property {string} name
 * @property {string} number the pid or tid
 * @property {string} hint
 * @property {boolean} nested
 * @property {number[]} threads
 * @property {number[]} [spans] in order of starting
 */

// Spans nested deeper share the last row, so that recursion cannot bury the other threads.
const MOST_SPAN_ROWS = 8;
// About two screens of the timeline; with more, the threads that matter would be lost among the rest.
const MOST_THREADS_IN_START_ORDER = 16;
export const STATE_COUNT = 4;

/**
 * Each thread's spans in rows where none overlap; marks have the first row to themselves.
 * @param {Profile} profile
 * @returns {number[][][]} by thread, then row
 */
function spanRows({ spans, threads }) {
  /** @type {number[][][]} */
  const rows = threads.map(() => [[]]);
  const order = [...spans.threads.keys()];
  order.sort((a, b) => spans.startsNs[a] - spans.startsNs[b] || spans.lengthsNs[b] - spans.lengthsNs[a]);
  /** @type {(row: number[]) => number} */
  const endOf = (row) => spans.startsNs[row[row.length - 1]] + spans.lengthsNs[row[row.length - 1]];
  for (const span of order) {
    const own = rows[spans.threads[span]];
    let row = spans.instant[span] ? 0 : 1;
    while (row > 0 && row < MOST_SPAN_ROWS && own[row] && endOf(own[row]) > spans.startsNs[span]) row++;
    (own[row] ??= []).push(span);
  }
  return rows.map((own) => own.filter((row) => row.length > 0));
}

/**
 * @param {Profile} profile
 * @param {string} order "busiest", "start", or empty to let the number of threads decide
 */
export function isBusiestFirst(profile, order) {
  return order ? order === "busiest" : profile.threads.length > MOST_THREADS_IN_START_ORDER;
}

/**
 * A row for each process, then for each of its threads if it has several. Threads with neither
 * time nor spans are left out.
 * @param {Profile} profile
 * @param {Float64Array} threadTimes over the whole recording
 * @param {boolean} hideIdle
 * @param {boolean} busiestFirst or else in order of starting
 * @returns {Track[]}
 */
export function buildTracks(profile, threadTimes, hideIdle, busiestFirst) {
  const spans = spanRows(profile);
  /** @type {number[][]} */
  const threadsByProcess = profile.processes.map(() => []);
  profile.threads.forEach(({ process, idle }, thread) => {
    const hasContent = threadTimes[thread] > 0 || spans[thread].length > 0;
    if (hasContent && !(hideIdle && idle)) threadsByProcess[process].push(thread);
  });
  const processes = [...profile.processes.keys()];
  if (busiestFirst) {
    const times = threadsByProcess.map((threads) =>
      threads.reduce((sum, thread) => sum + threadTimes[thread], 0),
    );
    processes.sort((a, b) => times[b] - times[a]);
    for (const threads of threadsByProcess) threads.sort((a, b) => threadTimes[b] - threadTimes[a]);
  }
  return processes.flatMap((process) => {
    const { pid, name, command } = profile.processes[process];
    const threads = threadsByProcess[process];
    if (threads.length === 0) return [];
    /** @type {Track[]} */
    const tracks = [{ id: `p${process}`, name, number: `${pid}`, hint: command, nested: false, threads }];
    for (const thread of threads) {
      const { name: threadName, tid } = profile.threads[thread];
      const track = {
        id: `t${thread}`,
        name: threadName,
        number: `${tid}`,
        hint: threadName,
        nested: true,
        threads: [thread],
      };
      if (threads.length > 1) tracks.push(track);
      for (const row of spans[thread]) tracks.push({ ...track, spans: row });
    }
    return tracks;
  });
}

/**
 * @param {Profile} profile
 * @param {string} chosenTracks ids joined by "_"; empty for all
 * @param {boolean} hideIdle
 * @returns {(thread: number) => boolean}
 */
export function threadChooser({ threads }, chosenTracks, hideIdle) {
  const ids = new Set(chosenTracks.split("_"));
  const chosen = threads.map(
    ({ idle, process }, thread) =>
      !(hideIdle && idle) && (!chosenTracks || ids.has(`t${thread}`) || ids.has(`p${process}`)),
  );
  return (thread) => chosen[thread];
}

/**
 * The mean number of threads in each state, for equal slices of a period.
 * @param {Profile} profile
 * @param {number[]} threads
 * @param {import("./selection.js").SampleFilter} filter
 * @param {import("./selection.js").TimeRange} period
 * @param {number} slices
 * @returns {Float64Array} at slice * STATE_COUNT + state
 */
export function activity(profile, threads, filter, period, slices) {
  const { samples } = profile;
  const levels = new Float64Array(slices * STATE_COUNT);
  const slicesPerNs = slices / (period.toNs - period.fromNs);
  for (const thread of threads) {
    const { firstSample, endSample } = profile.threads[thread];
    for (let sample = firstSample; sample < endSample; sample++) {
      if (samples.states[sample] >= STATE_COUNT || !passesFilter(samples, sample, filter)) continue;
      const time = samples.timesNs[sample] - period.fromNs;
      const from = Math.max(0, (time - samples.values[sample]) * slicesPerNs);
      const to = Math.min(slices, time * slicesPerNs);
      for (let slice = Math.floor(from); slice < to; slice++) {
        levels[slice * STATE_COUNT + samples.states[sample]] +=
          Math.min(to, slice + 1) - Math.max(from, slice);
      }
    }
  }
  return levels;
}
