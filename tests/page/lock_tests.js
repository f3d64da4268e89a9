// A recording of tests/workloads/lock_held_over_io.c.
import assert from "node:assert/strict";
import { pageTest } from "./page_test.js";
import { definePage, prof, recording } from "./recordings.js";

definePage("lock-from-cpu", "lock", "--source", "--metric", "cpu");

/** @param {import("./browser.js").Reader} reader */
async function shownShare(reader) {
  return (await reader.rows(".lock-line")).find((row) => row.includes("db_query"))?.split(" ")[2];
}

/**
 * The page keeps times in microseconds, so a share may round the other way.
 * @param {import("./browser.js").Reader} reader
 * @param {string[]} filters
 */
async function assertShareIsReported(reader, ...filters) {
  const report = prof("report", recording("lock"), "--locks", ...filters);
  const shown = parseFloat((await shownShare(reader)) ?? "");
  const reported = Number(/^ *([\d.]+)% .* db_query at /m.exec(report)?.[1]);
  assert.ok(Math.abs(shown - reported) < 0.11, `${shown}% is not as in\n${report}`);
}

pageTest("the tab of locks leads to the line that waits, and to what its function did", "lock-from-cpu", async (reader) => {
  await reader.click("Locks");
  const [first] = await reader.rows(".lock-line");
  assert.match(first, /db_query lock_held_over_io\.c:\d+ pthread_mutex_lock\(&database\);$/);
  await assertShareIsReported(reader);
  assert.match((await reader.rows(".lock-other"))[0], /in \[waiting: clock_nanosleep\] at .* usleep\(40000\);$/);
  assert.match((await reader.rows(".lock-path"))[0], /pthread_mutex_lock .*db_query .*worker lock_held_over_io\.c:\d+/);

  await reader.page.locator("#locks").focus();
  await reader.press("ArrowDown", "Enter");
  assert.equal(await reader.text("#details h2"), "db_query");
  assert.match(await reader.text(".source [aria-current]"), /pthread_mutex_lock\(&database\)/);
  assert.deepEqual(await reader.rows(".lock-line:focus[aria-current=true]"), [first]);
});

pageTest("locks follow the filters as in the report, whatever the metric", "lock#view=locks&metric=cpu&range=0.1_0.6", async (reader) => {
  await assertShareIsReported(reader, "--from", "100ms", "--to", "600ms");
  await reader.page.locator("#tracks button", { hasText: "flusher" }).first().click();
  assert.equal(await shownShare(reader), undefined);
});

pageTest("hiding idle threads keeps those that are stuck on a lock", "lock#view=locks&metric=wall", async (reader) => {
  const lockTime = async () => (await reader.rows(".lock-line"))[0].split(" ").slice(0, 2);
  const before = await lockTime();
  await reader.page.getByLabel("Hide idle threads").check();
  assert.deepEqual(await lockTime(), before);
  await assertShareIsReported(reader, "--hide-idle");
  assert.match(await reader.text("#hidden-threads"), /pool-idle/);
  assert.doesNotMatch(await reader.text("#hidden-threads"), /worker/);
});

pageTest("a profile without waits has no tab of locks", "known", async (reader) => {
  assert.equal(await reader.page.locator("#locks").count(), 0);
});
