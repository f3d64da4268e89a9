// The comparison page: a differential flame graph, and the functions that changed most.
import {
  changeColour,
  comparisonBoxStyle,
  formatRelativeChange,
  formatSignedPercent,
  loadComparison,
} from "./comparison.js";
import { byId, element, swatch } from "./dom.js";
import { FlameGraph } from "./flame_graph.js";
import { memo } from "./memo.js";
import { panelFrame } from "./panel_frame.js";
import { ranking } from "./ranking.js";
import { rankMatches, SearchBox } from "./search.js";
import { applyTheme, choiceButtons, connectShell, showHeading, startPage } from "./shell.js";
import { functionTotals } from "./stack_tree.js";
import { parseIndex, ViewState } from "./view_state.js";
import { ZoomedFlame } from "./zoomed_flame.js";

/** @typedef {import("./comparison.js").Comparison} Comparison */
/** @typedef {import("./comparison.js").Finding} Finding */

const CHANGES_SHOWN = 12;

/**
 * @param {Comparison} comparison
 * @param {boolean} dark
 * @param {(node: number) => void} zoomTo
 */
function showChanges(comparison, dark, zoomTo) {
  const findings = comparison.changes.map((finding, index) => ({ ...finding, index }));
  const size = (/** @type {Finding} */ { before, after }) => Math.abs(after - before);
  const { up, down } = comparison.words;
  const capitalized = (/** @type {string} */ word) => word[0].toUpperCase() + word.slice(1);
  findings.sort((a, b) => size(b) - size(a));
  /** @type {(title: string, belongs: (finding: Finding) => boolean) => HTMLElement} */
  const section = (title, belongs) =>
    ranking(title, findings.filter(belongs), CHANGES_SHOWN, (finding) => ({
      name: comparison.shortNames[finding.function],
      title: comparison.functionNames[finding.function],
      colour: changeColour(finding, finding.proven ? "proven" : "unproven", dark),
      figures: [formatRelativeChange(finding), formatSignedPercent(finding.share)],
      fraction: size(finding) / size(findings[0]),
      open: () => zoomTo(comparison.largestNodes.get(finding.index) ?? 0),
    }));
  byId("details").replaceChildren(
    section(capitalized(up), ({ proven, before, after }) => proven && after > before),
    section(capitalized(down), ({ proven, before, after }) => proven && after < before),
    section("Not proven", ({ proven }) => !proven),
    element("p", { class: "muted" }, "Each function's own change, then what that is of the total."),
  );
  /** @type {(text: string, after: number, certainty: import("./comparison.js").Certainty) => HTMLElement} */
  const entry = (text, after, certainty) =>
    element("span", {}, swatch(changeColour({ before: 2, after }, certainty, dark)), text);
  byId("legend").replaceChildren(
    entry(up, 4, "proven"),
    entry(down, 1, "proven"),
    entry("not proven", 4, "unproven"),
    element("span", {}, swatch("var(--neutral)"), "no change of its own"),
  );
}

/** @param {Comparison} comparison */
function runComparisonPage(comparison) {
  const { tree, baseSelf, newSelf } = comparison;
  showHeading(comparison.heading);
  const state = new ViewState(["width", "zoom", "function", "search", "theme"], render);
  // The mean is the default because it alone has room for both the paths that came and those that went.
  const graphOf = memo((/** @type {string} */ width) => {
    const mean = baseSelf.map((time, node) => (time + newSelf[node]) / 2);
    const weights = width === "base" ? baseSelf : width === "new" ? newSelf : mean;
    const graph = new FlameGraph(tree, weights, false);
    return { graph, weights: { metric: comparison, self: weights, whole: graph.root.weight } };
  });
  const totalsOf = memo(functionTotals);
  const flame = new ZoomedFlame(state);
  const search = new SearchBox(state);
  /** @param {number} node */
  const zoomTo = (node) => state.go({ zoom: `${node}`, function: `${comparison.functions[node]}` });
  const updateChanges = memo(showChanges);
  const markWidth = choiceButtons(
    "views",
    [
      ["", "Both"],
      ["base", "Base"],
      ["new", "New"],
    ],
    (width) => state.go({ width }),
  );
  byId("width-title").textContent = `Width: ${comparison.metric} of`;
  const panel = panelFrame(state);
  connectShell(
    state,
    [
      ...search.shortcuts,
      ...panel.shortcuts,
      { key: "Escape", does: "Clear the zoom and search", run: () => state.go({ zoom: "", function: "", search: "" }) },
    ],
  );

  function render() {
    const { width, theme } = state.values;
    const dark = applyTheme(theme);
    const { graph, weights } = graphOf(width);
    const matches = search.matches(comparison);
    const marked = parseIndex(state.values.function, comparison.functionNames.length);
    const totals = totalsOf(tree, weights.self, comparison.functionNames.length);
    markWidth(width);
    panel.show();
    search.show(rankMatches(matches, totals, totals), marked, tree, weights);
    updateChanges(comparison, dark, zoomTo);
    flame.show(comparison, graph, comparisonBoxStyle(comparison, { whole: weights.whole, matches, marked, dark }));
  }
  state.start();
}

startPage(() => runComparisonPage(loadComparison()));
