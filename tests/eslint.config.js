// scripts/lint runs ESLint from the repository's root, which the patterns here are relative to.
import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  { rules: { eqeqeq: "error", "no-eval": "error", "no-var": "error", "prefer-const": "error" } },
  { files: ["collector/**"], languageOptions: { globals: globals.browser } },
  // Browser tests hand functions to the page.
  { files: ["tests/**", "scripts/**"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
