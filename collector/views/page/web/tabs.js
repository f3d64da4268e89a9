import { byId } from "./dom.js";
import { choiceButtons, focusView } from "./shell.js";

/** @typedef {import("./scene.js").Tab} Tab */

/** The row of tabs, of which one has its panel in view. */
export class Tabs {
  #tabs;
  #state;
  #mark;

  /**
   * @param {Tab[]} tabs
   * @param {import("./scene.js").PageState} state
   */
  constructor(tabs, state) {
    this.#tabs = tabs;
    this.#state = state;
    byId("view").prepend(...tabs.map((tab) => tab.panel));
    this.#mark = choiceButtons(
      "views",
      tabs.map(({ name, title }) => [name, title]),
      (name) => this.#choose(this.#named(name)),
    );
    this.shortcuts = tabs.map((tab, index) => ({ key: `${index + 1}`, does: tab.title, run: () => this.#choose(tab) }));
  }

  /** @returns {Tab} the one now in view, which is left to fill the status line and to say that it is empty */
  show() {
    const present = this.#named(this.#state.values.view);
    this.#mark(present.name);
    for (const { panel } of this.#tabs) panel.hidden = panel !== present.panel;
    byId("status").textContent = "";
    byId("nothing").hidden = true;
    return present;
  }

  /** @param {string} name */
  #named(name) {
    return this.#tabs.find((tab) => tab.name === name) ?? this.#tabs[0];
  }

  /** @param {Tab} tab */
  #choose(tab) {
    this.#state.go({ view: tab.name, ...tab.onEnter?.() });
    focusView();
  }
}
