// The profile page's toolbar and shortcuts.
import { byId, element, inputById } from "./dom.js";
import { formatValue } from "./format.js";
import { memo } from "./memo.js";
import { choiceButtons, connectShell, focusView } from "./shell.js";
import { isBusiestFirst } from "./tracks.js";

/** @typedef {import("./profile.js").Profile} Profile */
/** @typedef {import("./profile.js").Metric} Metric */

export const PROFILE_KEYS = /** @type {const} */ ([
  "view",
  "zoom",
  "fold",
  "interpreter",
  "search",
  "function",
  "sort",
  "metric",
  "busy",
  "label",
  "threads",
  "range",
  "period",
  "order",
  "wide",
  "theme",
]);

/** @typedef {import("./view_state.js").ViewState<typeof PROFILE_KEYS[number]>} ProfileState */

/**
 * @param {Profile} profile
 * @param {string} choice "shown", "folded", or anything else for how the page opens
 */
export function showsInterpreter({ opensFolded }, choice) {
  return choice === "shown" || (choice !== "folded" && !opensFolded);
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
 * @param {Profile} profile
 * @param {ProfileState} state
 * @param {() => Metric} chosenMetric
 * @param {boolean} hasScripts
 * @returns {(overall: import("./selection.js").Weights) => void} brings the controls up to date
 */
export function connectProfileControls(profile, state, chosenMetric, hasScripts) {
  /** @param {string} view */
  const showView = (view) => {
    state.go({ view, zoom: "" });
    focusView();
  };
  const toggleFold = () => state.go({ fold: state.values.fold ? "" : "1", zoom: "" });
  const toggleInterpreter = () =>
    state.go({ interpreter: showsInterpreter(profile, state.values.interpreter) ? "folded" : "shown", zoom: "" });
  const reset = () => {
    const { zoom, search, function: selected } = state.values;
    state.go(
      zoom || search || selected
        ? { zoom: "", search: "", function: "" }
        : { range: "", period: "", threads: "", label: "" },
    );
  };
  const { metrics } = profile;
  const nextMetric = () => state.go({ metric: metrics[(metrics.indexOf(chosenMetric()) + 1) % metrics.length].name });
  connectShell(
    (changes) => state.adjust(changes),
    [
      { key: "1", does: "Flame graph", run: () => showView("") },
      { key: "2", does: "Inverted flame graph", run: () => showView("inverted") },
      { key: "3", does: "Function table", run: () => showView("functions") },
      { key: "r", does: "Fold recursion", run: toggleFold },
      ...(hasScripts ? [{ key: "i", does: "Show or fold the interpreter's frames", run: toggleInterpreter }] : []),
      { key: "d", does: "Hide or show the side panel", run: () => state.toggle("wide") },
      ...(metrics.length > 1 ? [{ key: "w", does: "Next metric", run: nextMetric }] : []),
      { key: "Escape", does: "Clear the zoom and search; again, the filters", run: reset },
    ],
  );
  const markView = choiceButtons(
    "views",
    [
      ["", "Flame graph"],
      ["inverted", "Inverted"],
      ["functions", "Functions"],
    ],
    showView,
  );
  const markMetric = choiceButtons(
    "metrics",
    metrics.map(({ name, title, heap }) => [name, (heap ? name : title).replace(/^./, (first) => first.toUpperCase())]),
    (metric) => state.go({ metric }),
  );
  byId("fold").addEventListener("change", toggleFold);
  byId("interpreter").addEventListener("change", toggleInterpreter);
  byId("interpreter-choice").hidden = !hasScripts;
  byId("busy").addEventListener("change", () => state.toggle("busy"));
  byId("busiest").addEventListener("change", () =>
    state.go({ order: inputById("busiest").checked ? "busiest" : "start" }),
  );
  byId("order").hidden = profile.threads.length < 2;
  byId("panel").addEventListener("click", () => state.toggle("wide"));
  byId("label").addEventListener("change", () => state.go({ label: inputById("label").value }));
  byId("metrics").hidden = metrics.length < 2;
  byId("label").hidden = profile.labels.length === 0;
  const fillLabels = memo(fillLabelMenu);

  return (overall) => {
    const { view, fold, interpreter, busy, order, label, wide } = state.values;
    markView(view);
    markMetric(chosenMetric().name);
    fillLabels(profile, overall);
    inputById("label").value = label;
    inputById("fold").checked = Boolean(fold);
    inputById("fold").disabled = view === "functions";
    inputById("interpreter").checked = showsInterpreter(profile, interpreter);
    inputById("busy").checked = Boolean(busy);
    inputById("busiest").checked = isBusiestFirst(profile, order);
    byId("flame").hidden = view === "functions";
    byId("table").hidden = view !== "functions";
    byId("details").hidden = Boolean(wide);
    byId("panel").setAttribute("aria-pressed", `${!wide}`);
    document.body.classList.toggle("wall", chosenMetric().isInterval);
    document.body.classList.toggle("of-heap", Boolean(chosenMetric().heap));
    document.body.classList.toggle("with-errors", Boolean(overall.variances));
  };
}
