// The history, the keyboard's focus, labels and empty views, on real recordings.
import assert from "node:assert/strict";
import { pageTest } from "./page_test.js";
import { embedded, focused, fragment, goBack } from "./probes.js";

/** @typedef {import("./browser.js").Reader} Reader */

/**
 * Follows a link within the page.
 * @param {Reader} reader
 * @param {string} hash
 */
function follow({ page }, hash) {
  return page.evaluate((hash) => new Promise((done) => (addEventListener("hashchange", () => done(null)), (location.hash = hash))), hash);
}

/**
 * @param {Reader} reader
 * @param {string} selector
 * @returns {Promise<string>} what has the focus after Enter on this
 */
async function focusAfterEnter(reader, selector) {
  await reader.page.locator(selector).first().focus();
  await reader.press("Enter");
  return focused(reader);
}

pageTest("Back undoes each search and choice whole, and leaves the theme", "templates#view=functions", async (reader) => {
  await reader.press("/", ..."sort", "Escape", "/", ..."tal", "Enter");
  const searched = await fragment(reader);
  assert.equal(searched.search, "tal");
  await reader.page.locator("#rows [role=row]").nth(1).click();
  const first = await reader.text("#details h2");
  await reader.page.locator("#rows [role=row]").nth(2).click();
  await reader.press("t");
  await goBack(reader);
  assert.equal(await reader.text("#details h2"), first);
  await goBack(reader);
  assert.deepEqual(await fragment(reader), { ...searched, theme: "dark" });
});

pageTest("a long run of changes does not exhaust the browser's history", "templates#view=functions", async (reader) => {
  await reader.page.locator("#search").evaluate((box) => {
    for (let count = 1; count <= 250; count++) Object.assign(box, { value: `q${count}` }).dispatchEvent(new Event("input"));
  });
  await reader.press("1");
  assert.equal((await fragment(reader)).view, undefined);
  await goBack(reader);
  assert.deepEqual(await fragment(reader), { view: "functions", search: "q250" });
  await goBack(reader);
  assert.deepEqual(await fragment(reader), { view: "functions" });
});

pageTest("the focus outlives buttons that hide and lists that are made anew", "lock#metric=wall&range=0.1_0.5", async (reader) => {
  assert.equal(await focusAfterEnter(reader, "#tracks [data-key=t1]"), "t1");
  assert.equal(await focusAfterEnter(reader, "#magnify"), "whole-time");
  assert.equal(await focusAfterEnter(reader, "#whole-time"), "all-threads");
  assert.equal(await focusAfterEnter(reader, "#all-threads"), "flame");

  const row = await focusAfterEnter(reader, "[aria-label='Most self time'] .ranking > button");
  assert.equal(await reader.page.locator("#details .close:focus").count(), 1);
  await reader.press("Enter");
  assert.equal(await reader.page.locator(`.ranking > [data-key=${row}]:focus`).count(), 1);
  await reader.press("d");
  assert.equal(await focused(reader), "flame");
});

pageTest("the focus follows the tabs, returns from the help, and arrows always reach the view", "templates", async (reader) => {
  await focusAfterEnter(reader, "[aria-label='Hottest lines'] .more");
  assert.equal(await reader.page.locator("[aria-label='Hottest lines'] .ranking > :nth-child(6):focus").count(), 1);
  await reader.press("3", "?", "Escape");
  assert.equal(await focused(reader), "rows");
  await goBack(reader);
  assert.equal(await focused(reader), "flame");
  await reader.page.locator("#statement").click();
  await reader.press("ArrowDown");
  assert.match(await reader.text("#status"), /^_start/);
});

pageTest("an empty view names the filter that emptied it, and undoes it", "lock", async (reader) => {
  const notice = () => reader.rows("#nothing:visible :is(p, button)");
  const { threads } = await embedded(reader);
  const idler = `t${threads.findIndex(({ name }) => name === "pool-idle")}`;
  await follow(reader, `metric=wall&threads=${idler}&range=900_`);
  assert.match((await notice()).join("|"), /^No wall time in the range from 900 s on \(the recording ends at .*\)\.\|Clear the range$/);
  await reader.click("Clear the range");
  assert.deepEqual([await notice(), await focused(reader)], [[], "flame"]);

  await reader.page.getByLabel("Hide idle threads").check();
  assert.match(
    (await notice()).join("|"),
    /^No wall time in the thread pool-idle \(tid \d+\) and outside the idle threads.*by itself\.\|Show all threads\|Show idle threads/,
  );
  await follow(reader, "threads=t999");
  assert.deepEqual(await notice(), ["No CPU time in the chosen thread, which this page does not have.", "Show all threads"]);
  await follow(reader, "view=functions&search=zzz");
  assert.deepEqual(await notice(), ["No function matches the search “zzz”.", "Clear the search"]);
  await reader.click("Clear the search");
  assert.deepEqual(await notice(), []);
});

pageTest("where only the metric or a label leaves nothing, that is offered", "waiting#metric=cpu&threads=t3", async (reader) => {
  assert.deepEqual(await reader.rows("#nothing button"), ["Show all threads", "Show wall time"]);
  await follow(reader, "label=1&range=0_0.1");
  assert.equal((await reader.rows("#nothing p"))[0], "No wall time in the range from 0 to 0.1 s and with the label phase=save.");
  await reader.click("Clear the label");
  assert.equal((await fragment(reader)).label, undefined);
});

pageTest("one of thousands of labels is chosen by key and value, from the keyboard", "labels", async (reader) => {
  const options = () => reader.rows("#label-options .name");
  const { labels } = await embedded(reader);
  await reader.press("L");
  assert.deepEqual((await options()).sort(), ["request", "tenant"]);
  await reader.press(..."req", "Enter");
  const requests = labels.filter((label) => label.startsWith("request="));
  assert.equal(await reader.text("#label-count"), `${requests.length.toLocaleString("en-US")} values`);
  const values = await options();
  assert.ok(values[0] === "r1234" && values.length < 20, values.join());
  await reader.press("Enter");
  assert.equal(await focused(reader), "flame");
  // Links have always named a label by its index.
  assert.equal((await fragment(reader)).label, `${labels.indexOf("request=r1234")}`);

  // t14 is heavier, and also holds "t1".
  await reader.press("L", "Backspace", ..."tenant=t1");
  assert.deepEqual((await options()).slice(0, 2), ["tenant=t1", "tenant=t14"]);
  await reader.press("ArrowDown", "Enter");
  await reader.reopen();
  assert.equal(await reader.text("#label"), "tenant=t14");
  await reader.press("L", "Enter");
  assert.equal(await reader.text("#label"), "All labels");
});
