// The views of stacks: the flame graphs and the table of functions, with the search that they share.
import { byId, checkbox } from "./dom.js";
import { FlameGraph } from "./flame_graph.js";
import { FlameView } from "./flame_view.js";
import { formatCount } from "./format.js";
import { FunctionTable } from "./function_table.js";
import { memo } from "./memo.js";
import { profileBoxStyle } from "./profile_box_style.js";
import { connectSearch, matchNames, showSearch } from "./search.js";
import { foldRecursion, functionOf } from "./stack_tree.js";

/** @typedef {import("./scene.js").Scene} Scene */
/** @typedef {import("./stack_tree.js").StackTree} StackTree */

/**
 * @param {import("./profile.js").Profile} whole
 * @param {import("./scene.js").PageState} pageState
 * @returns {import("./scene.js").Part}
 */
export function stackViews(whole, pageState) {
  const state = pageState.keep(["zoom", "fold", "search", "sort"]);
  const table = new FunctionTable(whole, (changes) => state.go(changes));
  const flame = new FlameView((box, graph) => {
    state.go({ zoom: graph.address(box), function: box.parent ? `${functionOf(box.key)}` : "" });
  });
  const toggleFold = () => state.go({ fold: state.values.fold ? "" : "1", zoom: "" });
  const foldBox = checkbox(byId("view-controls"), "fold", "Fold recursion", toggleFold);

  const foldedTree = memo(foldRecursion);
  /** @type {(tree: StackTree, self: Float64Array, inverted: boolean, fold: boolean) => FlameGraph} */
  const buildGraph = (tree, self, inverted, fold) => {
    if (!fold) return new FlameGraph(tree, self, inverted);
    const folded = foldedTree(tree);
    return new FlameGraph(folded.tree, folded.moveWeights(self), inverted);
  };
  const [graphOf, varianceGraphOf] = [memo(buildGraph), memo(buildGraph)];
  const matchesOf = memo(matchNames);
  const updateSearch = memo(showSearch);

  /** @type {(scene: Scene, matches: Uint8Array | null) => void} */
  const showGraph = ({ profile, weights, figures, tab }, matches) => {
    const view = { inverted: tab === "inverted", folded: Boolean(state.values.fold) };
    const graph = graphOf(profile.tree, weights.self, view.inverted, view.folded);
    /** @param {import("./flame_graph.js").Box} box */
    const variancesOf = (box) => {
      if (!weights.variances) return undefined;
      const variances = varianceGraphOf(profile.tree, weights.variances.self, view.inverted, view.folded);
      const twin = variances.find(graph.address(box));
      return twin.depth === box.depth ? twin : undefined;
    };
    flame.show(graph, graph.find(state.values.zoom), profileBoxStyle(profile, figures, matches, view, variancesOf));
  };

  const onEnter = () => ({ zoom: "" });
  return {
    tabs: [
      { name: "", title: "Flame graph", panel: byId("flame"), onEnter },
      { name: "inverted", title: "Inverted", panel: byId("flame"), onEnter },
      { name: "functions", title: "Functions", panel: byId("table"), onEnter },
    ],
    shortcuts: [...connectSearch(state), { key: "r", does: "Fold recursion", run: toggleFold }],
    clears: ["zoom", "search"],
    show(scene) {
      const { profile, weights, figures, selected, tab } = scene;
      const { search, fold, sort } = state.values;
      const matches = matchesOf(profile.functionNames, search);
      const isGraph = tab === "" || tab === "inverted";
      updateSearch(search, matches, profile.tree, weights);
      foldBox.checked = Boolean(fold);
      foldBox.disabled = !isGraph;
      if (isGraph) showGraph(scene, matches);
      if (tab !== "functions") return;
      table.show(figures, matches, sort, selected);
      byId("status").textContent = formatCount(figures.times.total.filter(Boolean).length, "function");
    },
  };
}
