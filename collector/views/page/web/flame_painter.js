// Chooses the boxes that are wide enough to see, and draws them.
import { cssVariable } from "./dom.js";
import { shortenName } from "./short_name.js";

/** @typedef {import("./flame_graph.js").Box} Box */
/** @typedef {import("./flame_graph.js").FlameGraph} FlameGraph */

/**
 * @typedef {object} BoxStyle how a page presents boxes
 * @property {(box: Box) => string} label
 * @property {(box: Box) => string} colour
 * @property {(box: Box) => boolean} inlined
 * @property {(box: Box) => string} figure shown at the right end of a wide box
 * @property {(box: Box) => string[]} describe a title, then details
 */

/** @typedef {{start: number, weight: number}} Extent */
/** @typedef {{boxes: Box[], slivers: Extent[]}} FlameRow slivers are runs of boxes too narrow to draw */

export const FLAME_ROW_PX = 19;
const NARROWEST_BOX_PX = 2;
const LABEL_INSET_PX = 4;
const SHORTEST_LABEL = 4;
// Rows examined below the screen: enough to size the scroll bar exactly for all but deep recursion.
const LOOKAHEAD_ROWS = 100;

/**
 * @param {FlameGraph} graph
 * @param {Extent} extent the part of the graph that fills the width
 * @param {number} width
 * @param {number} firstRow
 * @param {number} lastRow
 * @returns {{rows: Map<number, FlameRow>, rowCount: number}}
 */
export function layOutFlame(graph, extent, width, firstRow, lastRow) {
  const narrowest = (NARROWEST_BOX_PX * extent.weight) / width;
  // Sums of weights round, so a neighbour must overlap by more than a trace to count as in view.
  const left = extent.start + narrowest / 100;
  const right = extent.start + extent.weight - narrowest / 100;
  const rows = new Map();
  /** @type {FlameRow} */
  let row = { boxes: [graph.root], slivers: [] };
  let depth = 0;
  for (; row.boxes.length + row.slivers.length > 0; depth++) {
    if (depth > lastRow + LOOKAHEAD_ROWS) return { rows, rowCount: graph.height + 1 };
    if (depth >= firstRow && depth <= lastRow) rows.set(depth, row);
    const parents = row.boxes;
    row = { boxes: [], slivers: [] };
    for (const parent of parents) {
      for (const box of graph.children(parent)) {
        if (box.start >= right) break;
        if (box.weight < narrowest) {
          row.slivers.push({
            start: box.start,
            weight: parent.start + parent.weight - parent.self - box.start,
          });
          break;
        }
        if (box.start + box.weight > left) row.boxes.push(box);
      }
    }
  }
  return { rows, rowCount: depth };
}

export class FlamePainter {
  #context;
  #extent;
  #width;
  #style;
  #font = `12px ${cssVariable("--mono")}`;
  #ink = cssVariable("--box-ink");
  #sliver = cssVariable("--sliver");
  #characterWidth;

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {Extent} extent
   * @param {number} width
   * @param {BoxStyle} style
   */
  constructor(context, extent, width, style) {
    this.#context = context;
    this.#extent = extent;
    this.#width = width;
    this.#style = style;
    context.font = this.#font;
    this.#characterWidth = context.measureText("m").width;
  }

  /**
   * @param {FlameRow} row
   * @param {number} top
   * @param {boolean} faded
   */
  paintRow(row, top, faded) {
    const context = this.#context;
    context.globalAlpha = faded ? 0.55 : 1;
    context.fillStyle = this.#sliver;
    for (const sliver of row.slivers) {
      const [left, width] = this.#place(sliver);
      context.fillRect(left, top, width, FLAME_ROW_PX - 1);
    }
    for (const box of row.boxes) {
      const [left, width] = this.#place(box);
      context.fillStyle = this.#style.colour(box);
      context.fillRect(left, top, width, FLAME_ROW_PX - 1);
      this.#paintLabel(box, left, width, top + FLAME_ROW_PX / 2);
    }
    context.globalAlpha = 1;
  }

  /**
   * @param {Box} box
   * @param {number} top
   */
  outline(box, top) {
    const [left, width] = this.#place(box);
    this.#context.strokeStyle = this.#ink;
    this.#context.lineWidth = 1.5;
    this.#context.strokeRect(left + 0.75, top + 0.75, width - 1.5, FLAME_ROW_PX - 2.5);
  }

  /**
   * @param {Extent} extent
   * @returns {[number, number]} the left edge and the width, less a gap, in pixels
   */
  #place({ start, weight }) {
    const scale = this.#width / this.#extent.weight;
    const left = Math.round(Math.max(0, (start - this.#extent.start) * scale));
    const right = Math.round(Math.min(this.#width, (start + weight - this.#extent.start) * scale));
    return [left, Math.max(right - left - 1, right > left ? 0.5 : 0)];
  }

  /**
   * @param {Box} box
   * @param {number} left
   * @param {number} width
   * @param {number} middle
   */
  #paintLabel(box, left, width, middle) {
    const room = Math.floor((width - 2 * LABEL_INSET_PX) / this.#characterWidth);
    if (room < SHORTEST_LABEL) return;
    const context = this.#context;
    const label = shortenName(this.#style.label(box), room);
    context.fillStyle = this.#ink;
    context.font = this.#style.inlined(box) ? `italic ${this.#font}` : this.#font;
    context.fillText(label, left + LABEL_INSET_PX, middle, width - 2 * LABEL_INSET_PX);
    const figure = this.#style.figure(box);
    if (label.length + figure.length + 2 > room) return;
    const alpha = context.globalAlpha;
    context.globalAlpha = 0.7 * alpha;
    context.font = this.#font;
    context.fillText(figure, left + width - LABEL_INSET_PX - figure.length * this.#characterWidth, middle);
    context.globalAlpha = alpha;
  }
}
