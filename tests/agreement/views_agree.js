// Records C++, Go and a pool of JIT processes, and reads the same functions from every view.
import assert from "node:assert/strict";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";
import { launchBrowser, Reader } from "../page/browser.js";
import { diff, firefox, folded, microseconds, pprof, prof, report, reportedNeighbours, run, speedscope, svg } from "./readers.js";

/** @typedef {import("./readers.js").Row} Row */

const HELPER = "(anonymous namespace)::helper";
// Each name, as often as there are functions that have it.
const FUNCTIONS = [HELPER, HELPER, "crunch", "even", "inlined", "main.cold", "main.part", "odd", "overloaded"];

const source = (/** @type {string} */ name) => fileURLToPath(new URL(`programs/${name}`, import.meta.url));
const folder = mkdtempSync(join(tmpdir(), "prof-agreement-"));
const file = join(folder, "all.prof");
process.chdir(folder);
process.env.GOTOOLCHAIN = "local";
after(() => rmSync(folder, { recursive: true }));

run("g++", "-O2", "-g", "-fno-optimize-sibling-calls", "-fno-ipa-icf", "-o", "native", source("first.cpp"), source("second.cpp"));
run("go", "build", "-buildmode=pie", "-ldflags=-s -w", "-o", "stripped", source("clones.go"));
const script = `./native && ./stripped && node --perf-prof --no-turbo-inlining --interpreted-frames-native-stack "$0"`;
prof("record", "-q", "-o", file, "--", "sh", "-c", script, source("pool.js"));
prof("export", file, "-o", "all.html");

/** @param {Row[]} rows */
const sorted = (rows) => rows.toSorted((a, b) => (a.name === b.name ? a.total - b.total : a.name < b.name ? -1 : 1));
/** @param {Row[]} rows */
const ours = (rows) => sorted(rows.filter(({ name }) => FUNCTIONS.includes(name)));
const expected = ours(speedscope(file));

/**
 * @param {Row[]} rows
 * @param {Row[]} others
 * @param {number} rounding as a share of a figure
 * @param {number} [slack] in microseconds
 */
function assertAgree(rows, others, rounding, slack = 1) {
  assert.deepEqual(rows.map((row) => row.name), others.map((row) => row.name));
  rows.forEach((row, i) => {
    for (const figure of /** @type {const} */ (["self", "total"])) {
      const [ours, theirs] = [row[figure], others[i][figure]];
      assert(Math.abs(ours - theirs) <= slack + rounding * theirs, `${figure} of ${row.name}: ${ours}, not ${theirs}`);
    }
  });
}

// Views for people give three digits, and tenths of a millisecond.
const [ROUNDING, SLACK] = [0.011, 100];

test("each function is there once, with time of its own", () => {
  assert.deepEqual(expected.map((row) => row.name), FUNCTIONS);
  for (const { name, self } of expected) assert(self > 0, name);
  assert.equal(prof("report", file, "--function", "crunch", "--group-by", "process").match(/node pool\.js.* \(pid/g)?.length, 3);
});

test("the report", () => assertAgree(ours(report(file)), expected, ROUNDING, SLACK));
test("diff", () => assertAgree(ours(diff(file)), expected, 1e-5));
test("the Firefox export", () => assertAgree(ours(firefox(file)), expected, 1e-5));

test("the SVG", () => {
  // It draws no box under a fifth of a pixel, whose time then looks like its caller's own.
  const totals = (/** @type {Row[]} */ rows) => rows.map((row) => ({ ...row, self: 0 }));
  assertAgree(totals(ours(svg(file))), totals(expected), 0.02);
});

test("folded stacks and pprof, which know a function by its name alone", () => {
  const [first, second, ...rest] = expected;
  const joined = [{ name: HELPER, self: first.self + second.self, total: first.total + second.total }, ...rest];
  assertAgree(ours(folded(file)), joined, 0);
  assertAgree(ours(pprof(file)), joined, 0);
});

test("the page, with callers and callees under mutual recursion", async (context) => {
  const browser = await launchBrowser();
  context.after(() => browser.close());
  const reader = new Reader(await browser.newPage({ viewport: { width: 1600, height: 900 } }));
  reader.page.setDefaultTimeout(90_000);
  const pattern = `/^(${FUNCTIONS.map((name) => name.replace(/[().]/g, "\\$&")).join("|")})$/`;
  await reader.open(`${pathToFileURL("all.html")}#${new URLSearchParams({ view: "functions", search: pattern })}`);
  const timeIn = (/** @type {string} */ text) => microseconds(text.match(/^[\d.]+\s[µm]?s/)?.[0].replace(/\s/, " "));

  const cells = await reader.rows("#rows [role=cell]");
  const rows = [];
  for (let at = 0; at < cells.length; at += 5)
    rows.push({ name: cells[at + 3], self: timeIn(cells[at]), total: timeIn(cells[at + 1]) });
  assertAgree(sorted(rows), expected, ROUNDING, SLACK);
  assert(cells.includes("native (first.cpp)") && cells.includes("native (second.cpp)"));

  for (const name of ["even", "odd"]) {
    await reader.page.locator("#rows .name", { hasText: new RegExp(`^${name}$`) }).click();
    const reported = reportedNeighbours(file, name);
    for (const [title, others] of Object.entries({ Callers: reported.callers, Callees: reported.callees })) {
      const shown = (await reader.ranking(title)).map((text) => ({ name: text.split("% ")[1], self: 0, total: timeIn(text) }));
      assert(shown.length > 1, `${title} of ${name}`);
      assertAgree(sorted(shown), sorted(others), ROUNDING, SLACK);
    }
  }
});
