-- What other plugins and your own config may call. Everything else under pi_lsp/ is private.
local M = {}

--- Ranks places for `query` on this machine alone, so it may be called on each keystroke.
---
--- `done(places, error)` gets them best first, each with an absolute `path`. `options` are those
--- of pi.explore, such as `limit`, `directory` or `root`. Returns a function that cancels it.
function M.places(query, done, options)
  if vim.trim(query) == '' then
    done({})
    return function() end
  end
  local fixed = { query = query, typing = true, report = false }
  local arguments = vim.tbl_extend('force', { maxTokens = 0 }, options or {}, fixed)
  local cancel
  cancel = require('pi_lsp.client').query('pi.explore', arguments, function(err, result)
    if err then
      return done({}, err.message)
    elseif #result.places == 0 and not result.index.complete then
      -- The server has waited a while for a new index. A picker would not ask again by itself.
      cancel = M.places(query, done, vim.tbl_extend('force', arguments, { root = result.root }))
      return
    end
    local places = {}
    for _, place in ipairs(result.places) do
      place.path = require('pi_lsp.windows').absolute(result, place.path)
      for key, value in pairs(place) do
        place[key] = value ~= vim.NIL and value or nil
      end
      table.insert(places, place)
    end
    done(places)
  end)
  return function()
    cancel()
  end
end

--- The live picker in snacks.nvim. `options` are those of a snacks picker.
function M.snacks(options)
  return require('pi_lsp.pickers').snacks(options)
end

--- The live picker in Telescope. `options` are those of a Telescope picker.
function M.telescope(options)
  return require('pi_lsp.pickers').telescope(options)
end

return M
