// The figures are those of known_stacks() and waiting_profile() in fixtures.cpp.
import assert from "node:assert/strict";
import { pageTest } from "./page_test.js";

/** @param {import("./browser.js").Reader} reader */
async function trackLabels(reader) {
  return (await reader.rows("#tracks button")).map((label) => label.replace(/ \d+ /, " "));
}

pageTest("dragging a range filters every view", "known", async (reader) => {
  // From 420 to 570 ms, give or take a pixel, only walk runs.
  await reader.dragRange(0.7, 0.95);
  const milliseconds = parseFloat(await reader.text("#selected"));
  assert.ok(Math.abs(milliseconds - 150) <= 2, `${milliseconds} ms`);
  assert.equal((await reader.hoverBox(2, 0.05))[0], "walk");
  assert.match((await reader.ranking("Most self time")).join(), /^\d+ ms 100.0% memcpy$/);
  await reader.click("Functions");
  assert.deepEqual((await reader.rows("#rows .name")).sort(), ["main", "memcpy", "visit", "walk"]);
  await reader.click("All time");
  assert.equal(await reader.text("#selected"), "1.00 s of CPU time");
});

pageTest("a typed range is exact, and can be magnified", "known", async (reader) => {
  await reader.page.locator("#from").fill("0.2");
  await reader.press("Tab");
  await reader.page.locator("#to").fill("0.35");
  await reader.press("Enter");
  await reader.reopen();
  assert.deepEqual(await reader.ranking("Most self time"), [
    "100 ms 50.0% next_token",
    "50.0 ms 25.0% memcpy",
    "50.0 ms 25.0% work",
  ]);
  await reader.click("Magnify");
  await reader.dragRange(0.7, 0.9);
  assert.match((await reader.ranking("Most self time")).join(), /^(29|30)\.\d ms 100.0% memcpy$/);
});

pageTest("processes and threads can be chosen", "known", async (reader) => {
  assert.deepEqual(await trackLabels(reader), [
    "app 850 ms",
    "main 600 ms",
    "worker 250 ms",
    "helper 150 ms",
  ]);
  const tracks = reader.page.locator("#tracks button");
  await tracks.nth(2).click();
  assert.equal(await reader.text("#selected"), "250 ms (25.0%) of CPU time selected");
  await tracks.nth(3).click({ modifiers: ["Control"] });
  assert.equal(await reader.text("#selected"), "400 ms (40.0%) of CPU time selected");
  await tracks.nth(0).click();
  assert.equal(await reader.text("#selected"), "850 ms (85.0%) of CPU time selected");
});

pageTest("the busiest threads can come first", "waiting", async (reader) => {
  await reader.page.getByLabel("Busiest first").check();
  const names = async () => (await trackLabels(reader)).slice(0, 3).map((label) => label.split(" ")[0]);
  // The worker lives longest, but works less than main.
  assert.deepEqual(await names(), ["app", "main", "worker"]);
  assert.equal((await trackLabels(reader))[2], "worker 250 ms CPU, 650 ms");
});

pageTest("labels show their time and filter", "known", async (reader) => {
  await reader.page.locator("#label").click();
  assert.deepEqual(await reader.rows("#label-options [role=option]"), ["load 160 ms", "save 90.0 ms"]);
  await reader.page.getByRole("option", { name: "save" }).click();
  assert.equal(await reader.text("#label"), "phase=save");
  assert.deepEqual(await reader.ranking("Most self time"), ["90.0 ms 100.0% work"]);
});

pageTest(
  "wall time adds waits, cut to the range, and idle threads can be hidden",
  "waiting",
  async (reader) => {
    assert.equal(await reader.text("#selected"), "2.00 s of wall time");
    assert.equal((await reader.ranking("Most self time"))[0], "600 ms 30.0% [waiting: poll]");
    await reader.page.getByLabel("Hide idle threads").check();
    assert.equal(await reader.text("#selected"), "1.40 s (70.0%) of wall time selected");
    assert.doesNotMatch((await trackLabels(reader)).join(), /sleeper/);
    await reader.click("CPU time");
    assert.equal(await reader.text("#selected"), "1.00 s of CPU time");
    await reader.open(`${reader.page.url().split("#")[0]}#range=0.6_0.6105`);
    assert.deepEqual(await reader.ranking("Most self time"), ["10.5 ms 100.0% [runnable]"]);
  },
);

pageTest("a metric that is not time is shown in its unit", "allocations", async (reader) => {
  assert.equal(await reader.text("#selected"), "3.0 MB of allocated memory");
  assert.deepEqual(await reader.ranking("Most self size"), ["3.0 MB 100.0% reserve", "500 B <0.1% copy"]);
  await reader.click("CPU time");
  assert.equal(await reader.text("#selected"), "10.0 ms of CPU time");
  await reader.open(`${reader.page.url().split("#")[0]}#range=0.0135_0.02`);
  assert.deepEqual(await reader.ranking("Most self size"), ["500 B 100.0% copy"]);
});

pageTest("spans nest, and a click chooses a span's time and thread", "waiting", async (reader) => {
  const tooltipAt = async (/** @type {number} */ row, /** @type {number} */ fraction) => {
    await reader.pointAt(`.spans .lane >> nth=${row}`, fraction, 10);
    return reader.rows("#tooltip:visible > div");
  };
  assert.deepEqual(await tooltipAt(0, 0.5), ["checkpoint", "at 325 ms"]);
  assert.deepEqual(await tooltipAt(2, 0.2), ["tokens", "300 ms from 0"]);
  assert.deepEqual(await tooltipAt(1, 0.8), ["walking", "200 ms from 400 ms"]);
  await reader.page.mouse.down();
  await reader.page.mouse.up();
  assert.deepEqual(await reader.ranking("Most self time"), ["200 ms 100.0% memcpy"]);
});
