// The profile as collector/views/page/profile_page.cpp writes it.
import { baseName } from "./format.js";
import { readMemory } from "./heap.js";
import { embeddedColumns, embeddedJson } from "./payload.js";
import { keyOf, StackTree } from "./stack_tree.js";

/** The values of SampleState in collector/profile/profile.h. */
export const SampleState = { user: 0, kernel: 1, waiting: 2, runnable: 3, none: 4 };

/**
 * @typedef {object} ProfileText
 * @property {import("./shell.js").Heading} heading
 * @property {import("./shell.js").Heading} foldedHeading without the interpreter's frames
 * @property {boolean} opensFolded
 * @property {number} durationNs
 * @property {Metric[]} metrics
 * @property {string} openingMetric its name
 * @property {boolean} hasSource
 * @property {{path: string, synthetic: boolean}[]} modules
 * @property {string[]} functionNames
 * @property {string[]} functionQualifiers what tells a function from others of its name in its module
 * @property {string[]} functionPlaces such as "job.py:9" for a script's function; else empty
 * @property {{path: string, isFile: boolean, isNewer: boolean, lines: Record<number, string>}[]} files
 * @property {{pid: number, name: string, command: string}[]} processes
 * @property {Thread[]} threads
 * @property {string[]} labels each "key=value"
 * @property {number[][]} labelSets
 * @property {string[]} spanNames
 * @property {{fromNs?: number, toNs?: number}} exportedRange
 * @property {number[]} blockSizes by kind of sampled block
 * @property {number[]} blockChances that which such a block had of being sampled
 * @property {string} peakBias a sentence
 */

/**
 * @typedef {object} Metric
 * @property {string} name
 * @property {string} title
 * @property {"count" | "nanoseconds" | "bytes"} unit
 * @property {boolean} isInterval
 * @property {"" | "allocated" | "allocations" | "peak" | "leaked" | "live"} heap what it measures there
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

/** @typedef {Awaited<ReturnType<typeof loadProfiles>>["whole"]} Profile */

/**
 * The profile with all its frames and, if it has scripts, without the interpreter's. The order of the columns
 * here is that in which they were written.
 */
export async function loadProfiles() {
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
  const wholePaths = readPaths(columns, frames);
  const foldedPaths = readPaths(columns, frames);
  const foldedNodes = columns.indexes();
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
  const memory = readMemory(columns);

  for (const { firstSample, endSample } of text.threads) {
    let microseconds = 0;
    for (let sample = firstSample; sample < endSample; sample++) {
      microseconds += samples.timesNs[sample];
      samples.timesNs[sample] = 1000 * microseconds;
    }
  }
  const moduleNames = text.modules.map(({ path, synthetic }) => (synthetic ? "" : baseName(path)));
  const functionOrigins = text.functionQualifiers.map(
    (qualifier, id) =>
      text.functionPlaces[id] || (moduleNames[functionModules[id]] ?? "") + (qualifier && ` (${qualifier})`),
  );
  // For where there is no room for the origin. A script's "<module>" says nothing by itself.
  const functionLabels = text.functionNames.map((name, id) =>
    text.functionPlaces[id] && text.functionQualifiers[id] ? `${name} (${text.functionPlaces[id]})` : name,
  );
  const whole = {
    ...text,
    ...wholePaths,
    ...memory,
    functionModules,
    truncationMarks,
    frames,
    functionOrigins,
    functionLabels,
    samples,
    spans,
  };
  if (foldedNodes.length === 0) return { whole, folded: null };
  /** @type {<Rows extends {nodes: Int32Array}>(rows: Rows) => Rows} */
  const fold = (rows) => ({ ...rows, nodes: rows.nodes.map((node) => foldedNodes[node]) });
  const foldedRows = { samples: fold(samples), origins: fold(memory.origins) };
  return { whole, folded: { ...whole, ...foldedPaths, heading: text.foldedHeading, ...foldedRows } };
}

/**
 * @param {import("./payload.js").ColumnReader} columns
 * @param {{functions: Int32Array, inlined: Float64Array}} frames
 */
function readPaths(columns, frames) {
  const parents = columns.indexes().map((distance, node) => node - distance);
  const nodeFrames = columns.indexes();
  const keys = nodeFrames.map((frame) =>
    frame < 0 ? -1 : keyOf(frames.functions[frame], frames.inlined[frame] > 0),
  );
  return { tree: new StackTree(parents, keys), nodeFrames, nodeEnds: subtreeEnds(parents) };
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
