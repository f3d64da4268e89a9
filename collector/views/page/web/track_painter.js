// Draws the timeline's axis, activity and spans across one period of time.
import { blankCanvas, cssVariable, element } from "./dom.js";
import { SampleState } from "./profile.js";
import { shortenName } from "./short_name.js";
import { activity, STATE_COUNT } from "./tracks.js";

/** @typedef {import("./profile.js").Profile} Profile */

const SLICE_PX = 2;
const TICK_SPACING_PX = 90;
const AXIS_PX = 16;
const MARK_RADIUS_PX = 5;
const CRASH_MARK_PX = 4;
const STACKING_ORDER = /** @type {const} */ (["user", "kernel", "runnable", "waiting"]);

export class TrackPainter {
  #profile;
  #filter;
  #period;
  #width;
  #font = `11px ${cssVariable("--mono")}`;

  /**
   * @param {Profile} profile
   * @param {import("./selection.js").SampleFilter} filter
   * @param {import("./selection.js").TimeRange} period
   * @param {number} width
   */
  constructor(profile, filter, period, width) {
    this.#profile = profile;
    this.#filter = filter;
    this.#period = period;
    this.#width = Math.max(SLICE_PX, width);
  }

  get period() {
    return this.#period;
  }

  get width() {
    return this.#width;
  }

  /** @param {number} ns */
  xOf(ns) {
    return ((ns - this.#period.fromNs) / (this.#period.toNs - this.#period.fromNs)) * this.#width;
  }

  /** @param {number} x */
  timeAt(x) {
    const fraction = Math.max(0, Math.min(1, x / this.#width));
    return this.#period.fromNs + fraction * (this.#period.toNs - this.#period.fromNs);
  }

  axis() {
    const canvas = element("canvas");
    const context = blankCanvas(canvas, this.#width, AXIS_PX);
    const { fromNs, toNs } = this.#period;
    const least = Math.max(1, ((toNs - fromNs) * TICK_SPACING_PX) / this.#width);
    const power = 10 ** Math.floor(Math.log10(least));
    const step = power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
    const [unit, name] = toNs < 1e9 ? [1e6, "ms"] : [1e9, "s"];
    const decimals = Math.max(0, Math.ceil(Math.log10(unit / step)));
    context.font = this.#font;
    context.fillStyle = cssVariable("--muted");
    for (let tick = 0; tick <= this.#width / TICK_SPACING_PX; tick++) {
      const ns = (Math.ceil(fromNs / step) + tick) * step;
      const x = Math.round(this.xOf(ns));
      const text = `${(ns / unit).toFixed(decimals)} ${name}`;
      context.fillRect(x, 3, 1, AXIS_PX - 3);
      if (x + 4 + context.measureText(text).width < this.#width) context.fillText(text, x + 4, AXIS_PX / 2);
    }
    return canvas;
  }

  /**
   * The full height is one busy thread, or the peak where several add up to more.
   * @param {number[]} threads
   * @param {number} height
   */
  activity(threads, height) {
    const canvas = element("canvas");
    const context = blankCanvas(canvas, this.#width, height);
    const slices = Math.floor(this.#width / SLICE_PX);
    const levels = activity(this.#profile, threads, this.#filter, this.#period, slices);
    const tops = new Float64Array(slices);
    levels.forEach((level, index) => (tops[Math.floor(index / STATE_COUNT)] += level));
    const scale = (height - 2) / (threads.length > 1 ? Math.max(1, ...tops) : 1);

    const lives = threads.map((thread) => this.#profile.threads[thread]);
    const born = this.xOf(lives.reduce((first, { startNs }) => Math.min(first, startNs), Infinity));
    const ended = this.xOf(lives.reduce((last, { endNs }) => Math.max(last, endNs), 0));
    context.fillStyle = cssVariable("--alive");
    context.fillRect(born, 2, ended - born, height - 2);

    tops.fill(height);
    for (const state of STACKING_ORDER) {
      context.fillStyle = cssVariable(`--${state}`);
      for (let slice = 0; slice < slices; slice++) {
        const level = levels[slice * STATE_COUNT + SampleState[state]];
        if (level <= 0) continue;
        // At least a pixel, so that a lone sample can be seen.
        const rise = Math.min(tops[slice] - 2, Math.max(tops[slice] === height ? 1 : 0, level * scale));
        tops[slice] -= rise;
        context.fillRect(slice * SLICE_PX, tops[slice], SLICE_PX, rise);
      }
    }
    return canvas;
  }

  /**
   * Marks the moment at which a process crashed.
   * @param {HTMLCanvasElement} canvas from activity()
   * @param {number} process
   */
  markCrash(canvas, process) {
    const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    const x = this.xOf(Math.min(this.#profile.lives.endsNs[process] || Infinity, this.#profile.durationNs));
    context.fillStyle = cssVariable("--alert");
    context.fillRect(x - CRASH_MARK_PX, 0, CRASH_MARK_PX, canvas.height);
  }

  /**
   * @param {number[]} row
   * @param {number} height
   */
  spans(row, height) {
    const { spans, spanNames } = this.#profile;
    const canvas = element("canvas");
    const context = blankCanvas(canvas, this.#width, height);
    const [fill, ink] = ["--span", "--box-ink"].map(cssVariable);
    context.font = this.#font;
    const characterWidth = context.measureText("m").width;
    let paintedUpTo = -Infinity;
    row.forEach((span, index) => {
      const instant = spans.instant[span];
      const left = Math.max(instant ? -Infinity : 0, this.xOf(spans.startsNs[span]));
      const nextStart = spans.startsNs[row[index + 1]] ?? Infinity;
      const right = Math.min(
        this.#width,
        this.xOf(instant ? nextStart : spans.startsNs[span] + spans.lengthsNs[span]),
      );
      if (right < left || Math.abs(right - paintedUpTo) < 0.5) return;
      paintedUpTo = right;
      context.fillStyle = fill;
      if (instant) context.fill(diamond(left, height / 2));
      else context.fillRect(left, 2, Math.max(1, right - left - 1), height - 3);
      const inset = instant ? 2 * MARK_RADIUS_PX : 4;
      const room = Math.floor((right - left - 2 * inset) / characterWidth);
      context.fillStyle = ink;
      if (room > 2)
        context.fillText(shortenName(spanNames[spans.names[span]], room), left + inset, height / 2 + 1);
    });
    return canvas;
  }

  /**
   * @param {number[]} row
   * @param {number} x
   */
  spanAt(row, x) {
    const { startsNs, lengthsNs, instant } = this.#profile.spans;
    return row.find((span) => {
      const reach = instant[span] ? MARK_RADIUS_PX : 0.5;
      return x >= this.xOf(startsNs[span]) - reach && x <= this.xOf(startsNs[span] + lengthsNs[span]) + reach;
    });
  }
}

/**
 * @param {number} x
 * @param {number} y
 */
function diamond(x, y) {
  const r = MARK_RADIUS_PX;
  return new Path2D(`M${x - r} ${y}l${r} ${-r}l${r} ${r}l${-r} ${r}z`);
}
