// A test that gets a page, and fails if the page logs, throws or makes a request.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { browserName, fixture, launchBrowser, Reader, recordedFixtures, watchForTrouble } from "./browser.js";
import "./recordings.js";

const browser = await launchBrowser();
const page = await browser.newPage({
  viewport: { width: 1280, height: 900 },
  reducedMotion: "reduce",
  offline: true,
});
// Only catches hangs: machines get loaded.
page.setDefaultTimeout(90_000);
const trouble = watchForTrouble(page);
after(() => browser.close());

// In Firefox the driver fills a field by setting its value, which no "change" event follows. This edits it.
if (browserName === "firefox") {
  /** @type {(this: import("playwright-core").Locator, text: string) => Promise<void>} */
  const fill = function (text) {
    return this.evaluate((/** @type {HTMLInputElement} */ field, typed) => {
      field.focus();
      field.select();
      document.execCommand(typed ? "insertText" : "delete", false, typed);
    }, text);
  };
  Object.getPrototypeOf(page.locator("input")).fill = fill;
}

/**
 * @param {string} title
 * @param {string} name a fixture or a recording, and perhaps a fragment after it
 * @param {(reader: Reader) => Promise<void>} check
 * @param {{only?: string}} options `only` names a browser, for what the driver cannot do in the other
 */
export function pageTest(title, name, check, { only = browserName } = {}) {
  const [fixtureName, fragment = ""] = name.split("#");
  // The rest check arithmetic, which is the same in every browser.
  const isForEveryBrowser = recordedFixtures.has(fixtureName) || fixtureName === "hostile" || process.env.PAGE_ALL;
  if (only !== browserName || (browserName === "firefox" && !isForEveryBrowser)) return;
  test(title, async () => {
    const reader = new Reader(page);
    try {
      await reader.open(`${fixture(fixtureName)}#${fragment}`);
      await check(reader);
    } finally {
      assert.deepEqual(trouble.splice(0), []);
    }
  });
}
