import { cssVariable } from "./dom.js";
import { boxesTo } from "./flame_graph.js";
import { baseName, formatShare, formatValueAndShare } from "./format.js";
import { functionOf, isInlined } from "./stack_tree.js";

/** @typedef {import("./flame_graph.js").Box} Box */
/** @typedef {import("./flame_graph.js").FlameGraph} FlameGraph */

/**
 * Graphs of variances, by the graph that they belong to.
 * @type {WeakMap<FlameGraph, FlameGraph>}
 */
const varianceGraphs = new WeakMap();

/** @param {import("./profile.js").Metric} metric */
export function amountNoun({ unit }) {
  return unit === "nanoseconds" ? "time" : "amount";
}

/**
 * @param {import("./scene.js").Scene} scene
 * @param {FlameGraph} graph
 * @param {Uint8Array | null} matches
 * @param {"stacks" | "folded" | "callers" | "callees"} shape
 * @returns {import("./flame_painter.js").BoxStyle}
 */
export function profileBoxStyle({ profile, weights, figures, selected }, graph, matches, shape) {
  const { metric, whole } = weights;
  const rootColour = cssVariable("--neutral");
  const splitsSelf = graph.inverted && shape !== "callers";
  const rootLabel = splitsSelf ? `all self ${amountNoun(metric)}` : "all";
  /** @param {Box} box */
  const label = (box) => (box.key < 0 ? rootLabel : profile.functionLabels[functionOf(box.key)]);

  /** @param {Box} box */
  const variancesOf = (box) => {
    if (!weights.variances) return undefined;
    const variances = varianceGraphs.get(graph) ?? graph.reweighed(weights.variances.self);
    varianceGraphs.set(graph, variances);
    const twin = variances.twinOf(box);
    return twin.depth === box.depth ? twin : undefined;
  };

  /**
   * Where the caller makes this call, when that is one place.
   * @param {Box} box
   */
  const callSite = (box) => {
    if (graph.inverted || shape !== "stacks") return "";
    const frames = box.members.map((node) => profile.nodeFrames[profile.tree.parents[node]]);
    const [file, line] = [profile.frames.files[frames[0]], profile.frames.lines[frames[0]]];
    const isOnePlace = frames.every((frame) => profile.frames.files[frame] === file && profile.frames.lines[frame] === line);
    return isOnePlace && file >= 0 ? `from ${baseName(profile.files[file].path)}:${line}` : "";
  };

  /**
   * The width of a caller is not its own time.
   * @param {Box} box
   */
  const whoseAmount = (box) => {
    if (!graph.inverted || box.depth <= Number(splitsSelf)) return "";
    const owner = label(splitsSelf ? boxesTo(box)[0] : graph.root);
    return `${splitsSelf ? "Self" : "Total"} ${amountNoun(metric)} of ${owner} that came this way`;
  };

  return {
    label,
    matches,
    // A search is how one comes to a function's callers, which are then what is to be read.
    greysMisses: shape === "stacks" || shape === "folded",
    marked: selected,
    inlined: (box) => box.key >= 0 && isInlined(box.key),
    figure: (box) => formatShare(box.weight, whole),
    amount: (weight) => formatValueAndShare(metric, weight, whole),
    colour: (box) => (box.key < 0 ? rootColour : figures.palette.ofFunction(functionOf(box.key), isInlined(box.key))),
    describe(box) {
      const variances = variancesOf(box);
      const time = formatValueAndShare(metric, box.weight, whole, variances?.weight);
      if (box.key < 0) return [label(box), `${time} of ${metric.title}`];
      const id = functionOf(box.key);
      const origin = [profile.functionOrigins[id], isInlined(box.key) ? "inlined" : "", callSite(box)];
      return [
        profile.shownNames[id],
        graph.inverted ? time : `${time}, self ${formatValueAndShare(metric, box.self, whole, variances?.self)}`,
        origin.filter(Boolean).join(", "),
        whoseAmount(box),
        profile.shownNames[id] === profile.functionNames[id] ? "" : profile.functionNames[id],
      ].filter(Boolean);
    },
  };
}
