// The profile page: derives every view from the state, recomputing only what a change touches.
import { showDetails } from "./details.js";
import { byId } from "./dom.js";
import { FlameGraph } from "./flame_graph.js";
import { FlameView } from "./flame_view.js";
import { formatCount, formatEstimate, formatTime, formatValueAndShare } from "./format.js";
import { FunctionTable } from "./function_table.js";
import { functionTimes } from "./function_times.js";
import { memo } from "./memo.js";
import { Palette } from "./palette.js";
import { loadProfiles } from "./profile.js";
import { profileBoxStyle } from "./profile_box_style.js";
import { connectProfileControls, PROFILE_KEYS, showsInterpreter } from "./profile_controls.js";
import { matchNames, showSearch } from "./search.js";
import { parseRange, sampleFilter, weigh } from "./selection.js";
import { applyTheme, showHeading, startPage } from "./shell.js";
import { foldRecursion, functionOf } from "./stack_tree.js";
import { Timeline } from "./timeline.js";
import { buildTracks, isBusiestFirst, threadChooser } from "./tracks.js";
import { parseIndex, ViewState } from "./view_state.js";

/** @typedef {import("./details.js").Figures} Figures */
/** @typedef {import("./profile.js").Metric} Metric */
/** @typedef {import("./profile.js").Profile} Profile */
/** @typedef {import("./selection.js").Weights} Weights */

/**
 * Any other name gives the metric that the page opens on.
 * @param {Profile} profile
 * @param {string} name
 */
function metricNamed({ metrics, openingMetric }, name) {
  const names = metrics.map((metric) => metric.name);
  return metrics[names.indexOf(names.includes(name) ? name : openingMetric)];
}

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
 * What decides whether a thread has a row in the timeline, and where. One that held nothing at the peak
 * must still be there to choose.
 * @param {Profile} profile
 * @param {Weights} overall
 */
function trackWeights({ origins }, { metric, threads }) {
  if (!metric.heap) return threads;
  const weights = threads.slice();
  for (const thread of origins.threads) weights[thread] ||= Number.MIN_VALUE;
  return weights;
}

/**
 * The calculations behind the views, each of which keeps its last result.
 * @param {Profile} profile
 */
function calculations(profile) {
  const overall = memo((/** @type {Metric} */ metric) =>
    weigh(profile, sampleFilter(profile, metric, ""), null, () => true),
  );
  const overallTimes = functionTimes(profile, overall(metricNamed(profile, "")));
  const folded = memo(foldRecursion);
  /** @type {(weights: Weights, inverted: boolean, fold: boolean) => FlameGraph} */
  const graphOf = (weights, inverted, fold) => {
    if (!fold) return new FlameGraph(profile.tree, weights.self, inverted);
    const { tree, moveWeights } = folded(profile.tree);
    return new FlameGraph(tree, moveWeights(weights.self), inverted);
  };
  return {
    overall,
    filter: memo(sampleFilter),
    chooser: memo(threadChooser),
    range: memo(parseRange),
    weights: memo(weigh),
    trackWeights: memo(trackWeights),
    tracks: memo(buildTracks),
    matches: memo(matchNames),
    palette: memo((/** @type {boolean} */ dark) => new Palette(profile, overallTimes.self, dark)),
    figures: memo((/** @type {Weights} */ weights, /** @type {Palette} */ palette) => ({
      weights,
      palette,
      whole: weights.whole,
      times: functionTimes(profile, weights),
      variances: weights.variances && functionTimes(profile, weights.variances),
    })),
    graph: memo(graphOf),
    varianceGraph: memo(graphOf),
  };
}

/** @param {{whole: Profile, folded: Profile | null}} profiles which differ only in their stacks and heading */
function runProfilePage({ whole, folded }) {
  const state = new ViewState(PROFILE_KEYS, render);
  const chosenMetric = () => metricNamed(whole, state.values.metric);
  /** @param {number} id */
  const select = (id) => state.go({ function: id < 0 ? "" : `${id}` });
  const calculationsFor = memo(calculations);
  const updateHeading = memo(showHeading);
  const updateControls = connectProfileControls(whole, state, chosenMetric, folded !== null);
  const updateDetails = memo(showDetails);
  const updateLegend = memo((/** @type {Figures} */ { palette, times }) => palette.showLegend(times));
  const updateSearch = memo(showSearch);
  const timeline = new Timeline(whole, (changes) => state.go(changes));
  const table = new FunctionTable(whole, (changes) => state.adjust(changes));
  const flame = new FlameView((box, graph) => {
    state.go({ zoom: graph.address(box), function: box.parent ? `${functionOf(box.key)}` : "" });
  });

  function render() {
    const { values } = state;
    const profile = folded && !showsInterpreter(whole, values.interpreter) ? folded : whole;
    const derive = calculationsFor(profile);
    const metric = chosenMetric();
    const dark = applyTheme(values.theme);
    const hideIdle = metric.isInterval && Boolean(values.busy);
    const overall = derive.overall(metric);
    const filter = derive.filter(profile, metric, values.label);
    const isChosen = derive.chooser(profile, values.threads, hideIdle);
    const filtered = Boolean(values.label || values.threads || values.range || hideIdle);
    const weights = filtered
      ? derive.weights(profile, filter, derive.range(values.range), isChosen)
      : overall;
    const figures = derive.figures(weights, derive.palette(dark));
    const matches = derive.matches(profile.functionNames, values.search);
    const selected = parseIndex(values.function, profile.functionNames.length);

    updateHeading(profile.heading);
    updateControls(overall);
    byId("selected").textContent = selectionText(weights, filtered ? overall : null);
    byId("selected").title = metric.heap === "peak" && weights.variances ? profile.peakBias : "";
    const busiestFirst = isBusiestFirst(profile, values.order);
    const tracks = derive.tracks(profile, derive.trackWeights(profile, overall), hideIdle, busiestFirst);
    timeline.show({ tracks, filter, threadTimes: weights.threads, isChosen, dark, values });
    updateSearch(values.search, matches, profile.tree, weights);
    updateDetails(profile, figures, selected, select);
    updateLegend(figures);
    if (values.view === "functions") {
      table.show(figures, matches, values.sort, selected);
      byId("status").textContent = formatCount(figures.times.total.filter(Boolean).length, "function");
    } else {
      const view = { inverted: values.view === "inverted", folded: Boolean(values.fold) };
      const graph = derive.graph(weights, view.inverted, view.folded);
      /** @param {import("./flame_graph.js").Box} box */
      const variancesOf = (box) => {
        if (!weights.variances) return undefined;
        const twin = derive.varianceGraph(weights.variances, view.inverted, view.folded).find(graph.address(box));
        return twin.depth === box.depth ? twin : undefined;
      };
      flame.show(graph, graph.find(values.zoom), profileBoxStyle(profile, figures, matches, view, variancesOf));
    }
  }
  render();
}

startPage(async () => runProfilePage(await loadProfiles()));
