// The switches for which frames the page shows, and how it names them.
import { byId, checkbox, element } from "./dom.js";
import { filterFrames, stacksWithFrame } from "./frame_filters.js";
import { memo } from "./memo.js";
import { functionNaming } from "./profile.js";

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
  const { frames, nodeFrames, modules, functionModules } = profile;
  const isLibrary = frames.functions.map((id, frame) => Number(!frames.own[frame] && modules[functionModules[id]]?.synthetic === false));
  const runsOwnCode = stacksWithFrame(profile, (frame) => frames.own[frame] > 0);
  let weight = 0;
  for (let node = 1; node < self.length; node++) weight += self[node] * runsOwnCode[node] * isLibrary[nodeFrames[node]];
  return weight / whole;
}

/**
 * @param {import("./profile.js").Profiles} profiles
 * @param {import("./scene.js").PageState} pageState
 * @returns {import("./scene.js").Part & {profile: () => Profile}} whose profile keeps its identity until it changes
 */
export function shownProfile(profiles, pageState) {
  const all = frameSwitches(profiles);
  const state = pageState.keep(all.map(({ name }) => name));
  const switches = all
    .filter(({ name, applies }) => applies || name === "own")
    .map(({ name, values, key, label, does, opensOn, applies }) => {
      const isOn = () => applies && (state.values[name] === values[Number(!opensOn)] ? !opensOn : opensOn);
      const run = () => state.go({ [name]: isOn() === opensOn ? values[Number(!opensOn)] : "" });
      const hint = applies ? `${does} (${key})` : "No frame here is of your own code: all are of the system or of libraries";
      const box = checkbox(byId("frame-controls"), name, label, run, hint);
      box.disabled = !applies;
      return { name, key, does, applies, isOn, run, box };
    });
  const isOn = (/** @type {FrameSwitch["name"]} */ wanted) => switches.some(({ name, isOn }) => name === wanted && isOn());
  const [own] = switches;
  const offer = element("span", { id: "own-offer" });
  own.box.parentElement?.append(offer);

  const filtered = memo(
    /** @type {(...choices: boolean[]) => Profile} */
    (foldsInterpreter, ownCode, hideInlined, mergeTemplates) =>
      filterFrames(profiles, { foldsInterpreter, ownCode, hideInlined, mergeTemplates }),
  );
  const withWholeNames = memo((/** @type {Profile} */ profile) => ({ ...profile, ...functionNaming(profile, profile.functionNames) }));
  const libraryShareOf = memo(libraryShare);
  return {
    profile() {
      const profile = filtered(profiles.folded !== null && !isOn("interpreter"), isOn("own"), isOn("inlined"), isOn("merge"));
      return isOn("names") ? withWholeNames(profile) : profile;
    },
    shortcuts: switches.filter(({ applies }) => applies),
    show({ profile, weights }) {
      for (const { box, isOn } of switches) box.checked = isOn();
      const share = own.applies && !own.isOn() ? libraryShareOf(profile, weights) : 0;
      offer.textContent = share > DOMINANT_LIBRARY_SHARE ? `${Math.round(100 * share)}% is in libraries` : "";
    },
  };
}
