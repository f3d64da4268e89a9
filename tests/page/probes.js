// Questions about the state of a page that several files of tests ask.

/** @typedef {import("./browser.js").Reader} Reader */

/**
 * @param {Reader} reader
 * @returns {Promise<Record<string, string>>}
 */
export function fragment({ page }) {
  return page.evaluate(() => Object.fromEntries(new URLSearchParams(location.hash.slice(1))));
}

/**
 * Goes back one step, and waits until the page has shown it.
 * @param {Reader} reader
 */
export function goBack({ page }) {
  return page.evaluate(() => new Promise((done) => (addEventListener("hashchange", () => done(null)), history.back())));
}

/**
 * @param {Reader} reader
 * @returns {Promise<{processes: {label: string}[], threads: {process: number, name: string, idle: boolean, endNs: number}[],
 *     labels: string[], functionNames: string[]}>}
 */
export function embedded({ page }) {
  return page.evaluate(() => JSON.parse(document.getElementById("json")?.textContent ?? ""));
}

/**
 * Whether an element exists, and the reader sees it without scrolling.
 * @param {Reader} reader
 * @param {string} selector
 */
export function isInView({ page }, selector) {
  return page.evaluate((selector) => {
    const target = document.querySelector(selector);
    const box = target?.getBoundingClientRect();
    return Boolean(box && target?.contains(document.elementFromPoint(box.left + 4, box.top + box.height / 2)));
  }, selector);
}

/**
 * The id or else the key of what has the keyboard's focus.
 * @param {Reader} reader
 */
export function focused({ page }) {
  return page.evaluate(() => document.activeElement?.id || document.activeElement?.getAttribute("data-key") || "nothing");
}
