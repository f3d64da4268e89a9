// Whether the side panel is shown, and how wide.
import { byId, element } from "./dom.js";
import { parseNumbers } from "./view_state.js";

// In percent of the page's width, so that a link suits any window.
const PANEL_WIDTHS = { least: 20, most: 80, step: 4 };

/** @param {number} percent */
function panelWidthWithin(percent) {
  return Math.round(10 * Math.max(PANEL_WIDTHS.least, Math.min(PANEL_WIDTHS.most, percent))) / 10;
}

/**
 * @template {string} Key
 * @param {import("./view_state.js").ViewState<Key>} pageState
 * @param {number} usualWidth
 * @returns {{shortcuts: import("./shell.js").Shortcut[], show: () => void}}
 */
export function panelFrame(pageState, usualWidth = 30) {
  const state = /** @type {import("./view_state.js").ViewState<"wide" | "panel">} */ (pageState.keep(["wide", "panel"]));
  const panel = byId("details");
  const divider = element("div", {
    id: "divider",
    role: "separator",
    tabindex: "0",
    title: "Drag, or press ← or →, to resize the side panel",
    "aria-label": "Width of the side panel",
    "aria-orientation": "vertical",
    "aria-valuemin": `${PANEL_WIDTHS.least}`,
    "aria-valuemax": `${PANEL_WIDTHS.most}`,
  });
  panel.before(divider);
  const width = () => panelWidthWithin(parseNumbers(state.values.panel)[0] ?? usualWidth);
  /** @param {number} percent */
  const resize = (percent) => state.prefer({ panel: `${panelWidthWithin(percent)}` });
  const [widen, narrow] = [1, -1].map((sign) => () => resize(width() + sign * PANEL_WIDTHS.step));

  divider.addEventListener("pointerdown", (event) => divider.setPointerCapture(event.pointerId));
  divider.addEventListener("pointermove", ({ pointerId, clientX }) => {
    const edge = clientX + divider.offsetWidth / 2;
    if (divider.hasPointerCapture(pointerId)) resize(100 * (1 - edge / document.body.clientWidth));
  });
  divider.addEventListener("dblclick", () => state.prefer({ panel: "" }));
  divider.addEventListener("keydown", (event) => {
    const act = { ArrowLeft: widen, ArrowRight: narrow, Home: () => resize(0), End: () => resize(100) }[event.key];
    if (!act || event.altKey) return;
    event.preventDefault();
    act();
  });
  byId("panel").addEventListener("click", () => state.toggle("wide"));

  return {
    shortcuts: [
      { key: "d", does: "Hide or show the side panel", run: () => state.toggle("wide") },
      { key: "[", does: "Widen the side panel", run: widen },
      { key: "]", does: "Narrow the side panel", run: narrow },
    ],
    show() {
      panel.hidden = divider.hidden = Boolean(state.values.wide);
      panel.style.setProperty("--width", `${width()}%`);
      divider.setAttribute("aria-valuenow", `${width()}`);
      byId("panel").setAttribute("aria-pressed", `${!panel.hidden}`);
    },
  };
}
