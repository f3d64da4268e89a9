// The figures are those of known_comparison() in fixtures.cpp.
import assert from "node:assert/strict";
import { pageTest } from "./page_test.js";

pageTest(
  "a comparison is red where slower, blue where faster, grey within noise",
  "comparison",
  async (reader) => {
    assert.equal(await reader.text("#title"), "old.prof → </script>new.prof");
    assert.match(await reader.text("#statement"), /^Slower by 10% 5 runs a side/);
    assert.deepEqual(await reader.hoverBox(3, 0.1), ["scan", "100 ms → 300 ms (+200 ms, +200.0%)", "slower"]);
    assert.deepEqual((await reader.hoverBox(2, 0.2)).slice(1), ["400 ms → 600 ms (+200 ms, +50.0%)", "calls a function in the list"]);
    assert.equal((await reader.hoverBox(3, 0.52))[2], "slower, not proven");
    assert.deepEqual(await reader.hoverBox(3, 0.25), ["read", "100 ms → 101 ms (+1.00 ms, +1.0%)", "within noise"]);
    assert.deepEqual(await reader.hoverBox(2, 0.79), ["<img src=x>", "110 ms → 0 (−110 ms, gone)", "faster"]);
    const hues = [];
    for (const [row, fraction] of [[3, 0.1], [3, 0.25], [2, 0.2], [2, 0.79]]) hues.push(await reader.hueAt(row, fraction));
    assert.deepEqual(hues, ["red", "grey", "grey", "blue"]);
  },
);

pageTest("a comparison lists where changes arise, and zooms to them", "comparison", async (reader) => {
  assert.ok((await reader.colourAt(3, 0.1)).green < (await reader.colourAt(3, 0.52)).green - 50);
  assert.deepEqual(await reader.ranking("Slower"), ["+200.0% +20.0% scan"]);
  assert.deepEqual(await reader.ranking("Faster"), ["gone −11.0% <img src=x>"]);
  assert.deepEqual(await reader.ranking("Not proven"), ["+20.0% +2.0% print"]);
  await reader.page.locator("#details button", { hasText: "scan" }).click();
  assert.equal((await reader.hoverBox(3, 0.95))[0], "scan");
});

pageTest("a comparison's widths can follow either side", "comparison", async (reader) => {
  await reader.click("Base");
  assert.equal((await reader.hoverBox(2, 0.45))[0], "solve");
  await reader.click("New");
  assert.equal((await reader.hoverBox(2, 0.5))[0], "parse");
});

pageTest("an empty comparison says so", "empty-comparison", async (reader) => {
  assert.ok(await reader.page.getByText("No samples to show.").isVisible());
});

pageTest("a search of a comparison gives the matched time", "comparison#search=parse", async (reader) => {
  assert.match(await reader.text("#matched"), /^1 match: 500 ms \(\d/);
});

pageTest("a comparison of the heap is in bytes, which grow", "heap-comparison", async (reader) => {
  const [name, amounts, result] = await reader.hoverBox(1, 0.5);
  assert.deepEqual([name, result], ["cache", "grew"]);
  assert.match(amounts, /^2\.0 kB → 5\.0 MB/);
  assert.match((await reader.ranking("Grew")).join(), / cache$/);
});
