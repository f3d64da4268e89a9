// One function's whole time, with its callers rising above it and its callees below.
import { element } from "./dom.js";
import { FlameGraph } from "./flame_graph.js";
import { calleeShape, callerShape } from "./flame_shapes.js";
import { FlameView } from "./flame_view.js";
import { addressOf, pieceAt } from "./flame_zoom.js";
import { memo } from "./memo.js";
import { profileBoxStyle } from "./profile_box_style.js";

/** @typedef {import("./scene.js").Scene} Scene */
/** @typedef {import("./stack_tree.js").StackTree} StackTree */
/** @typedef {import("./view_state.js").ViewState<"function" | "callers" | "callees">} CallersState */

// The halves share the height by their numbers of rows, counted up to this.
const MOST_ROWS_OF_A_HALF = 20;

class CallersHalf {
  #side;
  #state;
  #graphOf;
  #pieceAt = memo(pieceAt);
  /** @type {{scene: Scene, graph: FlameGraph, centre: number} | null} */
  #shown = null;

  /**
   * @param {"callers" | "callees"} side also its key in the fragment, whose value is a function and a zoom
   * @param {CallersState} state
   * @param {() => void} onLeave
   */
  constructor(side, state, onLeave) {
    const rises = side === "callers";
    const shapeOf = memo(rises ? callerShape : calleeShape);
    this.#side = side;
    this.#state = state;
    this.#graphOf = memo(
      (/** @type {StackTree} */ tree, /** @type {Float64Array} */ self, /** @type {number} */ centre) =>
        new FlameGraph(tree, self, rises, shapeOf(tree, centre)),
    );
    const label = rises ? "Graph of callers" : "Graph of callees";
    this.pane = element("div", { id: side, tabindex: "0", role: "application", "aria-label": label });
    this.view = new FlameView(this.pane, (piece, isZoomed) => this.#zoomTo(piece, isZoomed), { rises, onLeave });
  }

  /**
   * @param {Scene} scene
   * @param {number} centre
   * @param {Uint8Array | null} matches
   */
  show(scene, centre, matches) {
    const { profile, weights } = scene;
    const graph = this.#graphOf(profile.tree, weights.self, centre);
    this.#shown = { scene, graph, centre };
    const [zoomed, address = ""] = this.#state.values[this.#side].split("-");
    const zoom = this.#pieceAt(profile, graph, profile.shownFunctions[Number(zoomed)] === centre ? address : "");
    this.pane.style.flexGrow = `${Math.min(graph.height, MOST_ROWS_OF_A_HALF) + 2}`;
    this.view.show(graph, { zoom }, profileBoxStyle({ ...scene, selected: centre }, graph, matches, this.#side));
  }

  /**
   * @param {import("./flame_layout.js").Piece} piece
   * @param {boolean} isZoomed
   */
  #zoomTo(piece, isZoomed) {
    if (!this.#shown) return;
    const { scene, graph, centre } = this.#shown;
    const { zoom, function: id } = addressOf(scene.profile, graph, piece);
    if (isZoomed && id) this.#state.go({ function: id, callers: "", callees: "" });
    else if (!zoom && this.#side === "callees") this.#state.go({ callers: "", callees: "" });
    else this.#state.go({ [this.#side]: zoom && `${centre}-${zoom}` });
  }
}

export class CallersView {
  /** @type {CallersHalf} */
  #callers;
  /** @type {CallersHalf} */
  #callees;

  /** @param {CallersState} state */
  constructor(state) {
    this.#callers = new CallersHalf("callers", state, () => this.#callees.view.enter());
    this.#callees = new CallersHalf("callees", state, () => this.#callers.view.enter());
    this.panel = element("div", { id: "butterfly" }, this.#callees.pane, this.#callers.pane);
  }

  /**
   * @param {Scene} scene
   * @param {Uint8Array | null} matches
   * @returns {number} the function in the middle: the chosen one, or else that with the most self time
   */
  show(scene, matches) {
    const { self } = scene.figures.times;
    const hottest = self.reduce((best, time, id) => (time > self[best] ? id : best), 0);
    const centre = scene.selected >= 0 ? scene.selected : hottest;
    this.#callees.show(scene, centre, matches);
    this.#callers.show(scene, centre, matches);
    return centre;
  }
}
