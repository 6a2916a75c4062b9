// Helix has no batch mode, so it runs in a tmux of the test's own.
import assert from "node:assert/strict";
import path from "node:path";
import { afterEach, test } from "node:test";
import { checkHighlights, faulty, highlighted, indented } from "./samples.js";
import { attempt, env, eventually, inRoot, read, run, scratch, write } from "./support.js";

run(inRoot("editors/helix/install"), []);

// In this theme, a colour's blue is the number of its scope.
const scopes = ["", ...new Set(read("editors/helix/queries/hls/highlights.scm").match(/(?<=@)[\w.]+/g))];
const colour = (scope, i) => `"${scope || "ui.text"}" = "#0101${i.toString(16).padStart(2, "0")}"\n`;
write("CONFIG/helix/themes/numbered.toml", `${scopes.map(colour).join("")}"ui.selection" = {}\n`);
const settings = `theme = "numbered"
[editor]
true-color = true
gutters = []
auto-pairs = false
auto-completion = false
continue-comments = false
indent-heuristic = "tree-sitter"
`;
write("CONFIG/helix/config.toml", settings);

let session = 0;
const socket = () => ["-u", "-f", "/dev/null", "-S", path.join(scratch, `tmux-${session}`)];
const tmux = (...words) => run("tmux", [...socket(), ...words]);
const screen = () => tmux("capture-pane", "-p");
afterEach(() => attempt("tmux", [...socket(), "kill-server"]));

async function open(text) {
    ++session;
    write("sample.hls", text);
    tmux("new-session", "-d", "-x", "130", "-y", "70", "hx", "sample.hls");
    await eventually(() => assert.match(screen(), /NOR +.*sample.hls/));
}

/** Types the keys, where \x1b is Escape, and waits for the saved file to be as expected. */
async function type(keys, expected) {
    // This is how Helix can tell Escape from Alt when another key follows at once.
    tmux("send-keys", "-l", `${keys.replaceAll("\x1b", "\x1b[27u")}:write\r`);
    await eventually(() => assert.equal(read(path.join(scratch, "sample.hls")), expected));
}

test("installing twice leaves one entry, and Helix finds every part", () => {
    run(inRoot("editors/helix/install"), []);
    assert.equal(read(`${env.XDG_CONFIG_HOME}/helix/languages.toml`).match(/\[\[language\]\]/g).length, 1);
    const health = run("hx", ["--health", "hls"]);
    for (const part of ["parser", "Highlight queries", "Textobject queries", "Indent queries"])
        assert.match(health, new RegExp(`${part}: .*✓`));
    assert.match(health, /✓.*hlsc/);
});

test("Helix highlights", async () => {
    await open(highlighted);
    await eventually(() => {
        let scope = "";
        const names = tmux("capture-pane", "-p", "-e")
            .split("\n")
            .map((line) =>
                line.split("\x1b").flatMap((part, i) => {
                    const [, style, text] = i === 0 ? ["", "", part] : /^\[([\d;:]*)m(.*)/.exec(part);
                    scope = scopes[/^38;2;1;1;(\d+)/.exec(style)?.[1]] ?? scope;
                    return [...text].map(() => scope);
                }),
            );
        checkHighlights(names, {
            keyword: /^keyword/,
            type: /^type.builtin$/,
            boolean: /^constant.builtin.boolean$/,
            number: /^constant.numeric.integer$/,
            float: /^constant.numeric.float$/,
            string: /^string$/,
            escape: /^constant.character.escape$/,
            comment: /^comment.(line|block)$/,
            doc: /^comment.line.documentation$/,
            declared: /^function$/,
            builtin: /^function.builtin$/,
            directive: /^function.method$/,
            member: /^variable.other.member$/,
            call: /^function$/,
            plain: /^variable$/,
        });
    });
});

test("Helix indents each line as it is broken off", async () => {
    const text = indented.replace(/^ *\/\/.*\n| \/\/ \{$/gm, "").replaceAll("\n\n", "\n");
    // Each line's end is marked by a comment, which is found and replaced with Enter.
    await open(`${text.trimEnd().replace(/\n */g, " /**/")}\n`);
    const breaks = text.trimEnd().split("\n").length - 1;
    await type(`/\\/\\*\\*\\/\rc\r\x1b${"nc\r\x1b".repeat(breaks - 1)}`, text);
});

test("Helix indents a line opened after a statement", async () => {
    await open("fn f() {\n    let a = 1 + 2;\n}\n");
    await type("olet z = 0;\x1bjoreturn a;\x1b", "fn f() {\n    let z = 0;\n    let a = 1 + 2;\n    return a;\n}\n");
});

test("Helix indents a statement that is still being typed", async () => {
    await open("fn f() {\n    return 0;\n}\n");
    await type(
        "ofunc g(x) =\rx;\rlet a = 1;\x1b",
        "fn f() {\n    func g(x) =\n        x;\n    let a = 1;\n    return 0;\n}\n",
    );
});

test("Helix selects a fn's value and an argument", async () => {
    await open("fn f(a) = a + 1;\nconst c = g(2 * 3, 4);\n");
    await type("f+;mifc0\x1b/3\rmiac9\x1b", "fn f(a) = 0;\nconst c = g(9, 4);\n");
});

test("Helix shows an error from hlsc lsp, and formats with it", async () => {
    await open(faulty.replace("    func", "func"));
    await eventually(() => assert.match(screen(), /● 1/));
    tmux("send-keys", "-l", ":format\r");
    await eventually(() => assert.match(screen(), /^ {4}func dst/m));
});
