// Keeps the interpreter, the compilers, the builtins and the garbage collector busy for some seconds of CPU.
// It then lives on for as long as there is a file named "stay".
import { existsSync } from "node:fs";

function fibonacci(n) {
  return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

function shuffleText(count) {
  const items = Array.from({ length: count }, (_, i) => ({ key: `k${(i * 7919) % count}` }));
  items.sort((a, b) => (a.key < b.key ? -1 : 1));
  return JSON.parse(JSON.stringify(items)).filter((item) => /k\d+5$/.test(item.key)).length;
}

function outerLoop(seconds) {
  while (process.cpuUsage().user < seconds * 1e6) {
    fibonacci(27);
    shuffleText(3000);
  }
}

outerLoop(Number(process.argv[2]));
console.log("done");
const timer = setInterval(() => existsSync("stay") || clearInterval(timer), 20);
