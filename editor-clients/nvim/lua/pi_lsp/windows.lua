-- Shows results without taking the focus from someone who has gone back to work.
local M = {}

local PROMPT_MS = 2500
local LIST_ROWS = 10
local TITLE_CHARS = 80

--- Returns a function that says whether the user is still waiting where they asked.
function M.waiting()
  local function state()
    return { vim.api.nvim_get_current_win(), vim.b.changedtick, vim.fn.getcurpos() }
  end
  local asked, before = vim.uv.now(), state()
  return function()
    return vim.uv.now() - asked < PROMPT_MS
      and vim.api.nvim_get_mode().mode == 'n'
      and vim.deep_equal(before, state())
  end
end

function M.is_report(buffer)
  return vim.api.nvim_buf_get_name(buffer):find('pi%-lsp[/\\]reports[/\\].*%.md$') ~= nil
end

local function load(path)
  local buffer = vim.fn.bufadd(path)
  vim.fn.bufload(buffer)
  vim.bo[buffer].buflisted = true
  return buffer
end

--- Shows a file beside the code.
function M.show(path, focus)
  if path then -- nil for a report that could not be saved, as the result's warning says
    M.show_buffer(load(path), focus)
  end
end

--- Puts a file in the place of a draft.
function M.replace(window, path)
  local buffer = load(path)
  vim.api.nvim_win_set_buf(window, buffer)
  vim.wo[window][0].linebreak = true
  vim.w[window].pi_lsp_shown = buffer
end

--- A new column would leave the list half its width.
local function widen_quickfix()
  local list = vim.fn.getqflist({ winid = 0 }).winid
  if list ~= 0 then
    local height = math.min(vim.api.nvim_win_get_height(list), math.floor(vim.o.lines / 2))
    vim.api.nvim_win_set_config(list, { split = 'below', win = -1, height = height })
  end
end

--- One window serves all reports.
function M.show_buffer(buffer, focus)
  local window = vim.fn.win_findbuf(buffer)[1]
    or vim.iter(vim.api.nvim_tabpage_list_wins(0)):find(function(candidate)
      local shown = vim.api.nvim_win_get_buf(candidate)
      return vim.w[candidate].pi_lsp_shown == shown
        and (focus or candidate ~= vim.api.nvim_get_current_win())
    end)
  if window then
    vim.api.nvim_win_set_buf(window, buffer)
  else
    window = vim.api.nvim_open_win(buffer, false, { split = 'right', win = -1 })
    vim.wo[window][0].linebreak = true
    widen_quickfix()
  end
  vim.w[window].pi_lsp_shown = buffer
  if focus then
    vim.api.nvim_set_current_win(window)
  end
end

--- Fills the quickfix list in the order given. With `list`, that list is replaced. Returns its id.
function M.quickfix(title, items, focus, list)
  title = vim.fn.strcharpart(title:gsub('%s+', ' '), 0, TITLE_CHARS)
  vim.fn.setqflist({}, list and 'r' or ' ', { id = list, title = title, items = items })
  if #items > 0 and not list and vim.fn.getcmdwintype() == '' then
    local window = vim.api.nvim_get_current_win()
    vim.cmd('botright copen ' .. math.min(#items, LIST_ROWS))
    vim.wo[0][0].wrap = false
    if not focus then
      vim.api.nvim_set_current_win(window)
    end
  end
  return list or vim.fn.getqflist({ id = 0 }).id
end

--- As `vim.ui.select`. The built-in list is cleared, or the next message would ask for Enter.
function M.select(items, options, chosen)
  vim.ui.select(items, options, function(item)
    vim.cmd.redraw()
    chosen(item)
  end)
end

--- Goes to a line as a jump to a definition does: CTRL-O and CTRL-T come back.
function M.jump(path, line)
  if vim.bo.buftype == 'quickfix' then
    vim.cmd.wincmd('p')
  end
  local start = { line = line - 1, character = 0 }
  vim.lsp.util.show_document({ uri = vim.uri_from_fname(path), range = { start = start, ['end'] = start } }, 'utf-16')
  vim.cmd('normal! ^zz')
end

--- A path from a result, as Neovim needs it. A package's or the wiki's is relative to `folder`.
function M.absolute(result, path)
  local base = type(result.folder) == 'string' and result.folder or result.root
  return (path:match('^/') or path:match('^%a:[/\\]')) and path or vim.fs.joinpath(base, path)
end

return M
