-- Builds the tree-sitter parser into Neovim's cache, once for each version of its source.
local M = {}

---@param source string
---@param library string
---@return string? failure
local function build(source, library)
  local compiler = vim.env.CC or 'cc'
  if vim.fn.executable(compiler) == 0 then
    return ('there is no `%s`'):format(compiler)
  end
  vim.fn.mkdir(vim.fs.dirname(library), 'p')
  -- Another Neovim must not load half a file.
  local partial = library .. '.' .. vim.fn.getpid()
  local result = vim.system({ compiler, '-O1', '-shared', '-fPIC', source, '-o', partial }):wait()
  if result.code ~= 0 then
    return result.stderr
  end
  return select(2, vim.uv.fs_rename(partial, library))
end

---@param source string the path of parser.c
---@return boolean is_loaded
function M.load(source)
  local version = vim.fn.sha256(table.concat(vim.fn.readfile(source), '\n')):sub(1, 16)
  local library = ('%s/hls/parser-%s.so'):format(vim.fn.stdpath('cache'), version)
  local failure = not vim.uv.fs_stat(library) and build(source, library)
  if failure then
    vim.notify_once("hls: using Vim's highlighting, as the parser cannot be built: " .. failure, vim.log.levels.WARN)
    return false
  end
  return vim.treesitter.language.add('hls', { path = library }) == true
end

return M
