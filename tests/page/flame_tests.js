// The figures are those of known_stacks() in fixtures.cpp.
import assert from "node:assert/strict";
import { pageTest } from "./page_test.js";

pageTest("boxes are as wide as their time, and say what they are", "known", async (reader) => {
  assert.deepEqual(await reader.hoverBox(0, 0.5), ["all", "1.00 s (100.0%) of CPU time"]);
  assert.deepEqual(await reader.hoverBox(1, 0.59), ["main", "600 ms (60.0%), self 0 (0.0%)", "app"]);
  assert.equal((await reader.hoverBox(1, 0.61))[0], "start");
  assert.equal((await reader.hoverBox(1, 0.86))[0], "[truncated]");
  const inlined = ["next_token", "300 ms (30.0%), self 300 ms (30.0%)", "app, inlined, from app.c:12"];
  assert.deepEqual(await reader.hoverBox(3, 0.1), inlined);
  assert.deepEqual(await reader.hoverBox(4, 0.1), []);
});

pageTest("colour tells modules and inline frames apart", "known", async (reader) => {
  const [parse, inlined, memcpy] = [
    await reader.colourAt(2, 0.2),
    await reader.colourAt(3, 0.2),
    await reader.colourAt(3, 0.35),
  ];
  assert.ok(parse.red > parse.blue && memcpy.blue > memcpy.red);
  assert.ok(inlined.blue > parse.blue + 20);
  assert.deepEqual(await reader.rows("#legend > span"), ["app 54.0%", "libc.so.6 46.0%", "inlined"]);
});

pageTest("a click zooms, the address keeps the zoom, and Back undoes it", "known", async (reader) => {
  await reader.clickBox(2, 0.2);
  assert.match(await reader.text("#status"), /^parse · 400 ms \(40.0%\)/);
  await reader.reopen();
  assert.equal((await reader.hoverBox(3, 0.74))[0], "next_token");
  assert.equal((await reader.hoverBox(3, 0.76))[0], "memcpy");
  assert.equal(await reader.text("#details h2"), "parse");

  await reader.clickBox(3, 0.9);
  assert.equal((await reader.hoverBox(3, 0.1))[0], "memcpy");
  await reader.page.goBack();
  await reader.page.locator("#status", { hasText: /^parse/ }).waitFor();
  await reader.clickBox(0, 0.5);
  assert.equal((await reader.hoverBox(1, 0.7))[0], "start");
});

pageTest("search gives the matched share, counting a stack once", "known", async (reader) => {
  const search = reader.page.locator("#search");
  for (const [query, result] of [
    ["MEMCPY", "1 match: 460 ms (46.0%)"],
    ["walk", "1 match: 200 ms (20.0%)"],
    ["/^(parse|memcpy)$/", "2 matches: 760 ms (76.0%)"],
    ["nowhere", "0 matches"],
    ["", ""],
  ]) {
    await search.fill(query);
    assert.equal(await reader.text("#matched"), result);
  }
  await search.fill("parse");
  const [match, miss] = [await reader.colourAt(2, 0.2), await reader.colourAt(2, 0.5)];
  assert.ok(match.red - match.green > 50 && Math.abs(miss.red - miss.green) < 10);
});

pageTest("the inverted graph starts from where time is spent", "known", async (reader) => {
  await reader.click("Inverted");
  assert.deepEqual(await reader.hoverBox(1, 0.1), ["memcpy", "460 ms (46.0%)", "libc.so.6"]);
  await reader.clickBox(1, 0.1);
  await reader.reopen();
  assert.deepEqual((await reader.hoverBox(2, 0.4)).slice(0, 2), ["visit", "200 ms (20.0%)"]);
  assert.deepEqual((await reader.hoverBox(2, 0.5)).slice(0, 2), ["work", "160 ms (16.0%)"]);
  assert.deepEqual((await reader.hoverBox(2, 0.9)).slice(0, 2), ["parse", "100 ms (10.0%)"]);
});

pageTest("mutual recursion folds on request", "known", async (reader) => {
  assert.equal((await reader.hoverBox(4, 0.5))[0], "walk");
  await reader.page.getByLabel("Fold recursion").check();
  assert.deepEqual((await reader.hoverBox(4, 0.5)).slice(0, 2), [
    "memcpy",
    "200 ms (20.0%), self 200 ms (20.0%)",
  ]);
});

pageTest("the keyboard reaches everything", "known", async (reader) => {
  await reader.press("ArrowDown", "ArrowDown", "ArrowRight");
  assert.match(await reader.text("#status"), /^walk · 200 ms/);
  await reader.press("Enter");
  assert.equal((await reader.hoverBox(2, 0.05))[0], "walk");
  await reader.press("Backspace");
  assert.match(await reader.text("#status"), /^main/);
  await reader.press("/", "w", "o", "r", "Enter");
  assert.equal(await reader.text("#matched"), "1 of 1 match: 250 ms (25.0%)");
  await reader.press("Escape", "Escape", "3", "ArrowDown", "ArrowDown");
  assert.equal(await reader.text("#details h2"), "next_token");
  await reader.press("?");
  assert.ok(await reader.page.locator("#help").isVisible());
});

pageTest("the theme follows the system until it is chosen", "known", async (reader) => {
  const isDark = async () => (await reader.colourAt(0, 0.5)).green < 128;
  assert.equal(await isDark(), false);
  await reader.page.emulateMedia({ colorScheme: "dark" });
  await reader.page.locator("html[data-theme=dark]").waitFor();
  assert.equal(await isDark(), true);
  await reader.press("t");
  await reader.reopen();
  assert.equal(await isDark(), false);
  await reader.page.emulateMedia({ colorScheme: "light" });
}, { only: "chromium" });

pageTest("the quality statement and warnings come first", "known", async (reader) => {
  assert.match(await reader.text("header #statement"), /1,000 samples/);
  assert.match(await reader.text("header #warnings"), /static-tool.*statically linked/);
});
