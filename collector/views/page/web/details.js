// The side panel: the hottest functions, or one function's callers, callees and lines.
import { barStyle, byId, element, swatch } from "./dom.js";
import { figureCells, formatEstimate, formatValueAndShare } from "./format.js";
import { functionBreakdown } from "./function_times.js";
import { memo } from "./memo.js";
import { ranking } from "./ranking.js";
import { shortenName } from "./short_name.js";

/** @typedef {import("./profile.js").Profile} Profile */
/** @typedef {import("./profile.js").Metric} Metric */
/** @typedef {import("./function_times.js").Tally} Tally */

/**
 * @typedef {object} Figures
 * @property {import("./selection.js").Weights} weights
 * @property {import("./function_times.js").FunctionTimes} times
 * @property {import("./function_times.js").FunctionTimes} [variances] of those
 * @property {number} whole
 * @property {import("./palette.js").Palette} palette
 */

const UNIT_NOUNS = { count: "count", nanoseconds: "time", bytes: "size" };
const HOTTEST_SHOWN = 30;
const NEIGHBOURS_SHOWN = 6;
// Two lines of the panel.
const HEADING_NAME_LENGTH = 80;
// Matches kContextLines in collector/views/page/source_excerpts.cpp, which embeds no more.
const SOURCE_CONTEXT_LINES = 4;

/**
 * @param {import("./scene.js").PageState} pageState
 * @param {HTMLElement[]} sections of other parts, about the chosen function
 * @returns {import("./scene.js").Part}
 */
export function sidePanel(pageState, sections) {
  const state = pageState.keep(["wide"]);
  const update = memo(showDetails);
  byId("panel").addEventListener("click", () => state.toggle("wide"));
  return {
    shortcuts: [{ key: "d", does: "Hide or show the side panel", run: () => state.toggle("wide") }],
    show({ profile, figures, selected, select }) {
      byId("details").hidden = Boolean(state.values.wide);
      byId("panel").setAttribute("aria-pressed", `${!state.values.wide}`);
      update(profile, figures, selected, select, sections);
    },
  };
}

/**
 * @param {Profile} profile
 * @param {Figures} figures
 * @param {number} selected a function, or -1
 * @param {(id: number) => void} select
 * @param {HTMLElement[]} sections
 */
function showDetails(profile, { weights, times, variances, whole, palette }, selected, select, sections) {
  const { metric } = weights;
  /**
   * @type {(title: string, entries: [number, number][], step: number, full: number,
   *     varianceOf: (id: number) => number | undefined) => HTMLElement}
   */
  const rank = (title, entries, step, full, varianceOf) =>
    ranking(
      title,
      entries.sort((a, b) => b[1] - a[1]),
      step,
      ([id, time]) => ({
        name: profile.functionLabels[id],
        colour: palette.ofFunction(id),
        figures: figureCells(metric, time, whole, variances && (varianceOf(id) ?? 0)),
        fraction: time / full,
        open: () => select(id),
      }),
    );

  const panel = byId("details");
  const hadFocus = panel.contains(document.activeElement);
  if (selected < 0) {
    const hottest = [...times.self.entries()].filter(([, time]) => time > 0);
    const longest = times.self.reduce((most, time) => Math.max(most, time), 0);
    const title = `Most self ${UNIT_NOUNS[metric.unit]}`;
    panel.replaceChildren(rank(title, hottest, HOTTEST_SHOWN, longest, (id) => variances?.self[id]));
  } else {
    const total = times.total[selected];
    const { callers, callees, linesByFile } = functionBreakdown(profile, weights, selected);
    const spread = weights.variances && functionBreakdown(profile, weights.variances, selected);
    const close = element("button", { class: "close", "aria-label": "Back to the hottest functions" }, "×");
    close.addEventListener("click", () => select(-1));
    const [totalText, selfText] = /** @type {const} */ (["total", "self"]).map((part) =>
      formatValueAndShare(metric, times[part][selected], whole, variances?.[part][selected]),
    );
    panel.replaceChildren(
      close,
      nameHeading(profile.functionNames[selected]),
      element("p", { class: "muted" }, swatch(palette.ofFunction(selected)), profile.functionOrigins[selected]),
      element("p", { id: "function-times" }, `Total ${totalText} · self ${selfText}`),
      rank("Callers", [...callers], NEIGHBOURS_SHOWN, total, (id) => spread?.callers.get(id)),
      rank("Callees", [...callees], NEIGHBOURS_SHOWN, total, (id) => spread?.callees.get(id)),
      linesSection(profile, metric, linesByFile, total, spread?.linesByFile),
      ...sections,
    );
  }
  panel.scrollTop = 0;
  if (hadFocus) panel.focus();
}

/** @param {string} name */
function nameHeading(name) {
  const short = shortenName(name, HEADING_NAME_LENGTH);
  const heading = element("h2", {}, short);
  if (short === name) return heading;
  const full = element("details", { class: "muted" }, element("summary", {}, "Full name"), name);
  return element("div", {}, heading, full);
}

/**
 * @param {Profile} profile
 * @param {Metric} metric
 * @param {Map<number, Map<number, Tally>>} linesByFile
 * @param {number} total
 * @param {Map<number, Map<number, Tally>>} [variances]
 */
function linesSection(profile, metric, linesByFile, total, variances) {
  const section = element("section", { "aria-label": "Lines" }, element("h3", {}, "Lines"));
  /** @param {string} text */
  const note = (text) => section.append(element("p", { class: "muted" }, text));
  for (const [file, tallies] of linesByFile) {
    const { path, isFile, isNewer, lines } = profile.files[file];
    const lack = isFile ? "could not be read" : "not a file";
    note(profile.hasSource && Object.keys(lines).length === 0 ? `${path} (${lack})` : path);
    if (isNewer) note("This file is newer than the recording, so its lines may have moved.");
    section.append(element("div", { class: "source" }, linesTable(lines, metric, tallies, total, variances?.get(file))));
  }
  if (linesByFile.size === 0) note("No line information.");
  else if (!profile.hasSource) note("Export with --source to see the code here.");
  return section;
}

/**
 * @param {Record<number, string>} text
 * @param {Metric} metric
 * @param {Map<number, Tally>} tallies
 * @param {number} total
 * @param {Map<number, Tally>} [variances]
 */
function linesTable(text, metric, tallies, total, variances) {
  const shown = new Set(tallies.keys());
  for (const line of tallies.keys()) {
    for (let near = line - SOURCE_CONTEXT_LINES; near <= line + SOURCE_CONTEXT_LINES; near++) {
      if (near in text) shown.add(near);
    }
  }
  const titles = ["Total", "Self", "Line", ""].map((title) => element("th", {}, title));
  const table = element("table", {}, element("tr", {}, ...titles));
  for (const line of [...shown].sort((a, b) => a - b)) {
    const tally = tallies.get(line);
    const cells = [tally?.total ?? 0, tally?.self ?? 0].map((time, column) => {
      const figure = formatEstimate(metric, time, column === 0 ? variances?.get(line)?.total : 0);
      return element("td", { class: "bar", style: barStyle(time / total) }, time > 0 ? figure : "");
    });
    const kind = `${tally ? "sampled" : ""} ${line in text && !shown.has(line - 1) ? "after-gap" : ""}`;
    table.append(
      element(
        "tr",
        { class: kind },
        ...cells,
        element("td", {}, `${line}`),
        element("td", {}, text[line] ?? ""),
      ),
    );
  }
  return table;
}
