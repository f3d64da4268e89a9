// The graph's arithmetic, without a browser.
import assert from "node:assert/strict";
import { test } from "node:test";
import { FlameGraph } from "../../collector/views/page/web/flame_graph.js";
import { boxesIn, layOutFlame } from "../../collector/views/page/web/flame_layout.js";
import { calleeShape, callerShape, foldRecursion } from "../../collector/views/page/web/flame_shapes.js";
import { addressOf, frameFunction, pieceAt } from "../../collector/views/page/web/flame_zoom.js";
import { functionOf, keyOf, StackTree } from "../../collector/views/page/web/stack_tree.js";
import { seededRandom } from "./random.js";

/** @typedef {import("../../collector/views/page/web/flame_graph.js").Box} Box */

const WIDTH_PX = 900;
const FUNCTIONS = 6;

/** @type {(graph: FlameGraph, box?: Box) => Box[]} */
const allBoxes = (graph, box = graph.root) => graph.children(box).flatMap((child) => [child, ...allBoxes(graph, child)]);

/** Few functions, so that most stacks recur. */
function tangledGraphs() {
  const random = seededRandom();
  const parents = Int32Array.from({ length: 400 }, (_, node) => (node === 0 ? -1 : random(node)));
  const tree = new StackTree(parents, parents.map((parent) => (parent < 0 ? -1 : keyOf(random(FUNCTIONS), random(4) === 0))));
  const self = Float64Array.from(parents, (parent) => (parent < 0 ? 0 : random(3) * (1 + random(1000))));
  const whole = [false, true].flatMap((inverted) =>
    [undefined, foldRecursion(tree)].map((shape) => new FlameGraph(tree, self, inverted, shape)),
  );
  const halves = [new FlameGraph(tree, self, true, callerShape(tree, 0)), new FlameGraph(tree, self, false, calleeShape(tree, 0))];
  return { tree, whole, halves };
}

test("every box of every kind of graph has an address that leads back to it", () => {
  const { tree, whole, halves } = tangledGraphs();
  for (const graph of [...whole, ...halves]) {
    assert.ok(allBoxes(graph).length > 20);
    for (const box of allBoxes(graph)) assert.ok(pieceAt({ tree }, graph, addressOf({ tree }, graph, box).zoom) === box);
  }
});

test("a chosen function is found at its heaviest box", () => {
  for (const graph of tangledGraphs().whole.filter(({ inverted }) => !inverted)) {
    for (let id = 0; id < FUNCTIONS; id++) {
      const weights = allBoxes(graph).map((box) => (functionOf(box.key) === id ? box.weight : 0));
      assert.equal(frameFunction(graph, graph.root, id).target?.weight, Math.max(...weights));
    }
  }
});

for (const [title, weights] of Object.entries({
  "equal boxes": new Array(5000).fill(1),
  "a speck beside a giant": [1e12, 1],
  "boxes of every size": Array.from({ length: 2000 }, (_, index) => Math.ceil(1e9 * 0.99 ** index)),
})) {
  test(`clicks on strips reach all of ${title}`, () => {
    const parents = Int32Array.from([-1, ...weights.map(() => 0)]);
    const tree = new StackTree(parents, parents.map((_, node) => (node === 0 ? -1 : keyOf(node, false))));
    const graph = new FlameGraph(tree, Float64Array.from([0, ...weights]), false);
    const reached = new Set();
    /** @type {(address: string, clicks: number) => void} */
    const explore = (address, clicks) => {
      assert.ok(clicks < 10);
      const row = layOutFlame(graph, pieceAt({ tree }, graph, address), WIDTH_PX, 1, 1).rows.get(1) ?? [];
      const underPointer = Array.from({ length: WIDTH_PX }, (_, x) => row.findLast(({ left, right }) => left <= x && x < right));
      for (const { piece } of new Set(underPointer.filter((placed) => placed !== undefined))) {
        if (boxesIn(piece).length === 1) reached.add(boxesIn(piece)[0]);
        else explore(addressOf({ tree }, graph, piece).zoom, clicks + 1);
      }
    };
    explore("", 0);
    assert.equal(reached.size, weights.length);
  });
}
