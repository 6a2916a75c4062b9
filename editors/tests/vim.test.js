import assert from "node:assert/strict";
import { test } from "node:test";
import { blockComment, checkHighlights, faulty, flattened, highlighted, indented } from "./samples.js";
import { inRoot, read, run, write } from "./support.js";

const vimrc = write("vimrc", "set nocompatible encoding=utf-8\nfiletype plugin indent on\nsyntax on\n");
run("mkdir", ["-p", ".vim/pack/hlsc/start"]);
run("ln", ["-s", inRoot("editors/vim"), ".vim/pack/hlsc/start/hls"]);

/** Opens the text, runs the commands, and returns the value of the expression. */
function vim(text, commands, expression = 'join(getline(1, \'$\'), "\\n") . "\\n"', name = "sample.hls") {
    const result = write("result.json", "");
    const script = write(
        "script.vim",
        `${commands}\ncall writefile([json_encode(${expression})], 'result.json')\nqall!`,
    );
    run("vim", [
        "-es",
        "-V1",
        "-n",
        "-i",
        "NONE",
        "--cmd",
        "packloadall",
        "-u",
        vimrc,
        write(name, text),
        "-S",
        script,
    ]);
    return JSON.parse(read(result));
}

test("Vim highlights", () => {
    const name = "synIDattr(synID(row + 1, column + 1, 1), 'name')";
    const names = vim(
        highlighted,
        "",
        `map(getline(1, '$'), {row, line -> map(range(len(line)), {column -> ${name}})})`,
    );
    checkHighlights(names, {
        keyword: /^hls(Keyword|Modifier|Conditional|Repeat|Statement|Include)$/,
        type: /^hlsType$/,
        boolean: /^hlsBoolean$/,
        number: /^hlsNumber$/,
        float: /^hlsFloat$/,
        string: /^hlsString$/,
        escape: /^hlsEscape$/,
        comment: /^hlsComment$/,
        doc: /^hlsDocComment$/,
        declared: /^hlsDeclared$/,
        builtin: /^hlsBuiltin$/,
        directive: /^hlsDirective$/,
        member: /^hlsMember$/,
        call: /^$/,
        plain: /^$/,
    });
});

test("Vim indents", () => {
    for (const text of [indented, blockComment, read("examples/camera_pipe.hls"), read("examples/lens_blur.hls")])
        assert.equal(vim(flattened(text), "normal! gg=G"), text);
});

test("Vim indents and continues comments while typing", () => {
    const typed = String.raw`execute "normal! ifn f() {\rlet a =\r1;\r/// One\rtwo\r\<C-U>return a;\r}"`;
    assert.equal(vim("", typed), "fn f() {\n    let a =\n        1;\n    /// One\n    /// two\n    return a;\n}\n");
});

test("Vim's :make lists the errors, whatever the file is called", () => {
    const list = "map(getqflist(), {_, e -> [fnamemodify(bufname(e.bufnr), ':t'), e.lnum, e.col, e.type]})";
    assert.deepEqual(vim(faulty, "silent make", list, "it's a; b.hls"), [["it's a; b.hls", 2, 19, "e"]]);
});
