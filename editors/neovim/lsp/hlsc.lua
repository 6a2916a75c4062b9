---@type vim.lsp.Config
return {
  cmd = { 'hlsc', 'lsp' },
  filetypes = { 'hls' },
  root_markers = { '.git' },
}
