import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["static/build/", "static/katex/", "**/testdata/", "bin/", "dist/"] },
  js.configs.recommended,
  { rules: { eqeqeq: "error", "prefer-const": "error", "no-var": "error" } },
  { files: ["static/**"], languageOptions: { globals: globals.browser } },
  { files: ["static/worker.js"], languageOptions: { globals: { Go: "readonly", precis: "readonly" } } },
  { files: ["**/*.mjs"], languageOptions: { globals: globals.node } },
];
