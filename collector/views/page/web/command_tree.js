// The tree of commands as collector/views/page/page_commands.cpp writes it, and its rows for a choice of the reader's.
import { embeddedJson, unpackColumns } from "./payload.js";
import { passesFilter } from "./selection.js";
import { parseNumbers } from "./view_state.js";

/**
 * @typedef {object} Command a process, with those before it that did nothing but start it
 * @property {number} id
 * @property {Command | undefined} parent
 * @property {number[]} processes
 * @property {string} name
 * @property {string} lines the whole command of each process
 * @property {{pid: number, ending: string, crashed: boolean, failed: boolean}} last
 * @property {number} startNs
 * @property {number} endNs
 * @property {boolean} exported whether it is shown even without samples
 */

/**
 * @typedef {object} CommandFigures
 * @property {Command} command
 * @property {number} self
 * @property {number} total with its descendants
 * @property {number} elapsed
 * @property {number} alone the part of that in which no child ran
 * @property {boolean} passes the filters
 */

/** @typedef {{figures: CommandFigures, depth: number, hasChildren: boolean}} CommandRow */

/** Larger comes first. */
const COMMAND_RANKS = {
  total: (/** @type {CommandFigures} */ { total }) => total,
  self: (/** @type {CommandFigures} */ { self }) => self,
  elapsed: (/** @type {CommandFigures} */ { elapsed }) => elapsed,
  ended: (/** @type {CommandFigures} */ { command }) => Number(command.last.crashed) + Number(command.last.failed),
  start: (/** @type {CommandFigures} */ { command }) => -command.startNs,
};
/** @typedef {keyof typeof COMMAND_RANKS} CommandOrder */

/** @returns {Promise<{commands: Command[], commandOf: Int32Array}>} */
export async function loadCommands() {
  const { commands: packed, processes } = embeddedJson();
  const columns = await unpackColumns(packed.columns);
  const [commandOf, parents] = [columns.indexes(), columns.indexes()];
  const [starts, ends, exported] = [columns.amounts(), columns.amounts(), columns.amounts()];
  /** @type {Command[]} */
  const commands = [];
  commandOf.forEach((id, process) => {
    const last = processes[process];
    const line = last.command || last.name;
    const command = (commands[id] ??= {
      id,
      parent: commands[parents[id]],
      processes: [],
      name: "",
      lines: line,
      last,
      startNs: starts[id],
      endNs: ends[id],
      exported: exported[id] > 0,
    });
    command.processes.push(process);
    if (!command.lines.endsWith(line)) command.lines += `\n${line}`;
    Object.assign(command, { name: packed.names[id] || last.label, last });
  });
  return { commands, commandOf };
}

/**
 * The kernel's time for taking all processes apart. See is_time_of_exits in collector/analysis/command_tree.h.
 * @param {import("./profile.js").Profile} profile
 * @param {import("./selection.js").SampleFilter} filter
 * @param {import("./selection.js").TimeRange | null} range
 * @returns {{thread: number, ns: number}[]}
 */
export function exitTimes({ samples }, filter, range) {
  const { fromNs, toNs } = range ?? { fromNs: -Infinity, toNs: Infinity };
  /** @type {{sample: number, thread: number}[]} */
  const exits = filter.metric.heap ? [] : embeddedJson().commands.exits;
  return exits.flatMap(({ sample, thread }) => {
    const endNs = samples.timesNs[sample];
    const ns = Math.min(endNs, toNs) - Math.max(endNs - samples.values[sample], fromNs);
    return ns > 0 && passesFilter(samples, sample, filter) ? [{ thread, ns }] : [];
  });
}

/**
 * Follows CommandTree::time_alone in collector/analysis/command_tree.cpp.
 * @param {Command[]} commands
 * @param {Float64Array} values by command
 * @param {Float64Array} exits the part of each that is no command's own; it is moved to the outermost
 * @param {import("./selection.js").TimeRange} range
 * @returns {CommandFigures[]} by command
 */
export function commandFigures(commands, values, exits, { fromNs, toNs }) {
  const all = commands.map((command, id) => {
    const overlap = Math.min(command.endNs, toNs) - Math.max(command.startNs, fromNs);
    const [self, elapsed] = [Math.max(0, values[id] - exits[id]), Math.max(0, overlap)];
    const passes = self > 0 || (command.exported && overlap >= 0);
    return { command, self, total: self, elapsed, alone: elapsed, passes };
  });
  for (const figures of all.toReversed()) {
    const { id, parent } = figures.command;
    if (!parent) {
      figures.total += exits[id];
      continue;
    }
    all[parent.id].total += figures.total;
    exits[parent.id] += exits[id];
  }
  const reached = commands.map(({ startNs }) => Math.max(startNs, fromNs));
  for (const { parent, startNs, endNs } of commands.toSorted((a, b) => a.startNs - b.startNs)) {
    if (!parent) continue;
    all[parent.id].alone -= Math.max(0, Math.min(endNs, parent.endNs, toNs) - Math.max(startNs, reached[parent.id]));
    reached[parent.id] = Math.max(reached[parent.id], endNs);
  }
  return all;
}

/**
 * By total or by start they are a tree. In any other order they are a list, in which the first is the answer.
 * @param {CommandFigures[]} all
 * @param {CommandOrder} order
 * @param {string} text a part of the commands that are wanted
 * @param {string} closedIds the commands whose descendants are left out, as in the fragment
 * @returns {CommandRow[]}
 */
export function commandRows(all, order, text, closedIds) {
  const closed = new Set(parseNumbers(closedIds));
  const wanted = text.trim().toLowerCase();
  const holds = (/** @type {string} */ line) => line.toLowerCase().includes(wanted);
  const shown = all.map(({ command, passes }) => passes && (!wanted || holds(command.name) || holds(command.lines)));
  const rank = COMMAND_RANKS[order];
  const sorted = all.toSorted((a, b) => rank(b) - rank(a) || b.total - a.total || b.elapsed - a.elapsed);
  if (order !== "total" && order !== "start") {
    const listed = sorted.filter(({ command }) => shown[command.id]);
    return listed.map((figures) => ({ figures, depth: 0, hasChildren: false }));
  }
  for (const { command } of all.toReversed()) if (command.parent && shown[command.id]) shown[command.parent.id] = true;
  /** @type {CommandFigures[][]} the roots come last */
  const children = Array.from({ length: all.length + 1 }, () => []);
  for (const figures of sorted.reverse()) {
    if (shown[figures.command.id]) children[figures.command.parent?.id ?? all.length].push(figures);
  }
  const rows = [];
  const pending = children[all.length].map((figures) => ({ figures, depth: 0 }));
  for (let next = pending.pop(); next; next = pending.pop()) {
    const { id } = next.figures.command;
    rows.push({ ...next, hasChildren: children[id].length > 0 });
    if (!closed.has(id)) for (const figures of children[id]) pending.push({ figures, depth: next.depth + 1 });
  }
  return rows;
}
