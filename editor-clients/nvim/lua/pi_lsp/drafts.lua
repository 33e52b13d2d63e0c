-- Shows an answer beside the code while the model writes it. Its report then takes its place.
local windows = require('pi_lsp.windows')

local M = {}

--- The buffer of each running command's draft, by its token.
local buffers = {}

local function open()
  local buffer = vim.api.nvim_create_buf(false, true)
  vim.bo[buffer].bufhidden = 'wipe'
  vim.bo[buffer].undolevels = -1
  windows.show_buffer(buffer, false)
  vim.bo[buffer].filetype = 'markdown'
  return buffer
end

--- Only the last line is rewritten. A window that is not being read follows the end.
local function write(buffer, text, replace)
  local before = replace and '' or vim.api.nvim_buf_get_lines(buffer, -2, -1, true)[1]
  local lines = vim.split(before .. text, '\r?\n')
  vim.bo[buffer].modifiable = true
  vim.api.nvim_buf_set_lines(buffer, replace and 0 or -2, -1, true, lines)
  vim.bo[buffer].modifiable = false
  for _, window in ipairs(vim.fn.win_findbuf(buffer)) do
    if window ~= vim.api.nvim_get_current_win() then
      vim.api.nvim_win_set_cursor(window, { vim.api.nvim_buf_line_count(buffer), 0 })
    end
  end
end

--- Answers pi/draft. A draft that the user has closed stays closed.
function M.update(params)
  local token = params.token
  if params.done then
    local buffer = buffers[token]
    buffers[token] = nil
    local window = buffer and vim.fn.win_findbuf(buffer)[1]
    return window and type(params.report) == 'string' and windows.replace(window, params.report)
  end
  buffers[token] = buffers[token] or (vim.fn.getcmdwintype() == '' and open() or -1)
  if vim.api.nvim_buf_is_valid(buffers[token]) then
    write(buffers[token], params.text, params.replace)
  end
end

return M
