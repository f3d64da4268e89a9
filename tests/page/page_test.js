// A test that gets a page, and fails if the page logs, throws or makes a request.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { fixture, launchBrowser, Reader, watchForTrouble } from "./browser.js";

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

/**
 * @param {string} title
 * @param {string} name a fixture, and perhaps a fragment after it
 * @param {(reader: Reader) => Promise<void>} check
 */
export function pageTest(title, name, check) {
  test(title, async () => {
    const [fixtureName, fragment = ""] = name.split("#");
    const reader = new Reader(page);
    try {
      await reader.open(`${fixture(fixtureName)}#${fragment}`);
      await check(reader);
    } finally {
      assert.deepEqual(trouble.splice(0), []);
    }
  });
}
