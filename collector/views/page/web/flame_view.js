// A flame graph that answers the mouse and the keyboard. Only the rows in view are drawn.
import { blankCanvas, byId, element, hideTooltip, showTooltip } from "./dom.js";
import { boxesIn, layOutFlame, piecesBelow } from "./flame_layout.js";
import { FLAME_ROW_PX, FlamePainter } from "./flame_painter.js";
import { formatCount } from "./format.js";
import { shortenName } from "./short_name.js";

/** @typedef {import("./flame_graph.js").Box} Box */
/** @typedef {import("./flame_graph.js").FlameGraph} FlameGraph */
/** @typedef {import("./flame_layout.js").Piece} Piece */
/** @typedef {import("./flame_painter.js").BoxStyle} BoxStyle */
/** @typedef {import("./flame_zoom.js").Framing} Framing */

const ZOOM_ANIMATION_MS = 160;
// Callers left in view when a zoom has to scroll.
const CONTEXT_ROWS = 3;
const NAMES_OF_A_STRIP = 3;
const STRIP_NAME_LENGTH = 40;

/**
 * @param {Piece} piece
 * @param {BoxStyle} style
 */
function describePiece(piece, style) {
  const boxes = boxesIn(piece);
  if (boxes.length === 1) return style.describe(boxes[0]);
  const names = boxes.slice(0, NAMES_OF_A_STRIP).map((box) => shortenName(style.label(box), STRIP_NAME_LENGTH));
  return [
    formatCount(boxes.length, "narrow box", "narrow boxes"),
    style.amount(piece.weight),
    names.join(", ") + (boxes.length > names.length ? " …" : ""),
    "Click or press Enter to spread them",
  ];
}

/** @type {(one?: Piece, other?: Piece) => boolean} */
const isAlike = (one, other) =>
  one && other ? one.depth === other.depth && boxesIn(one)[0].key === boxesIn(other)[0].key : one === other;

export class FlameView {
  #scroller;
  #canvas = element("canvas");
  #spacer = element("div", {}, this.#canvas);
  #onZoom;
  #rises;
  #onLeave;
  /** @type {(Framing & {graph: FlameGraph, style: BoxStyle}) | null} */
  #shown = null;
  /** @type {Box | null} in a strip, it stands for the strip */
  #cursor = null;
  /** @type {MouseEvent | null} while the tooltip follows it */
  #pointer = null;
  #extent = { start: 0, weight: 1 };
  /** @type {Map<number, import("./flame_layout.js").PlacedPiece[]>} */
  #rows = new Map();
  #animation = 0;

  /**
   * @param {HTMLElement} scroller
   * @param {(piece: Piece, isZoomed: boolean) => void} onZoom
   * @param {{rises?: boolean, onLeave?: () => void}} [options] a graph that rises stands on the root of another, and
   *     leaves out its own; the cursor leaves for the other graph there
   */
  constructor(scroller, onZoom, { rises = false, onLeave } = {}) {
    this.#scroller = scroller;
    this.#onZoom = onZoom;
    this.#rises = rises;
    this.#onLeave = onLeave;
    scroller.classList.add(...(rises ? ["flame", "rising"] : ["flame"]));
    scroller.append(this.#spacer);
    scroller.addEventListener("scroll", () => this.#draw());
    scroller.addEventListener("keydown", (event) => this.#onKey(event));
    scroller.addEventListener("focus", () => this.#announce());
    this.#canvas.addEventListener("click", (event) => this.#zoomTo(this.#pieceAt(event)));
    this.#canvas.addEventListener("mousemove", (event) => this.#hover(event));
    this.#canvas.addEventListener("mouseleave", () => this.#hover(null));
    new ResizeObserver(() => this.#draw()).observe(scroller);
  }

  /**
   * @param {FlameGraph} graph
   * @param {Framing} framing
   * @param {BoxStyle} style
   */
  show(graph, { zoom, target }, style) {
    const before = this.#shown;
    this.#shown = { graph, zoom, target, style };
    byId("nothing").hidden = graph.root.weight > 0;
    if (zoom !== before?.zoom) {
      cancelAnimationFrame(this.#animation);
      if (graph === before?.graph && !matchMedia("(prefers-reduced-motion)").matches) this.#animateTo(zoom);
      else this.#extent = { start: zoom.start, weight: zoom.weight };
    }
    if (zoom !== before?.zoom || (target && target !== before.target)) {
      this.#cursor = target && target.depth >= zoom.depth ? target : boxesIn(zoom)[0];
      // Other weights or names alone leave the reader where they have scrolled to.
      const isReweighed = before && graph !== before.graph && graph.inverted === before.graph.inverted;
      const stays = isReweighed && isAlike(zoom, before.zoom) && isAlike(target, before.target);
      if (!stays) this.#scrollTo(graph, zoom, target);
    }
    this.#announce();
    this.#draw();
  }

  /** Takes the focus from the graph that shares its root. */
  enter() {
    const { graph, zoom } = this.#shown ?? {};
    if (!graph || !zoom) return;
    const first = this.#rises && !zoom.parent ? graph.children(graph.root)[0] : boxesIn(zoom)[0];
    if (!first) return;
    this.#scroller.focus();
    this.#moveCursor(first);
  }

  /**
   * @param {FlameGraph} graph
   * @param {Piece} zoom
   * @param {Box | undefined} target
   */
  #scrollTo(graph, zoom, target) {
    const height = this.#scroller.clientHeight;
    this.#spacer.style.height = `${(graph.height + 1) * FLAME_ROW_PX + height}px`;
    if (!this.#isInView(zoom, height / 2)) this.#offset = this.#distanceTo(zoom.depth - CONTEXT_ROWS);
    if (target && !this.#isInView(target, height)) this.#offset = this.#distanceTo(target.depth) - height / 2;
  }

  /** How far the root's edge is scrolled out of view. */
  get #offset() {
    return Math.abs(this.#scroller.scrollTop);
  }

  set #offset(pixels) {
    this.#scroller.scrollTop = (this.#rises ? -1 : 1) * Math.max(0, pixels);
  }

  /**
   * From the root's edge to a row.
   * @param {number} depth
   */
  #distanceTo(depth) {
    return (depth - Number(this.#rises)) * FLAME_ROW_PX;
  }

  /** @param {number} pixels into the view from the root's side */
  #depthAt(pixels) {
    return Math.floor((this.#offset + pixels) / FLAME_ROW_PX) + Number(this.#rises);
  }

  /**
   * @param {Piece} piece
   * @param {number} pixels how much of the view counts
   */
  #isInView({ depth }, pixels) {
    return this.#distanceTo(depth) >= this.#offset && this.#distanceTo(depth + 1) <= this.#offset + pixels;
  }

  /** @param {Piece} target */
  #animateTo(target) {
    const from = this.#extent;
    const began = performance.now();
    const step = () => {
      const rest = (1 - Math.min(1, (performance.now() - began) / ZOOM_ANIMATION_MS)) ** 3;
      this.#extent = {
        start: target.start + (from.start - target.start) * rest,
        weight: target.weight + (from.weight - target.weight) * rest,
      };
      this.#draw();
      if (rest > 0) this.#animation = requestAnimationFrame(step);
    };
    this.#animation = requestAnimationFrame(step);
  }

  #draw() {
    const { clientWidth: width, clientHeight: height } = this.#scroller;
    this.#rows = new Map();
    if (this.#shown && width > 0) this.#paint(this.#shown, width, height);
    // Something else may now lie under the pointer.
    if (this.#pointer) this.#hover(width > 0 ? this.#pointer : null);
  }

  /**
   * @param {Framing & {graph: FlameGraph, style: BoxStyle}} shown
   * @param {number} width
   * @param {number} height
   */
  #paint({ graph, zoom, style }, width, height) {
    const context = blankCanvas(this.#canvas, width, height);
    if (graph.root.weight <= 0) {
      this.#spacer.style.height = "0";
      return;
    }
    const { rows, rowCount } = layOutFlame(graph, this.#extent, width, this.#depthAt(0), this.#depthAt(height));
    this.#rows = rows;
    // The second term keeps a zoomed box from sliding away when little lies beyond it.
    const zoomOffset = Math.max(0, Math.min(this.#offset, this.#distanceTo(zoom.depth)));
    this.#spacer.style.height = `${Math.max(this.#distanceTo(rowCount), zoomOffset + height)}px`;
    const painter = new FlamePainter(context, style);
    const cursor = this.#cursor?.parent ? this.#cursor : null;
    const offset = this.#offset;
    for (const [depth, row] of rows) {
      const distance = this.#distanceTo(depth) - offset;
      const top = this.#rises ? height - distance - FLAME_ROW_PX : distance;
      painter.paintRow(row, top, depth < zoom.depth);
      const atCursor = depth === cursor?.depth && row.find(({ piece }) => boxesIn(piece).includes(cursor));
      if (atCursor) painter.paintCursor(atCursor, top);
    }
  }

  /** @param {MouseEvent} event */
  #pieceAt({ clientX, clientY }) {
    const { left, top, bottom } = this.#canvas.getBoundingClientRect();
    const row = this.#rows.get(this.#depthAt(this.#rises ? bottom - clientY : clientY - top));
    const x = clientX - left;
    return row?.findLast((placed) => placed.left <= x && x < placed.right)?.piece;
  }

  /** @param {MouseEvent | null} event */
  #hover(event) {
    this.#pointer = event;
    const piece = event && this.#pieceAt(event);
    this.#canvas.style.cursor = piece ? "pointer" : "";
    if (event && piece && this.#shown) showTooltip(event, describePiece(piece, this.#shown.style));
    else hideTooltip();
  }

  /** @param {Piece | null | undefined} piece */
  #zoomTo(piece) {
    this.#hover(null);
    if (piece) this.#onZoom(piece, piece === this.#shown?.zoom);
  }

  /**
   * The piece at the cursor and its neighbours. Those of the zoomed box are out of view.
   * @param {Framing & {graph: FlameGraph}} shown
   * @param {Box} cursor
   */
  #around({ graph, zoom }, cursor) {
    /** @type {Piece[]} */
    let pieces = [cursor];
    if (cursor.parent && cursor === zoom) pieces = graph.children(cursor.parent);
    else if (cursor.parent) pieces = piecesBelow(graph, cursor.parent, zoom, this.#scroller.clientWidth);
    const index = pieces.findIndex((piece) => boxesIn(piece).includes(cursor));
    return { left: pieces[index - 1], here: pieces[index] ?? cursor, right: pieces[index + 1] };
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    if (!this.#shown || !this.#cursor || event.altKey || event.ctrlKey || event.metaKey) return;
    const { graph, zoom } = this.#shown;
    const cursor = this.#cursor;
    const { left, here, right } = this.#around(this.#shown, cursor);
    const [onward, back] = this.#rises ? ["ArrowUp", "ArrowDown"] : ["ArrowDown", "ArrowUp"];
    const isAtEdge = cursor.depth <= Number(this.#rises);
    /** @type {Record<string, () => void>} */
    const actions = {
      [onward]: () => this.#goTo("boxes" in here ? null : piecesBelow(graph, here, zoom, this.#scroller.clientWidth)[0]),
      [back]: () => (isAtEdge ? this.#onLeave?.() : this.#goTo(cursor.parent)),
      ArrowLeft: () => this.#goTo(left),
      ArrowRight: () => this.#goTo(right),
      Enter: () => this.#zoomTo(here),
      Backspace: () => this.#zoomTo(zoom.parent),
    };
    if (!(event.key in actions)) return;
    event.preventDefault();
    this.#hover(null);
    actions[event.key]();
  }

  /** @param {Piece | null | undefined} piece */
  #goTo(piece) {
    if (!piece || !this.#shown) return;
    const { zoom } = this.#shown;
    const isInside = piece === zoom || piece.depth > zoom.depth || (piece.depth === zoom.depth && "boxes" in zoom);
    if (isInside) this.#moveCursor(boxesIn(piece)[0]);
    else this.#zoomTo(piece);
  }

  /** @param {Box} box */
  #moveCursor(box) {
    this.#cursor = box;
    const least = this.#distanceTo(box.depth + 1) - this.#scroller.clientHeight;
    this.#offset = Math.min(this.#distanceTo(box.depth), Math.max(this.#offset, least));
    this.#announce();
    this.#draw();
  }

  /** Puts what is at the cursor into words, which also serves screen readers. */
  #announce() {
    if (!this.#shown || !this.#cursor || (this.#rises && document.activeElement !== this.#scroller)) return;
    byId("status").textContent = describePiece(this.#around(this.#shown, this.#cursor).here, this.#shown.style).join(" · ");
  }
}
