// The rows of the timeline, and how busy each is over time.
import { passesFilter } from "./selection.js";

/** @typedef {import("./profile.js").Profile} Profile */

/**
 * @typedef {object} Track
 * @property {string} id "p3" for a process and "t7" for a thread; a row of spans has its thread's
 * @property {string} name
 * @property {string} number the pid or tid
 * @property {string} hint
 * @property {number} process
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
 * @param {Profile} profile
 * @param {string} id of a track
 * @returns {string | undefined}
 */
export function trackName({ processes, threads }, id) {
  const index = Number(id.slice(1));
  const [thread, process] = [threads[index], processes[index]];
  if (id.startsWith("t")) return thread && `the thread ${thread.name} (tid ${thread.tid})`;
  return process && `the process ${process.label} (pid ${process.pid})${id.startsWith("d") ? " and its children" : ""}`;
}

/**
 * A row for each process, then for each of its threads if it has several, in order of starting. Threads with
 * neither time nor spans are left out, unless their process crashed.
 * @param {Profile} profile
 * @param {import("./selection.js").Weights} overall
 * @param {boolean} hideIdle
 * @returns {Track[]}
 */
export function buildTracks(profile, overall, hideIdle) {
  const spans = spanRows(profile);
  // One that held nothing at the peak must still be there to choose.
  const allocators = new Set(overall.metric.heap ? profile.origins.threads : []);
  /** @type {number[][]} */
  const threadsByProcess = profile.processes.map(() => []);
  profile.threads.forEach(({ process, idle }, thread) => {
    const hasContent = overall.threads[thread] > 0 || spans[thread].length > 0 || allocators.has(thread);
    if (hasContent && !(hideIdle && idle)) threadsByProcess[process].push(thread);
  });
  return threadsByProcess.flatMap((threads, process) => {
    const { pid, label, command, crashed } = profile.processes[process];
    if (threads.length === 0 && !crashed) return [];
    /** @type {Track[]} */
    const tracks = [{ id: `p${process}`, name: label, number: `${pid}`, hint: command, process, nested: false, threads }];
    for (const thread of threads) {
      const { name, tid } = profile.threads[thread];
      const track = { id: `t${thread}`, name, number: `${tid}`, hint: name, process, nested: true, threads: [thread] };
      if (threads.length > 1) tracks.push(track);
      for (const row of spans[thread]) tracks.push({ ...track, spans: row });
    }
    return tracks;
  });
}

/**
 * @param {Track} track
 * @param {Float64Array} threadTimes
 */
export function trackTime({ threads }, threadTimes) {
  return threads.reduce((sum, thread) => sum + threadTimes[thread], 0);
}

/**
 * Processes by falling work, and the threads of each likewise, where one that is stuck comes before one that is idle.
 * Equals keep their order, so spans stay below their thread.
 * @param {Profile} profile
 * @param {Track[]} tracks
 * @param {Float64Array} work by thread
 */
export function busiestTracksFirst({ threads }, tracks, work) {
  const ofProcess = new Map(tracks.filter(({ nested }) => !nested).map((track) => [track.process, trackTime(track, work)]));
  const rank = (/** @type {Track} */ { process }) => ofProcess.get(process) ?? 0;
  return [...tracks].sort(
    (a, b) =>
      rank(b) - rank(a) ||
      a.process - b.process ||
      Number(a.nested) - Number(b.nested) ||
      work[b.threads[0]] - work[a.threads[0]] ||
      Number(threads[a.threads[0]].idle) - Number(threads[b.threads[0]].idle),
  );
}

/**
 * @param {Profile} profile
 * @param {string} value ids of tracks joined by "_", where "d3" stands for a process and all its descendants
 */
export function chosenTrackIds({ processes }, value) {
  const ids = new Set(value.split("_").filter(Boolean));
  processes.forEach(({ parent }, process) => {
    if (ids.has(`d${process}`) || ids.has(`d${parent}`)) ids.add(`d${process}`).add(`p${process}`);
  });
  return new Set([...ids].filter((id) => !id.startsWith("d")));
}

/**
 * @param {Profile} profile
 * @param {string} chosenTracks empty for all
 * @param {boolean} hideIdle
 * @returns {(thread: number) => boolean}
 */
export function threadChooser(profile, chosenTracks, hideIdle) {
  const ids = chosenTrackIds(profile, chosenTracks);
  const chosen = profile.threads.map(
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
