// The timeline's row of memory: the live heap in front of resident memory.
import { blankCanvas, byId, cssVariable, element, hideTooltip, showTooltip } from "./dom.js";
import { formatTime, formatValue } from "./format.js";
import { chosenProcesses, highestLevels } from "./heap.js";

const MEMORY_PX = 44;
const RESIDENT_ALONE_PX = 20;

/**
 * Both are sums over the processes that have a chosen thread, on one scale.
 * @param {import("./profile.js").Profile} profile
 * @param {import("./track_painter.js").TrackPainter} painter
 * @param {(thread: number) => boolean} isChosen
 */
export function showMemory(profile, painter, isChosen) {
  const chosen = chosenProcesses(profile, isChosen);
  const { period, width } = painter;
  const series = [
    { name: "Resident", kind: "resident", levels: profile.residentLevels },
    { name: "Live heap", kind: "heap", levels: profile.heapLevels },
  ]
    .filter(({ levels }) => levels.timesNs.length > 0)
    .map((each) => ({ ...each, highest: highestLevels(each.levels, chosen, period, width) }));
  byId("memory").hidden = series.length === 0;
  if (series.length === 0) return;

  const height = profile.heapLevels.timesNs.length > 0 ? MEMORY_PX : RESIDENT_ALONE_PX;
  const tops = series.map(({ highest }) => Math.max(...highest));
  const scale = (height - 3) / Math.max(1, ...tops);
  const canvas = element("canvas");
  const context = blankCanvas(canvas, width, height);
  for (const { kind, highest } of series) {
    context.fillStyle = cssVariable(`--${kind}`);
    highest.forEach((bytes, x) => context.fillRect(x, height - bytes * scale, 1, bytes * scale));
  }
  // Blocks that are never touched are not resident, so the heap may cover it.
  context.fillStyle = cssVariable("--muted");
  if (series.length > 1) series[0].highest.forEach((bytes, x) => bytes && context.fillRect(x, height - bytes * scale - 1, 1, 1));

  /** @param {number} bytes */
  const size = (bytes) => formatValue({ unit: "bytes" }, bytes);
  canvas.addEventListener("mouseleave", hideTooltip);
  canvas.addEventListener("mousemove", (event) => {
    if (event.buttons) return;
    const x = Math.max(0, Math.min(width - 1, Math.floor(event.offsetX)));
    showTooltip(event, [
      formatTime(painter.timeAt(x)),
      series.map(({ name, highest }) => `${name} ${size(highest[x])}`).join(" · "),
    ]);
  });
  byId("memory-lane").replaceChildren(canvas);
  byId("memory-names").replaceChildren(
    ...series.map(({ name, kind }, index) =>
      element(
        "div",
        {},
        element("span", {}, element("i", { class: `swatch ${kind}` }), name),
        element("span", {}, tops[index] > 0 || kind === "heap" ? `up to ${size(tops[index])}` : "never read"),
      ),
    ),
  );
}
