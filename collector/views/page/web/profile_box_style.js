import { cssVariable } from "./dom.js";
import { baseName, formatShare, formatValueAndShare } from "./format.js";
import { functionOf, isInlined } from "./stack_tree.js";

/**
 * @param {import("./profile.js").Profile} profile
 * @param {import("./details.js").Figures} figures
 * @param {Uint8Array | null} matches
 * @param {{inverted: boolean, folded: boolean}} view
 * @param {(box: import("./flame_graph.js").Box) => {weight: number, self: number} | undefined} variancesOf
 * @returns {import("./flame_painter.js").BoxStyle}
 */
export function profileBoxStyle(profile, { weights, palette }, matches, { inverted, folded }, variancesOf) {
  const { metric, whole } = weights;
  const [rootColour, matchColour, missColour] = ["--neutral", "--match", "--miss"].map(cssVariable);
  /** @param {import("./flame_graph.js").Box} box */
  const label = (box) => (box.parent ? profile.functionLabels[functionOf(box.key)] : "all");

  /**
   * Where the caller makes this call, when that is one place.
   * @param {import("./flame_graph.js").Box} box
   */
  const callSite = (box) => {
    if (inverted || folded) return [];
    const frames = new Set(box.members.map((node) => profile.nodeFrames[profile.tree.parents[node]]));
    const [frame] = frames;
    const file = profile.files[profile.frames.files[frame]];
    return frames.size === 1 && file ? [`from ${baseName(file.path)}:${profile.frames.lines[frame]}`] : [];
  };

  return {
    label,
    inlined: (box) => box.parent !== null && isInlined(box.key),
    figure: (box) => formatShare(box.weight, whole),
    colour(box) {
      if (!box.parent) return rootColour;
      if (matches) return matches[functionOf(box.key)] ? matchColour : missColour;
      return palette.ofFunction(functionOf(box.key), isInlined(box.key));
    },
    describe(box) {
      const variances = variancesOf(box);
      const time = formatValueAndShare(metric, box.weight, whole, variances?.weight);
      if (!box.parent) return [label(box), `${time} of ${metric.title}`];
      const origin = [
        profile.functionOrigins[functionOf(box.key)],
        isInlined(box.key) ? "inlined" : "",
        ...callSite(box),
      ];
      const times = inverted ? time : `${time}, self ${formatValueAndShare(metric, box.self, whole, variances?.self)}`;
      return [profile.functionNames[functionOf(box.key)], times, origin.filter(Boolean).join(", ")].filter(Boolean);
    },
  };
}
