// The figures are those of known_comparison() in fixtures.cpp.
import assert from "node:assert/strict";
import { pageTest } from "./page_test.js";

pageTest(
  "a comparison is red where slower, blue where faster, grey within noise",
  "comparison",
  async (reader) => {
    assert.equal(await reader.text("#title"), "old.prof → </script>new.prof");
    assert.match(await reader.text("#statement"), /^Slower by 10% 5 runs a side/);
    assert.deepEqual(await reader.hoverBox(2, 0.2), ["parse", "400 ms → 600 ms (+200 ms, +50.0%)", "slower"]);
    assert.deepEqual(await reader.hoverBox(2, 0.6), [
      "solve",
      "300 ms → 310 ms (+10.0 ms, +3.3%)",
      "within noise",
    ]);
    assert.deepEqual(await reader.hoverBox(2, 0.79), ["<img src=x>", "110 ms → 0 (−110 ms, gone)", "faster"]);
    const redness = async (/** @type {number} */ fraction) => {
      const { red, blue } = await reader.colourAt(2, fraction);
      return Math.sign(Math.trunc((red - blue) / 30));
    };
    assert.deepEqual([await redness(0.2), Math.abs(await redness(0.6)), await redness(0.79)], [1, 0, -1]);
  },
);

pageTest("a comparison lists where changes arise, and zooms to them", "comparison", async (reader) => {
  assert.ok((await reader.colourAt(3, 0.1)).green < (await reader.colourAt(2, 0.1)).green - 50);
  assert.deepEqual(await reader.ranking("Slower"), ["+200 ms +200.0% scan"]);
  assert.deepEqual(await reader.ranking("Faster"), ["−110 ms gone <img src=x>"]);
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
