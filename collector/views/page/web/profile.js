// The profile as collector/views/page/profile_page.cpp writes it.
import { baseName } from "./format.js";
import { embeddedColumns, embeddedJson } from "./payload.js";
import { keyOf, StackTree } from "./stack_tree.js";

/** The values of SampleState in collector/profile/profile.h. */
export const SampleState = { user: 0, kernel: 1, waiting: 2, runnable: 3, none: 4 };

/**
 * @typedef {object} ProfileText
 * @property {import("./shell.js").Heading} heading
 * @property {number} durationNs
 * @property {Metric[]} metrics
 * @property {string} openingMetric its name
 * @property {boolean} hasSource
 * @property {{path: string, synthetic: boolean}[]} modules
 * @property {string[]} functionNames
 * @property {string[]} functionQualifiers what tells a function from others of its name in its module
 * @property {{path: string, isNewer: boolean, lines: Record<number, string>}[]} files
 * @property {{pid: number, name: string, command: string}[]} processes
 * @property {Thread[]} threads
 * @property {string[]} labels each "key=value"
 * @property {number[][]} labelSets
 * @property {string[]} spanNames
 */

/**
 * @typedef {object} Metric
 * @property {string} name
 * @property {string} title
 * @property {"count" | "nanoseconds" | "bytes"} unit
 * @property {boolean} isInterval
 * @property {number} includes an earlier metric whose samples count in this one too, or -1
 */

/**
 * @typedef {object} Thread its samples are a run of rows in the sample columns
 * @property {number} process
 * @property {number} tid
 * @property {string} name
 * @property {number} startNs
 * @property {number} endNs
 * @property {boolean} idle
 * @property {number} firstSample
 * @property {number} endSample
 */

/** @typedef {Awaited<ReturnType<typeof loadProfile>>} Profile */

/** The order of the columns here is that in which they were written. */
export async function loadProfile() {
  /** @type {ProfileText} */
  const text = embeddedJson();
  const columns = await embeddedColumns();
  const functionModules = columns.indexes();
  const truncationMarks = columns.amounts();
  const frames = {
    functions: columns.indexes(),
    inlined: columns.amounts(),
    files: columns.indexes(),
    lines: columns.amounts(),
  };
  const parents = columns.indexes().map((distance, node) => node - distance);
  const nodeFrames = columns.indexes();
  const samples = {
    timesNs: columns.amounts(),
    values: columns.amounts(),
    nodes: columns.indexes(),
    labelSets: columns.indexes(),
    states: columns.indexes(),
    metrics: columns.indexes(),
  };
  const spans = {
    threads: columns.indexes(),
    names: columns.indexes(),
    startsNs: columns.amounts(),
    lengthsNs: columns.amounts(),
    instant: columns.amounts(),
  };

  for (const { firstSample, endSample } of text.threads) {
    let microseconds = 0;
    for (let sample = firstSample; sample < endSample; sample++) {
      microseconds += samples.timesNs[sample];
      samples.timesNs[sample] = 1000 * microseconds;
    }
  }
  const keys = nodeFrames.map((frame) =>
    frame < 0 ? -1 : keyOf(frames.functions[frame], frames.inlined[frame] > 0),
  );
  const moduleNames = text.modules.map(({ path, synthetic }) => (synthetic ? "" : baseName(path)));
  const functionOrigins = text.functionQualifiers.map(
    (qualifier, id) => (moduleNames[functionModules[id]] ?? "") + (qualifier && ` (${qualifier})`),
  );
  return {
    ...text,
    functionModules,
    truncationMarks,
    frames,
    functionOrigins,
    tree: new StackTree(parents, keys),
    nodeFrames,
    nodeEnds: subtreeEnds(parents),
    samples,
    spans,
  };
}

/**
 * Nodes come in depth-first order, so those below a node run from it up to its end.
 * @param {Int32Array} parents
 */
function subtreeEnds(parents) {
  const ends = new Int32Array(parents.length);
  for (let node = parents.length - 1; node > 0; node--) {
    ends[node] ||= node + 1;
    ends[parents[node]] ||= ends[node];
  }
  return ends;
}
