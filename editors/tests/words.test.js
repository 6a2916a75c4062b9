// Each grammar's lists of words are the compiler's.
import assert from "node:assert/strict";
import { test } from "node:test";
import { attempt, filesInGit, read, write } from "./support.js";

const captures = (text, pattern) => [...text.matchAll(pattern)].map((found) => found[1]);
const sorted = (words) => [...new Set(words)].sort();
/** The words in the first group of each match. */
const wordsIn = (text, pattern) => captures(text, pattern).flatMap((list) => list.match(/\w+/g) ?? []);

const lexer = read("grammar/lexer.re");
const compiler = {
    keywords: captures(lexer, /^ *"([a-z]\w*)" \{ return Token::\w+; \}/gm),
    types: captures(lexer, /^ *(.*) \{ return Token::TYPE; \}/gm)[0]
        .replace(/\[(\w+)\] \((.*?)\)/, (_, letters, widths) =>
            [...letters].map((letter) => widths.replace(/\d+/g, `${letter}$&`)).join(" "),
        )
        .match(/\w+/g),
    directives: ["update", ...captures(read("compiler/ir/directive.cpp"), /^ +\{\w+, \w+, "(\w+)"/gm)],
    // A name that starts with `_` is private to the standard library.
    builtins: [
        ...captures(read("compiler/elaborate/builtins.cpp"), /^ +\{"([a-z]\w*)", /gm),
        ...filesInGit(":(glob)stdlib/*.hls").flatMap((file) => captures(read(file), /^fn ([a-z]\w*)/gm)),
    ],
};

const query = (text) => ({
    // `true` and `false` are the node `boolean`.
    keywords: ["true", "false", ...wordsIn(text, /^(.*) @keyword/gm).filter((word) => word !== "conditional")],
    directives: wordsIn(text, /#any-of\? @function\.method\S*([^)]*)/g),
    builtins: wordsIn(text, /#any-of\? @function\.builtin([^)]*)/g),
});

const readers = {
    "editors/vscode/hls.tmLanguage.json": (text) => {
        const { keyword, type, directive, builtin } = JSON.parse(text).repository;
        const words = (rule) => wordsIn(rule.match, /\\b\(([\w|]*)\)/g);
        return {
            keywords: keyword.patterns.flatMap(words),
            types: words(type),
            directives: words(directive),
            builtins: words(builtin),
        };
    },
    "editors/tree-sitter-hls/grammar.js": (text) => ({
        keywords: wordsIn(text, /const keywords = `([^`]*)/g),
        types: wordsIn(text, /const types = `([^`]*)/g),
    }),
    "editors/neovim/queries/hls/highlights.scm": query,
    "editors/helix/queries/hls/highlights.scm": query,
    "editors/vim/syntax/hls.vim": (text) => ({
        keywords: wordsIn(text, /^syntax keyword hls(?!Type|Todo)\w+ (.*?)(?: nextgroup.*)?$/gm),
        types: wordsIn(text, /^syntax keyword hlsType (.*)/gm),
        directives: wordsIn(text, /let s:directives = '([^']*)/g),
        builtins: wordsIn(text, /let s:builtins = '([^']*)/g),
    }),
    "editors/emacs/hls-mode.el": (text) => {
        const words = (name) => wordsIn(text, new RegExp(`defconst hls--${name}\\s+'\\(([^)]*)`, "g"));
        return {
            keywords: words("(?:keywords|booleans)"),
            types: words("types"),
            directives: words("directives"),
            builtins: words("builtins"),
        };
    },
};

for (const [file, reader] of Object.entries(readers))
    test(`${file} has the compiler's words`, () => {
        const differences = Object.entries(reader(read(file))).flatMap(([kind, words]) => [
            ...compiler[kind].filter((word) => !words.includes(word)).map((word) => `add \`${word}\` to its ${kind}`),
            ...words
                .filter((word) => !compiler[kind].includes(word))
                .map((word) => `drop \`${word}\` from its ${kind}`),
        ]);
        assert.deepEqual(differences, []);
    });

test("hlsc reserves the words that were read from its lexer", () => {
    const words = sorted([...compiler.keywords, ...compiler.types]);
    const file = write("reserved.hls", words.map((word) => `const ${word} = 1;\n`).join(""));
    assert.deepEqual(captures(attempt("hlsc", ["check", file]).stderr, /`(\w+)` is reserved/g), words);
});
