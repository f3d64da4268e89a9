// The tab of commands: who started whom, what each cost, and how it ended.
import { commandFigures, commandRows, exitTimes, loadCommands } from "./command_tree.js";
import { barStyle, byId, element } from "./dom.js";
import { figureCells, formatCount, formatTime, formatValue, formatValueAndShare } from "./format.js";
import { memo } from "./memo.js";
import { sampleFilter } from "./selection.js";
import { parseNumbers } from "./view_state.js";
import { VirtualList } from "./virtual_list.js";

/** @typedef {import("./command_tree.js").Command} Command */
/** @typedef {import("./command_tree.js").CommandFigures} CommandFigures */
/** @typedef {import("./command_tree.js").CommandOrder} CommandOrder */
/** @typedef {import("./command_tree.js").CommandRow} CommandRow */
/** @typedef {import("./scene.js").Metric} Metric */
/** @typedef {import("./scene.js").Scene} Scene */

const COMMAND_ROW_PX = 24;
const COMMAND_INDENT_PX = 14;
const DEEPEST_COMMAND_INDENT = 20;
// A linker's command runs to pages.
const LONGEST_COMMAND_HINT = 2000;
/** @type {Record<CommandOrder, [string, string]>} */
const COMMAND_COLUMNS = {
  total: ["Total", "With descendants. Shows the tree, heaviest first"],
  self: ["Self", "Lists the commands by what each cost itself"],
  elapsed: ["Elapsed", "Lists the longest first"],
  ended: ["Ended", "Lists crashes and failures first"],
  start: ["Command", "Shows the tree in the order of starting"],
};

class CommandTable {
  #state;
  #scroller = element("div", { id: "command-rows", role: "rowgroup", tabindex: "0", "aria-label": "Commands" });
  #list = new VirtualList(this.#scroller, COMMAND_ROW_PX);
  #head = element("div", { id: "command-head", role: "row" });
  #leaders = element("p", { id: "command-leaders" });
  #filter = element("input", { id: "command-filter", type: "search", placeholder: "Filter commands" });
  panel = element(
    "div",
    { id: "commands" },
    element("div", { class: "line" }, this.#leaders, this.#filter),
    element("div", { role: "table" }, this.#head, this.#scroller),
  );
  /** @type {CommandRow[]} */
  #rows = [];
  /** @type {Command | undefined} */
  #chosen;
  #rowsOf = memo(commandRows);
  #updateLeaders = memo(this.#showLeaders.bind(this));

  /** @param {import("./scene.js").PageState} pageState */
  constructor(pageState) {
    const state = (this.#state = pageState.keep(["rank", "command", "closed"]));
    for (const [order, [title, hint]] of Object.entries(COMMAND_COLUMNS)) {
      const button = element("button", { title: hint }, title);
      button.addEventListener("click", () => state.go({ rank: order === "total" ? "" : order }));
      this.#head.append(element("div", { role: "columnheader", "data-order": order }, button));
    }
    this.#head.append(element("div", { role: "columnheader" }, "Pid"));
    this.#filter.setAttribute("aria-label", this.#filter.placeholder);
    this.#filter.addEventListener("input", () => state.edit("command", { command: this.#filter.value }));
    this.#filter.addEventListener("change", () => state.finish());
    this.#scroller.addEventListener("keydown", (event) => this.#onKey(event));
  }

  /**
   * @param {CommandFigures[]} all
   * @param {Metric} metric
   * @param {number} whole
   * @param {Command | undefined} chosen
   */
  show(all, metric, whole, chosen) {
    const { rank: asked, command: text, closed } = this.#state.values;
    const order = /** @type {CommandOrder} */ (Object.hasOwn(COMMAND_COLUMNS, asked) ? asked : "total");
    for (const header of this.#head.children) {
      if (header.getAttribute("data-order") !== order) header.removeAttribute("aria-sort");
      else header.setAttribute("aria-sort", order === "start" ? "ascending" : "descending");
    }
    if (this.#filter.value !== text) this.#filter.value = text;
    this.#updateLeaders(all, metric, whole);
    const rows = this.#rowsOf(all, order, text, closed);
    const hasMoved = rows !== this.#rows || chosen !== this.#chosen;
    const isNewList = `${order} ${text}` !== this.#scroller.dataset.list;
    [this.#rows, this.#chosen, this.#scroller.dataset.list] = [rows, chosen, `${order} ${text}`];
    this.#list.show(rows.length, (index) => this.#makeRow(rows[index], metric, whole));
    const index = rows.findIndex(({ figures }) => figures.command === chosen);
    if (isNewList) this.#list.reveal(0);
    if (hasMoved && index >= 0) this.#list.reveal(index);
    const count = rows.length === 0 ? "No command passes the filters" : formatCount(rows.length, "command");
    const hint = rows.length === 0 ? "" : ". Click one to choose it and its descendants";
    byId("status").textContent = chosen?.lines.split("\n").at(-1) ?? count + hint;
  }

  /**
   * In a large build the answer may be far down the tree.
   * @param {CommandFigures[]} all
   * @param {Metric} metric
   * @param {number} whole
   */
  #showLeaders(all, metric, whole) {
    const passing = all.filter(({ passes }) => passes);
    /** @type {(among: CommandFigures[], key: "self" | "alone" | "total") => CommandFigures | undefined} */
    const most = (among, key) => among.reduce((best, each) => (each[key] > best[key] ? each : best), among[0]);
    /** @type {(title: string, leader: CommandFigures, detail: string, kind?: string) => void} */
    const add = (title, { command }, detail, kind = "") => {
      const button = element("button", { class: "name", "data-key": `leader ${title}` }, command.name);
      button.addEventListener("click", () => this.#state.go({ ...choiceOfCommand(command), command: "", closed: "" }));
      this.#leaders.append(element("span", { class: kind }, element("b", {}, `${title}:`), button, detail));
    };
    this.#leaders.replaceChildren();
    const crashed = passing.filter(({ command }) => command.last.crashed);
    for (const [title, ended] of /** @type {const} */ ([["Crashed", crashed], ["Failed", firstFailures(passing)]])) {
      const first = most(ended, "total");
      const more = ended.length > 1 ? `, and ${ended.length - 1} more` : "";
      if (first) add(title, first, first.command.last.ending + more, "failed");
    }
    const [heaviest, longest] = [most(passing, "self"), most(passing, "alone")];
    if (heaviest?.self) add("Heaviest", heaviest, formatValueAndShare(metric, heaviest.self, whole));
    if (longest?.alone && (longest !== heaviest || !longest.self)) {
      const part = longest.alone < longest.elapsed ? " with no child running" : "";
      add("Longest", longest, formatTime(longest.alone) + part);
    }
  }

  /**
   * @param {CommandRow} row
   * @param {Metric} metric
   * @param {number} whole
   */
  #makeRow({ figures: { command, self, total, elapsed }, depth, hasChildren }, metric, whole) {
    /** @type {(attributes: Record<string, string>, ...children: (Node | string)[]) => HTMLElement} */
    const cell = (attributes, ...children) => element("div", { role: "cell", ...attributes }, ...children);
    const isOpen = !parseNumbers(this.#state.values.closed).includes(command.id);
    const arrow = isOpen ? "▾" : "▸";
    const twisty = element("span", { class: "twisty", "aria-hidden": "true" }, hasChildren ? arrow : "");
    const title = command.lines.slice(0, LONGEST_COMMAND_HINT);
    const indent = `padding-left:${COMMAND_INDENT_PX * Math.min(depth, DEEPEST_COMMAND_INDENT)}px`;
    const { pid, ending, failed } = command.last;
    const row = element(
      "div",
      { role: "row", title, "aria-current": `${command === this.#chosen}` },
      cell(
        { class: "time bar", style: barStyle(total / whole) },
        ...(total > 0 ? figureCells(metric, total, whole) : []).map((text) => element("span", {}, text)),
      ),
      cell({ class: "bar", style: barStyle(self / whole) }, self > 0 ? formatValue(metric, self) : ""),
      cell({}, formatTime(elapsed)),
      cell({ class: failed ? "failed" : "muted" }, ending),
      cell({ class: "name", style: indent }, twisty, command.name),
      cell({ class: "muted" }, `${pid}`),
    );
    if (hasChildren) row.setAttribute("aria-expanded", `${isOpen}`);
    row.addEventListener("click", ({ target }) => {
      if (target === twisty && hasChildren) this.#setOpen(command, !isOpen);
      else this.#state.go(command === this.#chosen ? { threads: "" } : choiceOfCommand(command));
    });
    return row;
  }

  /**
   * @param {Command} command
   * @param {boolean} isOpen
   */
  #setOpen({ id }, isOpen) {
    const others = parseNumbers(this.#state.values.closed).filter((other) => other !== id);
    this.#state.adjust({ closed: (isOpen ? others : [...others, id]).join("_") });
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    if (event.altKey || !event.key.startsWith("Arrow")) return;
    event.preventDefault();
    event.stopPropagation();
    const index = this.#rows.findIndex(({ figures }) => figures.command === this.#chosen);
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const row = this.#rows[index + (step ?? 0)];
    if (row && step) this.#state.edit("commands", choiceOfCommand(row.figures.command));
    else if (row?.hasChildren) this.#setOpen(row.figures.command, event.key === "ArrowRight");
  }
}

/**
 * Those that neither crashed nor only passed on a child's failure. If some made their parents fail, only those: a
 * script gets over many.
 * @param {CommandFigures[]} all
 */
function firstFailures(all) {
  const failed = all.filter(({ command }) => command.last.failed);
  const parents = new Set(failed.map(({ command }) => command.parent));
  const first = failed.filter(({ command }) => !command.last.crashed && !parents.has(command));
  const fatal = first.filter(({ command }) => command.parent?.last.failed);
  return fatal.length > 0 ? fatal : first;
}

/** @param {Command} command */
function choiceOfCommand({ processes }) {
  return { threads: `d${processes[0]}` };
}

/** @type {import("./scene.js").PartMaker} */
export async function commandView(whole, state) {
  const { commands, commandOf } = await loadCommands();
  if (commands.length < 2) return { show() {} };
  const table = new CommandTable(state);
  // The chosen threads do not count, or a click would leave nothing else to click.
  const figuresOf = memo((/** @type {Scene["weights"]} */ { threads, metric }, /** @type {Scene["range"]} */ range) => {
    const { fromNs = -Infinity, toNs = Infinity } = whole.exportedRange;
    const cut = { fromNs: Math.max(fromNs, range?.fromNs ?? fromNs), toNs: Math.min(toNs, range?.toNs ?? toNs) };
    const [values, exits] = [new Float64Array(commands.length), new Float64Array(commands.length)];
    threads.forEach((value, thread) => (values[commandOf[whole.threads[thread].process]] += value));
    for (const { thread, ns } of exitTimes(whole, sampleFilter(whole, metric, state.values.label), range)) {
      exits[commandOf[whole.threads[thread].process]] += ns;
    }
    return { all: commandFigures(commands, values, exits, cut), sum: values.reduce((sum, value) => sum + value, 0) };
  });
  return {
    tabs: [{ name: "commands", title: "Commands", panel: table.panel }],
    clears: ["command"],
    help: ["In Commands, ↑ and ↓ choose a command with its descendants, and ← and → close and open it."],
    show({ tab, metric, weights, range }) {
      if (tab !== "commands") return;
      const { all, sum } = figuresOf(weights, range);
      const process = /^[dp](\d+)$/.exec(state.values.threads)?.[1];
      table.show(all, metric, sum, commands[commandOf[Number(process)]]);
    },
  };
}
