// The side panel: the hottest lines and functions, or one function's lines, callers and callees.
import { byId, element, swatch } from "./dom.js";
import { baseName, figureCells, formatCount, formatValueAndShare } from "./format.js";
import { functionBreakdown } from "./function_times.js";
import { hottestLines } from "./hottest_lines.js";
import { memo } from "./memo.js";
import { panelFrame } from "./panel_frame.js";
import { ranking } from "./ranking.js";
import { shortenName } from "./short_name.js";
import { hottestLineOf, linesSection, showMarkedLine } from "./source_view.js";
import { parseNumbers } from "./view_state.js";

/** @typedef {import("./hottest_lines.js").HotLine} HotLine */
/** @typedef {import("./scene.js").Scene} Scene */
/** @typedef {import("./scene.js").SourceLine} SourceLine */

/**
 * @typedef {object} Figures
 * @property {import("./selection.js").Weights} weights
 * @property {import("./function_times.js").FunctionTimes} times
 * @property {import("./function_times.js").FunctionTimes} [variances] of those
 * @property {number} whole
 * @property {import("./palette.js").Palette} palette
 */

const UNIT_NOUNS = { count: "count", nanoseconds: "time", bytes: "size" };
const HOTTEST_SHOWN = 20;
const HOTTEST_LINES_SHOWN = 5;
const NEIGHBOURS_SHOWN = 6;
// Two lines of the panel.
const HEADING_NAME_LENGTH = 100;
// In percent.
const PANEL_WIDTH_FOR_SOURCE = 39;
const PANEL_WIDTH_FOR_ERRORS = 35;

/**
 * @param {import("./profile.js").Profile} whole
 * @param {import("./scene.js").PageState} state
 * @param {HTMLElement[]} sections of other parts, about the chosen function
 * @returns {import("./scene.js").Part}
 */
export function sidePanel(whole, state, sections) {
  const panel = byId("details");
  const hasCode = whole.files.some(({ lines }) => Object.keys(lines).length > 0);
  const hasHeap = whole.metrics.some(({ heap }) => heap);
  const frame = panelFrame(state, hasCode ? PANEL_WIDTH_FOR_SOURCE : hasHeap ? PANEL_WIDTH_FOR_ERRORS : undefined);
  const hotLinesOf = memo(hottestLines);
  /** @type {{figures?: Figures, choice?: string}} */
  let shown = {};

  return {
    shortcuts: frame.shortcuts,
    show(scene) {
      frame.show();
      const choice = `${scene.selected} ${state.values.line}`;
      // Nothing can be measured or scrolled while it is hidden.
      if (panel.hidden) shown = {};
      if (panel.hidden || (scene.figures === shown.figures && choice === shown.choice)) return;
      const scrollTop = choice === shown.choice ? panel.scrollTop : 0;
      shown = { figures: scene.figures, choice };

      const [file, line] = parseNumbers(state.values.line);
      const asked = line ? { file, line } : undefined;
      const hotLines = () => hotLinesOf(scene.profile, scene.weights);
      panel.replaceChildren(...(scene.selected < 0 ? overviewSections(scene, hotLines()) : functionSections(scene, asked, hotLines, sections)));
      panel.scrollTop = scrollTop;
      showMarkedLine(panel, !scrollTop && !panel.querySelector("#hottest-line"));
    },
  };
}

/**
 * @param {Scene} scene
 * @param {string} title
 * @param {[id: number, time: number][]} entries
 * @param {number} step
 * @param {number} full the time of a full bar
 * @param {(id: number) => number | undefined} varianceOf
 */
function functionRanking({ profile, metric, figures, select }, title, entries, step, full, varianceOf) {
  entries.sort((a, b) => b[1] - a[1]);
  return ranking(title, entries, step, ([id, time]) => ({
    name: profile.functionLabels[id],
    title: profile.functionNames[id],
    key: `function-${id}`,
    colour: figures.palette.ofFunction(id),
    figures: figureCells(metric, time, figures.whole, figures.variances && (varianceOf(id) ?? 0)),
    fraction: time / full,
    open: () => select(id),
  }));
}

/**
 * @param {Scene} scene
 * @param {SourceLine} place
 */
function placeName({ profile }, { file, line }) {
  return `${baseName(profile.files[file].path)}:${line}`;
}

/**
 * @param {Scene} scene
 * @param {HotLine[]} hotLines
 */
function overviewSections(scene, hotLines) {
  const { profile, metric, figures, select } = scene;
  const { times, variances, whole, palette } = figures;
  const hottest = [...times.self.entries()].filter(([, time]) => time > 0);
  const longest = times.self.reduce((most, time) => Math.max(most, time), 0);
  const title = `Most self ${UNIT_NOUNS[metric.unit]}`;
  const functions = functionRanking(scene, title, hottest, HOTTEST_SHOWN, longest, (id) => variances?.self[id]);
  if (hotLines.length === 0) return [functions];

  const lines = ranking("Hottest lines", hotLines, HOTTEST_LINES_SHOWN, (hot) => {
    const [[id], ...others] = [...hot.functions].sort((a, b) => b[1] - a[1]);
    const { path, lines: text } = profile.files[hot.file];
    const more = others.length > 0 ? ` and ${formatCount(others.length, "other function")}` : "";
    return {
      name: placeName(scene, hot),
      detail: text[hot.line]?.trim() || `in ${profile.functionLabels[id]}${more}`,
      title: `${path}:${hot.line}\nin ${profile.functionNames[id]}${more}`,
      colour: palette.ofFunction(id),
      figures: figureCells(metric, hot.time, whole, variances && hot.variance),
      fraction: hot.time / hotLines[0].time,
      open: () => select(id, hot),
    };
  });
  // The few lines of a program without debug information are the C library's, and would mislead.
  const known = hotLines.reduce((sum, { time }) => sum + time, 0);
  if (known >= whole / 2) return [lines, functions];
  lines.append(element("p", { class: "muted" }, `Only ${formatValueAndShare(metric, known, whole)} has line information.`));
  return [functions, lines];
}

/**
 * @param {Scene} scene
 * @param {SourceLine | undefined} asked
 * @param {() => HotLine[]} hotLines
 * @param {HTMLElement[]} sections
 */
function functionSections(scene, asked, hotLines, sections) {
  const { profile, metric, weights, figures, selected, select } = scene;
  const total = figures.times.total[selected];
  const { callers, callees, linesByFile } = functionBreakdown(profile, weights, selected);
  const spread = weights.variances && functionBreakdown(profile, weights.variances, selected);
  const hottest = hottestLineOf(linesByFile);
  const marked = asked && linesByFile.get(asked.file)?.has(asked.line) ? asked : hottest;
  const lines = linesSection(profile, metric, { linesByFile, total, variances: spread?.linesByFile }, marked);
  const shared = asked && hotLines().find(({ file, line }) => file === asked.file && line === asked.line);
  if (shared && shared.functions.size > 1) {
    const time = formatValueAndShare(metric, shared.time, figures.whole, shared.variance);
    const text = `Line ${shared.line} has ${time} in ${shared.functions.size} functions. Below is this one's part.`;
    lines.firstChild?.after(element("p", { id: "shared-line" }, text));
  }
  const neighbours = [
    functionRanking(scene, "Callers", [...callers], NEIGHBOURS_SHOWN, total, (id) => spread?.callers.get(id)),
    functionRanking(scene, "Callees", [...callees], NEIGHBOURS_SHOWN, total, (id) => spread?.callees.get(id)),
  ];
  const heading = functionHeading(scene);
  if (marked && (asked || marked.line in profile.files[marked.file].lines)) return [...heading, lines, ...neighbours, ...sections];

  // Without source, numbers of lines say less than callers do.
  if (hottest) {
    const link = element("button", { class: "more" }, placeName(scene, hottest));
    link.addEventListener("click", () => select(selected, hottest));
    heading.push(element("p", { id: "hottest-line" }, "Hottest line", link, formatValueAndShare(metric, hottest.total, figures.whole)));
  }
  return [...heading, ...neighbours, lines, ...sections];
}

/**
 * @param {Scene} scene
 * @returns {HTMLElement[]}
 */
function functionHeading({ profile, metric, figures, selected, select }) {
  const { times, variances, whole, palette } = figures;
  // It has the key of the function's row, so the focus goes from the row to here, and back.
  const close = element("button", { class: "close", "aria-label": "Back to the hottest functions", "data-key": `function-${selected}` }, "×");
  close.addEventListener("click", () => select(-1));
  const [totalText, selfText] = /** @type {const} */ (["total", "self"]).map((part) =>
    formatValueAndShare(metric, times[part][selected], whole, variances?.[part][selected]),
  );
  const name = profile.functionNames[selected];
  const short = shortenName(profile.functionLabels[selected], HEADING_NAME_LENGTH);
  const summary = element("summary", { "data-key": "full-name" }, "Full name");
  return [
    close,
    element("h2", { title: name }, short),
    ...(short.includes(name) ? [] : [element("details", { class: "muted" }, summary, name)]),
    element("p", { class: "muted" }, swatch(palette.ofFunction(selected)), profile.functionOrigins[selected]),
    element("p", { id: "function-times" }, `Total ${totalText} · self ${selfText}`),
  ];
}
