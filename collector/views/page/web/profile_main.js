// The profile page: works out what the reader's choices come to, and hands that to each part.
import { assemblyView } from "./assembly_view.js";
import { commandView } from "./command_view.js";
import { sidePanel } from "./details.js";
import { emptyNotice } from "./empty_notice.js";
import { filterControls } from "./filter_controls.js";
import { functionTimes } from "./function_times.js";
import { lockView } from "./lock_view.js";
import { memo } from "./memo.js";
import { Palette } from "./palette.js";
import { loadProfiles } from "./profile.js";
import { forEachSample, metricNamed, parseRange, sampleFilter, weigh } from "./selection.js";
import { applyTheme, connectShell, showHeading, startPage } from "./shell.js";
import { shownProfile } from "./shown_profile.js";
import { stackViews } from "./stack_views.js";
import { Tabs } from "./tabs.js";
import { timelinePart } from "./timeline.js";
import { threadChooser } from "./tracks.js";
import { parseIndex, ViewState } from "./view_state.js";

/** @typedef {import("./profile.js").Metric} Metric */
/** @typedef {import("./profile.js").Profile} Profile */
/** @typedef {import("./scene.js").PageState} PageState */
/** @typedef {import("./scene.js").Part} Part */
/** @typedef {import("./scene.js").Scene} Scene */
/** @typedef {import("./selection.js").Weights} Weights */

/**
 * Makes the scenes of one profile, recomputing only what a change touches.
 * @param {Profile} profile
 * @param {PageState} state
 * @returns {(tab: string, dark: boolean) => Scene}
 */
function sceneMaker(profile, state) {
  const overallOf = memo((/** @type {Metric} */ metric) =>
    weigh(profile, sampleFilter(profile, metric, ""), null, () => true),
  );
  const overallTimes = functionTimes(profile, overallOf(metricNamed(profile, "")));
  const paletteOf = memo((/** @type {boolean} */ dark) => new Palette(profile, overallTimes.self, dark));
  const figuresOf = memo((/** @type {Weights} */ weights, /** @type {Palette} */ palette) => ({
    weights,
    palette,
    whole: weights.whole,
    times: functionTimes(profile, weights),
    variances: weights.variances && functionTimes(profile, weights.variances),
  }));
  const [chooserOf, rangeOf] = [memo(threadChooser), memo(parseRange)];
  /** @type {(metric: Metric, label: string, range: Scene["range"], isChosen: Scene["isChosen"]) => Weights} */
  const weighFiltered = (metric, label, range, isChosen) =>
    weigh(profile, sampleFilter(profile, metric, label), range, isChosen);
  const [weighChosenMetric, weighOtherMetric] = [memo(weighFiltered), memo(weighFiltered)];
  /** @type {Scene["select"]} */
  const select = (id, place) =>
    state.go({ function: id < 0 ? "" : `${id}`, line: place ? `${place.file}_${place.line}` : "" });

  return (tab, dark) => {
    const { label, threads, busy } = state.values;
    const metric = metricNamed(profile, state.values.metric);
    const hidesIdle = metric.isInterval && Boolean(busy);
    const range = rangeOf(state.values.range);
    const isChosen = chooserOf(profile, threads, hidesIdle);
    const overall = overallOf(metric);
    const weights = label || threads || range || hidesIdle ? weighChosenMetric(metric, label, range, isChosen) : overall;
    return {
      profile,
      metric,
      weights,
      overall,
      figures: figuresOf(weights, paletteOf(dark)),
      range,
      isChosen,
      hidesIdle,
      weigh: (other) => (other === metric ? weights : weighOtherMetric(other, label, range, isChosen)),
      forEachSample: (other, visit) =>
        forEachSample(profile, sampleFilter(profile, other, label), range, (sample, weight, thread) => {
          if (isChosen(thread)) visit(sample, weight, thread);
        }),
      selected: profile.shownFunctions[parseIndex(state.values.function, profile.functionNames.length)] ?? -1,
      select,
      tab,
      dark,
    };
  };
}

/**
 * @param {PageState} state
 * @param {Part[]} parts
 * @returns {import("./shell.js").Shortcut}
 */
function escapeShortcut(state, parts) {
  const choices = /** @type {import("./scene.js").SharedKey[]} */ (["function", ...parts.flatMap((part) => part.clears ?? [])]);
  const run = () => {
    const keys = choices.some((key) => state.values[key]) ? choices : ["range", "period", "threads", "label", "busy"];
    state.go(Object.fromEntries(keys.map((key) => [key, ""])));
  };
  return { key: "Escape", does: "Clear the zoom, search and chosen function; again, the filters", run };
}

async function runProfilePage() {
  const profiles = await loadProfiles();
  const { whole } = profiles;
  const state = new ViewState(
    ["view", "function", "line", "metric", "busy", "label", "threads", "range", "period", "theme"],
    render,
  );
  state.makeDetail("line", "function");
  const shown = shownProfile(profiles, state);
  /** @type {Part[]} */
  const views = [];
  for (const make of [stackViews, lockView, commandView, assemblyView]) views.push(await make(whole, state));
  const sections = views.flatMap((part) => part.section ?? []);
  // The panel comes before the views, as it decides how wide they are.
  const parts = [shown, filterControls(whole, state), timelinePart(whole, state), sidePanel(whole, state, sections), ...views];
  const tabs = new Tabs(views.flatMap((part) => part.tabs ?? []), state);
  connectShell(
    state,
    [...tabs.shortcuts, ...parts.flatMap((part) => part.shortcuts ?? []), escapeShortcut(state, parts)],
    parts.flatMap((part) => part.help ?? []),
  );
  const explainEmptiness = emptyNotice(state);
  const scenesOf = memo(sceneMaker);
  const updateHeading = memo(showHeading);
  const updateLegend = memo((/** @type {Scene["figures"]} */ { palette, times }) => palette.showLegend(times));

  function render() {
    const tab = tabs.show();
    const scene = scenesOf(shown.profile(), state)(tab.name, applyTheme(state.values.theme));
    updateHeading(scene.profile.heading);
    updateLegend(scene.figures);
    for (const part of parts) part.show(scene);
    explainEmptiness(scene, tab.metric ?? scene.metric);
  }
  state.start();
}

startPage(runProfilePage);
