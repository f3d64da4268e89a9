// Says which of the reader's choices left a view empty, and offers to undo it.
import { byId, element } from "./dom.js";
import { formatCount, formatSeconds, formatTime } from "./format.js";
import { memo } from "./memo.js";
import { parseRange, sampleFilter, weigh } from "./selection.js";
import { threadChooser, trackName } from "./tracks.js";
import { parseIndex } from "./view_state.js";

/** @typedef {import("./profile.js").Metric} Metric */
/** @typedef {import("./profile.js").Profile} Profile */
/** @typedef {{range: string, threads: string, label: string, busy: string}} FilterValues */
/** @typedef {{key: keyof FilterValues, where: string, undo: string}} ActiveFilter */
/** @typedef {{sentences: string[], remedies: [label: string, changes: Record<string, string>][]}} Diagnosis */

/**
 * @param {Profile} profile
 * @param {import("./selection.js").TimeRange} range
 */
function rangeWords({ durationNs }, { fromNs, toNs }) {
  const [from, to] = [formatSeconds(fromNs), formatSeconds(toNs)];
  const ends = from && to ? `from ${from} to ${to} s` : from ? `from ${from} s on` : `up to ${to} s`;
  return `in the range ${ends}${fromNs >= durationNs ? ` (the recording ends at ${formatTime(durationNs)})` : ""}`;
}

/**
 * @param {Profile} profile
 * @param {string} value
 */
function threadWords(profile, value) {
  const ids = value.split("_");
  if (ids.length > 1) return `in the ${formatCount(ids.length, "chosen thread")} or processes`;
  return `in ${trackName(profile, value) ?? "the chosen thread, which this page does not have"}`;
}

/**
 * @param {Profile} profile
 * @param {FilterValues} values
 * @returns {ActiveFilter[]}
 */
function activeFilters(profile, values) {
  const range = parseRange(values.range);
  const label = profile.labels[parseIndex(values.label, profile.labels.length)];
  /** @type {(ActiveFilter | null)[]} */
  const filters = [
    range && { key: "range", where: rangeWords(profile, range), undo: "Clear the range" },
    values.threads ? { key: "threads", where: threadWords(profile, values.threads), undo: "Show all threads" } : null,
    label ? { key: "label", where: `with the label ${label}`, undo: "Clear the label" } : null,
    values.busy ? { key: "busy", where: "outside the idle threads, which are hidden", undo: "Show idle threads" } : null,
  ];
  return filters.flatMap((filter) => filter ?? []);
}

/**
 * Tries the filters by themselves, and then finds the fewest that together leave nothing.
 * @param {Profile} profile
 * @param {Metric} metric
 * @param {FilterValues} values
 * @returns {Diagnosis}
 */
function diagnoseFilters(profile, metric, values) {
  const active = activeFilters(profile, values);
  /** @type {(filters: ActiveFilter[], of?: Metric) => boolean} */
  const leavesNothing = (filters, of = metric) => {
    const { range = "", threads = "", label = "", busy } = Object.fromEntries(filters.map(({ key }) => [key, values[key]]));
    const isChosen = threadChooser(profile, threads, Boolean(busy));
    return weigh(profile, sampleFilter(profile, of, label), parseRange(range), isChosen).whole <= 0;
  };
  const other = profile.metrics.find((each) => each !== metric && !leavesNothing(active, each));
  /** @type {Diagnosis["remedies"]} */
  const otherMetric = other ? [[`Show ${other.title}`, { metric: other.name }]] : [];
  if (leavesNothing([])) {
    return { sentences: [other ? `This profile has no ${metric.title}.` : "No samples to show."], remedies: otherMetric };
  }
  const alone = active.filter((filter) => leavesNothing([filter]));
  const without = (/** @type {ActiveFilter[]} */ filters, /** @type {ActiveFilter} */ one) => filters.filter((each) => each !== one);
  const culprits =
    alone.length > 0 ? alone : active.reduce((kept, one) => (leavesNothing(without(kept, one)) ? without(kept, one) : kept), active);
  const sentences =
    alone.length > 0
      ? alone.map(({ where }) => `No ${metric.title} ${where}.`)
      : [`No ${metric.title} ${culprits.map(({ where }) => where).join(" and ")}.`, "Each of these filters leaves some by itself."];
  /** @type {Diagnosis["remedies"]} */
  const undoings = culprits.map(({ key, undo }) => [undo, key === "range" ? { range: "", period: "" } : { [key]: "" }]);
  return { sentences, remedies: [...undoings, ...otherMetric] };
}

/**
 * @param {string} search
 * @param {boolean} isFiltered
 * @returns {Diagnosis}
 */
function diagnoseSearch(search, isFiltered) {
  if (!search) return { sentences: ["No samples to show."], remedies: [] };
  return {
    sentences: [`No function ${isFiltered ? "that the filters leave " : ""}matches the search “${search}”.`],
    remedies: [["Clear the search", { search: "" }]],
  };
}

/**
 * @param {import("./scene.js").PageState} pageState
 * @returns {(scene: import("./scene.js").Scene, metric: Metric) => void} fills the notice, if a view has shown it
 */
export function emptyNotice(pageState) {
  const state = pageState.keep(["search"]);
  /** @type {(profile: Profile, metric: Metric, range: string, threads: string, label: string, busy: string) => Diagnosis} */
  const diagnose = (profile, metric, range, threads, label, busy) => diagnoseFilters(profile, metric, { range, threads, label, busy });
  const [ofFilters, ofSearch] = [memo(diagnose), memo(diagnoseSearch)];
  const fill = memo((/** @type {Diagnosis} */ { sentences, remedies }) => {
    const buttons = remedies.map(([label, changes]) => {
      const button = element("button", { "data-key": label }, label);
      button.addEventListener("click", () => state.go(changes));
      return button;
    });
    const lines = sentences.map((sentence) => element("p", {}, sentence));
    byId("nothing").replaceChildren(...lines, element("div", { class: "line" }, ...buttons));
  });
  return (scene, metric) => {
    if (byId("nothing").hidden) return;
    const { range, threads, label, search } = state.values;
    const isEmpty = scene.weigh(metric).whole <= 0;
    fill(
      isEmpty
        ? ofFilters(scene.profile, metric, range, threads, label, scene.hidesIdle ? "1" : "")
        : ofSearch(search, scene.weights !== scene.overall),
    );
  };
}
