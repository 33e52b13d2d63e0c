-- Explore: the ranked places go to the quickfix list at once, and a model's answer to a report.
local client = require('pi_lsp.client')
local windows = require('pi_lsp.windows')

local M = {}

local function given(value)
  return type(value) == 'string' and value or nil
end

--- A place's one line of code, or else its signature, after the definition around it.
function M.label(place)
  local code = vim.trim(given(place.code) or '')
  local line = code ~= '' and not given(place.code):find('\n') and code or nil
  local text, symbol = line or given(place.signature) or '', given(place.symbol)
  if not symbol or text:find(symbol, 1, true) then
    return text
  end
  local owner, name = symbol:match('^(.+)%.(.+)$')
  local names_itself = not line and name and text:find(name, 1, true)
  return ('%s: %s'):format(names_itself and owner or symbol, text)
end

local function item(result, place, note)
  return {
    filename = windows.absolute(result, place.path),
    module = given(result.folder) and place.path, -- a package's own path is long
    lnum = place.line,
    text = (note and ('[' .. note .. '] ') or '') .. M.label(place),
  }
end

--- A result's places as quickfix items, after those that its answer cites.
local function items_of(result)
  local items, cited = {}, {}
  for _, place in ipairs(result.cited or {}) do
    cited[place.path .. ':' .. place.line] = true
    table.insert(items, item(result, place, 'cited'))
  end
  for _, place in ipairs(result.places) do
    if not cited[place.path .. ':' .. place.line] then
      table.insert(items, item(result, place, given(place.tier)))
    end
  end
  return items
end

function M.run(arguments)
  local waiting, list = windows.waiting(), nil
  local function show_places(result)
    local items = items_of(result)
    local id = windows.quickfix('PiExplore ' .. arguments.query, items, waiting(), list)
    list = #items > 0 and id or nil -- an empty list has no window, which the citations will need
  end
  client.run('pi.explore', arguments, function(result)
    show_places(result)
    if type(result.answer) == 'string' and result.report then
      windows.show(result.report, false)
    elseif #result.places == 0 then
      client.notify('no file matches')
    end
  end, { preview = show_places })
end

--- Jumps to a definition. An outline, or a name's several definitions, goes to the quickfix list.
function M.read(arguments)
  local waiting = windows.waiting()
  client.run('pi.read', vim.tbl_extend('force', arguments, { report = false }), function(result)
    local items = items_of(result)
    local is_definition = #items == 1 and given(result.places[1].code) -- an outline has no code
    if is_definition and waiting() then
      return windows.jump(items[1].filename, items[1].lnum)
    end
    windows.quickfix('PiRead ' .. vim.fn.fnamemodify(arguments.target, ':~:.'), items, waiting())
    return #items == 0 and client.notify('there are no definitions')
  end)
end

return M
