-- This file works alone; with the rest of the plugin, it also brings the :Pi commands.
local has_plugin, plugin = pcall(require, 'pi_lsp.attach')

--- Windows would look in the current folder first, where a repository could supply the program.
local function program()
  if vim.fn.has('win32') == 0 then
    return 'pi-lsp'
  end
  for folder in vim.gsplit(vim.env.PATH or '', ';', { plain = true }) do
    local file = vim.fs.joinpath(folder, 'pi-lsp.exe')
    if folder:match('^%a:[/\\]') and vim.uv.fs_stat(file) then
      return file
    end
  end
  return vim.fs.normalize('~/.local/bin/pi-lsp.exe')
end

---@type vim.lsp.Config
return {
  cmd = { program(), 'serve' },

  root_dir = function(bufnr, on_dir)
    if vim.bo[bufnr].buftype == '' and vim.api.nvim_buf_get_name(bufnr) ~= '' then
      on_dir(vim.fs.root(bufnr, '.git') or vim.fs.root(vim.fn.getcwd(), '.git') or vim.fn.getcwd())
    end
  end,

  -- One server takes every buffer, reports included: it finds the repository from each file.
  reuse_client = function(client, config)
    return client.name == config.name and not client:is_stopped()
  end,

  init_options = {
    delivery = has_plugin and 'result' or 'report',
    previews = has_plugin,
    drafts = has_plugin,
    fileNotices = has_plugin,
    opensBeside = has_plugin,
    commandNames = has_plugin and plugin.command_names or nil,
    emptyFileHasALine = true,
  },
  handlers = has_plugin and plugin.handlers or nil,
  commands = has_plugin and plugin.commands or nil,
  before_init = has_plugin and plugin.setup or nil,
}
