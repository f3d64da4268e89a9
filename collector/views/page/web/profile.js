// The profile as collector/views/page/profile_page.cpp writes it.
import { baseName } from "./format.js";
import { readMemory } from "./heap.js";
import { embeddedColumns, embeddedJson } from "./payload.js";
import { keyOf, StackTree, subtreeEnds } from "./stack_tree.js";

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
 * @property {{ownCode: boolean, hideInlined: boolean, mergeTemplates: boolean, fullNames: boolean}} opensWith
 * @property {string[]} functionNames whole
 * @property {string[]} shortNames empty where that is the whole name
 * @property {{instances: number[], name: string, shortName: string, qualifier: string}[]} templates
 * @property {string[]} functionQualifiers what tells a function from others of its name in its module
 * @property {string[]} functionPlaces such as "job.py:9" for a script's function; else empty
 * @property {{path: string, isFile: boolean, isNewer: boolean, lines: Record<number, string>}[]} files
 * @property {{pid: number, name: string, label: string, command: string, parent: number, ending: string,
 *     crashed: boolean, failed: boolean}[]} processes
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

/** @typedef {Awaited<ReturnType<typeof loadProfiles>>} Profiles */
/** @typedef {Profiles["whole"]} Profile */
/** @typedef {ReturnType<typeof pathsOf>} Paths */

/**
 * The profile with all its frames and, if it has scripts, its stacks without the interpreter's. The order of the
 * columns here is that in which they were written.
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
    own: columns.amounts(),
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
  const shortNames = text.shortNames.map((name, id) => name || text.functionNames[id]);
  const whole = {
    ...text,
    ...wholePaths,
    ...memory,
    ...functionNaming({ ...text, functionModules }, shortNames),
    shortNames,
    // What each function counts as.
    shownFunctions: Int32Array.from(shortNames.keys()),
    derivation: /** @type {import("./flame_zoom.js").Derivation | undefined} */ (undefined),
    functionModules,
    truncationMarks,
    frames,
    samples,
    spans,
  };
  const folded = foldedNodes.length > 0 ? { ...foldedPaths, heading: text.foldedHeading, leaves: foldedNodes } : null;
  return { whole, folded };
}

/**
 * @param {Pick<ProfileText, "modules" | "functionQualifiers" | "functionPlaces"> & {functionModules: Int32Array}} profile
 * @param {string[]} shownNames
 */
export function functionNaming({ modules, functionModules, functionQualifiers, functionPlaces }, shownNames) {
  const moduleNames = modules.map(({ path, synthetic }) => (synthetic ? "" : baseName(path)));
  return {
    shownNames,
    functionOrigins: functionQualifiers.map(
      (qualifier, id) => functionPlaces[id] || (moduleNames[functionModules[id]] ?? "") + (qualifier && ` (${qualifier})`),
    ),
    // For where there is no room for the origin. A script's "<module>" says nothing by itself.
    functionLabels: shownNames.map((name, id) =>
      functionPlaces[id] && functionQualifiers[id] ? `${name} (${functionPlaces[id]})` : name,
    ),
  };
}

/**
 * @param {Int32Array} parents in depth-first order
 * @param {Int32Array} nodeFrames
 * @param {{functions: Int32Array, inlined: Float64Array}} frames
 */
export function pathsOf(parents, nodeFrames, frames) {
  const keys = nodeFrames.map((frame) =>
    frame < 0 ? -1 : keyOf(frames.functions[frame], frames.inlined[frame] > 0),
  );
  return { tree: new StackTree(parents, keys), nodeFrames, nodeEnds: subtreeEnds(parents) };
}

/**
 * @param {import("./payload.js").ColumnReader} columns
 * @param {Parameters<typeof pathsOf>[2]} frames
 */
function readPaths(columns, frames) {
  const parents = columns.indexes().map((distance, node) => node - distance);
  return pathsOf(parents, columns.indexes(), frames);
}
