// Chooses what is wide enough to see, and where it goes.

/** @typedef {import("./flame_graph.js").Box} Box */
/** @typedef {import("./flame_graph.js").FlameGraph} FlameGraph */
/** @typedef {{start: number, weight: number}} Extent */
/** @typedef {Extent & {parent: Box, depth: number, boxes: Box[]}} Strip neighbours too narrow to draw */
/** @typedef {Box | Strip} Piece */
/** @typedef {{piece: Piece, left: number, right: number}} PlacedPiece in pixels */

const NARROWEST_BOX_PX = 2;
// A strip is drawn this wide, to be within reach of the mouse, if its parent is so many times wider.
const NARROWEST_STRIP_PX = 5;
const ROOMY_PARENT = 10;
// A run is cut into strips of at most this share of the width, so that a zoom into one always spreads its boxes.
const WIDEST_STRIP = 0.1;
// Rows examined beyond the screen: enough to size the scroll bar exactly for all but deep recursion.
const LOOKAHEAD_ROWS = 100;

/**
 * @param {Box} parent
 * @param {Box[]} boxes neighbours among its children
 * @returns {Strip}
 */
export function stripOf(parent, boxes) {
  const [{ start, depth }, last] = [boxes[0], boxes[boxes.length - 1]];
  return { parent, depth, boxes, start, weight: last.start + last.weight - start };
}

/** @param {Piece} piece */
export function boxesIn(piece) {
  return "boxes" in piece ? piece.boxes : [piece];
}

/**
 * @param {Box[]} boxes
 * @param {(box: Box) => boolean} holds true of all from some box on
 * @returns {number} that box's index, or the length
 */
function firstWhere(boxes, holds) {
  let [low, high] = [0, boxes.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (holds(boxes[middle])) high = middle;
    else low = middle + 1;
  }
  return low;
}

/**
 * What is drawn of a box's children.
 * @param {FlameGraph} graph
 * @param {Box} parent
 * @param {Extent} extent the part of the graph that fills the width
 * @param {number} width
 * @returns {Piece[]}
 */
export function piecesBelow(graph, parent, extent, width) {
  const children = graph.children(parent);
  const pixel = extent.weight / width;
  // Sums of weights round, so a neighbour must overlap by more than a trace to count as in view.
  const trace = (/** @type {Box} */ box) => Math.min(pixel, box.weight) / 100;
  const first = firstWhere(children, (box) => box.start + box.weight - trace(box) > extent.start);
  const end = firstWhere(children, (box) => box.start + trace(box) >= extent.start + extent.weight);
  let narrow = Math.max(first, firstWhere(children, (box) => box.weight < NARROWEST_BOX_PX * pixel));
  if (narrow >= end) return children.slice(first, end);

  const runEnd = children[end - 1].start + children[end - 1].weight;
  const least = NARROWEST_STRIP_PX * pixel;
  // A strip that is widened must not hide a box.
  while (narrow > first && runEnd - children[narrow].start < least && children[narrow - 1].weight < 2 * least) narrow--;
  /** @type {Piece[]} */
  const pieces = children.slice(first, narrow);
  const run = runEnd - children[narrow].start;
  for (let left = Math.ceil(run / (WIDEST_STRIP * extent.weight)); narrow < end; left--) {
    const cut = children[narrow].start + (runEnd - children[narrow].start) / left;
    const next = left <= 1 ? end : Math.max(narrow + 1, Math.min(end, firstWhere(children, (box) => box.start >= cut)));
    pieces.push(stripOf(parent, children.slice(narrow, next)));
    narrow = next;
  }
  return pieces;
}

/**
 * @param {Piece} piece
 * @param {Extent} extent
 * @param {number} width
 * @returns {PlacedPiece}
 */
function placePiece(piece, extent, width) {
  const edges = (/** @type {Extent} */ { start, weight }) =>
    [start, start + weight].map((at) => Math.min(width, Math.max(0, ((at - extent.start) / extent.weight) * width)));
  const [left, right] = edges(piece);
  if (!("boxes" in piece) || right - left >= NARROWEST_STRIP_PX) return { piece, left, right };
  const [parentLeft, parentRight] = edges(piece.parent);
  if (parentRight - parentLeft < ROOMY_PARENT * NARROWEST_STRIP_PX) return { piece, left, right };
  const widened = Math.min(parentRight, left + NARROWEST_STRIP_PX);
  return { piece, left: widened - NARROWEST_STRIP_PX, right: widened };
}

/**
 * @param {FlameGraph} graph
 * @param {Extent} extent
 * @param {number} width
 * @param {number} firstRow
 * @param {number} lastRow
 * @returns {{rows: Map<number, PlacedPiece[]>, rowCount: number}} where pieces overlap, the later is in front
 */
export function layOutFlame(graph, extent, width, firstRow, lastRow) {
  const rows = new Map();
  /** @type {Piece[]} */
  let row = [graph.root];
  let depth = 0;
  for (; row.length > 0; depth++) {
    if (depth > lastRow + LOOKAHEAD_ROWS) return { rows, rowCount: graph.height + 1 };
    if (depth >= firstRow && depth <= lastRow) rows.set(depth, row.map((piece) => placePiece(piece, extent, width)));
    const parents = row;
    row = [];
    for (const parent of parents) {
      if (!("boxes" in parent)) row.push(...piecesBelow(graph, parent, extent, width));
    }
  }
  return { rows, rowCount: depth };
}
