-- Brings the server's writes into buffers: its edits, and the files that it has written to disk.
local M = {}

--- Shows the disk's text in a buffer that has no unsaved change. It can be undone.
local function reload(buffer)
  if not vim.api.nvim_buf_is_loaded(buffer) or vim.bo[buffer].modified then
    return
  elseif vim.uv.fs_stat(vim.api.nvim_buf_get_name(buffer)) then
    pcall(vim.api.nvim_buf_call, buffer, function()
      vim.cmd('silent edit')
    end)
  elseif #vim.fn.win_findbuf(buffer) == 0 then
    vim.api.nvim_buf_delete(buffer, {})
  end
end

--- The loaded buffer for a URI, if there is one.
local function find(uri)
  local path = vim.uri_to_fname(uri)
  return vim.fn.bufloaded(path) == 1 and vim.fn.bufadd(path) or nil
end

--- In Insert mode the mode's name would hide the message, so the latest is shown again afterwards.
local function announce(message)
  local notify = require('pi_lsp.client').notify
  notify(message)
  if vim.api.nvim_get_mode().mode:find('^[iR]') then
    vim.api.nvim_create_autocmd('InsertLeave', {
      group = vim.api.nvim_create_augroup('pi_lsp_notice', {}),
      once = true,
      callback = vim.schedule_wrap(function()
        require('pi_lsp.progress').echo(message)
      end),
    })
  end
end

function M.files_changed(params)
  for _, uri in ipairs(params.uris) do
    local buffer = find(uri)
    if buffer then
      reload(buffer)
    end
  end
  if type(params.message) == 'string' then
    announce(params.message)
  end
end

local function end_undo_steps(buffers)
  for _, buffer in ipairs(vim.tbl_filter(vim.api.nvim_buf_is_loaded, buffers)) do
    vim.api.nvim_buf_call(buffer, function()
      vim.go.undolevels = vim.go.undolevels
    end)
  end
end

--- Neovim checks only the first file's version, and reports success when it skips an edit.
function M.apply_edit(edit, client_id)
  local client = assert(vim.lsp.get_client_by_id(client_id))
  local buffers = {}
  for _, change in ipairs(edit.documentChanges) do
    local target = change.textDocument
    if target then
      local buffer = vim.uri_to_bufnr(target.uri)
      local stale = vim.bo[buffer].modified
      if type(target.version) == 'number' then
        stale = vim.lsp.util.buf_versions[buffer] ~= target.version
      else -- its positions are those of the disk's text
        reload(buffer)
      end
      if stale then
        local reason = vim.uri_to_fname(target.uri) .. ' changed meanwhile'
        return { applied = false, failureReason = reason }
      end
      table.insert(buffers, buffer)
    end
  end
  end_undo_steps(buffers)
  local applied, reason = pcall(vim.lsp.util.apply_workspace_edit, edit, client.offset_encoding)
  end_undo_steps(buffers)
  for _, buffer in ipairs(vim.tbl_filter(vim.api.nvim_buf_is_loaded, buffers)) do
    vim.lsp.buf_attach_client(buffer, client.id)
  end
  return { applied = applied, failureReason = reason }
end

return M
