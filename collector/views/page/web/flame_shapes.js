// The other trees that a flame graph can make of the stacks.
import { functionOf, keyOf, StackTree } from "./stack_tree.js";

/**
 * @typedef {object} Shape
 * @property {StackTree} tree
 * @property {Int32Array} places where each node of the stacks' own tree went
 * @property {Uint8Array} [kept] by such a node, whether the stack that ends there counts; all do without it
 */

// Bounds the search for a repeated function, which would be quadratic in a stack of distinct ones.
const LONGEST_FOLDED_CYCLE = 256;
// 2^32 divided by the golden ratio, which spreads consecutive numbers evenly.
const HASH_MULTIPLIER = 0x9e3779b1;

/** @param {number} rootKey */
function treeBuilder(rootKey) {
  const parents = [-1];
  const keys = [rootKey];
  return {
    parents,
    keys,
    /** @type {(parent: number, key: number) => number} */
    add(parent, key) {
      parents.push(parent);
      return keys.push(key) - 1;
    },
    build: () => new StackTree(Int32Array.from(parents), Int32Array.from(keys)),
  };
}

/**
 * Sends each call of a function that is already on the stack back to its first frame: a b a b c
 * becomes a b c.
 * @param {StackTree} tree
 * @returns {Shape}
 */
export function foldRecursion(tree) {
  const { parents, keys, add, build } = treeBuilder(-1);
  const places = new Int32Array(tree.size);
  // The first node to make each call, hashed by folded caller and key. A Map takes several times as long.
  const firsts = new Int32Array(2 * tree.size);

  /** @type {(parent: number, key: number) => number} */
  const placeCall = (parent, key) => {
    for (let at = parent, steps = 0; at > 0 && steps < LONGEST_FOLDED_CYCLE; at = parents[at], steps++) {
      if (functionOf(keys[at]) === functionOf(key)) return at;
    }
    return add(parent, key);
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
  return { tree: build(), places };
}

/**
 * What follows a function's innermost call, by the rule of functionBreakdown(). As there, a function is one
 * whether or not it was inlined.
 * @param {StackTree} tree
 * @param {number} id
 * @returns {Shape}
 */
export function calleeShape(tree, id) {
  const { add, build } = treeBuilder(keyOf(id, false));
  const kept = tree.stacksHolding((other) => other === id);
  const places = new Int32Array(tree.size);
  for (let node = 1; node < tree.size; node++) {
    const callee = functionOf(tree.keys[node]);
    if (kept[node] && callee !== id) places[node] = add(places[tree.parents[node]], keyOf(callee, false));
  }
  return { tree: build(), places, kept };
}

/**
 * What leads to a function's outermost call, to be drawn inverted. A caller that calls itself appears once, as in
 * collector/views/report/callers.cpp.
 * @param {StackTree} tree
 * @param {number} id
 * @returns {Shape}
 */
export function callerShape(tree, id) {
  const { add, build } = treeBuilder(keyOf(id, false));
  const kept = tree.stacksHolding((other) => other === id);
  const leadsThere = kept.slice();
  for (let node = tree.size - 1; node > 0; node--) leadsThere[tree.parents[node]] |= leadsThere[node];
  const places = new Int32Array(tree.size);
  for (let node = 1; node < tree.size; node++) {
    const parent = tree.parents[node];
    const caller = functionOf(tree.keys[node]);
    const isNew = leadsThere[node] && !kept[node] && caller !== functionOf(tree.keys[parent]);
    places[node] = isNew ? add(places[parent], keyOf(caller, false)) : places[parent];
  }
  return { tree: build(), places, kept };
}
