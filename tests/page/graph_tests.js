// The graphs and the table on a recording of g++: thousands of light functions, and deep recursion.
import assert from "node:assert/strict";
import { pageTest } from "./page_test.js";
import { prof, recording } from "./recordings.js";

/** @typedef {import("./browser.js").Reader} Reader */

/** @param {Reader} reader */
const nameAtCursor = async (reader) => (await reader.text("#status")).split(" · ")[0];
/** @param {Reader} reader */
const focusedId = (reader) => reader.page.evaluate(() => document.activeElement?.id);

/**
 * Goes to the table's last row, which is among the lightest functions.
 * @param {Reader} reader
 */
async function chooseLightFunction(reader) {
  await reader.press("3", "End");
  return (await reader.page.locator("#rows [aria-current=true] .name").getAttribute("title")) ?? "";
}

/**
 * The row of the box at the cursor, which is outlined in the colour of the mark. -1 if it is out of view.
 * @param {Reader} reader
 */
async function markedRow(reader) {
  await reader.settle();
  return reader.page.locator("#flame canvas").evaluate((/** @type {HTMLCanvasElement} */ canvas) => {
    const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
    copy?.drawImage(canvas, 0, 0);
    const pixels = new Uint32Array(copy?.getImageData(0, 0, canvas.width, canvas.height).data.buffer ?? new ArrayBuffer(0));
    const index = pixels.indexOf(0xffa83f0b);
    return index < 0 ? -1 : Math.round(index / canvas.width / 19);
  });
}

pageTest("the inverted graph says what it splits, and its strips open", "gxx#view=inverted", async (reader) => {
  assert.match(await reader.text("#caption"), /^Splits self time only/);
  // Whether the lightest boxes make a strip depends on how many samples there are, and the width.
  await reader.page.addStyleTag({ content: "#flame { flex: none !important; width: 100px }" });
  await reader.settle();
  const [title, , names] = await reader.hoverBox(1, 0.87);
  assert.match(title, /^[\d,]+ narrow boxes$/);
  await reader.clickBox(1, 0.87);
  await reader.reopen();
  const [first] = await reader.hoverBox(1, 0.001);
  assert.ok(names.startsWith(first) || names.split(", ")[0].includes("…"), `${first} is not the first of ${names}`);
  assert.equal(await nameAtCursor(reader), first);
  assert.match(await reader.text("#caption"), /Zoomed to boxes \d+ to \d+ of \d+\.$/);
  await reader.press("Backspace");
  assert.equal(await nameAtCursor(reader), "all self time");
});

pageTest("the keyboard opens a strip", "gxx#view=inverted", async (reader) => {
  await reader.page.addStyleTag({ content: "#flame { flex: none !important; width: 100px }" });
  await reader.press("ArrowDown");
  for (let steps = 0; steps < 50 && !/narrow boxes/.test(await nameAtCursor(reader)); steps++) await reader.press("ArrowRight");
  assert.match(await nameAtCursor(reader), /narrow boxes/);
  for (let steps = 0; steps < 5 && /narrow boxes/.test(await nameAtCursor(reader)); steps++) await reader.press("Enter");
  await reader.press("Enter");
  assert.equal((await reader.hoverBox(1, 0.5))[0], await nameAtCursor(reader));
  assert.doesNotMatch(await nameAtCursor(reader), /narrow boxes/);
});

pageTest("a function chosen in the table is shown in the graph, and a link finds both", "gxx", async (reader) => {
  const name = await chooseLightFunction(reader);
  await reader.reopen();
  const row = reader.page.locator("#rows [aria-current=true] .name");
  assert.equal(await row.getAttribute("title"), name);
  for (const key of ["1", "2"]) {
    await reader.press(key);
    assert.ok((await reader.text("#status")).includes(name));
    assert.ok((await markedRow(reader)) >= 0);
    await reader.reopen();
    assert.ok((await markedRow(reader)) >= 0);
  }
});

pageTest("the tooltip follows a scroll", "gxx", async (reader) => {
  const [above, below] = [await reader.hoverBox(1, 0.01), await reader.hoverBox(5, 0.01)];
  assert.notDeepEqual(above, below);
  await reader.hoverBox(1, 0.01);
  await reader.page.locator("#flame").evaluate((flame) => flame.scrollBy(0, 4 * 19));
  await reader.settle();
  assert.deepEqual(await reader.rows("#tooltip:visible > div"), below);
});

pageTest("folding recursion keeps the zoom", "gxx", async (reader) => {
  for (const [view, depth] of /** @type {const} */ ([["1", 6], ["2", 1]])) {
    await reader.press("Escape", view, ...new Array(depth).fill("ArrowDown"), "Enter");
    const [name, status] = [await nameAtCursor(reader), await reader.text("#status")];
    await reader.press("r");
    assert.equal(await nameAtCursor(reader), name);
    await reader.press("r");
    assert.equal(await reader.text("#status"), status);
    assert.equal(await focusedId(reader), "flame");
  }
});

pageTest("a zoom below a recursion stays on its box when that is folded", "known", async (reader) => {
  await reader.clickBox(6, 0.5);
  await reader.press("r");
  assert.deepEqual((await reader.hoverBox(4, 0.01)).slice(0, 2), ["memcpy", "200 ms (20.0%), self 200 ms (20.0%)"]);
});

pageTest("the graph of callers and callees agrees with the report and the side panel", "gxx", async (reader) => {
  // It recurs, has several callees, and is a tenth of any run or more.
  const name = "execute_one_pass";
  await reader.page.locator("#search").fill(`/^${name}$/`);
  await reader.press("Enter", "ArrowDown", "4");
  const report = prof("report", recording("gxx"), "--callers", name, "--depth", "1", "--min-percent", "0", "--limit", "0");
  const [callers, callees] = report.split("What it calls").map((part) => [...part.matchAll(/^ *([\d.]+)% .*?s {2}(?:[├└] )?(.*?)(?: {2}|$)/gm)]);
  /** @param {RegExpMatchArray[]} rows */
  const assertReported = async (rows) => {
    const [, shown, share] = /^(.*?) · .*?\(<?([\d.]+)%/.exec(await reader.text("#status")) ?? [];
    assert.ok(rows.some((row) => row[2] === shown && Math.abs(Number(row[1]) - Number(share)) < 0.11), `${shown} ${share}%\n${report}`);
    return share;
  };
  await assertReported(callers.slice(0, 1));
  await reader.press("ArrowDown");
  assert.ok((await reader.ranking("Callees"))[0].includes(` ${await assertReported(callees.slice(1))}% `));
  await reader.press("ArrowUp", "ArrowUp");
  assert.equal(await focusedId(reader), "callers");
  assert.ok((await reader.ranking("Callers"))[0].includes(` ${await assertReported(callers.slice(1))}% `));

  const caller = await nameAtCursor(reader);
  await reader.press("Enter", "Enter");
  assert.equal(await reader.text("#details h2"), caller);
  assert.match(await reader.text("#caption"), /^The whole time of/);
});

pageTest("callers and callees are drawn once for a recursive stack", "known#view=callers", async (reader) => {
  /** @type {(side: string, rows: number, fraction: number) => Promise<string[]>} */
  const hover = async (side, rows, fraction) => {
    const height = side === "callers" ? await reader.page.locator("#callers").evaluate((pane) => pane.clientHeight) : 0;
    await reader.pointAt(`#${side} canvas`, fraction, height + 19 * rows);
    return (await reader.rows("#tooltip:visible > div")).slice(0, 2);
  };
  assert.deepEqual(await hover("callees", 0.5, 0.5), ["memcpy", "460 ms (46.0%), self 460 ms (46.0%)"]);
  assert.deepEqual(await hover("callers", -0.5, 0.6), ["work", "160 ms (16.0%)"]);
  assert.deepEqual(await hover("callers", -1.5, 0.2), ["walk", "200 ms (20.0%)"]);
  await reader.page.mouse.down();
  await reader.page.mouse.up();
  await reader.reopen();
  assert.deepEqual(await hover("callers", -1.5, 0.9), ["walk", "200 ms (20.0%)"]);
  await reader.page.mouse.down();
  await reader.page.mouse.up();
  assert.deepEqual(await hover("callers", -0.5, 0.5), ["main", "200 ms (20.0%)"]);
  assert.deepEqual(await hover("callees", 2.5, 0.5), ["memcpy", "200 ms (20.0%), self 200 ms (20.0%)"]);
});

pageTest("the graph of callers scrolls upwards with the cursor", "known#view=callers", async (reader) => {
  await reader.page.addStyleTag({ content: "#callers { flex: none !important; height: 38px }" });
  await reader.press("ArrowUp", "ArrowUp", "ArrowUp", "ArrowUp", "ArrowUp");
  assert.equal(await nameAtCursor(reader), "main");
  await reader.settle();
  await reader.pointAt("#callers", 0.1, 9);
  assert.equal((await reader.rows("#tooltip:visible > div"))[0], "main");
});

pageTest("Back undoes a sort, and a walk through the table, as one step each", "gxx#view=functions", async (reader) => {
  const hottest = (await reader.rows("#rows .name"))[0];
  await reader.press("ArrowDown", "ArrowDown", "PageDown");
  const chosen = await reader.text("#details h2");
  assert.equal(await focusedId(reader), "rows");
  await reader.click("Total");
  await reader.page.evaluate(() => history.back());
  await reader.page.locator("#column-self[aria-sort]").waitFor();
  assert.equal(await reader.text("#details h2"), chosen);
  assert.equal(await reader.page.locator("#rows [aria-current=true]").count(), 1);
  await reader.page.evaluate(() => history.back());
  await reader.page.locator("#rows [aria-current=true]").waitFor({ state: "detached" });
  await reader.page.locator("#rows").press("Home");
  assert.equal((await reader.rows("#rows [aria-current=true] .name"))[0], hottest);
});
