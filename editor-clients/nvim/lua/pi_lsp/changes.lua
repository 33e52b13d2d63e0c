-- An edit's diff before it is applied, and its hunks in the quickfix list afterwards.
local client = require('pi_lsp.client')
local windows = require('pi_lsp.windows')

local M = {}

local KEYS = '<CR> applies it, q discards it'

--- Whether to show the diff first. A script has nobody to ask.
function M.wants_review(bang)
  return not bang and vim.g.pi_lsp_confirm ~= false and #vim.api.nvim_list_uis() > 0
end

--- Shows `notes` and `diff`, and calls `decided` once: with true to apply it. Closing the window
--- discards it. Returns a function that closes it.
function M.review(label, diff, notes, focus, decided)
  local buffer = vim.api.nvim_create_buf(false, true)
  local text = table.concat(notes, '\n') .. '\n' .. diff
  local lines = vim.split(text:gsub('\r\n', '\n'), '\n', { trimempty = true })
  vim.api.nvim_buf_set_lines(buffer, 0, -1, false, lines)
  vim.bo[buffer].filetype, vim.bo[buffer].bufhidden = 'diff', 'wipe'
  vim.bo[buffer].modifiable = false
  local height = math.min(#lines + 1, math.floor(vim.o.lines / 2))
  local window = vim.api.nvim_open_win(buffer, focus, { split = 'below', win = -1, height = height })
  vim.wo[window][0].winbar = ('%s: %s'):format(label:gsub('%%', '%%%%'), KEYS)

  local accepted = false
  local function close()
    return vim.api.nvim_buf_is_valid(buffer) and vim.api.nvim_buf_delete(buffer, {})
  end
  vim.keymap.set('n', 'q', close, { buffer = buffer, nowait = true })
  vim.keymap.set('n', '<CR>', function()
    accepted = true
    close()
  end, { buffer = buffer, nowait = true })
  vim.api.nvim_create_autocmd('BufWipeout', {
    buffer = buffer,
    callback = vim.schedule_wrap(function()
      decided(accepted)
    end),
  })
  if not focus then
    client.notify('the diff is ready below. There, ' .. KEYS)
  end
  return close
end

--- One item for each run of changed lines, at its first new line that is not blank.
local function hunks(path, diff)
  local items, line, item = {}, nil, nil
  for text in vim.gsplit(diff, '\n') do
    local start, mark = text:match('^@@ %-[%d,]+ %+(%d+)'), text:sub(1, 1)
    if start then
      line, item = math.max(tonumber(start), 1), nil
    elseif line and mark == ' ' then
      line, item = line + 1, nil
    elseif line and (mark == '+' or mark == '-') then
      if not item then
        item = { filename = path, lnum = line, text = '' }
        table.insert(items, item)
      end
      local code = vim.trim(text:sub(2))
      if code ~= '' and (item.text == '' or (mark == '+' and item.text:sub(1, 1) == '-')) then
        item.lnum, item.text = line, mark .. ' ' .. code
      end
      line = line + (mark == '+' and 1 or 0)
    end
  end
  return items
end

--- Lists what `result` changed. Returns a phrase such as "2 files (3 changes)".
function M.list(title, result)
  local items = {}
  for _, file in ipairs(result.files) do
    if file.diff:find('^[^\n]*\n%+%+%+ /dev/null') then
      table.insert(items, { text = 'deleted ' .. file.path })
    else
      vim.list_extend(items, hunks(windows.absolute(result, file.path), file.diff))
    end
  end
  windows.quickfix(title, items, false)
  return ('%s (%s)'):format(client.counted(#result.files, 'file'), client.counted(#items, 'change'))
end

return M
