// The comparison page: a differential flame graph, and the call paths that changed most.
import {
  changeColour,
  comparisonBoxStyle,
  formatRelativeChange,
  formatTimeChange,
  loadComparison,
} from "./comparison.js";
import { byId, element, swatch } from "./dom.js";
import { FlameGraph } from "./flame_graph.js";
import { FlameView } from "./flame_view.js";
import { memo } from "./memo.js";
import { ranking } from "./ranking.js";
import { matchNames, showSearch } from "./search.js";
import { applyTheme, choiceButtons, connectShell, showHeading, startPage } from "./shell.js";
import { ViewState } from "./view_state.js";

/** @typedef {import("./comparison.js").Comparison} Comparison */

const CHANGES_SHOWN = 12;

/**
 * @param {Comparison} comparison
 * @param {boolean} dark
 * @param {(node: number) => void} zoomTo
 */
function showChanges(comparison, dark, zoomTo) {
  const { origins } = comparison;
  /** @type {(title: string, sign: number) => HTMLElement} */
  const section = (title, sign) =>
    ranking(
      title,
      origins.filter(({ delta }) => Math.sign(delta) === sign),
      CHANGES_SHOWN,
      (origin) => ({
        name: comparison.functionNames[comparison.functions[origin.node]],
        colour: changeColour(origin, dark),
        figures: [formatTimeChange(origin.delta), formatRelativeChange(origin)],
        fraction: Math.abs(origin.delta / origins[0].delta),
        open: () => zoomTo(origin.node),
      }),
    );
  byId("details").replaceChildren(section("Slower", 1), section("Faster", -1));
  byId("legend").replaceChildren(
    element("span", {}, swatch(changeColour({ before: 1, after: 2, withinNoise: false }, dark)), "slower"),
    element("span", {}, swatch(changeColour({ before: 2, after: 1, withinNoise: false }, dark)), "faster"),
    element("span", {}, swatch("var(--neutral)"), "within noise"),
  );
}

/** @param {Comparison} comparison */
function runComparisonPage(comparison) {
  const { tree, baseSelfNs, newSelfNs } = comparison;
  showHeading(comparison.heading);
  const state = new ViewState(["width", "zoom", "search", "wide", "theme"], render);
  // The mean is the default because it alone has room for both the paths that came and those that went.
  const graphOf = memo((/** @type {string} */ width) => {
    const mean = baseSelfNs.map((time, node) => (time + newSelfNs[node]) / 2);
    const weights = width === "base" ? baseSelfNs : width === "new" ? newSelfNs : mean;
    return { weights, graph: new FlameGraph(tree, weights, false) };
  });
  const flame = new FlameView((box, graph) => state.go({ zoom: graph.address(box) }));
  /** @param {number} node */
  const zoomTo = (node) => state.go({ zoom: `${node}` });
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
  byId("panel").addEventListener("click", () => state.toggle("wide"));
  connectShell(
    (changes) => state.adjust(changes),
    [
      { key: "d", does: "Hide or show the side panel", run: () => state.toggle("wide") },
      { key: "Escape", does: "Clear the zoom and search", run: () => state.go({ zoom: "", search: "" }) },
    ],
  );

  function render() {
    const { width, zoom, search, wide, theme } = state.values;
    const dark = applyTheme(theme);
    const { graph, weights } = graphOf(width);
    const matches = matchNames(comparison.functionNames, search);
    markWidth(width);
    byId("details").hidden = Boolean(wide);
    byId("panel").setAttribute("aria-pressed", `${!wide}`);
    showSearch(search, matches, tree, { metric: { unit: "nanoseconds" }, self: weights, whole: graph.root.weight });
    updateChanges(comparison, dark, zoomTo);
    flame.show(graph, graph.find(zoom), comparisonBoxStyle(comparison, matches, dark));
  }
  render();
}

startPage(() => runComparisonPage(loadComparison()));
