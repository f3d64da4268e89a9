// The switches for which frames the page shows, and how it names them.
import { byId, checkbox, element } from "./dom.js";
import { frameAt } from "./flame_zoom.js";
import { filterFrames, stacksWithFrame } from "./frame_filters.js";
import { memo } from "./memo.js";
import { functionNaming } from "./profile.js";
import { parseIndex } from "./view_state.js";

/** @typedef {import("./profile.js").Profile} Profile */

/**
 * @typedef {object} FrameSwitch
 * @property {"own" | "merge" | "inlined" | "names" | "interpreter"} name in the fragment
 * @property {[off: string, on: string]} values there; any other means as the page opens
 * @property {string} key
 * @property {string} label
 * @property {string} does
 * @property {boolean} opensOn
 * @property {boolean} applies whether it would change anything
 */

// Own code is offered where libraries have more of the self time than this.
const DOMINANT_LIBRARY_SHARE = 0.5;

/**
 * @param {import("./profile.js").Profiles} profiles
 * @returns {FrameSwitch[]}
 */
function frameSwitches({ whole, folded }) {
  const { opensWith, frames } = whole;
  return [
    {
      name: "own",
      values: ["0", "1"],
      key: "o",
      label: "Own code",
      does: "Charge the time in libraries to your nearest line",
      opensOn: opensWith.ownCode,
      applies: frames.own.includes(1),
    },
    {
      name: "merge",
      values: ["0", "1"],
      key: "m",
      label: "Merge templates",
      does: "Count a template's instances as one function",
      opensOn: opensWith.mergeTemplates,
      applies: whole.templates.length > 0,
    },
    {
      name: "inlined",
      values: ["shown", "hidden"],
      key: "h",
      label: "Hide inlined",
      does: "Charge inlined functions to the one that holds them",
      opensOn: opensWith.hideInlined,
      applies: frames.inlined.includes(1),
    },
    {
      name: "names",
      values: ["short", "whole"],
      key: "f",
      label: "Whole names",
      does: "Show names in full",
      opensOn: opensWith.fullNames,
      applies: whole.shortNames.some((name, id) => name !== whole.functionNames[id]),
    },
    {
      name: "interpreter",
      values: ["folded", "shown"],
      key: "i",
      label: "Interpreter frames",
      does: "Show or fold the interpreter's frames",
      opensOn: !whole.opensFolded,
      applies: folded !== null,
    },
  ];
}

/**
 * The share of self time in libraries that the user's code called. A wait is in no library.
 * @param {Profile} profile
 * @param {import("./selection.js").Weights} weights
 */
function libraryShare(profile, { self, whole }) {
  const { tree, frames, nodeFrames, modules, functionModules } = profile;
  const isCode = frames.functions.map((id) => Number(modules[functionModules[id]]?.synthetic === false));
  const runsOwnCode = stacksWithFrame(profile, (frame) => frames.own[frame] > 0);
  let weight = 0;
  for (let node = 1; node < tree.size; node++) {
    if (self[node] === 0 || !runsOwnCode[node]) continue;
    if (isCode[nodeFrames[node]] && !frames.own[nodeFrames[node]]) weight += self[node];
  }
  return weight / whole;
}

/**
 * The function to have chosen after a switch. That of the zoomed box goes where the box goes, and another that the
 * switch leaves out is given up.
 * @param {Profile} before
 * @param {Profile} after
 * @param {import("./frame_filters.js").FrameChoices} choices for the latter
 * @param {{function: string, zoom: string}} values
 */
function functionAfterSwitch(before, after, { ownCode, hideInlined }, values) {
  const id = parseIndex(values.function, before.functionNames.length);
  if (id < 0) return "";
  if (before.shownFunctions[frameAt(before, values.zoom).id] === before.shownFunctions[id]) {
    const successor = frameAt(after, values.zoom).id;
    return successor < 0 ? "" : `${successor}`;
  }
  const { functions, own, inlined } = after.frames;
  const stays = functions.some(
    (other, frame) => other === after.shownFunctions[id] && (!ownCode || own[frame]) && !(hideInlined && inlined[frame]),
  );
  return stays ? values.function : "";
}

/**
 * @param {import("./profile.js").Profiles} profiles
 * @param {import("./scene.js").PageState} pageState
 * @returns {import("./scene.js").Part & {profile: () => Profile}} whose profile keeps its identity until it changes
 */
export function shownProfile(profiles, pageState) {
  const switches = frameSwitches(profiles);
  const [own, merge, inlined, names, interpreter] = switches;
  const state = pageState.keep(["zoom", ...switches.map(({ name }) => name)]);
  /** @type {(choice: FrameSwitch, values?: typeof state.values) => boolean} */
  const isOn = ({ name, values: words, opensOn, applies }, values = state.values) =>
    applies && opensOn !== (values[name] === words[Number(!opensOn)]);
  const filtered = memo(
    /** @type {(...choices: boolean[]) => {choices: import("./frame_filters.js").FrameChoices, profile: Profile}} */
    (foldsInterpreter, ownCode, hideInlined, mergeTemplates) => {
      const choices = { foldsInterpreter, ownCode, hideInlined, mergeTemplates };
      return { choices, profile: filterFrames(profiles, choices) };
    },
  );
  const shownBy = (values = state.values) =>
    filtered(
      interpreter.applies && !isOn(interpreter, values),
      isOn(own, values),
      isOn(inlined, values),
      isOn(merge, values),
    );

  /** @param {FrameSwitch} choice */
  const toggle = (choice) => {
    const change = { [choice.name]: isOn(choice) === choice.opensOn ? choice.values[Number(!choice.opensOn)] : "" };
    const before = shownBy().profile;
    const { profile, choices } = shownBy({ ...state.values, ...change });
    state.go({ ...change, function: functionAfterSwitch(before, profile, choices, state.values) });
  };
  const boxes = switches.map((choice) => {
    if (!choice.applies && choice !== own) return null;
    const hint = choice.applies ? `${choice.does} (${choice.key})` : "Every frame here is of the system or of a library";
    const box = checkbox(byId("frame-controls"), choice.name, choice.label, () => toggle(choice), hint);
    box.disabled = !choice.applies;
    return box;
  });
  const offer = element("span", { id: "own-offer" });
  byId(own.name).parentElement?.append(offer);

  const withWholeNames = memo((/** @type {Profile} */ profile) => ({
    ...profile,
    ...functionNaming(profile, profile.functionNames),
  }));
  const libraryShareOf = memo(libraryShare);
  return {
    profile: () => (isOn(names) ? withWholeNames(shownBy().profile) : shownBy().profile),
    shortcuts: switches.filter(({ applies }) => applies).map((choice) => ({ ...choice, run: () => toggle(choice) })),
    show({ profile, weights }) {
      boxes.forEach((box, index) => box && (box.checked = isOn(switches[index])));
      const share = own.applies && !isOn(own) ? libraryShareOf(profile, weights) : 0;
      offer.textContent = share > DOMINANT_LIBRARY_SHARE ? `${Math.round(100 * share)}% is in libraries` : "";
    },
  };
}
