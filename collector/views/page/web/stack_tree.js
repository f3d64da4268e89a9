// Stacks as one tree in flat arrays. Nothing here recurses, because a stack may be any depth.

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

/**
 * Node 0 is the root. Its parent is -1, as is its key unless the tree is about one function. A parent's index is
 * lower than its children's.
 */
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
   * The nodes from an outermost frame down to a node.
   * @param {number} node
   */
  pathTo(node) {
    const nodes = [];
    for (let at = node; at > 0; at = this.parents[at]) nodes.push(at);
    return nodes.reverse();
  }

  /**
   * For each node, whether the stack that ends there holds a wanted function.
   * @param {(id: number) => boolean} isWanted
   */
  stacksHolding(isWanted) {
    const holds = new Uint8Array(this.size);
    for (let node = 1; node < this.size; node++) {
      holds[node] = holds[this.parents[node]] || Number(isWanted(functionOf(this.keys[node])));
    }
    return holds;
  }
}

/**
 * For nodes in depth-first order, where those below a node run from it up to its end.
 * @param {Int32Array} parents
 */
export function subtreeEnds(parents) {
  const ends = new Int32Array(parents.length);
  for (let node = parents.length - 1; node > 0; node--) {
    ends[node] ||= node + 1;
    ends[parents[node]] ||= ends[node];
  }
  return ends;
}

/**
 * Each function's weight with its callees', for a tree in any order. A stack counts once.
 * @param {StackTree} tree
 * @param {Float64Array} selfWeights
 * @param {number} functionCount
 */
export function functionTotals(tree, selfWeights, functionCount) {
  const nodeTotals = tree.totals(selfWeights);
  const totals = new Float64Array(functionCount);
  const openCalls = new Int32Array(functionCount);
  // A node's complement stands for leaving it.
  const pending = [0];
  for (let node = pending.pop(); node !== undefined; node = pending.pop()) {
    if (node < 0) {
      openCalls[functionOf(tree.keys[~node])]--;
      continue;
    }
    if (node > 0) {
      if (openCalls[functionOf(tree.keys[node])]++ === 0) totals[functionOf(tree.keys[node])] += nodeTotals[node];
      pending.push(~node);
    }
    for (let child = tree.firstChildren[node]; child >= 0; child = tree.nextSiblings[child]) pending.push(child);
  }
  return totals;
}
