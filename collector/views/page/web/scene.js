// What the profile page's frame and its parts give each other. This file holds only types.

/** @typedef {import("./profile.js").Profile} Profile */
/** @typedef {import("./profile.js").Metric} Metric */
/** @typedef {import("./selection.js").Weights} Weights */

/** @typedef {"view" | "function" | "line" | "metric" | "busy" | "label" | "threads" | "range" | "period"} SharedKey */
/** @typedef {import("./view_state.js").ViewState<SharedKey>} PageState */
/** @typedef {{file: number, line: number}} SourceLine */

/**
 * What the reader's choices come to. A member keeps its identity until it changes, so memo() works on it.
 * @typedef {object} Scene
 * @property {Profile} profile with the frames that are shown
 * @property {Metric} metric
 * @property {Weights} weights under the filters
 * @property {Weights} overall without them
 * @property {import("./details.js").Figures} figures
 * @property {import("./selection.js").TimeRange | null} range
 * @property {(thread: number) => boolean} isChosen
 * @property {boolean} hidesIdle
 * @property {(metric: Metric) => Weights} weigh any metric under the filters
 * @property {(metric: Metric, visit: import("./selection.js").SampleVisitor) => void} forEachSample those that pass
 *     the filters; the heap has none
 * @property {number} selected a function, or -1
 * @property {(id: number, place?: SourceLine) => void} select a function, as one step of the history
 * @property {string} tab the name of the one in view
 * @property {boolean} dark
 */

/**
 * @typedef {object} Tab
 * @property {string} name its value of "view" in the fragment
 * @property {string} title
 * @property {HTMLElement} panel shown while the tab is; it, or the first element in it with a tabindex, takes the focus
 * @property {() => Record<string, string>} [onEnter] what else changes in the fragment when it is chosen
 * @property {Metric} [metric] the one that it shows, whichever is chosen
 */

/**
 * @typedef {object} Part
 * @property {(scene: Scene) => void} show called after every change, whichever tab is in view
 * @property {Tab[]} [tabs] which get the keys 1, 2 and so on
 * @property {import("./shell.js").Shortcut[]} [shortcuts]
 * @property {string[]} [clears] keys of the fragment that Escape clears before it clears the filters
 * @property {string[]} [help] paragraphs for the help dialog
 * @property {HTMLElement} [section] for the side panel, below the lines of the chosen function
 */

/** @typedef {(whole: Profile, state: PageState) => Part | Promise<Part>} PartMaker */

export {};
