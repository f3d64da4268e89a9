// Pages that prof makes from real recordings of tests/workloads/exact_times.c.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { recordedFixtures } from "./browser.js";
import { pageTest } from "./page_test.js";

const { PAGE_PROF: prof = "prof", PAGE_PROGRAM: program = "exact_times" } = process.env;
// Below `all`, `_start` and two functions of libc.
const MAIN_ROW = 4;

/**
 * @param {string} folder
 * @param {string} steps
 */
function record(folder, steps) {
  const file = join(folder, `${steps}.prof`);
  execFileSync(prof, ["record", "-q", "--clock", "timer", "-o", file, program, ...steps.split(" ")]);
  return file;
}

/**
 * @param {string} name
 * @param {(folder: string) => string[]} makeFiles
 */
function defineDiff(name, makeFiles) {
  recordedFixtures.set(name, (path, folder) =>
    execFileSync(prof, ["diff", "--no-github", ...makeFiles(folder), "-o", path], { stdio: "pipe" }),
  );
}

defineDiff("one-run", (folder) => [record(folder, "parse=400 score=300"), record(folder, "parse=400 score=390")]);
defineDiff("six-callers", (folder) => [record(folder, "parse=900 hash=180"), record(folder, "parse=900 hash=1200")]);
defineDiff("cut", (folder) => {
  const whole = record(folder, "parse=100");
  const cut = join(folder, "cut.prof");
  writeFileSync(cut, readFileSync(whole).subarray(0, -20));
  return [whole, cut];
});
recordedFixtures.set("regression", (path) => {
  const sides = ["--base", `exec ${program} parse=60 score=10`, "--new", `exec ${program} parse=60 score=40`];
  assert.equal(spawnSync(prof, ["compare", "--no-github", "--together", ...sides, "-o", path]).status, 1);
});

/**
 * The boxes of a row, from left to right.
 * @param {import("./browser.js").Reader} reader
 * @param {number} row
 */
async function boxesIn(reader, row) {
  /** @type {Map<string, {hue: string, lines: string[]}>} */
  const boxes = new Map();
  for (let fraction = 0.05; fraction < 1; fraction += 0.1) {
    const [name, ...lines] = await reader.hoverBox(row, fraction);
    const hue = await reader.hueAt(row, fraction);
    // A point may fall in the gap between two boxes, which has no colour.
    if (name && (!boxes.has(name) || hue !== "grey")) boxes.set(name, { hue, lines });
  }
  return boxes;
}

pageTest("one run a side shows its largest change in the headline, the graph and the panel", "one-run", async (reader) => {
  const [, own] = (await reader.text("#statement")).match(/^Largest change: score (\+[\d.]+%), not proven/) ?? [];
  assert.ok(Math.abs(parseFloat(own) - 30) < 15, own);
  assert.ok((await reader.ranking("Not proven"))[0].startsWith(`${own} +`));
  assert.deepEqual(await reader.ranking("Slower"), []);
  const score = (await boxesIn(reader, MAIN_ROW + 1)).get("score");
  assert.equal(score?.hue, "red");
  assert.ok(score.lines[0].includes(own));
  assert.equal(score.lines[1], "slower, not proven");
  assert.equal((await boxesIn(reader, MAIN_ROW)).get("main")?.hue, "grey");
});

pageTest("a function with six callers is one line of the panel", "six-callers", async (reader) => {
  assert.match(await reader.text("#statement"), /^Slower: hash \+/);
  assert.match((await reader.ranking("Slower")).join(), /^\+[\d.]+% \+[\d.]+% hash$/);
  assert.deepEqual(await reader.ranking("Faster"), []);
  assert.equal((await boxesIn(reader, MAIN_ROW + 2)).get("hash")?.hue, "red");
  const callers = await boxesIn(reader, MAIN_ROW + 1);
  callers.delete("parse");
  assert.ok(callers.size >= 3);
  for (const { hue } of callers.values()) assert.equal(hue, "grey");
});

pageTest("the page of a regression paints the function that it blames, and not main", "regression", async (reader) => {
  assert.match(await reader.text("#statement"), /^Regression: .* blame: score went from/);
  assert.match((await reader.ranking("Slower"))[0], / score$/);
  assert.equal((await boxesIn(reader, MAIN_ROW + 1)).get("score")?.hue, "red");
  const main = (await boxesIn(reader, MAIN_ROW)).get("main");
  assert.deepEqual([main?.hue, main?.lines[1]], ["grey", "calls a function in the list"]);
});

pageTest("a cut profile gets a banner, and no change is claimed", "cut", async (reader) => {
  assert.match(await reader.text("#warnings"), /cut\.prof was cut short/);
  assert.match(await reader.text("#statement"), /^Not comparable/);
  assert.doesNotMatch((await reader.hoverBox(0, 0.5)).join(), /%/);
  assert.equal(await reader.page.locator("#details .ranking").count(), 0);
});
