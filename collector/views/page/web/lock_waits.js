// Sums the waits that collector/views/page/page_locks.cpp lists, as collector/views/report/locks.cpp does.
import { formatTime } from "./format.js";
import { embeddedJson } from "./payload.js";
import { SampleState } from "./profile.js";

/** @typedef {import("./profile.js").Profile} Profile */
/** @typedef {(visit: import("./selection.js").SampleVisitor) => void} Samples */

/** The first values of WaitKind in collector/analysis/waits.h. */
export const WaitKind = { lock: 0, interpreterLock: 1, possibleLock: 2 };

/**
 * Frames are indexes of Profile.frames.
 * @typedef {object} LockLine
 * @property {number} kind
 * @property {number} frame
 * @property {number} ns
 * @property {{frames: number[], ns: number}[]} paths leaf first, the heaviest first
 */

/** By node of the whole tree: its kind and, for a lock, the depths of LockFrames. */
function waitsByNode() {
  /** @type {[node: number, kind: number, entry: number, caller: number, line: number][]} */
  const waits = embeddedJson().waits;
  return new Map(waits.map(([node, kind, entry, caller, line]) => [node, { kind, entry, caller, line }]));
}

/**
 * @template Key
 * @param {Map<Key, number>} sums
 * @param {Key} key
 * @param {number} ns
 */
function addTime(sums, key, ns) {
  sums.set(key, (sums.get(key) ?? 0) + ns);
}

/**
 * @param {Profile} profile
 * @param {number} leaf
 */
function framesAbove({ tree, nodeFrames }, leaf) {
  const frames = [];
  for (let node = leaf; node > 0; node = tree.parents[node]) frames.push(nodeFrames[node]);
  return frames;
}

/**
 * Such as "4.80 s for a condition or a signal, 800 ms for a thread or a child to end".
 * @param {Profile} whole
 * @param {Samples} forEach
 */
export function awaitedText({ samples }, forEach) {
  const waits = waitsByNode();
  /** @type {Map<number, number>} */
  const kinds = new Map();
  forEach((sample, ns) => {
    const wait = samples.states[sample] === SampleState.waiting && waits.get(samples.nodes[sample]);
    if (wait) addTime(kinds, wait.kind, ns);
  });
  const { awaitedTexts } = embeddedJson();
  return [...kinds]
    .sort((a, b) => b[1] - a[1])
    .map(([kind, ns]) => `${formatTime(ns)} for ${awaitedTexts[kind]}`)
    .join(", ");
}

/** The waits among some samples. */
export class LockWaits {
  #whole;
  #shown;
  /** @type {Map<number, number>} By node of the whole tree, the time on a CPU or in waits that are for no lock. */
  #others = new Map();
  /** @type {Set<number>} */
  #otherWaits = new Set();
  /** By WaitKind, and then that of all other waits. */
  totals = [0, 0, 0, 0];
  wallNs = 0;
  /** @type {LockLine[]} Heaviest first, but what is certainly a lock before the rest. */
  lines;

  /**
   * @param {Profile} whole
   * @param {Profile} shown with the frames that paths are to have
   * @param {Samples} forEach
   */
  constructor(whole, shown, forEach) {
    this.#whole = whole;
    this.#shown = shown;
    const waits = waitsByNode();
    const { nodes, states } = whole.samples;
    /** @type {Map<number, number>} */
    const locks = new Map();
    forEach((sample, ns) => {
      this.wallNs += ns;
      if (states[sample] === SampleState.runnable) return;
      const node = nodes[sample];
      const wait = states[sample] === SampleState.waiting && waits.get(node);
      const isLock = wait && wait.kind <= WaitKind.possibleLock;
      if (wait) this.totals[isLock ? wait.kind : WaitKind.possibleLock + 1] += ns;
      if (wait && !isLock) this.#otherWaits.add(node);
      addTime(isLock ? locks : this.#others, node, ns);
    });
    this.lines = this.#byLine(locks, waits);
  }

  /**
   * @param {Map<number, number>} locks
   * @param {ReturnType<typeof waitsByNode>} waits
   */
  #byLine(locks, waits) {
    /** @type {Map<string, Omit<LockLine, "paths"> & {paths: Map<string, LockLine["paths"][0]>}>} */
    const lines = new Map();
    for (const [node, wait] of waits) {
      const ns = locks.get(node);
      if (!ns) continue;
      const all = framesAbove(this.#whole, node);
      const key = `${wait.kind} ${this.#placeKey(all[wait.line])}`;
      const line = lines.get(key) ?? { kind: wait.kind, frame: all[wait.line], ns: 0, paths: new Map() };
      lines.set(key, line);
      line.ns += ns;

      const shown = framesAbove(this.#shown, this.#shown.derivation?.leaves[node] ?? node);
      const inner = all.slice(0, wait.entry || wait.caller);
      const frames = shown.slice(Math.max(0, shown.findIndex((frame) => !inner.includes(frame))));
      const pathKey = frames.map((frame) => this.#placeKey(frame)).join();
      line.paths.set(pathKey, { frames, ns: ns + (line.paths.get(pathKey)?.ns ?? 0) });
    }
    const doubt = (/** @type {{kind: number}} */ { kind }) => Number(kind === WaitKind.possibleLock);
    return [...lines.values()]
      .map((line) => ({ ...line, paths: [...line.paths.values()].sort((a, b) => b.ns - a.ns) }))
      .sort((a, b) => doubt(a) - doubt(b) || b.ns - a.ns);
  }

  /** @param {number} frame */
  #placeKey(frame) {
    const { functions, files, lines } = this.#shown.frames;
    return `${functions[frame]} ${files[frame]} ${lines[frame]}`;
  }

  /**
   * What took longest in the function of a line, apart from locks.
   * @param {LockLine} line
   * @returns {{frame: number, wait: number, ns: number} | undefined} `wait` is a frame, or -1 for time on a CPU
   */
  otherTime(line) {
    const { tree, nodeFrames } = this.#whole;
    const { functions } = this.#shown.frames;
    const calls = new Int32Array(tree.size).fill(-1);
    for (let node = 1; node < tree.size; node++)
      calls[node] = functions[nodeFrames[node]] === functions[line.frame] ? nodeFrames[node] : calls[tree.parents[node]];
    /** @type {Map<string, {frame: number, wait: number, ns: number}>} */
    const sums = new Map();
    for (const [node, ns] of this.#others) {
      if (calls[node] < 0) continue;
      const wait = this.#otherWaits.has(node) ? nodeFrames[node] : -1;
      const key = `${wait} ${this.#placeKey(calls[node])}`;
      sums.set(key, { frame: calls[node], wait, ns: ns + (sums.get(key)?.ns ?? 0) });
    }
    return [...sums.values()].sort((a, b) => b.ns - a.ns).find(({ ns }) => ns >= line.ns / 100);
  }
}
