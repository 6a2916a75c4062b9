// The declarative parts of the VS Code extension.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import oniguruma from "vscode-oniguruma";
import textmate from "vscode-textmate";
import { checkHighlights, highlighted } from "./samples.js";
import { filesInGit, inRoot, read, run, write } from "./support.js";

await oniguruma.loadWASM(readFileSync(inRoot("node_modules/vscode-oniguruma/release/onig.wasm")));
const grammar = await new textmate.Registry({
    onigLib: Promise.resolve(oniguruma),
    loadGrammar: async () => JSON.parse(read("editors/vscode/hls.tmLanguage.json")),
}).loadGrammar("source.hls");

/** The innermost scope of each character. */
function scopes(text) {
    let state = textmate.INITIAL;
    return text.split("\n").map((line) => {
        const { tokens, ruleStack } = grammar.tokenizeLine(line, state);
        state = ruleStack;
        return tokens.flatMap((token) => Array(token.endIndex - token.startIndex).fill(token.scopes.at(-1)));
    });
}

test("VS Code's engine gives the scopes", () => {
    checkHighlights(scopes(highlighted), {
        keyword: /^(keyword.control|storage)\./,
        type: /^support.type/,
        boolean: /^constant.language/,
        number: /^constant.numeric/,
        float: /^constant.numeric/,
        string: /^string/,
        escape: /^constant.character.escape/,
        comment: /^comment.(block|line.double-slash)/,
        doc: /^comment.line.documentation/,
        declared: /^entity.name.function.hls/,
        builtin: /^support.function.builtin/,
        directive: /^support.function.directive/,
        member: /^variable.other.member/,
        call: /^entity.name.function.call/,
        plain: /^variable.other.hls/,
    });
});

test("in the examples, only spaces and brackets have no scope", () => {
    for (const file of filesInGit("examples/*.hls")) {
        const text = read(file);
        const names = scopes(text);
        const bare = text
            .split("\n")
            .flatMap((line, row) => line.split("").filter((_, i) => names[row][i] === "source.hls"));
        assert.match(bare.join(""), /^[ ()[\]{}]+$/, file);
    }
});

/** The text of a snippet whose placeholders are all left as they are. */
function expanded(body) {
    let text = [body].flat().join("\n");
    const values = {};
    const placeholder = /\$\{(\d)(?::([^{}]*)|\|([^,|]*).*?\|)\}/g;
    text = text.replace(placeholder, (_, number, value, choice) => (values[number] = value ?? choice));
    return text.replace(/\$(\d)/g, (_, number) => values[number] ?? "");
}

const algorithm = (statements, value = "src(x, y)") => `algorithm name(src: f32[x, y]) -> (dst: f32[x, y]) {
    func total(bin): f32 = 0;\n${statements}\n    func dst(x, y) = ${value};\n}\n`;

function inProgram(code) {
    if (code.startsWith("algorithm")) return code;
    if (/^(schedule|fn|extern|import)/.test(code)) return algorithm("") + code;
    return /[;}]$/.test(code) ? algorithm(code) : algorithm("", code);
}

for (const [name, { body }] of Object.entries(JSON.parse(read("editors/vscode/snippets.json"))))
    test(`the snippet "${name}" compiles`, () => {
        const code = expanded(body);
        const target = code.includes("for cuda") ? "cuda" : "cpu";
        run("hlsc", ["check", write("snippet.hls", inProgram(code)), "-target", target]);
    });

test("the patterns for Enter tell lines apart", () => {
    const { indentationRules: rules, onEnterRules } = JSON.parse(read("editors/vscode/language-configuration.json"));
    const lines = ["fn f() { // why", "g(", "// {", "func f(x) =", "// a =", ") {", "}", "  /// doc", "//// rule"];
    const matching = (pattern) => lines.filter((line) => new RegExp(pattern).test(line));
    assert.deepEqual(matching(rules.increaseIndentPattern), ["fn f() { // why", "g(", ") {"]);
    assert.deepEqual(matching(rules.decreaseIndentPattern), [") {", "}"]);
    assert.deepEqual(matching(rules.indentNextLinePattern), ["func f(x) ="]);
    assert.deepEqual(matching(onEnterRules.find(({ action }) => action.appendText === "/// ").beforeText), [
        "  /// doc",
    ]);
});
