// A function's colour says which module it is in.
import { byId, element, swatch } from "./dom.js";
import { baseName, formatShare } from "./format.js";

/** @typedef {import("./profile.js").Profile} Profile */

// In OKLCH, where all hues look equally bright. Given out by falling time, and ordered so that
// the first few are the easiest to tell apart.
const MODULE_HUES = [65, 245, 150, 305, 195, 100, 350, 125, 275];
const TRUNCATED_HUE = 22;
const MODULES_IN_LEGEND = 6;
// A narrower box is too small for its colour to raise a question.
const LEGEND_SHARE = 0.01;

/**
 * @param {Profile} profile
 * @param {Float64Array} selfTimes by function
 * @returns {[module: number, time: number][]} longest first
 */
function moduleTimes({ functionModules, modules }, selfTimes) {
  const times = new Map();
  functionModules.forEach((module, id) => {
    if (module >= 0 && !modules[module].synthetic)
      times.set(module, (times.get(module) ?? 0) + selfTimes[id]);
  });
  return [...times].sort((a, b) => b[1] - a[1]);
}

export class Palette {
  #profile;
  #dark;
  #hues;

  /**
   * @param {Profile} profile
   * @param {Float64Array} overallSelfTimes of the whole profile, so that no filter changes a colour
   * @param {boolean} dark
   */
  constructor(profile, overallSelfTimes, dark) {
    this.#profile = profile;
    this.#dark = dark;
    const ranked = moduleTimes(profile, overallSelfTimes);
    this.#hues = new Map(ranked.map(([module], rank) => [module, MODULE_HUES[rank % MODULE_HUES.length]]));
  }

  /**
   * @param {number} id
   * @param {boolean} [inlined]
   */
  ofFunction(id, inlined = false) {
    const truncated = this.#profile.truncationMarks[id] > 0;
    const hue = truncated ? TRUNCATED_HUE : this.#hues.get(this.#profile.functionModules[id]);
    // Slight differences of shade let the eye follow one function from place to place.
    return this.#shade(hue, inlined, ((id * 7) % 5) - 2);
  }

  /**
   * Lists the modules that have a wide box, each with its share of self time.
   * @param {import("./function_times.js").FunctionTimes} times
   */
  showLegend({ self, total }) {
    const whole = self.reduce((sum, time) => sum + time, 0);
    const wide = new Set(this.#profile.functionModules.filter((_, id) => total[id] > whole * LEGEND_SHARE));
    const entries = moduleTimes(this.#profile, self)
      .filter(([module, time]) => wide.has(module) || time > whole * LEGEND_SHARE)
      .slice(0, MODULES_IN_LEGEND)
      .map(([module, time]) => {
        const { path } = this.#profile.modules[module];
        const colour = swatch(this.#shade(this.#hues.get(module), false, 0));
        return element(
          "span",
          { title: `Self time in ${path}` },
          colour,
          `${baseName(path)} ${formatShare(time, whole)}`,
        );
      });
    const inlined = element(
      "span",
      {},
      swatch(this.#shade(MODULE_HUES[0], true, 0)),
      element("em", {}, "inlined"),
    );
    byId("legend").replaceChildren(...entries, inlined);
  }

  /**
   * @param {number | undefined} hue none for grey
   * @param {boolean} inlined
   * @param {number} nudge
   */
  #shade(hue, inlined, nudge) {
    const [lightness, chroma, fade] = this.#dark ? [48, 0.085, -11] : [81, 0.11, 9];
    const strength = hue === undefined ? 0.01 : inlined ? chroma / 2 : chroma;
    return `oklch(${lightness + nudge + (inlined ? fade : 0)}% ${strength} ${hue ?? 260})`;
  }
}
