// A profile with frames left out or merged, by the rules of collector/analysis/frame_fold.h. Which frames are the
// user's, and which functions are one template, is decided there too.
import { functionNaming, pathsOf } from "./profile.js";

/** @typedef {import("./profile.js").Profile} Profile */
/** @typedef {import("./profile.js").Profiles} Profiles */
/** @typedef {import("./profile.js").Paths} Paths */
/** @typedef {{foldsInterpreter: boolean, ownCode: boolean, hideInlined: boolean, mergeTemplates: boolean}} FrameChoices */

/**
 * For each node, whether the stack that ends there has a frame that passes.
 * @param {Paths} paths
 * @param {(frame: number) => boolean} passes
 */
export function stacksWithFrame({ tree, nodeFrames }, passes) {
  const has = new Uint8Array(tree.size);
  for (let node = 1; node < tree.size; node++) has[node] = has[tree.parents[node]] || Number(passes(nodeFrames[node]));
  return has;
}

/**
 * Siblings that become alike stay apart, as every view sums nodes by function anyway.
 * @param {Profiles} profiles
 * @param {FrameChoices} choices
 * @returns {{parents: Int32Array, nodeFrames: Int32Array, leaves: Int32Array}} the last by node of the whole tree
 */
function keptNodes({ whole, folded }, { foldsInterpreter, ownCode, hideInlined }) {
  const { frames, truncationMarks } = whole;
  const parents = [-1];
  const nodeFrames = [-1];
  /** @type {(paths: Paths, keeps: (frame: number, node: number) => boolean) => Int32Array} */
  const copy = (paths, keeps) => {
    const places = new Int32Array(paths.tree.size);
    for (let node = 1; node < places.length; node++) {
      places[node] = places[paths.tree.parents[node]];
      if (!keeps(paths.nodeFrames[node], node)) continue;
      parents.push(places[node]);
      places[node] = nodeFrames.push(paths.nodeFrames[node]) - 1;
    }
    return places;
  };
  const isShown = (/** @type {number} */ frame) => !(hideInlined && frames.inlined[frame]);
  const isOwn = (/** @type {number} */ frame) => ownCode && frames.own[frame] > 0 && isShown(frame);

  const fold = foldsInterpreter ? folded : null;
  const restRunsOwnCode = stacksWithFrame(fold ?? whole, isOwn);
  const rest = copy(fold ?? whole, (frame, node) => isShown(frame) && !restRunsOwnCode[node]);
  let leaves = fold ? fold.leaves.map((node) => rest[node]) : rest;
  if (ownCode) {
    const runsOwnCode = fold ? stacksWithFrame(whole, isOwn) : restRunsOwnCode;
    const own = copy(whole, (frame) => isOwn(frame) || truncationMarks[frames.functions[frame]] > 0);
    leaves = leaves.map((leaf, node) => (runsOwnCode[node] ? own[node] : leaf));
  }
  return { parents: Int32Array.from(parents), nodeFrames: Int32Array.from(nodeFrames), leaves };
}

/**
 * A template's first instance stands for them all, so that a function keeps its number.
 * @param {Profile} whole
 */
function mergedFunctions(whole) {
  const shownFunctions = whole.shownFunctions.slice();
  const [functionNames, shortNames] = [whole.functionNames.slice(), whole.shortNames.slice()];
  const functionQualifiers = whole.functionQualifiers.slice();
  for (const { instances, name, shortName, qualifier } of whole.templates) {
    for (const id of instances) {
      shownFunctions[id] = instances[0];
      [functionNames[id], shortNames[id], functionQualifiers[id]] = [name, shortName || name, qualifier];
    }
  }
  const frames = { ...whole.frames, functions: whole.frames.functions.map((id) => shownFunctions[id]) };
  return { shownFunctions, functionNames, shortNames, functionQualifiers, frames };
}

/**
 * @param {Profile} whole
 * @param {Int32Array} leaves
 * @param {number} size of the tree that they lie in
 */
function mostSampledSources({ samples, origins }, leaves, size) {
  const counts = new Int32Array(leaves.length);
  for (const nodes of [samples.nodes, origins.nodes]) {
    for (let row = 0; row < nodes.length; row++) counts[nodes[row]]++;
  }
  counts[0] = 0;
  const sources = new Int32Array(size);
  for (let node = 1; node < leaves.length; node++) {
    if (counts[node] > counts[sources[leaves[node]]]) sources[leaves[node]] = node;
  }
  return sources;
}

/**
 * @param {Profiles} profiles
 * @param {FrameChoices} choices
 * @returns {Profile}
 */
export function filterFrames(profiles, choices) {
  const { whole, folded } = profiles;
  if (!Object.values(choices).includes(true)) return whole;
  const renamed = choices.mergeTemplates ? { ...whole, ...mergedFunctions(whole) } : whole;
  const { parents, nodeFrames, leaves } = keptNodes(profiles, choices);
  /** @type {<Rows extends {nodes: Int32Array}>(rows: Rows) => Rows} */
  const moved = (rows) => ({ ...rows, nodes: rows.nodes.map((node) => leaves[node]) });
  return {
    ...renamed,
    ...functionNaming(renamed, renamed.shortNames),
    ...pathsOf(parents, nodeFrames, renamed.frames),
    heading: folded && choices.foldsInterpreter ? folded.heading : whole.heading,
    samples: moved(whole.samples),
    origins: moved(whole.origins),
    derivation: {
      wholeTree: whole.tree,
      leaves,
      wholeLeaves: mostSampledSources(whole, leaves, parents.length),
      functions: renamed.shownFunctions,
    },
  };
}
