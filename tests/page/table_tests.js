// The figures are those of known_stacks() in fixtures.cpp.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { fixture } from "./browser.js";
import { pageTest } from "./page_test.js";

pageTest("the table gives self, total and kernel time, and sorts", "known#view=functions", async (reader) => {
  assert.deepEqual((await reader.rows("#rows [role=row]")).slice(0, 4), [
    "460 ms 46.0% 460 ms 46.0% 40.0 ms 4.0% memcpy libc.so.6",
    "300 ms 30.0% 300 ms 30.0% next_token app",
    "150 ms 15.0% 150 ms 15.0% compress app",
    "90.0 ms 9.0% 250 ms 25.0% work app",
  ]);
  await reader.click("Total");
  assert.deepEqual((await reader.rows("#rows .name")).slice(0, 3), ["main", "memcpy", "parse"]);
  await reader.click("Function");
  await reader.page.locator("#column-name button").click();
  assert.deepEqual((await reader.rows("#rows .name")).slice(0, 3), ["work", "walk", "visit"]);
  await reader.page.locator("#search").fill("walk");
  assert.deepEqual(await reader.rows("#rows [role=row]"), ["200 ms 20.0% walk app"]);
});

pageTest("callers and callees count a recursive stack once", "known#view=functions", async (reader) => {
  await reader.page.locator("#rows .name", { hasText: "memcpy" }).click();
  assert.deepEqual(await reader.ranking("Callers"), [
    "200 ms 20.0% visit",
    "160 ms 16.0% work",
    "100 ms 10.0% parse",
  ]);
  assert.deepEqual(await reader.ranking("Callees"), []);
  await reader.page.locator("#details button", { hasText: "visit" }).click();
  assert.equal(await reader.text("#function-times"), "Total 200 ms (20.0%) · self 0 (0.0%)");
  assert.deepEqual(await reader.ranking("Callers"), ["200 ms 20.0% walk"]);
  assert.deepEqual(await reader.ranking("Callees"), ["200 ms 20.0% memcpy"]);
  await reader.page.locator("#details button", { hasText: "walk" }).click();
  assert.deepEqual(await reader.ranking("Callers"), ["200 ms 20.0% main"]);
  assert.deepEqual(await reader.ranking("Callees"), ["200 ms 20.0% visit"]);
});

pageTest("source shows time by line, and only nearby lines are embedded", "known", async (reader) => {
  await reader.clickBox(2, 0.2);
  assert.deepEqual(await reader.rows(".source .sampled"), [
    "300 ms 12 statement_12(a < b);",
    "100 ms 13 statement_13(a < b);",
  ]);
  assert.equal((await reader.rows(".source tr")).at(-1), "17 statement_17(a < b);");
  assert.match(await reader.text("#details"), /newer than the recording/);
  assert.doesNotMatch(readFileSync(fixture("known"), "utf8"), /statement_80/);
});

pageTest("an export holds only what was selected, and no source unless asked", "narrowed", async (reader) => {
  assert.equal(await reader.text("#selected"), "600 ms of CPU time");
  assert.match(await reader.text("#statement"), /1,000 samples/);
  assert.match(await reader.text("#warnings"), /part of the recording/);
  await reader.clickBox(2, 0.2);
  assert.equal(await reader.text("#details h2"), "parse(int)");
  assert.deepEqual(await reader.rows(".source .sampled"), ["300 ms 12", "100 ms 13"]);
  assert.doesNotMatch(readFileSync(fixture("narrowed"), "utf8"), /statement_12|compress\(int\)/);
});
