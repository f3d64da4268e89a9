// The boxes of a flame graph. A box's children are worked out when first drawn, so the cost follows
// what is on the screen; an inverted graph built in full would take the sum of all stacks' depths.
import { functionOf } from "./stack_tree.js";

/** @typedef {import("./stack_tree.js").StackTree} StackTree */
/** @typedef {import("./flame_shapes.js").Shape} Shape */
/** @typedef {{leaf: number, node: number}} StackFrame the end of a stack, and a node on the way to it */

/**
 * @typedef {object} Box
 * @property {number} key -1 for a root that is no function
 * @property {Box | null} parent
 * @property {number} depth
 * @property {number} start its left edge, in units of weight
 * @property {number} weight
 * @property {number} self the weight that goes no further
 * @property {number} witness the heaviest node that it merges; in an inverted graph, the heaviest leaf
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

/**
 * @param {Shape} shape
 * @param {Float64Array} selfWeights
 */
function shapedWeights({ tree, places, kept }, selfWeights) {
  const moved = new Float64Array(tree.size);
  for (let node = 0; node < places.length; node++) {
    if (!kept || kept[node]) moved[places[node]] += selfWeights[node];
  }
  return moved;
}

/**
 * The boxes from the root's child down to a box.
 * @param {Box} box
 */
export function boxesTo(box) {
  const boxes = [];
  for (let at = box; at.parent; at = at.parent) boxes.push(at);
  return boxes.reverse();
}

export class FlameGraph {
  #stacks;
  #stackWeights;
  #shape;
  #tree;
  #selfWeights;
  #totals;

  /**
   * @param {StackTree} stacks
   * @param {Float64Array} selfWeights
   * @param {boolean} inverted
   * @param {Shape} [shape] what to draw in place of the stacks
   */
  constructor(stacks, selfWeights, inverted, shape) {
    this.#stacks = stacks;
    this.#stackWeights = selfWeights;
    this.#shape = shape;
    const tree = (this.#tree = shape?.tree ?? stacks);
    this.#selfWeights = shape ? shapedWeights(shape, selfWeights) : selfWeights;
    this.#totals = tree.totals(this.#selfWeights);
    this.inverted = inverted;
    this.height = tree.height;
    this.root = { ...emptyBox(tree.keys[0], null, 0), weight: this.#totals[0], self: this.#selfWeights[0] };
    if (!inverted) this.root.members.push(0);
    for (let node = 1; inverted && node < tree.size; node++) {
      if (this.#selfWeights[node] > 0) this.root.members.push(node, node);
    }
  }

  /**
   * The same graph of other weights.
   * @param {Float64Array} selfWeights
   */
  reweighed(selfWeights) {
    return new FlameGraph(this.#stacks, selfWeights, this.inverted, this.#shape);
  }

  /** @param {Box} box */
  children(box) {
    if (box.children) return box.children;
    /** @type {Map<number, Box>} */
    const byKey = new Map();
    const witnessWeights = this.inverted ? this.#selfWeights : this.#totals;
    /** @type {(node: number, witness: number) => Box} */
    const childFor = (node, witness) => {
      const key = this.#tree.keys[node];
      let child = byKey.get(key);
      if (!child) byKey.set(key, (child = emptyBox(key, box, witness)));
      if (witnessWeights[witness] > witnessWeights[child.witness]) child.witness = witness;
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
   * This graph's box for one of a reweighed graph, or its nearest ancestor that has any weight.
   * @param {Box} box
   */
  twinOf(box) {
    return this.#follow(boxesTo(box).map(({ key }) => key));
  }

  /**
   * The heaviest stack, or nearly, that passes through a box, and its frame there.
   * @param {Box} box not the root
   * @returns {StackFrame}
   */
  frameOf(box) {
    const leaf = this.inverted ? box.witness : this.#heavyLeafBelow(box.witness);
    const node = this.inverted ? this.#tree.pathTo(leaf).at(-box.depth) : box.witness;
    if (!this.#shape) return { leaf, node: node ?? 0 };
    const { places, kept } = this.#shape;
    let stack = 0;
    for (let other = 1; other < places.length; other++) {
      if (places[other] !== leaf || (kept && !kept[other])) continue;
      if (stack === 0 || this.#stackWeights[other] > this.#stackWeights[stack]) stack = other;
    }
    return { leaf: stack, node: this.#stacks.pathTo(stack).find((above) => places[above] === node) ?? 0 };
  }

  /**
   * The box that holds a frame, or the nearest before it that has any weight.
   * @param {StackFrame} frame
   */
  boxOf(frame) {
    const [leaf, node] = [frame.leaf, frame.node].map((stack) => this.#shape?.places[stack] ?? stack);
    const { keys } = this.#tree;
    const path = this.#tree.pathTo(node);
    if (!this.inverted) return this.#follow(path.map((at) => keys[at]));
    // Folding may have cut the frame out of its stack. Then the last frame that the two still share stands in.
    const stack = this.#tree.pathTo(leaf);
    const shared = path.findLastIndex((at, depth) => stack[depth] === at);
    return this.#follow(shared < 0 ? [] : stack.slice(shared).map((at) => keys[at]).reverse());
  }

  /**
   * @param {number} id a function
   * @param {Box[]} siblings the boxes at and below which to look
   * @returns {Box | undefined}
   */
  heaviestBoxOf(id, siblings) {
    if (siblings.length === 0) return undefined;
    // Without the other stacks its boxes are as heavy, and few others are left to look into.
    const holds = this.#tree.stacksHolding((other) => other === id);
    const weights = this.#selfWeights.map((weight, node) => weight * holds[node]);
    const narrowed = new FlameGraph(this.#tree, weights, this.inverted);
    const parent = siblings[0].parent ?? this.root;
    const twin = narrowed.twinOf(parent);
    const keys = new Set(siblings.map(({ key }) => key));
    const open = twin.depth === parent.depth ? narrowed.children(twin).filter(({ key }) => keys.has(key)).reverse() : [];
    /** @type {Box | undefined} */
    let best;
    for (let box = open.pop(); box; box = open.pop()) {
      if (best && box.weight <= best.weight) continue;
      if (functionOf(box.key) === id) best = box;
      else for (const child of narrowed.children(box).toReversed()) open.push(child);
    }
    return best && this.twinOf(best);
  }

  /** @param {number[]} keys */
  #follow(keys) {
    let box = this.root;
    for (const key of keys) {
      const child = this.children(box).find((candidate) => candidate.key === key);
      if (!child) break;
      box = child;
    }
    return box;
  }

  /** @param {number} node */
  #heavyLeafBelow(node) {
    const { firstChildren, nextSiblings } = this.#tree;
    for (let leaf = node; ; ) {
      let [next, most] = [leaf, this.#selfWeights[leaf]];
      for (let child = firstChildren[leaf]; child >= 0; child = nextSiblings[child]) {
        if (this.#totals[child] > most) [next, most] = [child, this.#totals[child]];
      }
      if (next === leaf) return leaf;
      leaf = next;
    }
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
