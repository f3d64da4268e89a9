// usage: node read_export.js firefox|speedscope FILE
//
// Checks an export with its viewer's own code or schema, and prints what it holds.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { gunzipSync } from "node:zlib";
import Ajv from "ajv";

const packagePath = (path) => fileURLToPath(new URL(`../node_modules/${path}`, import.meta.url));

function readJson(file) {
  const bytes = readFileSync(file);
  return JSON.parse(new TextDecoder("utf-8", { fatal: true }).decode(file.endsWith(".gz") ? gunzipSync(bytes) : bytes));
}

function readSpeedscope(file) {
  const schema = readJson(packagePath("speedscope/dist/release/file-format-schema.json"));
  const document = readJson(file);
  const ajv = new Ajv();
  assert(ajv.validate(schema, document), ajv.errorsText());
  for (const { samples, weights, endValue } of document.profiles) {
    assert.equal(samples.length, weights.length);
    assert.equal(weights.reduce((sum, weight) => sum + weight, 0), endValue);
    samples.forEach((stack, i) => {
      process.stdout.write(`${stack.map((frame) => document.shared.frames[frame].name).join(";")} ${weights[i]}\n`);
    });
  }
}

// The viewer drops bad rows without a word, so they are looked for here.
function checkFirefoxTables(thread) {
  for (const name of ["samples", "markers", "stackTable", "frameTable", "funcTable", "resourceTable"]) {
    for (const column of Object.values(thread[name]).filter(Array.isArray)) {
      assert.equal(column.length, thread[name].length, name);
    }
  }
  const pointsInto = (column, table) => assert(column.every((row) => row >= 0 && row < table.length));
  pointsInto(thread.samples.stack, thread.stackTable);
  pointsInto(thread.stackTable.frame, thread.frameTable);
  pointsInto(thread.frameTable.func, thread.funcTable);
  pointsInto(thread.funcTable.name, thread.stringArray);
  assert(thread.stackTable.prefix.every((prefix, row) => prefix === null || prefix < row));
}

// `load` gives its daemon half a second to start. On a busy machine it gives up, and the daemon goes on.
async function loadPatiently(run, file) {
  const deadline = Date.now() + 90_000;
  try {
    run("load", file);
    return;
  } catch (error) {
    if (!error.stderr.includes("did not become ready")) throw error;
  }
  for (;;) {
    try {
      run("thread", "list");
      return;
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await setTimeout(500);
    }
  }
}

async function readFirefox(file) {
  readJson(file).threads.forEach(checkFirefoxTables);
  const state = mkdtempSync(join(tmpdir(), "pq"));
  const env = { ...process.env, PROFILER_CLI_NO_SYMBOLICATE: "1", PROFILER_CLI_SESSION_DIR: state };
  const run = (...words) =>
    execFileSync(packagePath(".bin/profiler-cli"), [...words, "--session", "test"], { env, encoding: "utf8", stdio: "pipe" });
  const ask = (...words) => JSON.parse(run(...words, "--json"));
  try {
    await loadPatiently(run, file);
    for (const { threadHandle, name, cpuMs } of ask("thread", "list").threads) {
      const { topFunctionsBySelf } = ask("thread", "samples", "--include-idle", "--thread", threadHandle);
      const times = topFunctionsBySelf.filter((f) => f.selfSamples > 0).map((f) => `${f.name} ${f.selfSamples}`);
      const markers = ask("thread", "markers", "--thread", threadHandle).byType.map((type) => type.markerName);
      process.stdout.write(`${name}: ${times.join(", ")}; CPU ${cpuMs}; markers ${markers.join(", ")}\n`);
    }
  } finally {
    run("stop");
    rmSync(state, { recursive: true, force: true });
  }
}

const [format, file] = process.argv.slice(2);
await ({ firefox: readFirefox, speedscope: readSpeedscope })[format](file);
