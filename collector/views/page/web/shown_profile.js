// Which frames the page shows, and the controls for that.
import { byId, checkbox } from "./dom.js";

/** @typedef {import("./profile.js").Profile} Profile */

/**
 * @param {Awaited<ReturnType<typeof import("./profile.js").loadProfiles>>} profiles
 * @param {import("./scene.js").PageState} pageState
 * @returns {import("./scene.js").Part & {profile: () => Profile}} whose profile keeps its identity until it changes
 */
export function shownProfile({ whole, folded }, pageState) {
  if (!folded) return { profile: () => whole, show() {} };
  const state = pageState.keep(["interpreter", "zoom"]);
  const showsInterpreter = () => {
    const choice = state.values.interpreter;
    return choice === "shown" || (choice !== "folded" && !whole.opensFolded);
  };
  const toggle = () => state.go({ interpreter: showsInterpreter() ? "folded" : "shown", zoom: "" });
  const interpreter = checkbox(byId("frame-controls"), "interpreter", "Interpreter frames", toggle);
  return {
    profile: () => (showsInterpreter() ? whole : folded),
    shortcuts: [{ key: "i", does: "Show or fold the interpreter's frames", run: toggle }],
    show() {
      interpreter.checked = showsInterpreter();
    },
  };
}
