// usage: node tests/page/bench.js BUILD_DIR
//
// Times the page of a million samples in 100,000 distinct stacks, and exits with 1 if it misses a target.
// Needs the target page_fixtures.
import { statSync } from "node:fs";
import { fixture, launchBrowser, Reader, watchForTrouble } from "./browser.js";

const RUNS = 3;
const OPEN_TARGET_MS = 2000;
// Two frames of a 60 Hz screen.
const FRAME_TARGET_MS = 34;
const ZOOM_WATCH_MS = 300;

/** @param {number[]} values */
function median(values) {
  return [...values].sort((a, b) => a - b)[values.length >> 1];
}

/**
 * From an action to the second frame after it, by which the result is on the screen.
 * @param {Reader} reader
 * @param {() => Promise<unknown>} act
 */
async function timeUntilShown(reader, act) {
  const began = performance.now();
  await act();
  await reader.settle();
  return performance.now() - began;
}

/**
 * The longest gap between frames while zooming to the next box down.
 * @param {Reader} reader
 */
function slowestZoomFrame(reader) {
  return reader.page.locator("#flame").evaluate(async (flame, watchMs) => {
    const nextFrame = () => new Promise(requestAnimationFrame).then(() => performance.now());
    const began = await nextFrame();
    for (const key of ["ArrowDown", "ArrowDown", "Enter"])
      flame.dispatchEvent(new KeyboardEvent("keydown", { key }));
    let slowest = 0;
    for (let last = began; last < began + watchMs;) {
      const now = await nextFrame();
      slowest = Math.max(slowest, now - last);
      last = now;
    }
    return slowest;
  }, ZOOM_WATCH_MS);
}

process.env.PAGE_FIXTURES = `${process.argv[2] ?? "build"}/tests/page/page_fixtures`;
const url = fixture("wide");
const browser = await launchBrowser();
/** @type {Record<string, number[]>} */
const times = {};
/** @type {(name: string, ms: number) => void} */
const note = (name, ms) => void (times[name] ??= []).push(ms);

for (let run = 0; run < RUNS; run++) {
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  const trouble = watchForTrouble(page);
  const reader = new Reader(page);
  note("open", await timeUntilShown(reader, () => reader.open(url)));
  const total = await reader.text("#selected");
  for (let zoom = 0; zoom < 3; zoom++) note("slowest frame of a zoom", await slowestZoomFrame(reader));
  await reader.press("Escape");
  note("search", await timeUntilShown(reader, () => page.locator("#search").fill("step_12")));
  await reader.press("Escape");
  note("invert", await timeUntilShown(reader, () => reader.press("2")));
  note("function table", await timeUntilShown(reader, () => reader.press("3")));
  await reader.press("1");
  note("choose a range", await timeUntilShown(reader, () => reader.dragRange(0.2, 0.7)));
  note("fold recursion", await timeUntilShown(reader, () => reader.press("r")));
  if (trouble.length > 0 || total !== "1000 s of CPU time")
    throw new Error(`${total}\n${trouble.join("\n")}`);
  await page.close();
}
await browser.close();

/** @type {Record<string, number>} */
const targets = { open: OPEN_TARGET_MS, "slowest frame of a zoom": FRAME_TARGET_MS };
console.log(
  `page of 1,000,000 samples and 100,000 stacks: ${(statSync(url).size / 1e6).toFixed(1)} MB; medians of ${RUNS} runs`,
);
for (const [name, values] of Object.entries(times)) {
  const missed = median(values) > targets[name];
  const verdict = name in targets ? `  target ${targets[name]} ms: ${missed ? "MISSED" : "met"}` : "";
  console.log(`  ${name.padEnd(26)}${median(values).toFixed(0).padStart(6)} ms${verdict}`);
  if (missed) process.exitCode = 1;
}
