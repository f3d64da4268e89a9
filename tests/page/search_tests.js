import assert from "node:assert/strict";
import { pageTest } from "./page_test.js";

/**
 * @param {import("./browser.js").Reader} reader
 * @param {string} query
 */
async function search(reader, query) {
  await reader.page.locator("#search").fill(query);
  return reader.text("#matched");
}

pageTest("a search takes flags and stray spaces, and says what is wrong with an expression", "gxx", async (reader) => {
  const plain = await search(reader, "alloc");
  assert.match(plain, /^\d+ matches: /);
  for (const query of ["/ALLOC/i", " alloc ", "/alloc/i "]) assert.equal(await search(reader, query), plain, query);
  assert.match(await search(reader, "/al+oc"), /^\d+ matches: /);
  assert.equal(await search(reader, "/MALLOC/"), "0 matches");
  assert.match(await search(reader, "/alloc(/"), /^Bad expression: unterminated (group|parenthetical)$/);
  assert.match(await search(reader, "/alloc/x"), /^Bad expression: unknown flag "x"/);
});

pageTest("a search reads whole and short names, and no expression freezes it", "templates", async (reader) => {
  const plain = await search(reader, "/(^|::)operator<$/");
  assert.match(plain, /^[1-9]\d* match/);
  assert.equal(await search(reader, "/^(.*::)*operator<$/"), plain);
  assert.equal(await search(reader, "/^(.*.*)*(.*::)*never$/"), "0 matches");
  assert.match(await search(reader, "…"), /^[1-9]\d* match/);
  assert.match(await search(reader, "std::allocator<Key<"), /^[1-9]\d* match/);
});

pageTest("a search counts only what the filters leave", "gxx#view=functions&search=_", async (reader) => {
  const count = async () => parseInt((await reader.text("#matched")).replace(",", ""));
  const all = await count();
  await reader.dragRange(0.4, 0.5);
  assert.ok((await count()) < all);
  assert.equal(await count(), await reader.page.locator("#rows .virtual").evaluate((rows) => rows.clientHeight / 24));
});

pageTest("matches are visited heaviest first, in the graph and in the table", "known", async (reader) => {
  const place = async () => `${(await reader.text("#matched")).split(" matches")[0]} ${await reader.text("#details h2")}`;
  await search(reader, "/^(walk|parse|compress)$/");
  await reader.press("Enter");
  assert.equal(await place(), "1 of 3 parse");
  await reader.click("Next match");
  assert.equal(await place(), "2 of 3 walk");
  assert.match(await reader.text("#status"), /^walk · 200 ms/);
  await reader.press("/", "Shift+Enter", "Shift+Enter");
  assert.equal(await place(), "3 of 3 compress");
  await reader.press("ArrowDown", "3", "n");
  assert.equal(await place(), "2 of 3 parse");
  assert.deepEqual(await reader.rows("#rows [aria-current=true] .name"), ["parse"]);
  await reader.page.evaluate(() => (location.hash = "threads=p1&search=parse"));
  await reader.page.locator("#matched", { hasText: "0 matches in what is shown" }).waitFor();
});

pageTest("a walk through the matches starts at the name that was typed", "gxx#search=main", async (reader) => {
  await reader.press("n");
  assert.equal(await reader.text("#details h2"), "main");
});

pageTest("a comparison's search has the same expressions and steps", "comparison", async (reader) => {
  assert.match(await search(reader, "/^S/i"), /^2 matches: /);
  await reader.press("Enter", "Enter");
  assert.match(await reader.text("#matched"), /^2 of 2 matches: /);
  assert.match(await reader.text("#status"), /^scan · /);
  assert.match(await search(reader, "/[/"), /^Bad expression: /);
});
