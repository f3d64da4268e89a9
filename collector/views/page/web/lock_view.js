// The tab of locks, by the line that waits.
import { barStyle, byId, element } from "./dom.js";
import { baseName, formatCount, formatShare, formatTime } from "./format.js";
import { LockWaits, WaitKind } from "./lock_waits.js";
import { memo } from "./memo.js";

/** @typedef {import("./profile.js").Profile} Profile */
/** @typedef {import("./scene.js").Scene} Scene */
/** @typedef {import("./lock_waits.js").LockLine} LockLine */

const FIRST_LOCK_LINES = 20;
const FIRST_LOCK_PATHS = 3;
const LOCK_PATH_FRAMES = 12;
// By WaitKind.
const LOCK_REMARKS = ["", "the interpreter's lock", "perhaps not a lock"];

/** @param {LockWaits} waits */
function lockTotalsText({ totals: [lockNs, interpreterNs, possibleNs, otherNs], wallNs }) {
  const ns = lockNs + interpreterNs;
  return [
    ns > 0 ? `Waiting for locks took ${formatTime(ns)} (${formatShare(ns, wallNs)} of wall time)` : "No lock was waited for",
    interpreterNs > 0 ? `, of which ${formatTime(interpreterNs)} was for the interpreter's lock` : "",
    possibleNs > 0 ? `. Waits that may be for a lock or for work, as on a semaphore, took ${formatTime(possibleNs)}` : "",
    `. Other waits, such as for condition variables, joins, input and sleep, took ${formatTime(otherNs)}.`,
  ].join("");
}

/**
 * The first items, and a button that doubles their number.
 * @template Item
 * @param {Item[]} items
 * @param {number} first
 * @param {string} noun
 * @param {(item: Item, index: number) => HTMLElement} present
 */
function growingLockList(items, first, noun, present) {
  const list = element("div");
  const more = element("button", { class: "more" });
  const grow = () => {
    const start = list.children.length;
    const rows = items.slice(start, Math.max(first, 2 * start)).map((item, index) => present(item, start + index));
    for (const row of rows) list.append(row);
    more.textContent = formatCount(items.length - list.children.length, `more ${noun}`);
    more.hidden = list.children.length === items.length;
    return rows;
  };
  more.addEventListener("click", () => grow()[0].querySelector("button")?.focus());
  grow();
  return [list, more];
}

/** Draws the lines of one set of waits. */
class LockCards {
  /**
   * @param {Profile} profile
   * @param {LockWaits} waits
   * @param {Scene["select"]} select
   */
  constructor(profile, waits, select) {
    this.profile = profile;
    this.waits = waits;
    this.select = select;
  }

  /**
   * Its file and line, or else its origin.
   * @param {number} frame
   */
  place(frame) {
    const { frames, files, functionOrigins } = this.profile;
    const file = files[frames.files[frame]];
    return file ? `${baseName(file.path)}:${frames.lines[frame]}` : functionOrigins[frames.functions[frame]];
  }

  /** @param {number} frame */
  statement(frame) {
    const { frames, files } = this.profile;
    const file = files[frames.files[frame]];
    const text = file && !file.isNewer && file.lines[frames.lines[frame]];
    return text ? [element("code", {}, text.trim())] : [];
  }

  /** @param {number} frame */
  name(frame) {
    return this.profile.shownNames[this.profile.frames.functions[frame]];
  }

  /**
   * @param {number} frame which a click chooses
   * @param {Record<string, string>} attributes
   * @param {(Node | string)[]} children
   */
  button(frame, attributes, ...children) {
    const { frames, functionNames } = this.profile;
    const [id, file, line] = [frames.functions[frame], frames.files[frame], frames.lines[frame]];
    const button = element("button", { title: functionNames[id], ...attributes }, ...children);
    button.addEventListener("click", () => this.select(id, file < 0 ? undefined : { file, line }));
    return button;
  }

  /**
   * @param {number} ns
   * @param {number} longestNs which has a whole bar
   */
  figures(ns, longestNs) {
    const cells = [formatTime(ns), formatShare(ns, this.waits.wallNs)].map((text) => element("span", {}, text));
    return element("span", { class: "time bar", style: barStyle(Math.min(1, ns / longestNs)) }, ...cells);
  }

  /**
   * @param {LockLine["paths"][0]} path
   * @param {LockLine} line
   * @param {string} key
   */
  path({ frames, ns }, line, key) {
    // Beyond the user's outermost frame is only the code that starts a thread.
    const ownDepth = frames.reduce((last, frame, depth) => (this.profile.frames.own[frame] ? depth + 1 : last), 0);
    const calls = frames.slice(0, Math.min(ownDepth || Infinity, LOCK_PATH_FRAMES)).map((frame, depth) => {
      const place = element("span", { class: "muted" }, this.place(frame));
      return this.button(frame, { "data-key": `${key}-${depth}` }, `${this.name(frame)} `, place);
    });
    const rest = frames.length > calls.length ? [element("span", {}, "…")] : [];
    return element("div", { class: "lock-path" }, this.figures(ns, line.ns), element("div", {}, ...calls, ...rest));
  }

  /**
   * A profile does not say who holds a lock, but this is often what the holder was doing.
   * @param {LockLine} line
   * @param {string} key
   */
  otherTime(line, key) {
    const other = line.kind === WaitKind.lock && this.waits.otherTime(line);
    if (!other) return [];
    const doing = other.wait < 0 ? "on a CPU" : `in ${this.name(other.wait)}`;
    const place = this.profile.frames.files[other.frame] < 0 ? "" : ` at ${this.place(other.frame)} `;
    const text = `This function also spent ${formatTime(other.ns)} ${doing}${place}`;
    return [this.button(other.frame, { class: "lock-other", "data-key": `${key}-other` }, text, ...this.statement(other.frame))];
  }

  /** @param {LockLine} line */
  card(line) {
    const key = `lock-${line.kind}-${line.frame}`;
    const title = element(
      "span",
      { class: "name" },
      element("strong", {}, this.name(line.frame)),
      ` ${this.place(line.frame)} `,
      element("em", {}, LOCK_REMARKS[line.kind]),
    );
    const attributes = { class: "lock-line", "data-key": key, "data-function": `${this.profile.frames.functions[line.frame]}` };
    return element(
      "section",
      {},
      this.button(line.frame, attributes, this.figures(line.ns, this.waits.lines[0].ns), title, ...this.statement(line.frame)),
      ...this.otherTime(line, key),
      ...growingLockList(line.paths, FIRST_LOCK_PATHS, "call path", (path, index) => this.path(path, line, `${key}-${index}`)),
    );
  }
}

/**
 * Up and Down go from line to line.
 * @param {HTMLElement} panel
 * @param {KeyboardEvent} event
 */
function stepThroughLocks(panel, event) {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step) return;
  const lines = [...panel.querySelectorAll("button.lock-line")];
  const present = lines.findIndex((line) => line.parentElement?.contains(document.activeElement));
  const next = lines[Math.max(0, present + step)];
  if (!(next instanceof HTMLElement)) return;
  event.preventDefault();
  next.focus();
}

/** @type {import("./scene.js").PartMaker} */
export function lockView(whole) {
  const wall = whole.metrics.find((metric) => metric.isInterval);
  if (!wall) return { show() {} };
  const panel = element("div", { id: "locks", tabindex: "0", role: "region", "aria-label": "Locks" });
  panel.addEventListener("keydown", (event) => stepThroughLocks(panel, event));
  /** @type {Scene} */
  let scene;
  // The weights change whenever a filter or the choice of frames does.
  const draw = memo((/** @type {Scene["weights"]} */ weights) => {
    const waits = new LockWaits(whole, scene.profile, (visit) => scene.forEachSample(wall, visit));
    const cards = new LockCards(scene.profile, waits, scene.select);
    const totals = element("p", { id: "lock-totals" }, weights.whole > 0 ? lockTotalsText(waits) : "");
    panel.replaceChildren(totals, ...growingLockList(waits.lines, FIRST_LOCK_LINES, "line", (line) => cards.card(line)));
    return waits;
  });
  return {
    tabs: [{ name: "locks", title: "Locks", panel, metric: wall, onEnter: () => ({ metric: wall.name }) }],
    help: ["Locks lists the lines that waited for a lock. Below each are its call paths, from the lock's function out to its callers."],
    show(present) {
      if (present.tab !== "locks") return;
      scene = present;
      const waits = draw(scene.weigh(wall));
      byId("nothing").hidden = waits.wallNs > 0;
      byId("status").textContent = `${formatCount(waits.lines.length, "line")} waited`;
      for (const line of panel.querySelectorAll(".lock-line"))
        line.setAttribute("aria-current", `${line.getAttribute("data-function") === `${scene.selected}`}`);
    },
  };
}
