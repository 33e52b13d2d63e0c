-- Explore: the ranked files go to the quickfix list at once, and a model's answer to a report.
local client = require('pi_lsp.client')
local windows = require('pi_lsp.windows')

local M = {}

local function items(result)
  return vim.tbl_map(function(hit)
    local tier = type(hit.tier) == 'string' and ('[' .. hit.tier .. '] ') or ''
    local symbols = #hit.symbols > 0 and (table.concat(hit.symbols, ', ') .. ' - ') or ''
    return {
      filename = windows.absolute(result, hit.path),
      lnum = hit.line,
      text = tier .. symbols .. table.concat(hit.why, '; '),
    }
  end, result.files)
end

function M.run(arguments)
  local waiting, list = windows.waiting(), nil
  local function show_files(result)
    list = windows.quickfix('PiExplore ' .. arguments.query, items(result), waiting(), list)
  end
  client.run('pi.explore', arguments, function(result)
    show_files(result)
    if type(result.answer) == 'string' and result.report then
      windows.show(result.report, false)
    elseif #result.files == 0 then
      client.notify('no file matches')
    end
  end, show_files)
end

return M
