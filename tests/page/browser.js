// Opens fixture pages in the system's Chromium or Firefox, and works them as a reader would.
import { execFileSync } from "node:child_process";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { chromium, firefox } from "playwright-core";

/** @typedef {import("playwright-core").Page} Page */

const FLAME_ROW_PX = 19;
let loads = 0;
/** @type {readonly number[]} */
let pointer = [0, 0];
const folder = mkdtempSync(join(tmpdir(), "prof-page-"));
process.on("exit", () => rmSync(folder, { recursive: true }));

/** "chromium" or "firefox" */
export const browserName = process.env.PAGE_BROWSER ?? "chromium";

/** @param {string} program */
function pathOf(program) {
  return execFileSync("sh", ["-c", `command -v ${program}-esr || command -v ${program}`], { encoding: "utf8" }).trim();
}

// The driver turns off updates and telemetry. These stop Firefox's other requests, and then all name lookups.
const FIREFOX_OFFLINE = {
  "browser.region.network.url": "",
  "dom.push.connection.enabled": false,
  "network.captive-portal-service.enabled": false,
  "services.settings.server": "data:,#remote-settings-dummy/v1",
  "network.proxy.type": 0,
  "network.trr.mode": 5,
  "network.dns.disabled": true,
};

export function launchBrowser() {
  const executablePath = pathOf(browserName);
  if (browserName === "chromium")
    return chromium.launch({ executablePath, args: ["--disable-gpu"], ignoreDefaultArgs: ["--hide-scrollbars"] });
  return firefox.launch({
    // A stock Firefox, over WebDriver BiDi. From 1.65, playwright-core sends a command that Firefox 153 lacks.
    channel: "moz-firefox",
    executablePath,
    firefoxUserPrefs: { ...FIREFOX_OFFLINE, "ui.prefersReducedMotion": 1, "general.smoothScroll": false },
    // Without this variable, a release of Firefox ignores services.settings.server.
    env: { ...process.env, HOME: folder, MOZ_DISABLE_NONLOCAL_CONNECTIONS: "1" },
  });
}

/** @type {Map<string, (path: string, folder: string) => void>} */
export const recordedFixtures = new Map();

/**
 * @param {string} name one of those in fixtures.cpp, or in recordedFixtures
 * @returns {URL}
 */
export function fixture(name) {
  const path = join(folder, `${name}.html`);
  if (!existsSync(path)) recordedFixtures.get(name)?.(path, folder);
  if (!existsSync(path)) execFileSync(process.env.PAGE_FIXTURES ?? "page_fixtures", [name, folder]);
  return pathToFileURL(path);
}

/**
 * Collects all that a page must never do: log, throw, open a dialog or request anything but itself.
 * @param {Page} page
 */
export function watchForTrouble(page) {
  /** @type {string[]} */
  const trouble = [];
  page.on("console", (message) => trouble.push(`console: ${message.text()}`));
  page.on("pageerror", (error) => trouble.push(`error: ${error.stack}`));
  page.on("dialog", (dialog) => {
    trouble.push(`dialog: ${dialog.message()}`);
    dialog.dismiss();
  });
  page.on("request", (request) => {
    if (!request.isNavigationRequest() || !request.url().startsWith("file:"))
      trouble.push(`request: ${request.url()}`);
  });
  return trouble;
}

export class Reader {
  /** @param {Page} page */
  constructor(page) {
    this.page = page;
  }

  /** @param {string | URL} url */
  async open(url) {
    // A new query makes this a fresh load even where only the fragment differs.
    await this.page.goto(Object.assign(new URL(url), { search: `${++loads}` }).href);
    await this.page.locator("body[data-ready]").waitFor();
  }

  /** Starts afresh from nothing but the present address. */
  async reopen() {
    await this.open(await this.page.evaluate(() => location.href));
  }

  /** @param {string} selector */
  async text(selector) {
    return (await this.page.locator(selector).textContent()) ?? "";
  }

  /**
   * The text of each match, with its parts separated by single spaces.
   * @param {string} selector
   */
  async rows(selector) {
    const texts = await this.page.locator(selector).allInnerTexts();
    return texts.map((text) => text.replace(/\s+/g, " ").trim());
  }

  /** @param {string} title of a list in the side panel */
  ranking(title) {
    return this.rows(`section[aria-label="${title}"] .ranking > button`);
  }

  /** @param {string} name */
  click(name) {
    return this.page.getByRole("button", { name, exact: true }).click();
  }

  /** @param {string[]} keys */
  async press(...keys) {
    for (const key of keys) await this.page.keyboard.press(key);
  }

  /**
   * @param {string} selector
   * @param {number} fraction of the width
   * @param {number} y
   */
  async pointAt(selector, fraction, y) {
    const box = await this.page.locator(selector).first().boundingBox();
    if (!box) throw new Error(`${selector} is not shown`);
    const point = /** @type {const} */ ([box.x + fraction * box.width, box.y + y]);
    // Firefox sends no event for a move to where the pointer is.
    if (point.every((value, axis) => Math.abs(value - pointer[axis]) < 1))
      await this.page.mouse.move(point[0] + 1, point[1]);
    await this.page.mouse.move(...point);
    pointer = point;
  }

  /**
   * @param {number} row counted from the top of what is in view
   * @param {number} fraction
   * @returns {Promise<string[]>} the tooltip's lines; none where there is no box
   */
  async hoverBox(row, fraction) {
    await this.pointAt("#flame canvas", fraction, (row + 0.5) * FLAME_ROW_PX);
    return this.rows("#tooltip:visible > div");
  }

  /**
   * @param {number} row
   * @param {number} fraction
   */
  async clickBox(row, fraction) {
    await this.hoverBox(row, fraction);
    await this.page.mouse.down();
    await this.page.mouse.up();
  }

  /**
   * The colour drawn near the top of a box, clear of its label.
   * @param {number} row
   * @param {number} fraction
   */
  colourAt(row, fraction) {
    return this.page.locator("#flame canvas").evaluate(
      (/** @type {HTMLCanvasElement} */ canvas, [across, y]) => {
        const copy = new OffscreenCanvas(1, 1).getContext("2d");
        copy?.drawImage(canvas, -Math.round(across * canvas.width), -y);
        const [red, green, blue] = copy?.getImageData(0, 0, 1, 1).data ?? [];
        return { red, green, blue };
      },
      [fraction, row * FLAME_ROW_PX + 2],
    );
  }

  /**
   * @param {number} row
   * @param {number} fraction
   */
  async hueAt(row, fraction) {
    const { red, blue } = await this.colourAt(row, fraction);
    if (Math.abs(red - blue) < 30) return "grey";
    return red > blue ? "red" : "blue";
  }

  /**
   * @param {number} from a fraction of the timeline's width
   * @param {number} to
   */
  async dragRange(from, to) {
    await this.pointAt("#tracks .lane", from, 10);
    await this.page.mouse.down();
    await this.pointAt("#tracks .lane", to, 10);
    await this.page.mouse.up();
  }

  /** Lets scrolling and resizing take effect. */
  settle() {
    return this.page.evaluate(
      () => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))),
    );
  }
}
