import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { attempt, filesInGit, inRoot, read, run, scratch, write } from "./support.js";

const cwd = inRoot("editors/tree-sitter-hls");
const withSyntaxErrors = ["tests/frontend/errors/syntax.hls", "tests/frontend/errors/unfinished.hls"];

/** The files whose trees hold an ERROR or a MISSING node. */
function refused(files) {
    const { stdout } = attempt("tree-sitter", ["parse", "--quiet", "--json-summary", ...files.map(inRoot)], { cwd });
    const trees = JSON.parse(stdout.slice(stdout.search(/^\{/m))).parse_summaries;
    assert.equal(trees.length, files.length);
    return files.filter((_, i) => !trees[i].successful);
}

// `hlsc fmt` only parses, so it reports syntax errors and no others.
const syntaxErrors = (file) => attempt("hlsc", ["fmt", write("copy.hls", read(file))]).stderr.match(/error: .*/g);

test("src/ is what grammar.js generates", () => {
    const copy = path.join(scratch, "generated");
    for (const file of ["grammar.js", "tree-sitter.json"]) cpSync(path.join(cwd, file), path.join(copy, file));
    write("generated/package.json", '{ "type": "module" }');
    run("tree-sitter", ["generate"], { cwd: copy });
    const { status } = attempt("diff", ["-rq", path.join(copy, "src"), path.join(cwd, "src")]);
    assert.equal(status, 0, "run `tree-sitter generate` in editors/tree-sitter-hls");
});

test("the corpus gives its trees", () => {
    assert.match(run("tree-sitter", ["test"], { cwd }), /successful parses: [1-9]\d*; failed parses: 0/);
});

test("every .hls file parses, but for those that hlsc finds syntax errors in", () => {
    assert.deepEqual(refused(filesInGit("*.hls")), withSyntaxErrors);
    for (const file of withSyntaxErrors)
        assert.ok(attempt("hlsc", ["check", inRoot(file)]).stderr.includes(syntaxErrors(file)[0]), file);
});

test("tree-sitter and hlsc agree on each program that lacks one token", () => {
    const text = read("examples/blur.hls").replace(/\/\/.*/g, "");
    const tokens = [...text.matchAll(/\w+|->|\.\.=?|\S/g)].filter((_, i) => i % 2 === 0);
    const files = tokens.map(({ 0: token, index }) =>
        write(`without-${index}.hls`, `${text.slice(0, index)} ${text.slice(index + token.length)}`),
    );
    const expected = files.filter(syntaxErrors);
    assert.ok(expected.length > 0 && expected.length < files.length);
    assert.deepEqual(refused(files), expected);
});
