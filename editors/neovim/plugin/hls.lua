local editors = vim.fn.fnamemodify(vim.fn.resolve(debug.getinfo(1, 'S').source:sub(2)), ':p:h:h:h')

-- Vim's files give the options and the indentation, and the highlighting where the parser cannot be built.
vim.opt.runtimepath:append(editors .. '/vim')
vim.filetype.add({ extension = { hls = 'hls' } })

if vim.fn.has('nvim-0.11') == 0 then
  return
end

vim.lsp.enable('hlsc')

vim.api.nvim_create_autocmd('FileType', {
  group = vim.api.nvim_create_augroup('hls', {}),
  pattern = 'hls',
  callback = function(event)
    if require('hls.parser').load(editors .. '/tree-sitter-hls/src/parser.c') then
      vim.treesitter.start(event.buf, 'hls')
      vim.wo[0][0].foldexpr = 'v:lua.vim.treesitter.foldexpr()'
    end
  end,
})
