import { readdirSync } from "node:fs";
import { browserName } from "./browser.js";

// Its recordings take long and are not kept, and comparison_tests.js opens the same page.
const leftOut = browserName === "firefox" && !process.env.PAGE_ALL ? ["recorded_comparison_tests.js"] : [];
const files = readdirSync(new URL(".", import.meta.url)).filter(
  (file) => file.endsWith("_tests.js") && !leftOut.includes(file),
);

// As one module: between two imports the runner could find no test left, and close the browser.
const imports = files.sort().map((file) => `import ${JSON.stringify(new URL(file, import.meta.url))};`);
await import(`data:text/javascript,${encodeURIComponent(imports.join(""))}`);
