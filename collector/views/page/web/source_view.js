// One function's time by line, beside its source where the page has that.
import { barStyle, element } from "./dom.js";
import { formatEstimate } from "./format.js";

/** @typedef {import("./profile.js").Profile} Profile */
/** @typedef {import("./profile.js").Metric} Metric */
/** @typedef {import("./function_times.js").Tally} Tally */
/** @typedef {import("./scene.js").SourceLine} SourceLine */
/** @typedef {Map<number, Map<number, Tally>>} LinesByFile */

// Matches kContextLines in collector/views/page/source_excerpts.cpp, which embeds no more.
const SOURCE_CONTEXT_LINES = 4;

/**
 * A recursive call has the highest total, but only leads back to the other lines.
 * @param {LinesByFile} linesByFile
 * @returns {(SourceLine & Tally) | undefined}
 */
export function hottestLineOf(linesByFile) {
  const all = [...linesByFile].flatMap(([file, tallies]) => [...tallies].map(([line, tally]) => ({ file, line, ...tally })));
  return all.sort((a, b) => b.innermost - a.innermost || b.self - a.self || a.line - b.line)[0];
}

/**
 * @param {Profile} profile
 * @param {Metric} metric
 * @param {{linesByFile: LinesByFile, variances?: LinesByFile, total: number}} times
 * @param {SourceLine | undefined} marked whose file comes first
 */
export function linesSection(profile, metric, { linesByFile, variances, total }, marked) {
  const section = element("section", { "aria-label": "Lines" }, element("h3", {}, "Lines"));
  /** @param {string} text */
  const note = (text) => section.append(element("p", { class: "muted" }, text));
  const files = [...linesByFile].sort(([a], [b]) => Number(b === marked?.file) - Number(a === marked?.file));
  for (const [file, tallies] of files) {
    const { path, isFile, isNewer, lines } = profile.files[file];
    const lack = isFile ? "could not be read" : "not a file";
    note(profile.hasSource && Object.keys(lines).length === 0 ? `${path} (${lack})` : path);
    if (isNewer) note("This file is newer than the recording, so its lines may have moved.");
    const table = linesTable(lines, metric, tallies, total, variances?.get(file));
    if (file === marked?.file) table.querySelector(`[data-line="${marked.line}"]`)?.setAttribute("aria-current", "true");
    section.append(element("div", { class: "source lines", tabindex: "0", "data-key": `source-${file}` }, table));
  }
  if (linesByFile.size === 0) note("No line information.");
  else if (!profile.hasSource) note("Export with --source to see the code here.");
  return section;
}

/**
 * Brings the marked line to the middle of its file's box, which must be laid out.
 * @param {HTMLElement} panel
 * @param {boolean} mayScrollPanel if the line is below its edge
 */
export function showMarkedLine(panel, mayScrollPanel) {
  const row = panel.querySelector(".lines [aria-current]");
  const box = row?.closest(".lines");
  if (!row || !box) return;
  const bounds = (/** @type {Element} */ each) => each.getBoundingClientRect();
  box.scrollTop += bounds(row).top - bounds(box).top - box.clientHeight / 2;
  if (mayScrollPanel) panel.scrollTop += Math.max(0, bounds(row).bottom + 2 * bounds(row).height - bounds(panel).bottom);
}

/**
 * The sampled lines and their context, in runs without a gap.
 * @param {Record<number, string>} text
 * @param {number[]} sampled
 */
function lineRuns(text, sampled) {
  const shown = new Set(sampled);
  for (const line of sampled) {
    for (let near = line - SOURCE_CONTEXT_LINES; near <= line + SOURCE_CONTEXT_LINES; near++) {
      if (near in text) shown.add(near);
    }
  }
  /** @type {number[][]} */
  const runs = [];
  for (const line of [...shown].sort((a, b) => a - b)) {
    if (!shown.has(line - 1)) runs.push([]);
    runs[runs.length - 1].push(line);
  }
  return runs;
}

/** @param {string[]} lines whose tabs are expanded */
function commonIndentation(lines) {
  return lines.reduce((least, line) => (line.trim() ? Math.min(least, line.search(/[^ ]/)) : least), Infinity);
}

/**
 * @param {Record<number, string>} text
 * @param {Metric} metric
 * @param {Map<number, Tally>} tallies
 * @param {number} total
 * @param {Map<number, Tally>} [variances]
 */
function linesTable(text, metric, tallies, total, variances) {
  const hasSelf = [...tallies.values()].some(({ self }) => self > 0);
  const titles = ["Total", ...(hasSelf ? ["Self"] : []), "Line", ""].map((title) => element("th", {}, title));
  const table = element("table", {}, element("tr", {}, ...titles));
  for (const run of lineRuns(text, [...tallies.keys()])) {
    const indentation = commonIndentation(run.map((line) => text[line] ?? ""));
    for (const line of run) {
      const tally = tallies.get(line);
      const cells = [tally?.total ?? 0, ...(hasSelf ? [tally?.self ?? 0] : [])].map((time, column) => {
        const figure = formatEstimate(metric, time, column === 0 ? variances?.get(line)?.total : 0);
        return element("td", { class: "bar", style: barStyle(time / total) }, time > 0 ? figure : "");
      });
      const kind = `${tally ? "sampled" : ""} ${line in text && line === run[0] ? "after-gap" : ""}`;
      const code = element("td", {}, text[line]?.slice(indentation) ?? "");
      table.append(element("tr", { class: kind, "data-line": `${line}` }, ...cells, element("td", {}, `${line}`), code));
    }
  }
  return table;
}
