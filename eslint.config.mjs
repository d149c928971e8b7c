import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: [".*/", "runs/", "dist/", "okgin.mjs"] },
  js.configs.recommended,
  {
    languageOptions: { globals: { ...globals.browser, ...globals.node } },
    rules: { eqeqeq: "error", "prefer-const": ["error", { destructuring: "all" }] },
  },
];
