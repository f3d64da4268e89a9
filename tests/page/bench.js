// usage: node tests/page/bench.js BUILD_DIR
//
// Times the page of a million samples in 100,000 distinct stacks, and exits with 1 if it misses a target.
// Needs the target page_fixtures. The targets are for elapsed time; on a busy machine, read the CPU time of
// the page's main thread instead.
import { statSync } from "node:fs";
import { loadavg } from "node:os";
import { fixture, launchBrowser, Reader, watchForTrouble } from "./browser.js";

/** @typedef {{elapsed: number, cpu: number}} Cost in milliseconds */

const RUNS = 3;
const ZOOM_WATCH_MS = 200;
/** @type {Record<string, number>} */
const TARGETS_MS = { open: 2000, "a frame of a zoom": 34 }; // the latter is 30 frames a second

/** @param {number[]} values */
function median(values) {
  return [...values].sort((a, b) => a - b)[values.length >> 1];
}

/**
 * Zooms two rows down, and counts the frames drawn while it moves.
 * @param {import("./browser.js").Page} page
 */
function zoom(page) {
  return page.evaluate(async (watchMs) => {
    const began = performance.now();
    for (const key of ["ArrowDown", "ArrowDown", "Enter"]) {
      document.getElementById("flame")?.dispatchEvent(new KeyboardEvent("keydown", { key }));
    }
    let frames = 0;
    for (; performance.now() < began + watchMs; frames++) await new Promise(requestAnimationFrame);
    return frames;
  }, ZOOM_WATCH_MS);
}

/**
 * @param {import("./browser.js").Page} page
 * @param {URL} url
 * @param {(name: string, cost: Cost) => void} note
 */
async function measureOnce(page, url, note) {
  const trouble = watchForTrouble(page);
  const reader = new Reader(page);
  // Starts the process that shows files, so that its clock can be read.
  await reader.open(fixture("empty"));
  const session = await page.context().newCDPSession(page);
  await session.send("Performance.enable", { timeDomain: "threadTicks" });
  const cpuMs = async () => {
    const { metrics } = await session.send("Performance.getMetrics");
    return 1000 * (metrics.find(({ name }) => name === "ThreadTime")?.value ?? NaN);
  };
  /** @type {(name: string, act: () => Promise<number | void>) => Promise<void>} */
  const measure = async (name, act) => {
    const [cpuBefore, began] = [await cpuMs(), performance.now()];
    const frames = await act();
    if (!frames) await reader.settle();
    const elapsed = performance.now() - began;
    note(name, { elapsed: elapsed / (frames || 1), cpu: ((await cpuMs()) - cpuBefore) / (frames || 1) });
  };

  await measure("open", () => reader.open(url));
  const total = await reader.text("#selected");
  for (let count = 0; count < 3; count++) await measure("a frame of a zoom", () => zoom(page));
  await reader.press("Escape");
  await measure("search", () => page.locator("#search").fill("step_12"));
  await measure("search for an expression", () => page.locator("#search").fill("/^(.*::)*step_19999$/"));
  await measure("go to a match", () => reader.press("Enter"));
  await reader.press("ArrowDown");
  await measure("callers", () => reader.press("4"));
  await reader.press("Escape", "1");
  await measure("invert", () => reader.press("2"));
  await measure("function table", () => reader.press("3"));
  await reader.press("1");
  await measure("choose a range", () => reader.dragRange(0.2, 0.7));
  await measure("fold recursion", () => reader.press("r"));
  await reader.press("r");
  await measure("merge templates", () => reader.press("m"));
  if (trouble.length > 0 || total !== "1000 s of CPU time") throw new Error([total, ...trouble].join("\n"));
}

process.env.PAGE_FIXTURES = `${process.argv[2] ?? "build"}/tests/page/page_fixtures`;
const url = fixture("wide");
const browser = await launchBrowser();
/** @type {Record<string, Cost[]>} */
const costs = {};
for (let run = 0; run < RUNS; run++) {
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  await measureOnce(page, url, (name, cost) => (costs[name] ??= []).push(cost));
  await page.close();
}
await browser.close();

const megabytes = (statSync(url).size / 1e6).toFixed(1);
console.log(`page of 1,000,000 samples and 100,000 stacks: ${megabytes} MB`);
console.log(`  medians of ${RUNS} runs at load ${loadavg()[0].toFixed(1)}`.padEnd(32), "elapsed       CPU");
for (const [name, list] of Object.entries(costs)) {
  const times = [median(list.map(({ elapsed }) => elapsed)), median(list.map(({ cpu }) => cpu))];
  const missed = times[0] > TARGETS_MS[name];
  const verdict = name in TARGETS_MS ? `  target ${TARGETS_MS[name]} ms: ${missed ? "MISSED" : "met"}` : "";
  console.log(
    `  ${name.padEnd(28)}${times.map((ms) => `${ms.toFixed(0)} ms`.padStart(10)).join("")}${verdict}`,
  );
  if (missed) process.exitCode = 1;
}
