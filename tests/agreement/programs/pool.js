// Three workers, each of which compiles the same function for itself.
import { fork } from "node:child_process";

function crunch(/** @type {number} */ seed) {
  let value = seed;
  for (let step = 0; step < 3e6; step++) value = (Math.imul(value, 31) + step) | 0;
  return value;
}

if (process.argv[2] === "worker") {
  let value = 1;
  const start = process.cpuUsage();
  while (process.cpuUsage(start).user < 300_000) value = crunch(value);
} else {
  for (let worker = 0; worker < 3; worker++) fork(process.argv[1], ["worker"]);
}
