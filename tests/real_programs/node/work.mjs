// Computes in the main thread, a worker, the thread pool and a child process.
import { execFileSync } from "node:child_process";
import { pbkdf2 } from "node:crypto";
import { once } from "node:events";
import { promisify } from "node:util";
import { Worker, isMainThread, parentPort } from "node:worker_threads";

function churn() {
  let length = 0;
  for (let i = 0; i < 100000; i++) length += JSON.stringify({ i, list: [i, `${i}`] }).length;
  return length;
}

if (isMainThread) {
  const fromWorker = once(new Worker(new URL(import.meta.url)), "message");
  const key = promisify(pbkdf2)("password", "salt", 50000, 8, "sha256");
  console.log(churn(), await fromWorker, (await key).toString("hex"), `${execFileSync("echo", ["child"])}`);
} else {
  parentPort.postMessage(churn());
}
