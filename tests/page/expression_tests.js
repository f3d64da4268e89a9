import assert from "node:assert/strict";
import { test } from "node:test";
import { compileExpression } from "../../collector/views/page/web/expression.js";
import { seededRandom } from "./random.js";

const ATOMS = String.raw`a b B : . \w \W \d \. \x61 [ab] [^a] [\]:] [] { } ] …`.split(" ");
const ANCHORS = String.raw`^ $ \b \B`.split(" ");
const GROUPS = ["(", "(?:", "(?=", "(?!", "(?<=", "(?<!"];
const REPEATS = ["", "", "", "*", "+", "?", "*?", "{2}", "{0,2}", "{1,}", "{0}"];

test("an expression matches what the browser's own would", () => {
  const random = seededRandom();
  const pick = (/** @type {string[] | string} */ choices) => choices[random(choices.length)];
  /** @type {(count: number, make: () => string, joint?: string) => string} */
  const several = (count, make, joint = "") => Array.from({ length: count }, make).join(joint);
  /** @type {(depth: number) => string} */
  const term = (depth) => {
    const kind = random(depth > 0 ? 6 : 4);
    if (kind === 0) return pick(ANCHORS);
    if (kind < 4) return pick(ATOMS) + pick(REPEATS);
    const group = pick(GROUPS);
    return `${group}${expression(depth - 1)})${group.includes("<") ? "" : pick(REPEATS)}`;
  };
  /** @type {(depth: number) => string} */
  const expression = (depth) => several(1 + random(2), () => several(1 + random(3), () => term(depth)), "|");

  for (let round = 0; round < 1500; round++) {
    const [source, flags] = [expression(2), pick(["", "i"])];
    const [ours, native] = [compileExpression(source, flags), new RegExp(source, flags)];
    for (let count = 0; count < 12; count++) {
      const text = several(random(7), () => pick("aabAB::1.]{…"));
      assert.equal(ours(text), native.test(text), `${native} on "${text}"`);
    }
  }
});

test("an expression that would backtrack for ever gets its answer", () => {
  const scopes = "outer::".repeat(5000);
  const isFind = compileExpression("^(.*::)*find$", "");
  assert.deepEqual([isFind(`${scopes}find`), isFind(`${scopes}found`)], [true, false]);
  assert.equal(compileExpression("^(?=(a+)+b)", "")("a".repeat(100_000)), false);
});

test("an expression that cannot be run says why", () => {
  assert.throws(() => compileExpression("(", ""), { message: "unterminated group" });
  assert.throws(() => compileExpression("a", "x"), /unknown flag "x"/);
  assert.throws(() => compileExpression("(a)\\1", ""), /back-references/);
  assert.throws(() => compileExpression("((a{999}){999}){999}", ""), /too slow/);
  assert.throws(() => compileExpression("(?=.*b)", "")("a".repeat(100_000)), /too slow/);
});
