// The switches for frames and names, on a recording of tests/workloads/few_templates.cpp.
import assert from "node:assert/strict";
import { pageTest } from "./page_test.js";
import { definePage, prof, recording } from "./recordings.js";

/** @typedef {import("./browser.js").Reader} Reader */

definePage("own-templates", "templates", "--own-code", "--merge-templates", "--hide-inlined", "--full-names");

/**
 * The first rows of the table are rows of the report, with the same shares.
 * @param {Reader} reader
 * @param {string[]} options
 */
async function assertTableAsReported(reader, ...options) {
  const report = prof("report", recording("templates"), "--limit", "0", "--full-names", ...options);
  const reported = [...report.matchAll(/^ *([\d.]+)% .*? ([\d.]+)% +\S+ [umn]?s {2}(.*?)(?: {2}|$)/gm)];
  const rows = await reader.page.locator("#rows [role=row]").evaluateAll((elements) =>
    elements.map((row) => ({
      name: row.querySelector(".name")?.getAttribute("title"),
      shares: [0, 1].map((cell) => parseFloat(row.children[cell].lastChild?.textContent ?? "") || 0),
    })),
  );
  assert.ok(rows.length > 1);
  for (const { name, shares } of rows.slice(0, 8)) {
    const agrees = (/** @type {string[]} */ row) => shares.every((share, cell) => Math.abs(share - Number(row[cell + 1])) < 0.11);
    assert.ok(reported.some((row) => row[3] === name && agrees(row)), `${options}: ${name} ${shares}\n${report}`);
  }
}

pageTest("each switch gives the report's figures", "templates#view=functions", async (reader) => {
  for (const [key, ...options] of [
    ["m", "--merge-templates"],
    ["o", "--merge-templates", "--own-code"],
    ["m", "--own-code"],
    ["h", "--own-code", "--hide-inlined"],
    ["o", "--hide-inlined"],
  ]) {
    await reader.press(key);
    await assertTableAsReported(reader, ...options);
  }
});

pageTest("a page opens with the switches of its export, and a link keeps others", "own-templates#view=functions", async (reader) => {
  await assertTableAsReported(reader, "--own-code", "--merge-templates", "--hide-inlined");
  assert.ok(await reader.page.getByLabel("Whole names").isChecked());
  await reader.page.getByLabel("Own code").uncheck();
  await reader.reopen();
  await assertTableAsReported(reader, "--merge-templates", "--hide-inlined");
});

pageTest("own code is offered, and leads to the user's lines", "templates", async (reader) => {
  assert.match(await reader.text("#own-offer"), /^\d+% is in libraries$/);
  await reader.page.locator("#own-offer").click();
  assert.equal(await reader.text("#own-offer"), "");
  await reader.press("m", "/", "t", "a", "l", "l", "y", "Enter");
  assert.equal(await reader.text("#details h2"), "tally<…>");
  const sortLine = (await reader.rows(".source .sampled")).find((row) => row.includes("std::sort"));
  assert.match(sortLine ?? "", /^[\d.]+ m?s [\d.]+ m?s /);
});

pageTest("a switch takes the zoom to its nearest frame, and back", "templates#search=__introsort_loop", async (reader) => {
  await reader.press("n", "Enter");
  const status = await reader.text("#status");
  assert.match(status, /^std::__introsort_loop/);
  await reader.press("o");
  assert.match(await reader.text("#status"), /^tally<\d> /);
  assert.match(await reader.text("#details h2"), /^tally<\d>$/);
  await reader.press("o", "m");
  assert.match(await reader.text("#status"), /^std::__introsort_loop<…> /);
  await reader.press("m", "h", "h");
  assert.equal(await reader.text("#status"), status);
});

pageTest("names are short, and whole in the tooltip or on request", "templates#search=__introsort_loop", async (reader) => {
  await reader.press("n");
  const [short, , , whole] = (await reader.text("#status")).split(" · ");
  assert.ok(short.length <= 80 && whole.length > 100, `${short}\n${whole}`);
  await reader.press("f");
  assert.equal((await reader.text("#status")).split(" · ")[0], whole);
});

pageTest("folding the interpreter keeps the zoom", "script#interpreter=shown", async (reader) => {
  await reader.clickBox(5, 0.3);
  assert.match(await reader.text("#status"), /^python3\+0x10 · /);
  await reader.press("i");
  assert.match(await reader.text("#status"), /^dedupe · 600 ms/);
  await reader.press("i");
  assert.match(await reader.text("#status"), /^python3\+0x10 · /);
});

pageTest("without code of the user's, the switch for it says so", "empty", async (reader) => {
  assert.ok(await reader.page.locator("#own").isDisabled());
  assert.match((await reader.page.locator("label:has(#own)").getAttribute("title")) ?? "", /of a library/);
  await reader.click("Callers");
  assert.ok(await reader.page.locator("#nothing").isVisible());
});
