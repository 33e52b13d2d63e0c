-- Explore: the ranked places go to the quickfix list at once, and a model's answer to a report.
local client = require('pi_lsp.client')
local windows = require('pi_lsp.windows')

local M = {}

local function given(value)
  return type(value) == 'string' and value or nil
end

--- A result's places as quickfix items. Each shows its one line of code, or else its signature.
function M.items(result)
  return vim.tbl_map(function(place)
    local line = given(place.code) and not place.code:find('\n') and place.code or nil
    local tier = given(place.tier) and ('[' .. place.tier .. '] ') or ''
    return {
      filename = vim.fs.joinpath(given(result.folder) or result.root, place.path),
      lnum = place.line,
      text = tier .. vim.trim(line or given(place.signature) or ''),
    }
  end, result.places)
end

function M.run(arguments)
  local waiting, list = windows.waiting(), nil
  local function show_places(result)
    list = windows.quickfix('PiExplore ' .. arguments.query, M.items(result), waiting(), list)
  end
  client.run('pi.explore', arguments, function(result)
    show_places(result)
    if type(result.answer) == 'string' and result.report then
      windows.show(result.report, false)
    elseif #result.places == 0 then
      client.notify('no file matches')
    end
  end, show_places)
end

return M
