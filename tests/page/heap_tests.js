// A recording of tests/workloads/leaking_service.c, and the figures of heap_profile() in fixtures.cpp.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { recordedFixtures } from "./browser.js";
import { pageTest } from "./page_test.js";

const { PAGE_PROF: prof = "prof", PAGE_LEAKING_PROGRAM: program = "leaking_service" } = process.env;
let recording = "";

recordedFixtures.set("leak", (path, folder) => {
  recording = join(folder, "leak.prof");
  execFileSync(prof, ["record", "-q", "--heap", "-o", recording, program, "1000"]);
  execFileSync(prof, ["export", recording, "--source", "-o", path]);
});

pageTest("the page of a real recording leads to its leak, and agrees with the report", "leak", async (reader) => {
  assert.equal((await reader.rows("#memory-names > div")).length, 2);
  assert.match(await reader.text("#selected"), /of peak heap/);
  for (const title of ["Peak", "Allocated", "Leaked"]) {
    await reader.click(title);
    const report = execFileSync(prof, ["report", recording, "--metric", title.toLowerCase()], { encoding: "utf8" });
    assert.ok(report.includes(`Shares are of ${(await reader.text("#selected")).split(" at ")[0]}`), report);
  }
  const [first] = await reader.ranking("Most self size");
  const [, megabytes, error] = /^([\d.]+) MB ± ([\d.]+) MB .* remember_session$/.exec(first) ?? [];
  assert.ok(Math.abs(Number(megabytes) - 100) < 7 * Number(error), first);
  await reader.page.locator(".ranking > button").first().click();
  assert.match(await reader.text(".source .sampled"), /latest = malloc\(BLOCK\)/);
});

pageTest("each heap metric follows the chosen range and processes", "heap", async (reader) => {
  /** @type {(fragment: string) => Promise<string>} */
  const selected = async (fragment) => {
    await reader.page.evaluate(
      (hash) => new Promise((done) => (addEventListener("hashchange", done), (location.hash = hash))),
      fragment,
    );
    return reader.text("#selected");
  };
  assert.equal(await reader.text("#selected"), "750.0 kB of peak heap at 2.00 ms");
  assert.deepEqual(await reader.rows("#memory-names > div"), ["Resident up to 3.0 MB", "Live heap up to 750.0 kB"]);
  assert.equal(await selected("metric=allocations"), "1,150 allocations");
  assert.equal(await selected("metric=allocated&range=0.002_0.004"), "100.0 kB (8.7%) of allocated memory selected");
  assert.equal(await selected("metric=leaked"), "350.0 kB of leaked memory");
  assert.equal(await selected("metric=live"), "300.0 kB of live heap at 7.00 ms");
  assert.equal(await selected("metric=live&range=0_0.003"), "250.0 kB of live heap selected at 3.00 ms");
  assert.equal(await selected("threads=p1"), "50.0 kB of peak heap selected at 1.00 ms");
  assert.deepEqual(await reader.rows("#memory-names > div"), ["Resident up to 1.0 MB", "Live heap up to 50.0 kB"]);
  assert.equal(await selected("range=0.004_0.007"), "600.0 kB of peak heap selected at 5.00 ms");
  assert.deepEqual(await reader.ranking("Most self size"), ["300.0 kB 50.0% keep", "300.0 kB 50.0% second"]);
  assert.equal(await selected("range=0.004_0.007&label=0"), "300.0 kB of peak heap selected at 5.00 ms");
});

pageTest("a page of a part of the time keeps what was live before", "late-heap", async (reader) => {
  assert.equal(await reader.text("#selected"), "600.0 kB of peak heap at 5.00 ms");
  await reader.click("Allocated");
  assert.equal(await reader.text("#selected"), "400.0 kB of allocated memory");
});

pageTest("sampled figures have their errors", "sampled-heap", async (reader) => {
  assert.equal(await reader.text("#selected"), "35.1 MB ± 1.9 MB of leaked memory");
  assert.equal((await reader.ranking("Most self size"))[0], "30.1 MB ± 1.7 MB 85.7% keep");
  assert.equal((await reader.hoverBox(1, 0.3))[1], "30.1 MB ± 1.7 MB (85.7%), self 0 B (0.0%)");
  await reader.clickBox(2, 0.3);
  assert.deepEqual(await reader.ranking("Callers"), ["30.1 MB ± 1.7 MB 85.7% main"]);
  await reader.click("Functions");
  assert.equal((await reader.rows('#rows [role="row"]'))[0], "30.1 MB ± 1.7 MB 85.7% 30.1 MB ± 1.7 MB 85.7% keep app");
});
