// A flame graph that answers the mouse and the keyboard. Only the rows in view are drawn.
import { blankCanvas, byId, element, hideTooltip, showTooltip } from "./dom.js";
import { FLAME_ROW_PX, FlamePainter, layOutFlame } from "./flame_painter.js";

/** @typedef {import("./flame_graph.js").Box} Box */
/** @typedef {import("./flame_graph.js").FlameGraph} FlameGraph */
/** @typedef {import("./flame_painter.js").BoxStyle} BoxStyle */

const ZOOM_ANIMATION_MS = 160;
// Callers left in view when a zoom has to scroll.
const CONTEXT_ROWS = 3;

export class FlameView {
  #scroller = byId("flame");
  #canvas = element("canvas");
  #spacer = element("div", {}, this.#canvas);
  #onZoom;
  /** @type {{graph: FlameGraph, zoom: Box, style: BoxStyle} | null} */
  #shown = null;
  /** @type {Box | null} */
  #cursor = null;
  #extent = { start: 0, weight: 1 };
  /** @type {Map<number, import("./flame_painter.js").FlameRow>} */
  #rows = new Map();
  #animation = 0;

  /** @param {(box: Box, graph: FlameGraph) => void} onZoom */
  constructor(onZoom) {
    this.#onZoom = onZoom;
    this.#scroller.append(this.#spacer);
    this.#scroller.addEventListener("scroll", () => this.#draw());
    this.#scroller.addEventListener("keydown", (event) => this.#onKey(event));
    this.#canvas.addEventListener("click", (event) => this.#zoomTo(this.#boxAt(event)));
    this.#canvas.addEventListener("mousemove", (event) => this.#hover(event));
    this.#canvas.addEventListener("mouseleave", hideTooltip);
    new ResizeObserver(() => this.#draw()).observe(this.#scroller);
  }

  /**
   * @param {FlameGraph} graph
   * @param {Box} zoom
   * @param {BoxStyle} style
   */
  show(graph, zoom, style) {
    const before = this.#shown;
    this.#shown = { graph, zoom, style };
    byId("nothing").hidden = graph.root.weight > 0;
    if (zoom !== before?.zoom) {
      cancelAnimationFrame(this.#animation);
      this.#cursor = zoom;
      this.#spacer.style.height = `${(graph.height + 1) * FLAME_ROW_PX}px`;
      const rowsDown = zoom.depth - this.#scroller.scrollTop / FLAME_ROW_PX;
      if (rowsDown < 0 || rowsDown * FLAME_ROW_PX > this.#scroller.clientHeight / 2) {
        this.#scroller.scrollTop = (zoom.depth - CONTEXT_ROWS) * FLAME_ROW_PX;
      }
      if (graph === before?.graph && !matchMedia("(prefers-reduced-motion)").matches) this.#animateTo(zoom);
      else this.#extent = { start: zoom.start, weight: zoom.weight };
    }
    this.#announce();
    this.#draw();
  }

  /** @param {Box} target */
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
    const { clientWidth: width, clientHeight: height, scrollTop } = this.#scroller;
    if (!this.#shown || width === 0) return;
    const { graph, zoom, style } = this.#shown;
    const context = blankCanvas(this.#canvas, width, height);
    this.#rows = new Map();
    if (graph.root.weight <= 0) return;
    const firstRow = Math.floor(scrollTop / FLAME_ROW_PX);
    const lastRow = Math.floor((scrollTop + height) / FLAME_ROW_PX);
    const { rows, rowCount } = layOutFlame(graph, this.#extent, width, firstRow, lastRow);
    this.#rows = rows;
    // The second term keeps a zoomed box from sliding away when little lies below it.
    const zoomTop = Math.min(scrollTop, zoom.depth * FLAME_ROW_PX);
    this.#spacer.style.height = `${Math.max(rowCount * FLAME_ROW_PX, zoomTop + height)}px`;
    const painter = new FlamePainter(context, this.#extent, width, style);
    for (const [depth, row] of rows) {
      const top = depth * FLAME_ROW_PX - scrollTop;
      painter.paintRow(row, top, depth < zoom.depth);
      if (this.#cursor?.parent && row.boxes.includes(this.#cursor)) painter.outline(this.#cursor, top);
    }
  }

  /** @param {MouseEvent} event */
  #boxAt(event) {
    const depth = Math.floor((event.offsetY + this.#scroller.scrollTop) / FLAME_ROW_PX);
    const at = this.#extent.start + (event.offsetX / this.#scroller.clientWidth) * this.#extent.weight;
    return this.#rows.get(depth)?.boxes.find((box) => box.start <= at && at < box.start + box.weight);
  }

  /** @param {MouseEvent} event */
  #hover(event) {
    const box = this.#boxAt(event);
    this.#canvas.style.cursor = box ? "pointer" : "";
    if (box && this.#shown) showTooltip(event, this.#shown.style.describe(box));
    else hideTooltip();
  }

  /** @param {Box | null | undefined} box */
  #zoomTo(box) {
    hideTooltip();
    if (box && this.#shown) this.#onZoom(box, this.#shown.graph);
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    if (!this.#shown || !this.#cursor || event.altKey || event.ctrlKey || event.metaKey) return;
    const { graph, zoom } = this.#shown;
    const cursor = this.#cursor;
    const siblings = cursor.parent ? graph.children(cursor.parent) : [cursor];
    /** @type {Record<string, () => void>} */
    const actions = {
      ArrowDown: () => this.#moveCursor(graph.children(cursor)[0]),
      ArrowUp: () => this.#moveCursor(cursor.parent),
      ArrowLeft: () => this.#moveCursor(siblings[siblings.indexOf(cursor) - 1]),
      ArrowRight: () => this.#moveCursor(siblings[siblings.indexOf(cursor) + 1]),
      Enter: () => this.#zoomTo(cursor),
      Backspace: () => this.#zoomTo(zoom.parent),
    };
    if (!(event.key in actions)) return;
    event.preventDefault();
    actions[event.key]();
  }

  /** @param {Box | null | undefined} box */
  #moveCursor(box) {
    if (!box || !this.#shown) return;
    if (box.depth <= this.#shown.zoom.depth && box !== this.#shown.zoom) {
      this.#zoomTo(box);
      return;
    }
    this.#cursor = box;
    const top = box.depth * FLAME_ROW_PX;
    const lowest = top + FLAME_ROW_PX - this.#scroller.clientHeight;
    this.#scroller.scrollTop = Math.min(top, Math.max(this.#scroller.scrollTop, lowest));
    this.#announce();
    this.#draw();
  }

  /** Puts the box at the cursor into words, which also serves screen readers. */
  #announce() {
    if (this.#shown && this.#cursor) {
      byId("status").textContent = this.#shown.style.describe(this.#cursor).join(" · ");
    }
  }
}
