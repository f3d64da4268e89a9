// The zoom, as the fragment keeps it and as the chosen function changes it.
//
// An address is a stack of the tree with all frames, and how many frames above its end the box lies; a strip adds how
// many boxes it has. So it is short at any depth, and holds whichever samples and frames are shown.
import { boxesTo } from "./flame_graph.js";
import { boxesIn, stripOf } from "./flame_layout.js";
import { functionOf } from "./stack_tree.js";
import { parseNumbers } from "./view_state.js";

/** @typedef {import("./flame_graph.js").Box} Box */
/** @typedef {import("./flame_graph.js").FlameGraph} FlameGraph */
/** @typedef {import("./flame_layout.js").Piece} Piece */
/** @typedef {import("./stack_tree.js").StackTree} StackTree */
/** @typedef {{zoom: Piece, target?: Box, isForced?: boolean}} Framing a zoom, and a box to have in view */

/**
 * @typedef {object} ShownStacks
 * @property {StackTree} tree
 * @property {Derivation} [derivation] unless that has all frames
 */

/**
 * @typedef {object} Derivation
 * @property {StackTree} wholeTree
 * @property {Int32Array} leaves where the samples of each of its nodes go
 * @property {Int32Array} wholeLeaves for each node that has samples, where most came from
 * @property {Int32Array} functions what each function is shown as
 */

// Shares of the width: a narrower box is too hard to find, and a zoom to it leaves it at least so wide.
const FINDABLE_SHARE = 0.01;
const REVEALED_SHARE = 1 / 6;

/**
 * A shown stack is a whole one with frames left out.
 * @param {StackTree} tree
 * @param {Derivation} derivation
 * @param {number} wholeLeaf
 * @returns {{node: number, wholeNode: number}[]} the shown frames, outermost first
 */
function alignFrames(tree, { wholeTree, leaves, functions }, wholeLeaf) {
  const shown = tree.pathTo(leaves[wholeLeaf]);
  const pairs = [];
  for (const wholeNode of wholeTree.pathTo(wholeLeaf)) {
    /** @type {number} */
    const node = shown[pairs.length];
    const id = functions[functionOf(wholeTree.keys[wholeNode])];
    if (id === functionOf(tree.keys[node] ?? -1)) pairs.push({ node, wholeNode });
  }
  return pairs;
}

/**
 * @param {ShownStacks} stacks
 * @param {FlameGraph} graph
 * @param {Piece} piece
 * @returns {{zoom: string, function: string}} the latter is what a click there chooses
 */
export function addressOf({ tree, derivation }, graph, piece) {
  const [box] = boxesIn(piece);
  if (!box.parent) return { zoom: "", function: "" };
  let { leaf, node } = graph.frameOf(box);
  if (derivation) {
    leaf = derivation.wholeLeaves[leaf];
    node = alignFrames(tree, derivation, leaf).find((pair) => pair.node === node)?.wholeNode ?? leaf;
  }
  const wholeTree = derivation?.wholeTree ?? tree;
  const zoom = `${leaf}_${wholeTree.pathTo(leaf).reverse().indexOf(node)}`;
  const count = boxesIn(piece).length;
  return count > 1 ? { zoom: `${zoom}_${count}`, function: "" } : { zoom, function: `${functionOf(wholeTree.keys[node])}` };
}

/**
 * A frame that is not shown has gone to its nearest caller that is.
 * @param {ShownStacks} stacks
 * @param {string} address
 * @returns {import("./flame_graph.js").StackFrame & {id: number}} with its function before any merging, or -1
 */
export function frameAt({ tree, derivation }, address) {
  const [leaf = 0, above = 0] = parseNumbers(address);
  const wholeTree = derivation?.wholeTree ?? tree;
  const wholeNode = wholeTree.pathTo(leaf).reverse()[above];
  if (!(wholeNode in wholeTree.keys)) return { leaf: 0, node: 0, id: -1 };
  if (!derivation) return { leaf, node: wholeNode, id: functionOf(tree.keys[wholeNode]) };
  const pair = alignFrames(tree, derivation, leaf).findLast((candidate) => candidate.wholeNode <= wholeNode);
  return { leaf: derivation.leaves[leaf], node: pair?.node ?? 0, id: functionOf(wholeTree.keys[pair?.wholeNode ?? 0]) };
}

/**
 * @param {ShownStacks} stacks
 * @param {FlameGraph} graph
 * @param {string} address
 * @returns {Piece}
 */
export function pieceAt(stacks, graph, address) {
  const frame = frameAt(stacks, address);
  const box = graph.boxOf(frame);
  const [, , count = 1] = parseNumbers(address);
  if (!box.parent || count < 2 || functionOf(box.key) !== functionOf(stacks.tree.keys[frame.node])) return box;
  const siblings = graph.children(box.parent);
  const boxes = siblings.slice(siblings.indexOf(box), siblings.indexOf(box) + count);
  return boxes.length > 1 ? stripOf(box.parent, boxes) : box;
}

/**
 * Keeps the zoom if it shows the function. Otherwise goes to the function's heaviest box, within the zoom if it can.
 * @param {FlameGraph} graph
 * @param {Piece} zoom
 * @param {number} id a function, or -1
 * @returns {Framing}
 */
export function frameFunction(graph, zoom, id) {
  if (id < 0) return { zoom };
  const isWanted = (/** @type {Box} */ box) => functionOf(box.key) === id;
  const above = boxesTo("boxes" in zoom ? zoom.parent : zoom).findLast(isWanted);
  if (above) return { zoom, target: above };
  const tops = graph.children(graph.root);
  /** @param {Box[]} boxes */
  const findIn = (boxes) => (graph.inverted && boxes.find(isWanted)) || graph.heaviestBoxOf(id, boxes);
  const inside = zoom === graph.root ? undefined : findIn(boxesIn(zoom));
  const target = inside ?? findIn(tops);
  if (!target) return { zoom };
  const widest = inside ? zoom : graph.root;
  if (target.weight >= FINDABLE_SHARE * widest.weight) return { zoom: widest, target };
  let around = target;
  while (around.parent && target.weight >= REVEALED_SHARE * around.parent.weight) around = around.parent;
  return { zoom: around, target, isForced: true };
}
