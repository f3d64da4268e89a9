// The name and figures at the left of a row of the timeline.
import { element } from "./dom.js";
import { formatValue } from "./format.js";
import { trackTime } from "./tracks.js";

/** @typedef {import("./profile.js").Profile} Profile */
/** @typedef {import("./selection.js").Weights} Weights */

// In bold at 12 px, in the widest of the usual fonts.
const TRACK_CHARACTER_PX = 7.6;
// For the pid and the time.
const TRACK_FIGURES_PX = 124;
const TRACK_SECOND_FIGURE_PX = 90;

/**
 * The room that the longest name needs. The style sheet sets limits.
 * @param {Profile} profile
 */
export function widthOfTrackNames({ processes, metrics }) {
  const longest = processes.reduce(
    (most, { label, crashed, ending }) => Math.max(most, label.length + (crashed ? ending.length : 0)),
    0,
  );
  const hasWall = metrics.some(({ isInterval }) => isInterval);
  return Math.ceil(longest * TRACK_CHARACTER_PX) + TRACK_FIGURES_PX + (hasWall ? TRACK_SECOND_FIGURE_PX : 0);
}

/**
 * @param {Profile} profile
 * @param {import("./tracks.js").Track} track
 * @param {{weights: Weights, work: Weights}} times
 * @param {boolean} isPressed
 */
export function trackButton({ processes }, track, { weights, work }, isPressed) {
  const { crashed, failed, ending } = processes[track.process];
  const figure = (/** @type {Weights} */ { metric, threads }) => formatValue(metric, trackTime(track, threads));
  const words = (/** @type {Weights} */ each) => `${figure(each)} of ${each.metric.title}`;
  const hints = [track.hint, failed && !track.nested ? ending : "", work === weights ? "" : `${words(work)} in ${words(weights)}`];
  const kind = track.nested ? "nested" : crashed ? "crashed" : "";
  return element(
    "button",
    { class: kind, title: hints.filter(Boolean).join("\n"), "aria-pressed": `${isPressed}`, "data-key": track.id },
    element("span", {}, track.name),
    element("span", { class: "muted" }, track.number),
    ...(kind === "crashed" ? [element("span", { class: "ending" }, ending)] : []),
    element("span", {}, ...(work === weights ? [] : [element("span", { class: "muted" }, `${figure(work)} CPU, `)]), figure(weights)),
  );
}
