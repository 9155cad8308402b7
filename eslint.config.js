// `cargo xtask lint` installs ESLint and runs it with this.
"use strict";

const { configs } = require("@eslint/js");

const NODE_GLOBALS = [
  "__dirname",
  "AbortController",
  "AbortSignal",
  "Buffer",
  "fetch",
  "performance",
  "process",
  "setTimeout",
  "URL",
  "WebAssembly",
];

module.exports = [
  configs.recommended,
  {
    languageOptions: {
      sourceType: "commonjs",
      globals: { console: "readonly", isRunning: "readonly", main: "readonly", native: "readonly" },
    },
    linterOptions: { reportUnusedDisableDirectives: "error" },
    rules: {
      // Files that supply or capture a global declare a name of the same spelling.
      "no-redeclare": ["error", { builtinGlobals: false }],
      "no-unused-vars": ["error", { argsIgnorePattern: "^_" }],
      "no-var": "error",
      "prefer-const": ["error", { destructuring: "all" }],
    },
  },
  { files: ["**/*.mjs"], languageOptions: { sourceType: "module" } },
  {
    files: ["crates/runpen-node/**", "tests/bench/*.js"],
    languageOptions: {
      globals: Object.fromEntries(NODE_GLOBALS.map((name) => [name, "readonly"])),
    },
  },
];
