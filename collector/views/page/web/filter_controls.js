// The controls that choose a metric and filter its samples, and the words for what they leave.
import { byId, element, inputById } from "./dom.js";
import { formatEstimate, formatTime, formatValue, formatValueAndShare } from "./format.js";
import { memo } from "./memo.js";
import { metricNamed } from "./selection.js";
import { choiceButtons } from "./shell.js";

/** @typedef {import("./profile.js").Profile} Profile */
/** @typedef {import("./selection.js").Weights} Weights */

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
 * Fills the menu of labels, each with its time over the whole recording, longest first.
 * @param {Profile} profile
 * @param {import("./selection.js").Weights} overall
 */
function fillLabelMenu({ labels, labelSets }, { metric, labelSets: timesBySet }) {
  const times = new Float64Array(labels.length);
  labelSets.forEach((set, index) => set.forEach((label) => (times[label] += timesBySet[index + 1])));
  byId("label").replaceChildren(element("option", { value: "" }, "All labels"));
  for (const label of [...labels.keys()].sort((a, b) => times[b] - times[a])) {
    byId("label").append(
      element("option", { value: `${label}` }, `${labels[label]} (${formatValue(metric, times[label])})`),
    );
  }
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
  byId("label").addEventListener("change", () => state.go({ label: inputById("label").value }));
  byId("metrics").hidden = metrics.length < 2;
  byId("label").hidden = whole.labels.length === 0;
  const fillLabels = memo(fillLabelMenu);

  return {
    shortcuts: metrics.length > 1 ? [{ key: "w", does: "Next metric", run: nextMetric }] : [],
    show({ metric, weights, overall }) {
      markMetric(metric.name);
      fillLabels(whole, overall);
      inputById("label").value = state.values.label;
      inputById("busy").checked = Boolean(state.values.busy);
      byId("selected").textContent = selectionText(weights, weights === overall ? null : overall);
      byId("selected").title = metric.heap === "peak" && weights.variances ? whole.peakBias : "";
      document.body.classList.toggle("wall", metric.isInterval);
      document.body.classList.toggle("of-heap", Boolean(metric.heap));
      document.body.classList.toggle("with-errors", Boolean(overall.variances));
    },
  };
}
