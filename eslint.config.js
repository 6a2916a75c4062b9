import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import globals from "globals";
import typescript from "typescript-eslint";

const inBrowser = ["compiler/**/*.js"];
const treeSitterWords = "alias choice field grammar optional prec repeat repeat1 reserved seq token".split(" ");

export default defineConfig(
    { ignores: ["build/", "build-*/"] },
    js.configs.recommended,
    { rules: { eqeqeq: "error", "no-var": "error", "prefer-const": "error" } },
    { ignores: inBrowser, languageOptions: { globals: globals.node } },
    // A test of a page runs in Node, and sends functions to the browser.
    { files: [...inBrowser, "tests/page/**"], languageOptions: { globals: globals.browser } },
    {
        files: ["editors/tree-sitter-hls/grammar.js"],
        languageOptions: { globals: Object.fromEntries(treeSitterWords.map((word) => [word, "readonly"])) },
    },
    {
        files: ["**/*.ts"],
        extends: [typescript.configs.strictTypeChecked],
        languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: import.meta.dirname } },
    },
);
