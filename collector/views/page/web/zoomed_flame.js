// The page's main flame graph, whose zoom is kept in the fragment and follows the chosen function.
import { byId } from "./dom.js";
import { FlameView } from "./flame_view.js";
import { addressOf, frameFunction, pieceAt } from "./flame_zoom.js";
import { memo } from "./memo.js";

/** @typedef {import("./flame_graph.js").FlameGraph} FlameGraph */
/** @typedef {import("./flame_zoom.js").ShownStacks} ShownStacks */

export class ZoomedFlame {
  #state;
  #view;
  #pieceAt = memo(pieceAt);
  #frame = memo(frameFunction);
  /** @type {[ShownStacks, FlameGraph] | null} */
  #shown = null;

  /** @param {import("./view_state.js").ViewState<"zoom" | "function">} state */
  constructor(state) {
    this.#state = state;
    this.#view = new FlameView(byId("flame"), (piece) => this.#shown && state.go(addressOf(...this.#shown, piece)));
  }

  /**
   * @param {ShownStacks} stacks
   * @param {FlameGraph} graph
   * @param {import("./flame_painter.js").BoxStyle} style
   */
  show(stacks, graph, style) {
    this.#shown = [stacks, graph];
    const framing = this.#frame(graph, this.#pieceAt(stacks, graph, this.#state.values.zoom), style.marked);
    this.#view.show(graph, framing, style);
    return framing;
  }
}
