// The figures are those of script_profile() in fixtures.cpp.
import assert from "node:assert/strict";
import { pageTest } from "./page_test.js";

pageTest("the interpreter's frames are folded until they are asked for", "script#view=functions", async (reader) => {
  const hottest = async () => (await reader.rows("#rows [role=row]"))[0];
  assert.equal(await hottest(), "600 ms 60.0% 600 ms 60.0% dedupe job.py:2");
  assert.match(await reader.text("#statement"), /100.0% of shown frames named/);
  assert.match(await reader.text("#legend"), /\[python\] 60.0%.*\[python\] libraries 30.0%/);
  await reader.page.getByLabel("Interpreter frames").check();
  await reader.reopen();
  assert.equal(await hottest(), "500 ms 50.0% 500 ms 50.0% python3+0x10 python3");
  assert.match(await reader.text("#statement"), /of native frames named/);
  await reader.press("i");
  assert.equal(await hottest(), "600 ms 60.0% 600 ms 60.0% dedupe job.py:2");
});

pageTest("a script's boxes give their places, and its lines their times", "script", async (reader) => {
  assert.deepEqual(await reader.hoverBox(3, 0.3), [
    "dedupe",
    "600 ms (60.0%), self 600 ms (60.0%)",
    "job.py:2, from job.py:6",
  ]);
  await reader.clickBox(3, 0.3);
  assert.deepEqual(await reader.rows(".source .sampled"), ["500 ms 500 ms 3 three", "100 ms 100 ms 4 four"]);
  assert.deepEqual(await reader.ranking("Callers"), ["600 ms 60.0% <module> (job.py:1)"]);
});

pageTest("a page without scripts has no switch for the interpreter", "known", async (reader) => {
  assert.equal(await reader.page.locator("#interpreter").isVisible(), false);
});
