-- A command line as `name=value` options, then free text; and its completion.
local M = {}

--- An option is declared as a list of choices, or as 'text', 'number', 'dir' or 'file'.
local function convert(kind, value)
  if kind == 'dir' or kind == 'file' then
    return vim.fn.fnamemodify(value, ':p')
  end
  return kind == 'number' and tonumber(value) or value
end

--- The leading options that `declared` knows, and the text after them.
function M.parse(line, declared)
  local options = {}
  while true do
    local name, value, rest = line:match('^(%a+)=(%S+)%s*(.*)$')
    if not (name and declared and declared[name]) then
      return options, line
    end
    options[name], line = convert(declared[name], value), rest
  end
end

--- The text of the command's range: the exact selection if it came from one.
function M.selection(command)
  if command.range == 0 then
    return nil
  end
  local first, last = vim.fn.getpos("'<"), vim.fn.getpos("'>")
  local lines = vim.api.nvim_buf_get_lines(0, command.line1 - 1, command.line2, false)
  if vim.fn.visualmode() == 'v' and first[2] == command.line1 and last[2] == command.line2 then
    lines = vim.fn.getregion(first, last)
  end
  return table.concat(lines, '\n')
end

function M.complete(spec, lead, line)
  local candidates = {}
  local name, value = lead:match('^(%a+)=(.*)$')
  local kind = name and spec.options and spec.options[name]
  if kind then
    local is_path = kind == 'dir' or kind == 'file'
    local choices = type(kind) == 'table' and kind or {}
    for _, choice in ipairs(is_path and vim.fn.getcompletion(value, kind) or choices) do
      table.insert(candidates, name .. '=' .. choice)
    end
  elseif spec.actions and line:match('Pi%a*!?%s+%S*$') then
    candidates = vim.tbl_keys(spec.actions)
  else
    for option in pairs(spec.options or {}) do
      table.insert(candidates, option .. '=')
    end
  end
  table.sort(candidates)
  return vim.tbl_filter(function(candidate)
    return vim.startswith(candidate, lead)
  end, candidates)
end

return M
