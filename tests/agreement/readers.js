// Each reader turns one view of a profile into rows of functions, with times in microseconds.
import { execFileSync } from "node:child_process";

/** @typedef {{name: string, self: number, total: number}} Row */

/** @type {(program: string, ...words: string[]) => string} */
export const run = (program, ...words) => execFileSync(program, words, { encoding: "utf8", maxBuffer: 1 << 30 });
/** @type {(...words: string[]) => string} */
export const prof = (...words) => run(process.env.PROF ?? "prof", ...words);

/** @type {Record<string, number>} */
const MICROSECONDS = { us: 1, µs: 1, ms: 1e3, s: 1e6 };
const TIME = String.raw`([\d.]+ [uµm]?s)`;

/** @param {string | undefined} text such as "1.5 ms" */
export function microseconds(text = "0 ms") {
  const [number, unit] = text.split(" ");
  return Number(number) * MICROSECONDS[unit];
}

/**
 * @template Id
 * @param {[Id[], number][]} stacks root first, each with its weight
 * @param {(id: Id) => string} nameOf
 * @returns {Row[]}
 */
function rowsOfStacks(stacks, nameOf) {
  /** @type {Map<Id, Row>} */
  const rows = new Map();
  for (const [stack, weight] of stacks) {
    for (const id of new Set(stack)) {
      const row = rows.get(id) ?? { name: nameOf(id), self: 0, total: 0 };
      rows.set(id, row);
      row.total += weight;
      if (id === stack.at(-1)) row.self += weight;
    }
  }
  return [...rows.values()];
}

/** @param {string} file */
export function speedscope(file) {
  const { shared, profiles } = JSON.parse(prof("export", file, "-f", "speedscope"));
  const stacks = profiles.flatMap(({ samples, weights }) => samples.map((stack, i) => [stack, weights[i]]));
  return rowsOfStacks(stacks, (id) => shared.frames[id].name);
}

/** @param {string} file */
export function firefox(file) {
  const stacks = [];
  for (const thread of JSON.parse(prof("export", file, "-f", "firefox")).threads) {
    const { samples, stackTable, frameTable, funcTable, stringArray } = thread;
    samples.stack.forEach((leaf, i) => {
      const stack = [];
      for (let row = leaf; row !== null; row = stackTable.prefix[row]) {
        const id = frameTable.func[stackTable.frame[row]];
        stack.unshift(`${stringArray[funcTable.name[id]]}\n${stringArray[funcTable.fileName[id]]}`);
      }
      stacks.push([stack, 1000 * samples.weight[i]]);
    });
  }
  return rowsOfStacks(stacks, (id) => id.split("\n")[0]);
}

/** @param {string} file */
export function folded(file) {
  const lines = [...prof("export", file).matchAll(/^(.*) (\d+)$/gm)];
  return rowsOfStacks(lines.map(([, stack, weight]) => [stack.split(";"), Number(weight)]), (name) => name);
}

/** @param {string} file */
export function pprof(file) {
  prof("export", file, "-o", `${file}.pb.gz`);
  const top = run("go", "tool", "pprof", "-top", "-nodefraction=0", "-unit=us", `${file}.pb.gz`);
  const rows = top.matchAll(/^ *(\d+)(?:us)? +\S+% +\S+% +(\d+)(?:us)? +\S+% +(.*?)(?: \((?:partial-)?inline\))?$/gm);
  return [...rows].map(([, self, total, name]) => ({ name, self: Number(self), total: Number(total) }));
}

/** @param {string} file */
export function svg(file) {
  const boxes = prof("export", file, "-f", "svg").matchAll(
    /<title>(.*?) \(([\d,]+) us, [\d.]+%\)(?: inlined)?(.*?)<\/title><rect x="[\d.]+" y="([\d.]+)"/g,
  );
  // Boxes come depth first, and a callee stands above its caller.
  /** @type {{id: string, y: number}[]} */
  let path = [];
  const stacks = [];
  for (const [, name, text, origin, y] of boxes) {
    const weight = Number(text.replaceAll(",", ""));
    path = path.filter((box) => box.y > Number(y));
    stacks.push([path.map((box) => box.id), -weight]);
    path.push({ id: `${name}\n${origin}`, y: Number(y) });
    stacks.push([path.map((box) => box.id), weight]);
  }
  return rowsOfStacks(stacks, (id) => id.split("\n")[0]);
}

/** @param {string} file */
export function report(file) {
  const row = new RegExp(String.raw`^ *[\d.]+% +${TIME} +[\d.]+% +${TIME}  (.*?)(?:  |$)`, "gm");
  const rows = [...prof("report", file, "--limit", "0").matchAll(row)];
  return rows.map(([, self, total, name]) => ({ name, self: microseconds(self), total: microseconds(total) }));
}

/** @param {string} file */
export function diff(file) {
  return JSON.parse(prof("diff", file, file, "--format", "json")).functions.map((row) => ({
    name: row.function,
    self: 1e6 * row.self.new_seconds,
    total: 1e6 * row.total.new_seconds,
  }));
}

/**
 * @param {string} file
 * @param {string} name
 * @returns {{callers: Row[], callees: Row[]}} whose `self` means nothing
 */
export function reportedNeighbours(file, name) {
  const [callers, callees] = prof("report", file, "--callers", name, "--depth", "1", "--min-percent", "0")
    .split("What it calls")
    .map((text) =>
      [...text.matchAll(new RegExp(String.raw`^ *[\d.]+% +${TIME}  (?:[├└] )?(.*?)(?:  |$)`, "gm"))]
        .slice(1) // the function itself, or its own time
        .map(([, time, other]) => ({ name: other, self: 0, total: microseconds(time) })),
    );
  return { callers, callees };
}
