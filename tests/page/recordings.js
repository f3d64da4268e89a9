// Recordings of real programs, which any test can open by name. Each is made when first asked for, and kept in the
// build folder for the other browser and later runs, until prof or the program changes.
import { execFileSync } from "node:child_process";
import { mkdirSync, renameSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { recordedFixtures } from "./browser.js";

const build = resolve(process.env.PROF_BUILD_DIR ?? "build");
const { PAGE_PROF: viewer = join(build, "bin/prof"), PAGE_RECORDER: recorder = viewer } = process.env;
const folder = join(build, "tests/page/recordings");
const thisFile = fileURLToPath(import.meta.url);
/** @type {(name: string) => string} */
const source = (name) => resolve(thisFile, "../../workloads", name);
/** @type {(name: string) => string} */
const workload = (name) => join(build, "tests/workloads", name);

/** @type {Record<string, string[]>} What follows `prof record`. */
const RECORDINGS = {
  templates: ["--", workload("few_templates")],
  gxx: ["--", "g++", "-O1", "-c", source("few_templates.cpp"), "-o", "/dev/null"],
  make: ["--", "make", "-s", "-j3", "-f", source("small_build.mk")],
  lock: ["--wall", "--", workload("lock_held_over_io"), "5"],
  crash: ["--", "sh", "-c", "ulimit -c 0; exec 2>/dev/null; sleep 0.2; sh -c 'kill -SEGV $$'; exit 0"],
  labels: ["-F", "10000", "--", workload("many_labels")],
};

/**
 * @param {string[]} args
 * @returns {string} what prof prints
 */
export function prof(...args) {
  return execFileSync(viewer, args, { encoding: "utf8", stdio: "pipe" });
}

/** @param {string} path */
function changeTime(path) {
  return statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
}

/**
 * @param {string} name one of RECORDINGS
 * @returns {string} the path of its profile
 */
export function recording(name) {
  const path = join(folder, `${name}.prof`);
  const inputs = [recorder, thisFile, ...RECORDINGS[name].filter((word) => /^\/(?!dev\/)/.test(word))];
  if (inputs.some((input) => changeTime(input) >= changeTime(path))) {
    mkdirSync(folder, { recursive: true });
    const unfinished = join(folder, `${name}.${process.pid}.prof`);
    execFileSync(recorder, ["record", "-q", "-o", unfinished, ...RECORDINGS[name]], { cwd: folder });
    renameSync(unfinished, path);
  }
  return path;
}

/**
 * Defines a page that pageTest can open. Each recording already has one under its own name, with `--source`.
 * @param {string} page
 * @param {string} name one of RECORDINGS
 * @param {string[]} options for `prof export`
 */
export function definePage(page, name, ...options) {
  recordedFixtures.set(page, (path) => prof("export", recording(name), ...options, "-o", path));
}

for (const name of Object.keys(RECORDINGS)) definePage(name, name, "--source");
