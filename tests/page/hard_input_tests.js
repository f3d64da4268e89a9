import assert from "node:assert/strict";
import { pageTest } from "./page_test.js";

const MARKUP = "</script><img src=x onerror=alert(1)>";

pageTest("hostile names stay text", "hostile", async (reader) => {
  await reader.clickBox(1, 0.5);
  assert.deepEqual(await reader.rows(".source .sampled td:last-child"), [`${MARKUP}\\x1b\\xff`]);
  assert.match(await reader.text("section[aria-label=Lines]"), /<b>"'\\n\.c/);
  assert.equal((await reader.hoverBox(1, 0.5))[2], "<img src=x>");
  assert.ok((await reader.text("#warnings")).includes(MARKUP));
  await reader.press("L");
  await reader.page.locator("#label-query").fill(`=${MARKUP}`);
  assert.ok((await reader.text("#label-options")).includes(`${MARKUP}=${MARKUP}`));
  await reader.press("Escape");
  assert.ok((await reader.page.title()).includes(MARKUP));
  await reader.click("Functions");
  for (const name of [MARKUP, "<!--<script>", "{{script}}", "__proto__", "a\\nb\\x1b[31m\\xff"]) {
    await reader.page.locator("#search").fill(name);
    assert.ok((await reader.rows("#rows .name")).includes(name), name);
  }
  await reader.page.locator("#tracks").evaluate((tracks) => tracks.scrollTo(0, tracks.scrollHeight));
  await reader.settle();
  assert.ok((await reader.text("#tracks")).includes("a\\nb\\x1b[31m\\xff"));
  assert.equal(await reader.page.locator("img, b").count(), 0);
  assert.equal(await reader.page.locator("script").count(), 3);
  assert.ok(await reader.page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
});

pageTest("a source file that is a pipe is not read", "pipe", async (reader) => {
  await reader.clickBox(2, 0.2);
  assert.match(await reader.text("section[aria-label=Lines]"), /pipe\.c \(could not be read\)/);
});

pageTest("an empty profile says so", "empty", async (reader) => {
  for (const view of ["Inverted", "Functions", "Flame graph"]) {
    await reader.click(view);
    assert.ok(await reader.page.getByText("No samples to show.").isVisible());
  }
});

const NONSENSE =
  "zoom=999999_-3&function=1e9&sort=constructor&range=5_1&period=0_1e999&label=x&view=%ff&theme=7";
pageTest("a mangled fragment gives the default view", `known#${NONSENSE}`, async (reader) => {
  assert.match(await reader.text("#status"), /^all · 1.00 s/);
  await reader.click("Functions");
  assert.equal((await reader.rows("#rows .name"))[0], "memcpy");
});

pageTest(
  "a stack 100,000 frames deep can be read to its end, inverted and folded",
  "deep",
  async (reader) => {
    await reader.page.locator("#flame").evaluate((flame) => flame.scrollTo(0, flame.scrollHeight));
    await reader.settle();
    const height = await reader.page.locator("#flame").evaluate((flame) => flame.clientHeight);
    await reader.pointAt("#flame", 0.3, height - 8);
    await reader.page.mouse.down();
    await reader.page.mouse.up();
    await reader.reopen();
    assert.ok(new URL(reader.page.url()).hash.length < 50);
    assert.match(await reader.text("#status"), /^bottom · 30.0 ms \(75.0%\)/);

    await reader.click("Inverted");
    assert.equal((await reader.hoverBox(1, 0.5))[0], "bottom");
    await reader.click("Flame graph");
    await reader.press("r");
    assert.equal((await reader.hoverBox(4, 0.5))[0], "bottom");
    await reader.click("Functions");
    assert.ok((await reader.rows("#rows [role=row]")).includes("40.0 ms 100.0% ping lib0.so"));
  },
);
