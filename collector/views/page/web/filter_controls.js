// The controls that choose a metric and filter its samples, and the words for what they leave.
import { byId, inputById } from "./dom.js";
import { formatCount, formatEstimate, formatTime, formatValue, formatValueAndShare } from "./format.js";
import { LabelPicker } from "./label_picker.js";
import { awaitedText } from "./lock_waits.js";
import { memo } from "./memo.js";
import { forEachSample, metricNamed, sampleFilter } from "./selection.js";
import { choiceButtons } from "./shell.js";
import { threadChooser } from "./tracks.js";
import { parseIndex } from "./view_state.js";

/** @typedef {import("./profile.js").Profile} Profile */
/** @typedef {import("./selection.js").Weights} Weights */

const HIDDEN_NAMES_SHOWN = 4;

/**
 * @param {Weights} weights
 * @param {Weights | null} overall if the weights are of a part
 */
function selectionText({ metric, whole, variances, atNs, runsOn }, overall) {
  // The heap of one moment is no part of that of another.
  const isShare = overall && atNs === overall.atNs && metric.heap !== "leaked";
  const amount = isShare
    ? formatValueAndShare(metric, whole, overall.whole, variances?.whole)
    : formatEstimate(metric, whole, variances?.whole);
  const title = runsOn ? "memory live at the end, while still running" : metric.title;
  const moment = typeof atNs === "number" ? ` at ${formatTime(atNs)}` : "";
  return `${amount} ${metric.heap === "allocations" ? "" : "of "}${title}${overall ? " selected" : ""}${moment}`;
}

/**
 * What the other filters would leave of the idle threads.
 * @param {Profile} profile with all its frames
 * @param {Weights} weights
 * @param {string} chosenTracks
 * @param {string} label
 * @param {import("./selection.js").TimeRange | null} range
 */
function hiddenThreadsText(profile, weights, chosenTracks, label, range) {
  const { metric } = weights;
  const wouldShow = threadChooser(profile, chosenTracks, false);
  /** @type {Map<string, number>} */
  const counts = new Map();
  let [count, time] = [0, 0];
  profile.threads.forEach(({ idle, name }, thread) => {
    if (!idle || !wouldShow(thread) || weights.threads[thread] <= 0) return;
    counts.set(name, (counts.get(name) ?? 0) + 1);
    count++;
    time += weights.threads[thread];
  });
  if (count === 0) return "No idle thread is hidden. Waiting for a lock or for I/O is not idleness.";
  const names = [...counts].sort((a, b) => b[1] - a[1]).map(([name, each]) => (each > 1 ? `${name} ×${each}` : name));
  const listed = [...names.slice(0, HIDDEN_NAMES_SHOWN), ...(names.length > HIDDEN_NAMES_SHOWN ? ["…"] : [])].join(", ");
  const awaited = awaitedText(profile, (visit) =>
    forEachSample(profile, sampleFilter(profile, metric, label), range, (sample, ns, thread) => {
      if (profile.threads[thread].idle && wouldShow(thread)) visit(sample, ns, thread);
    }),
  );
  const amount = `${formatCount(count, "idle thread")} with ${formatValue(metric, time)} of ${metric.title}`;
  return `Hidden: ${amount} (${listed}).${awaited && ` They waited ${awaited}.`}`;
}

/**
 * @param {Profile} whole
 * @param {import("./scene.js").PageState} state
 * @returns {import("./scene.js").Part}
 */
export function filterControls(whole, state) {
  const { metrics } = whole;
  const nextMetric = () => {
    const present = metrics.indexOf(metricNamed(whole, state.values.metric));
    state.go({ metric: metrics[(present + 1) % metrics.length].name });
  };
  const markMetric = choiceButtons(
    "metrics",
    metrics.map(({ name, title, heap }) => [name, (heap ? name : title).replace(/^./, (first) => first.toUpperCase())]),
    (metric) => state.go({ metric }),
  );
  byId("busy").addEventListener("change", () => state.toggle("busy"));
  const picker = new LabelPicker((label) => state.go({ label }));
  const chosenLabel = () => parseIndex(state.values.label, whole.labels.length);
  const hiddenText = memo(hiddenThreadsText);
  let pickLabel = () => {};
  byId("label").addEventListener("click", () => pickLabel());
  byId("metrics").hidden = metrics.length < 2;
  byId("label").hidden = whole.labels.length === 0;

  return {
    shortcuts: [
      ...(metrics.length > 1 ? [{ key: "w", does: "Next metric", run: nextMetric }] : []),
      ...(whole.labels.length > 0 ? [{ key: "L", does: "Choose a label", run: () => pickLabel() }] : []),
    ],
    show(scene) {
      const { metric, weights, overall } = scene;
      markMetric(metric.name);
      pickLabel = () => picker.open(scene, chosenLabel());
      byId("label").textContent = whole.labels[chosenLabel()] ?? "All labels";
      byId("label").classList.toggle("filtering", chosenLabel() >= 0);
      const { threads, label } = state.values;
      const hidden = byId("hidden-threads");
      hidden.textContent = hidden.title = scene.hidesIdle ? hiddenText(whole, weights, threads, label, scene.range) : "";
      inputById("busy").checked = Boolean(state.values.busy);
      byId("selected").textContent = selectionText(weights, weights === overall ? null : overall);
      byId("selected").title = metric.heap === "peak" && weights.variances ? whole.peakBias : "";
      document.body.classList.toggle("wall", metric.isInterval);
      document.body.classList.toggle("of-heap", Boolean(metric.heap));
      document.body.classList.toggle("with-errors", Boolean(overall.variances));
    },
  };
}
