// Draws boxes and strips.
import { cssVariable } from "./dom.js";
import { boxesIn } from "./flame_layout.js";
import { memo } from "./memo.js";
import { shortenName } from "./short_name.js";
import { functionOf } from "./stack_tree.js";

/** @typedef {import("./flame_graph.js").Box} Box */
/** @typedef {import("./flame_layout.js").PlacedPiece} PlacedPiece */

/**
 * @typedef {object} BoxStyle how a page presents boxes
 * @property {(box: Box) => string} label
 * @property {(box: Box) => string} colour
 * @property {(box: Box) => boolean} inlined
 * @property {(box: Box) => string} figure shown at the right end of a wide box
 * @property {(box: Box) => string[]} describe a title, then details
 * @property {(weight: number) => string} amount of a strip
 * @property {Uint8Array | null} matches of the search, by function
 * @property {boolean} greysMisses
 * @property {number} marked a function, or -1
 */

export const FLAME_ROW_PX = 19;
const LABEL_INSET_PX = 4;
const SHORTEST_LABEL = 4;
const STRIPE_PX = 3;
const MARK_PX = 2;

const stripeTile = memo((/** @type {string} */ colour) => {
  const tile = new OffscreenCanvas(STRIPE_PX, 1);
  const context = /** @type {OffscreenCanvasRenderingContext2D} */ (tile.getContext("2d"));
  Object.assign(context, { fillStyle: colour, globalAlpha: 0.45 });
  context.fillRect(0, 0, 1, 1);
  return tile;
});

/**
 * @param {PlacedPiece} placed
 * @returns {[number, number]} the left edge and the width, less a gap, in whole pixels
 */
function paintedSpan(placed) {
  const [left, right] = [Math.round(placed.left), Math.round(placed.right)];
  return [left, Math.max(right - left - 1, right > left ? 0.5 : 0)];
}

export class FlamePainter {
  #context;
  #style;
  #font = `12px ${cssVariable("--mono")}`;
  #ink = cssVariable("--box-ink");
  #sliver = cssVariable("--sliver");
  #match = cssVariable("--match");
  #miss = cssVariable("--miss");
  #mark = cssVariable("--mark");
  #stripes;
  #characterWidth;

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {BoxStyle} style
   */
  constructor(context, style) {
    this.#context = context;
    this.#style = style;
    this.#stripes = context.createPattern(stripeTile(cssVariable("--paper")), "repeat") ?? "transparent";
    context.font = this.#font;
    this.#characterWidth = context.measureText("m").width;
  }

  /**
   * @param {PlacedPiece[]} row
   * @param {number} top
   * @param {boolean} faded
   */
  paintRow(row, top, faded) {
    const context = this.#context;
    const style = this.#style;
    for (const placed of row) {
      const { piece } = placed;
      const [left, width] = paintedSpan(placed);
      const isMarked = !("boxes" in piece) && piece.key >= 0 && functionOf(piece.key) === style.marked;
      context.globalAlpha = faded && !isMarked ? 0.55 : 1;
      context.fillStyle = this.#colourOf(piece);
      context.fillRect(left, top, width, FLAME_ROW_PX - 1);
      if ("boxes" in piece && width > STRIPE_PX) {
        context.fillStyle = this.#stripes;
        context.fillRect(left, top, width, FLAME_ROW_PX - 1);
      }
      if (isMarked) this.#frame(placed, top, this.#mark, MARK_PX);
      const room = Math.floor((width - 2 * LABEL_INSET_PX) / this.#characterWidth);
      if (room >= SHORTEST_LABEL) this.#paintLabel(placed, room, top + FLAME_ROW_PX / 2, isMarked);
    }
    context.globalAlpha = 1;
  }

  /**
   * @param {PlacedPiece} placed
   * @param {number} top
   */
  paintCursor(placed, top) {
    this.#frame(placed, top, this.#ink, 1);
  }

  /** @param {import("./flame_layout.js").Piece} piece */
  #colourOf(piece) {
    const { matches, greysMisses, colour } = this.#style;
    if (matches && boxesIn(piece).some(({ key }) => matches[functionOf(key)])) return this.#match;
    if ("boxes" in piece) return this.#sliver;
    return matches && greysMisses && piece.key >= 0 ? this.#miss : colour(piece);
  }

  /**
   * @param {PlacedPiece} placed
   * @param {number} top
   * @param {string} colour
   * @param {number} lineWidth
   */
  #frame(placed, top, colour, lineWidth) {
    const [left, width] = paintedSpan(placed);
    Object.assign(this.#context, { strokeStyle: colour, lineWidth });
    const inset = lineWidth / 2;
    this.#context.strokeRect(left + inset, top + inset, Math.max(0, width - lineWidth), FLAME_ROW_PX - 1 - lineWidth);
  }

  /**
   * @param {PlacedPiece} placed
   * @param {number} room in characters
   * @param {number} middle
   * @param {boolean} bold
   */
  #paintLabel(placed, room, middle, bold) {
    const context = this.#context;
    const { piece } = placed;
    const [left, width] = paintedSpan(placed);
    context.fillStyle = this.#ink;
    if ("boxes" in piece) {
      const count = `${piece.boxes.length} more`;
      context.font = this.#font;
      if (count.length <= room) context.fillText(count, left + LABEL_INSET_PX, middle);
      return;
    }
    const label = shortenName(this.#style.label(piece), room);
    context.font = `${this.#style.inlined(piece) ? "italic " : ""}${bold ? "bold " : ""}${this.#font}`;
    context.fillText(label, left + LABEL_INSET_PX, middle, width - 2 * LABEL_INSET_PX);
    const figure = this.#style.figure(piece);
    if (label.length + figure.length + 2 > room) return;
    const alpha = context.globalAlpha;
    context.globalAlpha = 0.7 * alpha;
    context.font = this.#font;
    context.fillText(figure, left + width - LABEL_INSET_PX - figure.length * this.#characterWidth, middle);
    context.globalAlpha = alpha;
  }
}
