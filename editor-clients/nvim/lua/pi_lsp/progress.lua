-- Shows the server's progress in the message line, which Neovim does not do by itself.
local M = {}

--- The tokens of the work that :PiCancel can stop.
M.cancellable = {}

--- Whether the message line holds progress, which is cleared when the work ends.
M.showing = false

local MS_PER_CHARACTER = 70

local titles = {}
local warning_window = nil

--- One line that never asks for Enter. A highlighted one is kept in :messages.
function M.echo(text, highlight)
  text = 'pi-lsp: ' .. text:gsub('%s+', ' ')
  vim.api.nvim_echo({ { vim.fn.strcharpart(text, 0, vim.v.echospace - 1), highlight } }, highlight ~= nil, {})
  M.showing = highlight == nil
end

function M.close_warning()
  pcall(vim.api.nvim_win_close, warning_window, true)
end

--- What the message line cannot hold floats above it for a while, since Neovim would ask for Enter.
function M.warn(warnings)
  local text = 'pi-lsp: ' .. table.concat(warnings, ' ')
  if vim.fn.strdisplaywidth(text) < vim.v.echospace then
    return M.echo(table.concat(warnings, ' '), 'WarningMsg')
  end
  local buffer = vim.api.nvim_create_buf(false, true)
  vim.api.nvim_buf_set_lines(buffer, 0, -1, false, vim.split(table.concat(warnings, '\n'), '\n'))
  vim.bo[buffer].bufhidden = 'wipe'
  local corner = { relative = 'editor', anchor = 'SE', row = vim.o.lines - 2, col = vim.o.columns }
  local frame = { width = math.min(80, vim.o.columns - 2), height = 1, border = 'rounded', title = 'pi-lsp' }
  local window = vim.api.nvim_open_win(buffer, false, vim.tbl_extend('error', corner, frame, { style = 'minimal' }))
  vim.wo[window].wrap, vim.wo[window].linebreak = true, true
  vim.api.nvim_win_set_height(window, vim.api.nvim_win_text_height(window, {}).all)
  M.close_warning()
  warning_window = window
  vim.defer_fn(function()
    pcall(vim.api.nvim_win_close, window, true)
  end, MS_PER_CHARACTER * #text)
end

function M.update(client_id, params)
  local client, token, value = vim.lsp.get_client_by_id(client_id), params.token, params.value
  if not client or client.name ~= 'pi_lsp' or vim.startswith(tostring(token), 'quiet/') then
    return
  end
  if value.kind == 'begin' then
    titles[token], M.cancellable[token] = value.title, value.cancellable or nil
  elseif value.kind == 'end' then
    titles[token], M.cancellable[token] = nil, nil
  end
  if vim.g.pi_lsp_progress == false or vim.api.nvim_get_mode().mode ~= 'n' then
    return
  elseif titles[token] then
    M.echo(titles[token] .. ': ' .. (value.message or ''))
  elseif M.showing then
    M.showing = false
    vim.api.nvim_echo({}, false, {})
  end
end

return M
