// The code in the .vsix, with a stand-in for VS Code.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import { test } from "node:test";
import { compileFunction } from "node:vm";
import { fakeVscode } from "./fake-vscode.js";
import { faulty } from "./samples.js";
import { eventually, inRoot, read, run, scratch, write } from "./support.js";

run(inRoot("editors/vscode/package"), []);
run("unzip", ["-q", inRoot("build/hls.vsix")]);
const packaged = (file) => path.join(scratch, "extension", file);
const { main, contributes } = JSON.parse(read(packaged("package.json")));

async function activate(t, settings) {
    const editor = fakeVscode(scratch, settings);
    const module = {};
    const require = (name) => (name === "vscode" ? editor.vscode : createRequire(packaged(main))(name));
    compileFunction(read(packaged(main)), ["module", "require"])(module, require);
    t.after(module.exports.deactivate);
    await module.exports.activate({ subscriptions: [] });
    return editor;
}

function open(editor, name, text) {
    const uri = { scheme: "file", fsPath: write(name, "") };
    const save = async () => Boolean(write(name, text));
    editor.vscode.window.activeTextEditor = { document: { languageId: "hls", uri, isDirty: true, save } };
}

test("the .vsix holds each file that its manifest names, and the licences", () => {
    const named = read(packaged("package.json")).match(/(?<=")\.\/[^"]+/g);
    assert.equal(named.length, 4);
    for (const file of [...named, "LICENSE.txt"]) assert.ok(existsSync(packaged(file)), file);
    assert.match(read(packaged("ThirdPartyNotices.txt")), /==== vscode-languageclient\n\n.*Copyright/);
});

test("a missing hlsc gets one message that names the setting, and the commands are still there", async (t) => {
    const { seen } = await activate(t, { path: "no-such-hlsc" });
    assert.equal(seen.errors.length, 1);
    assert.match(seen.errors[0], /"no-such-hlsc" was not found.*hlsc\.path/);
    assert.deepEqual(
        Object.keys(seen.commands),
        contributes.commands.map(({ command }) => command),
    );
});

test("hlsc lsp starts with the settings, and again when they change", async (t) => {
    const recorder = '#!/bin/bash\n[ "$*" = lsp ] || exec hlsc "$@"\nexec hlsc lsp < <(tee -a "$0.input")\n';
    const input = `${write("my tools/hlsc", recorder, { mode: 0o755 })}.input`;
    const { seen, set } = await activate(t, { path: "my tools/hlsc", includePaths: ["library"], defines: { n: 1 } });
    await set("defines", { n: "2" });

    const options = (n) => ({ includePaths: [path.join(scratch, "library")], defines: { n } });
    await eventually(() => {
        const sent = read(input)
            .split(/Content-Length: \d+\r\n\r\n/)
            .slice(1)
            .map((text) => JSON.parse(text));
        const methods = sent.map(({ method }) => method).filter((method) => method && !method.includes("/"));
        assert.deepEqual(methods, ["initialize", "initialized", "shutdown", "exit", "initialize", "initialized"]);
        assert.deepEqual(
            sent.flatMap(({ params }) => params?.initializationOptions ?? []),
            ["1", "2"].map(options),
        );
    });
    assert.deepEqual([...seen.errors, ...seen.log], []);
});

test("explain saves the file and shows its page, whatever the file is called", async (t) => {
    write("library/sizes.hls", "const size = 1;\n");
    const editor = await activate(t, { includePaths: ["${workspaceFolder}/library"], defines: { size: "2" } });
    const name = "it's $(a) b.hls";
    open(
        editor,
        name,
        `import "sizes.hls";\nalgorithm doubling(src: u8[x]) -> (dst: u8[x]) {
        require size == 2, "not overridden";\n func dst(x) = size * src(x);\n}\n`,
    );
    for (const command of ["Cpu", "Cuda", "Cpu"]) await editor.seen.commands[`hlsc.explain${command}`]();

    assert.deepEqual(editor.seen.errors, []);
    assert.deepEqual(
        editor.seen.panels.map(({ title }) => title),
        [`${name} for cpu`, `${name} for cuda`],
    );
    const [cpu, cuda] = editor.seen.panels.map(({ webview }) => webview.html);
    assert.match(cpu, /^<!doctype html>.*doubling/is);
    assert.notEqual(cpu, cuda);
});

test("explain reports the program's first error, and shows no page", async (t) => {
    const editor = await activate(t, {});
    open(editor, "faulty.hls", faulty);
    await editor.seen.commands["hlsc.explainCpu"]();
    assert.match(editor.seen.errors.join("\n"), /^hlsc explain failed: .*faulty.hls:2:19: error: .*`nothing`$/);
    assert.deepEqual(editor.seen.panels, []);
});
