// Chooses a label by its key and then its value. A key may have a value for each request that was served.
import { barStyle, byId, element, inputById } from "./dom.js";
import { formatCount, formatValue } from "./format.js";
import { sampleFilter, weigh } from "./selection.js";
import { VirtualList } from "./virtual_list.js";

/** @typedef {{text: string, time: number, label: number}} LabelValue */
/** @typedef {{text: string, time: number, values: LabelValue[]}} LabelKey */
/** @typedef {{text: string, note?: string, time?: number, choose: () => void}} LabelOption */

const LABEL_ROW_PX = 24;
const LABEL_ROWS_A_PAGE = 10;

/**
 * Keys and their values, heaviest first under the other filters.
 * @param {import("./scene.js").Scene} scene
 */
function weighLabels({ profile, metric, range, isChosen }) {
  const weights = weigh(profile, sampleFilter(profile, metric, ""), range, isChosen);
  const times = new Float64Array(profile.labels.length);
  profile.labelSets.forEach((set, index) => set.forEach((label) => (times[label] += weights.labelSets[index + 1])));
  /** @type {Map<string, LabelKey>} */
  const keys = new Map();
  profile.labels.forEach((pair, label) => {
    const [text] = pair.split("=", 1);
    const key = keys.get(text) ?? { text, time: 0, values: [] };
    keys.set(text, key);
    key.time += times[label];
    key.values.push({ text: pair.slice(text.length + 1), time: times[label], label });
  });
  for (const { values } of keys.values()) values.sort((a, b) => b.time - a.time);
  return { keys: [...keys.values()].sort((a, b) => b.time - a.time), metric, whole: weights.whole };
}

export class LabelPicker {
  #dialog = /** @type {HTMLDialogElement} */ (byId("labels"));
  #query = inputById("label-query");
  #list = new VirtualList(byId("label-options"), LABEL_ROW_PX);
  #onChoose;
  /** @type {ReturnType<typeof weighLabels> | null} */
  #weighed = null;
  /** @type {LabelKey | null} */
  #key = null;
  /** @type {LabelOption[]} */
  #options = [];
  #cursor = 0;
  #chosen = -1;

  /** @param {(value: string) => void} onChoose given a label's index, or nothing for all */
  constructor(onChoose) {
    this.#onChoose = onChoose;
    this.#query.addEventListener("input", () => this.#offer());
    this.#query.addEventListener("keydown", (event) => this.#onKey(event));
    // Typing must go on working after a click on the scroll bar.
    byId("label-options").addEventListener("focus", () => this.#query.focus());
    byId("label-key").addEventListener("click", () => this.#enter(null));
  }

  /**
   * @param {import("./scene.js").Scene} scene
   * @param {number} chosen a label, or -1
   */
  open(scene, chosen) {
    this.#weighed = weighLabels(scene);
    this.#chosen = chosen;
    const { keys } = this.#weighed;
    const { left, bottom } = byId("label").getBoundingClientRect();
    this.#dialog.showModal();
    const furthest = innerWidth - this.#dialog.offsetWidth - 8;
    Object.assign(this.#dialog.style, { left: `${Math.max(0, Math.min(left, furthest))}px`, top: `${bottom + 4}px` });
    const holder = keys.find(({ values }) => values.some(({ label }) => label === chosen));
    this.#enter(holder ?? (keys.length === 1 ? keys[0] : null));
  }

  /** @param {LabelKey | null} key none for the list of keys */
  #enter(key) {
    this.#key = key;
    byId("label-key").hidden = !key;
    byId("label-key").textContent = `‹ ${key?.text}`;
    this.#query.value = "";
    this.#query.placeholder = key ? "Type part of a value" : "Type part of a key or value";
    this.#query.focus();
    this.#offer();
  }

  #offer() {
    const part = this.#query.value.trim().toLowerCase();
    const keys = this.#weighed?.keys ?? [];
    /** @param {string} value */
    const finish = (value) => {
      this.#dialog.close();
      this.#onChoose(value);
    };
    /** @type {(key: LabelKey, prefix: string) => LabelOption[]} */
    const valuesOf = (key, prefix) =>
      key.values.map(({ text, time, label }) => ({
        text: prefix + text,
        note: label === this.#chosen ? "chosen" : "",
        time,
        choose: () => finish(`${label}`),
      }));
    /** @type {(key: LabelKey) => LabelOption} */
    const keyOption = (key) => ({ ...key, note: `${formatCount(key.values.length, "value")} ›`, choose: () => this.#enter(key) });
    const pairs = () => keys.flatMap((key) => valuesOf(key, `${key.text}=`)).sort((a, b) => (b.time ?? 0) - (a.time ?? 0));
    const offered = this.#key ? valuesOf(this.#key, "") : [...keys.map(keyOption), ...(part ? pairs() : [])];
    const matching = offered.filter(({ text }) => text.toLowerCase().includes(part));
    // Else "12" could not be reached among a thousand heavier numbers that hold it.
    const exact = matching.findIndex(({ text }) => text.toLowerCase() === part);
    if (part && exact > 0) matching.unshift(...matching.splice(exact, 1));
    const all = this.#chosen >= 0 && !part ? [{ text: "All labels", choose: () => finish("") }] : [];
    this.#options = [...all, ...matching];
    byId("label-count").textContent = part
      ? formatCount(matching.length, "match", "matches")
      : formatCount(matching.length, this.#key ? "value" : "key");
    this.#moveTo(0);
  }

  /** @param {number} index */
  #moveTo(index) {
    this.#cursor = Math.max(0, Math.min(index, this.#options.length - 1));
    this.#list.show(this.#options.length, (row) => this.#row(row));
    this.#list.reveal(this.#cursor);
    this.#query.setAttribute("aria-activedescendant", `label-option-${this.#cursor}`);
  }

  /** @param {number} index */
  #row(index) {
    const { text, note = "", time, choose } = this.#options[index];
    const figure =
      time === undefined || !this.#weighed
        ? []
        : [element("span", { class: "bar", style: barStyle(time / this.#weighed.whole) }, formatValue(this.#weighed.metric, time))];
    const row = element(
      "div",
      { id: `label-option-${index}`, role: "option", "aria-selected": `${index === this.#cursor}`, title: text },
      element("span", { class: "name" }, text || "(empty)"),
      element("span", { class: "muted" }, note),
      ...figure,
    );
    row.addEventListener("click", choose);
    return row;
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    const step = { ArrowDown: 1, ArrowUp: -1, PageDown: LABEL_ROWS_A_PAGE, PageUp: -LABEL_ROWS_A_PAGE }[event.key];
    if (step) this.#moveTo(this.#cursor + step);
    else if (event.key === "Enter") this.#options[this.#cursor]?.choose();
    else if (event.key === "Backspace" && !this.#query.value && !event.repeat) this.#enter(null);
    else return;
    event.preventDefault();
  }
}
