// The side panel, on a recording of tests/workloads/few_templates.cpp.
import assert from "node:assert/strict";
import { pageTest } from "./page_test.js";
import { embedded, fragment, isInView } from "./probes.js";
import { definePage, prof, recording } from "./recordings.js";

/** @param {import("./browser.js").Reader} reader */
const panelWidth = ({ page }) => page.locator("#details").evaluate((panel) => Math.round((100 * Object(panel).offsetWidth) / innerWidth));

definePage("templates-without-source", "templates");

pageTest("the user's hottest line is on the first screen, and a click from its source", "templates#own=1", async (reader) => {
  const row = "[aria-label='Hottest lines'] .ranking > button";
  assert.ok(await isInView(reader, row));
  const lines = await reader.ranking("Hottest lines");
  const sort = lines.findIndex((text) => /few_templates.cpp:\d+ std::sort\(keys/.test(text));
  assert.ok(sort >= 0 && lines[0].includes("few_templates.cpp"), lines.join("\n"));
  const [, share, place] = /([\d.]+)% (\S+)/.exec(lines[sort]) ?? [];
  const report = prof("report", recording("templates"), "--own-code");
  const [, reported] = new RegExp(`^ *([\\d.]+)% .* ${place} `, "m").exec(report) ?? [];
  assert.ok(Math.abs(Number(share) - Number(reported)) < 0.11, `${lines[sort]}\n${report}`);
  await reader.page.locator(row).nth(sort).click();
  await reader.reopen();
  assert.match(await reader.text(".lines [aria-current]"), /std::sort\(keys/);
  assert.ok(await isInView(reader, ".lines [aria-current]"));
  assert.ok((await reader.text("#shared-line")).includes(`${lines[sort].split(" ", 2).join(" ")} (`));
  assert.match(await reader.text("#shared-line"), /in [2-4] functions/);
  await reader.press("3", "ArrowDown");
  assert.equal((await fragment(reader)).line, undefined);
});

pageTest("a function opens on its hottest line, with no indentation to spare and no wrapping", "templates", async (reader) => {
  const { functionNames } = await embedded(reader);
  const page = reader.page.url().split("#")[0];
  await reader.open(`${page}#panel=20&function=${functionNames.indexOf("tally<3>")}`);
  assert.match(await reader.text(".lines [aria-current]"), /tally<N - 1>/);
  assert.ok(await isInView(reader, ".lines [aria-current]"));
  assert.ok(await reader.page.locator(".lines").first().evaluate((box) => box.scrollWidth > box.clientWidth));
  await reader.press("m");
  assert.match(await reader.text(".lines [aria-current]"), /std::sort\(keys|sums\[/, "not the recursive call");

  await reader.open(`${page}#function=${functionNames.findIndex((name) => name.startsWith("std::__unguarded_partition<"))}`);
  const code = await reader.page.locator(".lines td:last-child").allTextContents();
  assert.ok(code.some((line) => /^\S/.test(line)) && code.some((line) => /^ +\S/.test(line)), code.join("\n"));
  const [heading, whole] = await Promise.all([reader.text("#details h2"), reader.text("#details details")]);
  assert.ok(heading.length < 70 && whole.includes("__gnu_cxx::__normal_iterator"), heading);
});

pageTest("without source, callers come first and the hottest line is named", "templates-without-source#own=1", async (reader) => {
  await reader.page.locator("[aria-label='Most self time'] button", { hasText: "tally<3>" }).click();
  assert.ok(await isInView(reader, "[aria-label=Callers] button"));
  assert.match(await reader.text("#hottest-line"), /few_templates.cpp:\d+/);
  await reader.page.locator("#hottest-line button").click();
  assert.ok(await isInView(reader, ".lines [aria-current]"));
});

pageTest("the panel is resized by mouse and keyboard, and the link keeps its width", "templates", async (reader) => {
  await reader.pointAt("#divider", 0.5, 100);
  await reader.page.mouse.down();
  await reader.pointAt("body", 0.4, 500);
  await reader.page.mouse.up();
  assert.equal(await panelWidth(reader), 60);
  await reader.page.locator("#divider").focus();
  await reader.press("ArrowLeft", "ArrowLeft", "]");
  assert.equal(Math.round(Number((await fragment(reader)).panel)), 64);
  await reader.reopen();
  assert.equal(await panelWidth(reader), 64);
});
