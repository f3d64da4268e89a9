import assert from "node:assert/strict";
import { pageTest } from "./page_test.js";
import { definePage, prof, recording } from "./recordings.js";

const COMMAND_ROWS = '#command-rows [role="row"]';
const COMMAND_NAMES = `${COMMAND_ROWS} > .name`;

/** @type {(reader: import("./browser.js").Reader, name: string) => import("playwright-core").Locator} */
const commandRow = (reader, name) => reader.page.locator(COMMAND_ROWS, { hasText: name });

definePage("assembly", "templates", "--source", "--asm");

pageTest("the slowest file of a build leads the commands, as in the terminal", "make", async (reader) => {
  await reader.click("Commands");
  assert.match(await reader.text("#command-leaders"), /Heaviest:cc1plus few_templates\.cpp/);
  const names = (await reader.rows(COMMAND_NAMES)).map((name) => name.replace("▾", "").trim());
  const terminal = prof("report", recording("make"), "--commands").split(/ Pid\n/)[1];
  assert.deepEqual(
    names,
    [...terminal.matchAll(/exit 0 +[│├└ ]*(.*?) +\d+$/gm)].map(([, name]) => name),
  );
  assert.match(
    (await commandRow(reader, "cc1plus").getAttribute("title")) ?? "",
    /\/cc1plus -quiet .*few_templates\.cpp/,
  );

  const busiestFirst = reader.page.getByLabel("Busiest first");
  await busiestFirst.check();
  await reader.click("Self");
  assert.ok(await busiestFirst.isChecked(), "the timeline keeps its own order");
  assert.equal((await reader.rows(COMMAND_NAMES))[0], "cc1plus few_templates.cpp");
  await reader.page.locator("#command-filter").fill("-dumpbase few");
  assert.deepEqual(await reader.rows(COMMAND_NAMES), ["cc1plus few_templates.cpp"]);
});

pageTest("a command is chosen with its descendants, and can be closed", "make#view=commands", async (reader) => {
  const count = await reader.page.locator(COMMAND_ROWS).count();
  await commandRow(reader, "g++ few_templates.cpp").click();
  assert.equal(await reader.page.locator(COMMAND_ROWS).count(), count);
  await reader.press("ArrowLeft");
  assert.equal(await commandRow(reader, "cc1plus").count(), 0);
  await reader.press("ArrowRight", "ArrowDown", "ArrowUp");
  await reader.reopen();
  assert.match(await reader.text(`${COMMAND_ROWS}[aria-current="true"]`), /g\+\+ few_templates\.cpp/);
  await reader.click("Functions");
  const origins = await reader.rows('#rows [role="row"] > :last-child');
  assert.ok(origins.includes("cc1plus") && !origins.includes("cc1"), `${origins}`);
});

pageTest("commands obey the range, and a crash comes first", "crash#view=commands", async (reader) => {
  assert.match(await reader.text("#command-leaders"), /^Crashed:sh -c 'kill -SEGV \$\$'killed by SIGSEGV/);
  await reader.click("Ended");
  assert.match((await reader.rows(COMMAND_ROWS))[0], /killed by SIGSEGV sh -c/);
  await reader.open(`${reader.page.url()}&range=0_0.1`);
  assert.equal(await commandRow(reader, "SIGSEGV").count(), 0);
});

pageTest("a chosen function shows its instructions, with the hottest in view", "assembly", async (reader) => {
  await reader.page.locator(".ranking > button").first().click();
  await reader.settle();
  assert.ok((await reader.rows("#assembly .source-line")).some((row) => /:\d+ \S/.test(row)));
  assert.match((await reader.rows("#assembly .hottest"))[0], /s [0-9a-f]+ [a-z]+/);
  const [row, box] = await Promise.all(
    ["#assembly .hottest", "#assembly .source"].map((selector) => reader.page.locator(selector).first().boundingBox()),
  );
  assert.ok(row && box && row.y >= box.y && row.y < box.y + box.height);
  const scope = reader.page.locator("#assembly > p", { hasText: "do not follow" });
  assert.equal(await scope.isVisible(), false);
  await reader.open(`${reader.page.url()}&range=0_1000`);
  assert.equal(await scope.isVisible(), true);
});
