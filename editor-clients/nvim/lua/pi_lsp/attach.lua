-- Ties the plugin to Neovim: user commands, autocommands and the client's handlers.
local M = {}

local function define_commands()
  for name, spec in pairs(require('pi_lsp.commands')) do
    vim.api.nvim_create_user_command(name, spec.run, {
      desc = spec.desc,
      nargs = '*',
      bang = spec.bang,
      range = spec.range,
      complete = function(lead, line)
        return require('pi_lsp.arguments').complete(spec, lead, line)
      end,
    })
  end
end

function M.setup()
  define_commands()
  local group = vim.api.nvim_create_augroup('pi_lsp', {})
  vim.api.nvim_create_autocmd('LspProgress', {
    group = group,
    callback = function(event)
      require('pi_lsp.progress').update(event.data.client_id, event.data.params)
    end,
  })
  -- vim.lsp.enable waits for a filetype, which scripts and notes may never get.
  vim.api.nvim_create_autocmd({ 'BufReadPost', 'BufNewFile' }, {
    group = group,
    callback = vim.schedule_wrap(function(event)
      local client = require('pi_lsp.client').running()
      local plain = vim.api.nvim_buf_is_loaded(event.buf)
        and vim.bo[event.buf].filetype == ''
        and vim.bo[event.buf].buftype == ''
      if client and plain and not client.config.filetypes then
        vim.lsp.buf_attach_client(event.buf, client.id)
      end
    end),
  })
end

--- Neovim checks only the first file's version, and reports success when it skips an edit.
local function apply_edit(_, params, ctx)
  local client = assert(vim.lsp.get_client_by_id(ctx.client_id))
  local buffers = {}
  for _, change in ipairs(params.edit.documentChanges) do
    local target = change.textDocument
    if target then
      local buffer = vim.uri_to_bufnr(target.uri)
      local stale = vim.bo[buffer].modified
      if type(target.version) == 'number' then
        stale = vim.lsp.util.buf_versions[buffer] ~= target.version
      end
      if stale then
        local reason = vim.uri_to_fname(target.uri) .. ' changed meanwhile'
        return { applied = false, failureReason = reason }
      end
      table.insert(buffers, buffer)
    end
  end
  local function end_undo_steps()
    for _, buffer in ipairs(vim.tbl_filter(vim.api.nvim_buf_is_loaded, buffers)) do
      vim.api.nvim_buf_call(buffer, function()
        vim.go.undolevels = vim.go.undolevels
      end)
    end
  end
  end_undo_steps()
  local applied, reason =
    pcall(vim.lsp.util.apply_workspace_edit, params.edit, client.offset_encoding)
  end_undo_steps()
  for _, buffer in ipairs(buffers) do
    vim.lsp.buf_attach_client(buffer, client.id)
  end
  return { applied = applied, failureReason = reason }
end

M.handlers = {
  ['workspace/applyEdit'] = apply_edit,
  ['pi/preview'] = function(_, params)
    require('pi_lsp.client').preview(params)
  end,
}

--- Code actions that have a better form here than a report.
M.commands = {
  ['pi.explore'] = function(command)
    require('pi_lsp.explore').run(vim.tbl_extend('force', command.arguments[1], { delivery = 'result' }))
  end,
}

return M
