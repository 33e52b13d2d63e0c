-- Shows the server's progress in the message line, which Neovim does not do by itself.
local M = {}

--- The tokens of the work that :PiCancel can stop.
M.cancellable = {}

local titles = {}
local showing = false

--- One line that never asks for Enter. A highlighted one is kept in :messages.
function M.echo(text, highlight)
  text = 'pi-lsp: ' .. text:gsub('%s+', ' ')
  local line = vim.fn.strcharpart(text, 0, vim.v.echospace - 1)
  if highlight and line ~= text then
    vim.api.nvim_echo({ { text, highlight } }, true, {})
    vim.cmd.redraw()
  end
  vim.api.nvim_echo({ { line, highlight } }, highlight ~= nil and line == text, {})
  showing = highlight == nil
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
  elseif showing then
    showing = false
    vim.api.nvim_echo({}, false, {})
  end
end

return M
