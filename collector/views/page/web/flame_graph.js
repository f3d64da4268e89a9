// The boxes of a flame graph. A box's children are worked out when first drawn, so the cost follows
// what is on the screen; an inverted graph built in full would take the sum of all stacks' depths.
import { parseNumbers } from "./view_state.js";

/** @typedef {import("./stack_tree.js").StackTree} StackTree */

/**
 * @typedef {object} Box
 * @property {number} key -1 for the root
 * @property {Box | null} parent
 * @property {number} depth
 * @property {number} start its left edge, in units of weight
 * @property {number} weight
 * @property {number} self the weight that goes no further
 * @property {number} witness a node of the stack tree from which the path to the box can be read
 * @property {number[]} members the nodes that it merges; in an inverted graph, pairs of a leaf and
 *     the next node above it, dropped once the children exist
 * @property {Box[] | null} children heaviest first
 */

/**
 * @param {number} key
 * @param {Box | null} parent
 * @param {number} witness
 * @returns {Box}
 */
function emptyBox(key, parent, witness) {
  const depth = parent ? parent.depth + 1 : 0;
  return { key, parent, depth, start: 0, weight: 0, self: 0, witness, members: [], children: null };
}

export class FlameGraph {
  #tree;
  #selfWeights;
  #totals;

  /**
   * @param {StackTree} tree
   * @param {Float64Array} selfWeights
   * @param {boolean} inverted
   */
  constructor(tree, selfWeights, inverted) {
    this.#tree = tree;
    this.#selfWeights = selfWeights;
    this.#totals = tree.totals(selfWeights);
    this.inverted = inverted;
    this.height = tree.height;
    this.root = emptyBox(-1, null, 0);
    this.root.weight = this.#totals[0];
    if (!inverted) this.root.members.push(0);
    for (let node = 1; inverted && node < tree.size; node++) {
      if (selfWeights[node] > 0) this.root.members.push(node, node);
    }
  }

  /** @param {Box} box */
  children(box) {
    if (box.children) return box.children;
    /** @type {Map<number, Box>} */
    const byKey = new Map();
    /** @type {(node: number, witness: number) => Box} */
    const childFor = (node, witness) => {
      const key = this.#tree.keys[node];
      let child = byKey.get(key);
      if (!child) byKey.set(key, (child = emptyBox(key, box, witness)));
      return child;
    };
    if (this.inverted) this.#groupCallers(box, childFor);
    else this.#groupCallees(box, childFor);

    box.children = [...byKey.values()].sort((a, b) => b.weight - a.weight || a.key - b.key);
    let start = box.start;
    for (const child of box.children) {
      child.start = start;
      start += child.weight;
    }
    return box.children;
  }

  /**
   * A short name for a box of any depth, which holds when the weights change.
   * @param {Box} box
   */
  address(box) {
    return box.parent ? `${box.witness}_${box.depth}` : "";
  }

  /**
   * The box at an address, or its nearest ancestor that has any weight.
   * @param {string} address
   */
  find(address) {
    const [witness = 0, depth = 0] = parseNumbers(address);
    const keys = this.#tree.keysAbove(witness);
    let box = this.root;
    for (const key of this.inverted ? keys.slice(0, depth) : keys.reverse()) {
      const child = this.children(box).find((candidate) => candidate.key === key);
      if (!child) break;
      box = child;
    }
    return box;
  }

  /**
   * @param {Box} box
   * @param {(node: number, witness: number) => Box} childFor
   */
  #groupCallees(box, childFor) {
    const { firstChildren, nextSiblings } = this.#tree;
    for (const member of box.members) {
      for (let node = firstChildren[member]; node >= 0; node = nextSiblings[node]) {
        if (this.#totals[node] <= 0) continue;
        const child = childFor(node, node);
        child.members.push(node);
        child.weight += this.#totals[node];
        child.self += this.#selfWeights[node];
      }
    }
  }

  /**
   * @param {Box} box
   * @param {(node: number, witness: number) => Box} childFor
   */
  #groupCallers(box, childFor) {
    for (let index = 0; index < box.members.length; index += 2) {
      const leaf = box.members[index];
      const node = box.members[index + 1];
      const caller = this.#tree.parents[node];
      const child = childFor(node, leaf);
      child.weight += this.#selfWeights[leaf];
      if (caller > 0) child.members.push(leaf, caller);
      else child.self += this.#selfWeights[leaf];
    }
    box.members = [];
  }
}
