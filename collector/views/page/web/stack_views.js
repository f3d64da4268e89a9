// The views of stacks: the flame graphs and the table of functions, with the search that they share.
import { CallersView } from "./callers_view.js";
import { byId, checkbox, element } from "./dom.js";
import { FlameGraph } from "./flame_graph.js";
import { foldRecursion } from "./flame_shapes.js";
import { formatCount } from "./format.js";
import { FunctionTable } from "./function_table.js";
import { memo } from "./memo.js";
import { amountNoun, profileBoxStyle } from "./profile_box_style.js";
import { rankMatches, SearchBox } from "./search.js";
import { shortenName } from "./short_name.js";
import { ZoomedFlame } from "./zoomed_flame.js";

/** @typedef {import("./scene.js").Scene} Scene */
/** @typedef {import("./stack_tree.js").StackTree} StackTree */

const CAPTION_NAME_LENGTH = 32;
const STACK_VIEWS_HELP = [
  "Inverted splits self time: the top row is where time is spent, with callers below. Callers draws the chosen " +
    "function's whole time, with its callers above and its callees below; a second click on a box puts it in the middle.",
];

/** @type {(scene: Scene, id: number) => string} */
const captionName = ({ profile }, id) => shortenName(profile.functionLabels[id], CAPTION_NAME_LENGTH);

/**
 * @param {FlameGraph} graph
 * @param {import("./flame_layout.js").Piece} zoom
 */
function stripCaption(graph, zoom) {
  if (!("boxes" in zoom)) return "";
  const siblings = graph.children(zoom.parent);
  const first = siblings.indexOf(zoom.boxes[0]);
  return `Zoomed to boxes ${first + 1} to ${first + zoom.boxes.length} of ${siblings.length}.`;
}

/**
 * Why the chosen function is nowhere to be seen, if so.
 * @param {Scene} scene
 */
function absenceCaption(scene) {
  if (scene.selected < 0 || scene.figures.times.total[scene.selected] > 0) return "";
  return `The filters and switches leave nothing of ${captionName(scene, scene.selected)}.`;
}

/** @type {import("./scene.js").PartMaker} */
export function stackViews(_whole, pageState) {
  const state = pageState.keep(["zoom", "callers", "callees", "fold", "search", "sort"]);
  const search = new SearchBox(state);
  const table = new FunctionTable(state);
  const flame = new ZoomedFlame(state);
  const callers = new CallersView(state);
  const foldHint = "Send a recursive call back to its first frame";
  const toggleFold = () => state.toggle("fold");
  const foldBox = checkbox(byId("view-controls"), "fold", "Fold recursion", toggleFold, `${foldHint} (r)`);
  const caption = element("output", { id: "caption" });
  byId("view-controls").after(caption);

  const foldedShape = memo(foldRecursion);
  const graphOf = memo(
    /** @type {(tree: StackTree, self: Float64Array, inverted: boolean, fold: boolean) => FlameGraph} */
    (tree, self, inverted, fold) => new FlameGraph(tree, self, inverted, fold ? foldedShape(tree) : undefined),
  );
  const rankedMatches = memo(rankMatches);

  /** @type {(scene: Scene, matches: Uint8Array | null) => string} */
  const showGraph = (scene, matches) => {
    const { profile, weights, selected } = scene;
    const fold = Boolean(state.values.fold);
    const graph = graphOf(profile.tree, weights.self, scene.tab === "inverted", fold);
    const { zoom, isForced } = flame.show(profile, graph, profileBoxStyle(scene, graph, matches, fold ? "folded" : "stacks"));
    const noun = amountNoun(scene.metric);
    const where = isForced ? `Zoomed to the heaviest box of ${captionName(scene, selected)}.` : stripCaption(graph, zoom);
    if (!graph.inverted) return isForced ? `${where} Callers (4) sums them all.` : where;
    return `Splits self ${noun} only, by caller. ${where || `Callers (4) has a function's whole ${noun}.`}`;
  };
  /** @type {Record<string, (scene: Scene, matches: Uint8Array | null) => string>} each gives its caption */
  const views = {
    "": showGraph,
    inverted: showGraph,
    functions(scene, matches) {
      table.show(scene, matches);
      byId("status").textContent = formatCount(scene.figures.times.total.filter(Boolean).length, "function");
      return "";
    },
    callers(scene, matches) {
      const centre = callers.show(scene, matches);
      if (scene.weights.whole <= 0) return "";
      byId("nothing").hidden = true;
      return `The whole ${amountNoun(scene.metric)} of ${captionName(scene, centre)}: callers above, callees below.`;
    },
  };

  const onEnter = () => ({ zoom: "", callers: "", callees: "" });
  return {
    tabs: [
      { name: "", title: "Flame graph", panel: byId("flame"), onEnter },
      { name: "inverted", title: "Inverted", panel: byId("flame"), onEnter },
      { name: "functions", title: "Functions", panel: byId("table"), onEnter },
      { name: "callers", title: "Callers", panel: callers.panel, onEnter },
    ],
    shortcuts: [...search.shortcuts, { key: "r", does: foldHint, run: toggleFold }],
    clears: ["zoom", "callers", "callees", "search"],
    help: STACK_VIEWS_HELP,
    show(scene) {
      const { profile, weights, selected, tab } = scene;
      const { self, total } = scene.figures.times;
      const matches = search.matches(profile);
      foldBox.checked = Boolean(state.values.fold);
      foldBox.disabled = views[tab] !== showGraph;
      const ownCaption = views[tab]?.(scene, matches);
      caption.textContent = caption.title = ownCaption === undefined ? "" : absenceCaption(scene) || ownCaption;
      const ranks = tab === "inverted" ? self : total;
      const ranked = matches && tab === "functions" ? table.ids : rankedMatches(matches, total, ranks);
      search.show(ranked, selected, profile.tree, weights);
    },
  };
}
