import assert from "node:assert/strict";
import { test } from "node:test";
import { checkHighlights, flattened, highlighted, indented } from "./samples.js";
import { env, inRoot, read, run, scratch, write } from "./support.js";

const prelude = `
local function text() return table.concat(vim.api.nvim_buf_get_lines(0, 0, -1, true), '\\n') .. '\\n' end
local function await(condition) assert(vim.wait(15000, condition, 10), 'timed out') end
local function await_server() await(function() return #vim.lsp.get_clients({ bufnr = 0 }) > 0 end) end
`;

/** Opens the source with the shipped plugin, runs the Lua, and returns what that does. */
function neovim(source, lua, { config = "", variables = {} } = {}) {
    const init = write("init.lua", `vim.opt.runtimepath:append(vim.env.PLUGIN)\n${config}`);
    const result = write("result.json", "");
    const main = `vim.fn.writefile({ vim.json.encode((function() ${lua} end)()) }, 'result.json')`;
    const script = write("script.lua", prelude + main);
    run("nvim", ["--headless", "-n", "-i", "NONE", "-u", init, write("sample.hls", source), "-l", script], {
        env: { ...env, PLUGIN: inRoot("editors/neovim"), ...variables },
    });
    return JSON.parse(read(result));
}

test("Neovim builds the parser and highlights with it", () => {
    const names = neovim(
        highlighted,
        `vim.treesitter.get_parser():parse()
        local names = {}
        for row, line in ipairs(vim.api.nvim_buf_get_lines(0, 0, -1, true)) do
          names[row] = {}
          for column = 1, #line do
            names[row][column] = ''
            for _, found in ipairs(vim.treesitter.get_captures_at_pos(0, row - 1, column - 1)) do
              if found.capture ~= 'spell' then names[row][column] = found.capture end
            end
          end
        end
        return names`,
    );
    checkHighlights(names, {
        keyword: /^keyword/,
        type: /^type.builtin$/,
        boolean: /^boolean$/,
        number: /^number$/,
        float: /^number.float$/,
        string: /^string$/,
        escape: /^string.escape$/,
        comment: /^comment$/,
        doc: /^comment.documentation$/,
        declared: /^function$/,
        builtin: /^function.builtin$/,
        directive: /^function.method.call$/,
        member: /^variable.member$/,
        call: /^function.call$/,
        plain: /^variable$/,
    });
});

test("the highlight query uses only captures that Neovim documents", () => {
    const unknown = `local manual = table.concat(vim.fn.readfile(vim.env.VIMRUNTIME .. '/doc/treesitter.txt'), '\\n')
        return vim.tbl_filter(function(name) return not manual:find('@' .. vim.pesc(name) .. '%s') end,
                              vim.treesitter.query.get('hls', 'highlights').captures)`;
    assert.deepEqual(neovim("", unknown), []);
});

test("with no C compiler, Neovim highlights with Vim's file", () => {
    const variables = { CC: "no-such-compiler", XDG_CACHE_HOME: `${scratch}/empty` };
    const name = "return vim.fn.synIDattr(vim.fn.synID(1, 1, 1), 'name')";
    assert.equal(neovim("const a = 1;", name, { variables }), "hlsKeyword");
});

test("Neovim folds", () => {
    const source = "fn f() {\n    for i in 0..2 {\n        g(i);\n    }\n}\n\nconst a = 1;\n";
    const levels = `vim.treesitter.get_parser():parse()
        vim.wo.foldmethod = 'expr'
        await(function() return vim.fn.foldlevel(1) > 0 end)
        return vim.tbl_map(vim.fn.foldlevel, vim.fn.range(1, 7))`;
    assert.deepEqual(neovim(source, levels), [1, 2, 2, 2, 1, 0, 0]);
});

test("Neovim indents while tree-sitter highlights", () => {
    assert.equal(neovim(flattened(indented), "vim.cmd('normal! gg=G') return text()"), indented);
});

test("the query for nvim-treesitter's indentation captures what spans lines", () => {
    const captured = `local query, found = vim.treesitter.query.get('hls', 'indents'), {}
        for id, node in query:iter_captures(vim.treesitter.get_parser():parse()[1]:root(), 0) do
          if node:start() ~= node:end_() or node:type() == '}' then
            table.insert(found, node:type() .. ' ' .. query.captures[id])
          end
        end
        return found`;
    assert.deepEqual(neovim("fn f() {\n    fn g() =\n        1;\n}\n", captured), [
        "block indent.begin",
        "function indent.begin",
        "} indent.branch",
        "} indent.end",
    ]);
});

const blur = (schedule) => `algorithm blur(src: f32[x, y]) -> (dst: f32[x, y]) {
    func rows(x, y) = src(x - 1, y) + src(x + 1, y);
    func dst(x, y) = rows(x, y - 1) + rows(x, y + 1);
}

schedule blur for cpu {
    ${schedule}
}
`;

test("hlsc lsp: an error lands on its word after non-ASCII text, and goes once it is mended", () => {
    const source = blur("/* é 😀 ← */ absent.compute_root();");
    const marked = `await(function() return #vim.diagnostic.get(0) > 0 end)
        local all = vim.diagnostic.get(0)
        local range = { all[1].lnum, all[1].col, all[1].end_lnum, all[1].end_col }
        local word = vim.api.nvim_buf_get_text(0, range[1], range[2], range[3], range[4], {})[1]
        vim.api.nvim_buf_set_text(0, range[1], range[2], range[3], range[4], { 'rows' })
        await(function() return #vim.diagnostic.get(0) == 0 end)
        return { #all, word }`;
    // Neovim offers UTF-8, but most editors have only UTF-16.
    const only16 = "vim.lsp.config('hlsc', { capabilities = { general = { positionEncodings = { 'utf-16' } } } })";
    for (const config of ["", only16]) assert.deepEqual(neovim(source, marked, { config }), [1, "absent"]);
});

test("hlsc lsp: completion in a directive lists the loops that the func has by then", () => {
    const labels = `await_server()
        vim.api.nvim_buf_set_lines(0, 6, 7, true, { '    dst.split(y, yo, yi, 8).vectorize(' })
        local place = { textDocument = vim.lsp.util.make_text_document_params(),
                        position = { line = 6, character = #vim.fn.getline(7) } }
        local client = vim.lsp.get_clients()[1]
        local reply = client:request_sync('textDocument/completion', place, 15000, vim.fn.bufnr()).result
        return vim.tbl_map(function(item) return item.label end, reply.items or reply)`;
    assert.deepEqual(neovim(blur(""), labels).sort(), ["x", "yi", "yo"]);
});

test("hlsc lsp: renaming a func changes the schedule too", () => {
    const source = blur("rows.compute_at(dst, y);");
    const renamed = `await_server()
        vim.fn.search('rows')
        vim.lsp.buf.rename('across')
        await(function() return vim.bo.modified end)
        return text()`;
    assert.equal(neovim(source, renamed), source.replaceAll("rows", "across"));
});

test("hlsc lsp: formatting", () => {
    const source = blur("/* 😀 */ rows.compute_at(dst, y);");
    const formatted = "await_server() vim.lsp.buf.format({ timeout_ms = 15000 }) return text()";
    const tidy = neovim(source, formatted);
    assert.match(tidy, /^ {4}func rows\(x, y\) = src\(x - 1, y\)/m);
    assert.equal(neovim(flattened(source).replaceAll(", ", ","), formatted), tidy);
});

test("hlsc lsp: init_options give the folders for imports, and override a const", () => {
    write("library/sizes.hls", "const size = 1;\n");
    const source = `import "sizes.hls";\nalgorithm f(src: u8[x]) -> (dst: u8[x]) {
    require size != 2, "it was overridden";\n    func dst(x) = src(x);\n}\n`;
    const config = `vim.lsp.config('hlsc', {
        init_options = { includePaths = { vim.fs.abspath('library') }, defines = { size = '2' } } })`;
    const message = "await(function() return #vim.diagnostic.get(0) > 0 end) return vim.diagnostic.get(0)[1].message";
    assert.match(neovim(source, message, { config }), /it was overridden/);
});
