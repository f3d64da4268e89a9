// Stacks as one tree in flat arrays. Nothing here recurses, because a stack may be any depth.

// Bounds the search for a repeated function, which would be quadratic in a stack of distinct ones.
const LONGEST_FOLDED_CYCLE = 256;
// 2^32 divided by the golden ratio, which spreads consecutive numbers evenly.
const HASH_MULTIPLIER = 0x9e3779b1;

/**
 * A key tells boxes of a flame graph apart: it is a function, and whether it was inlined there.
 * @param {number} functionId
 * @param {boolean} inlined
 */
export function keyOf(functionId, inlined) {
  return 2 * functionId + Number(inlined);
}

/** @param {number} key */
export function functionOf(key) {
  return key >> 1;
}

/** @param {number} key */
export function isInlined(key) {
  return (key & 1) === 1;
}

/** Node 0 is the root, whose key and parent are -1. A parent's index is lower than its children's. */
export class StackTree {
  /**
   * @param {Int32Array} parents
   * @param {Int32Array} keys
   */
  constructor(parents, keys) {
    this.parents = parents;
    this.keys = keys;
    this.size = parents.length;
    this.firstChildren = new Int32Array(this.size).fill(-1);
    this.nextSiblings = new Int32Array(this.size);
    const heights = new Int32Array(this.size);
    for (let node = this.size - 1; node > 0; node--) {
      const parent = parents[node];
      this.nextSiblings[node] = this.firstChildren[parent];
      this.firstChildren[parent] = node;
      heights[parent] = Math.max(heights[parent], heights[node] + 1);
    }
    this.height = heights[0];
  }

  /**
   * Adds to each node's own weight that of all below it.
   * @param {Float64Array} selfWeights
   */
  totals(selfWeights) {
    const totals = selfWeights.slice();
    for (let node = this.size - 1; node > 0; node--) totals[this.parents[node]] += totals[node];
    return totals;
  }

  /**
   * The keys from a node up to the root.
   * @param {number} node
   */
  keysAbove(node) {
    const keys = [];
    for (let at = node; at > 0; at = this.parents[at]) keys.push(this.keys[at]);
    return keys;
  }

  /**
   * The weight of the stacks that hold a matching function, each counted once.
   * @param {Float64Array} selfWeights
   * @param {Uint8Array} matches by function
   */
  matchedWeight(selfWeights, matches) {
    const covered = new Uint8Array(this.size);
    let weight = 0;
    for (let node = 1; node < this.size; node++) {
      covered[node] = covered[this.parents[node]] | matches[functionOf(this.keys[node])];
      if (covered[node]) weight += selfWeights[node];
    }
    return weight;
  }
}

/**
 * Sends each call of a function that is already on the stack back to its first frame: a b a b c
 * becomes a b c.
 * @param {StackTree} tree
 * @returns {{tree: StackTree, moveWeights: (selfWeights: Float64Array) => Float64Array}}
 */
export function foldRecursion(tree) {
  const parents = [-1];
  const keys = [-1];
  const places = new Int32Array(tree.size);
  // The first node to make each call, hashed by folded caller and key. A Map takes several times as long.
  const firsts = new Int32Array(2 * tree.size);

  /** @type {(parent: number, key: number) => number} */
  const placeCall = (parent, key) => {
    for (let at = parent, steps = 0; at > 0 && steps < LONGEST_FOLDED_CYCLE; at = parents[at], steps++) {
      if (functionOf(keys[at]) === functionOf(key)) return at;
    }
    parents.push(parent);
    return keys.push(key) - 1;
  };

  for (let node = 1; node < tree.size; node++) {
    const parent = places[tree.parents[node]];
    const key = tree.keys[node];
    let slot = (Math.imul(parent ^ Math.imul(key, HASH_MULTIPLIER), HASH_MULTIPLIER) >>> 1) % firsts.length;
    while (
      firsts[slot] &&
      (tree.keys[firsts[slot]] !== key || places[tree.parents[firsts[slot]]] !== parent)
    ) {
      slot = (slot + 1) % firsts.length;
    }
    places[node] = firsts[slot] ? places[firsts[slot]] : placeCall(parent, key);
    firsts[slot] ||= node;
  }
  return {
    tree: new StackTree(Int32Array.from(parents), Int32Array.from(keys)),
    moveWeights(selfWeights) {
      const moved = new Float64Array(parents.length);
      for (let node = 0; node < tree.size; node++) moved[places[node]] += selfWeights[node];
      return moved;
    },
  };
}
