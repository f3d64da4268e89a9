// Ranges, order and links in the timeline, on real recordings.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { recordedFixtures } from "./browser.js";
import { pageTest } from "./page_test.js";
import { embedded, fragment, goBack, isInView } from "./probes.js";
import { prof } from "./recordings.js";

/** @typedef {import("./browser.js").Reader} Reader */

/** @param {Reader} reader */
async function rangeAndFields(reader) {
  const fields = await reader.page.evaluate(() => ["from", "to"].map((id) => Object(document.getElementById(id)).value));
  return [(await fragment(reader)).range, ...fields];
}

/**
 * Selects a field's text, and types over it. "\t" is Tab and "\n" is Enter.
 * @param {Reader} reader
 * @param {"from" | "to"} field
 * @param {string} text
 */
async function typeEnds(reader, field, text) {
  await reader.page.locator(`#${field}`).evaluate((input) => (input.focus(), Object(input).select()));
  await reader.press(...[...text].map((key) => ({ "\t": "Tab", "\n": "Enter", "\b": "Backspace" })[key] ?? key));
}

pageTest("a range is what was typed, in whatever order, and one step back", "lock#metric=wall", async (reader) => {
  await typeEnds(reader, "from", ".1\t.3\n");
  assert.deepEqual(await rangeAndFields(reader), ["0.1_0.3", ".1", ".3"]);
  // The ends cross on the way.
  await typeEnds(reader, "from", ".32\t.4\n");
  assert.deepEqual(await rangeAndFields(reader), ["0.32_0.4", ".32", ".4"]);
  assert.match((await reader.rows("#tracks button"))[1], / 80.0 ms$/);
  await goBack(reader);
  assert.deepEqual(await rangeAndFields(reader), ["0.1_0.3", "0.1", "0.3"]);
  await typeEnds(reader, "to", ".05\n");
  await typeEnds(reader, "from", "20ms\n");
  await reader.press("Escape");
  assert.deepEqual(await rangeAndFields(reader), ["0.02_0.05", "0.02", "0.05"]);
});

pageTest("an end may be empty, reversed, past the recording or nonsense", "lock#metric=wall", async (reader) => {
  await typeEnds(reader, "from", ".5\t");
  assert.deepEqual(await rangeAndFields(reader), ["0.5_", ".5", ""]);
  await typeEnds(reader, "to", ".2\n");
  assert.equal(await reader.text("#range-note"), "Taken as 0.2 to 0.5 s");
  await reader.press("Escape");
  assert.deepEqual(await rangeAndFields(reader), ["0.2_0.5", "0.2", "0.5"]);
  await typeEnds(reader, "to", "x\n");
  assert.match(await reader.text("#range-note"), /^Type seconds/);
  assert.equal((await fragment(reader)).range, "0.2_0.5");
  await typeEnds(reader, "from", "\b\t999\n");
  assert.deepEqual(await rangeAndFields(reader), ["_999", "", "999"]);
  assert.match(await reader.text("#range-note"), /^The recording ends at/);
  assert.match(await reader.text("#selected"), /\(100.0%\)/);
  await typeEnds(reader, "to", "\b");
  assert.equal((await fragment(reader)).range, undefined);
});

pageTest("rows are named by their commands, and the busiest within the range comes first", "make#order=busiest", async (reader) => {
  const first = reader.page.locator("#tracks button > :first-child").first();
  assert.equal(await first.textContent(), "cc1plus few_templates.cpp");
  assert.ok(await first.evaluate((name) => name.scrollWidth <= name.clientWidth));
  const { processes, threads } = await embedded(reader);
  const { endNs } = threads.find(({ process }) => processes[process].label.startsWith("cc1plus")) ?? assert.fail();
  await reader.page.locator("#from").fill(`${endNs / 1e9}`);
  assert.doesNotMatch((await first.textContent()) ?? "", /cc1plus/);
});

pageTest("in wall time the busiest is not the longest lived, and hidden threads are named", "lock#metric=wall&order=busiest", async (reader) => {
  assert.deepEqual((await reader.rows("#tracks button > :first-child")).slice(1, 3), ["flusher", "flusher"]);
  await reader.page.getByLabel("Hide idle threads").check();
  assert.match(await reader.text("#hidden-threads"), /^Hidden: \d+ idle threads with [\d.]+ s of wall time \(pool-idle ×6.*for a condition/);
});

pageTest("a link scrolls to its thread, and arrows reach the rows beyond", "lock#metric=wall&threads=t12", async (reader) => {
  assert.ok(await isInView(reader, "#tracks [data-key=t12][aria-pressed=true]"));
  await reader.page.locator("#tracks [data-key=t12]").focus();
  await reader.press(...Array(13).fill("ArrowUp"), "Enter");
  assert.equal((await fragment(reader)).threads, "p0");
  await goBack(reader);
  assert.ok(await isInView(reader, "#tracks [data-key=t12][aria-pressed=true]"));
});

pageTest("a link scrolls to its process, and can take in its descendants", "make#threads=d0", async (reader) => {
  assert.match(await reader.text("#selected"), /\(100.0%\)/);
  await reader.page.locator("#tracks").evaluate((tracks) => tracks.scrollTo(0, tracks.scrollHeight));
  await reader.settle();
  const last = await reader.page.locator("#tracks button").last().getAttribute("data-key");
  await reader.open(`${reader.page.url().split("#")[0]}#threads=${last}`);
  assert.ok(await isInView(reader, "#tracks [aria-pressed=true]"));
});

recordedFixtures.set("early-crash", (path, folder) => {
  const file = join(folder, "early-crash.prof");
  const script = "ulimit -c 0; sh -c 'kill -SEGV $$'; true";
  spawnSync(process.env.PAGE_PROF ?? "prof", ["record", "-q", "-o", file, "--", "sh", "-c", script]);
  prof("export", file, "-o", path);
});

pageTest("a crash comes first, and its process is marked even without samples", "early-crash", async (reader) => {
  assert.match(await reader.text("header > #alerts:has(+ #statement)"), /SIGSEGV/);
  assert.ok(await isInView(reader, "#alerts"));
  assert.deepEqual(await reader.rows("#tracks .crashed .ending"), ["killed by SIGSEGV"]);
  await reader.click("Show 1 crashed process");
  assert.ok(await isInView(reader, "#tracks .crashed[aria-pressed=true]"));
});
