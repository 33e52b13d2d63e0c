-- Live pickers on `places`. Neither plugin is loaded until its picker is asked for.
local client = require('pi_lsp.client')
local explore = require('pi_lsp.explore')
local pi_lsp = require('pi_lsp')

local M = {}

local TITLE = 'Explore'
local LIMIT = 30
local CODE_TOKENS = 1200 -- enough to show each use's line

--- A search in the repository of the current file, which stays the same once the picker is open.
local function searcher()
  local options = vim.tbl_extend('force', client.repository(), { limit = LIMIT, maxTokens = CODE_TOKENS })
  return function(query, done)
    return pi_lsp.places(query, function(places, err)
      if err then
        require('pi_lsp.progress').echo(err, 'WarningMsg')
      end
      done(places)
    end, options)
  end
end

local function location(place)
  return ('%s:%d'):format(vim.fn.fnamemodify(place.path, ':~:.'), place.line)
end

function M.telescope(options)
  options = options or {}
  local search = searcher()
  local finder = require('telescope.finders').new_dynamic({
    fn = require('plenary.async').wrap(function(prompt, resume)
      vim.schedule(function()
        search(prompt, resume)
      end)
    end, 2),
    entry_maker = function(place)
      local label = place.symbol and (place.symbol .. '  ') or ''
      return {
        value = place,
        filename = place.path,
        lnum = place.line,
        col = 1,
        text = explore.label(place),
        ordinal = label .. location(place),
        display = function(entry)
          return entry.ordinal, { { { #label, #entry.ordinal }, 'TelescopeResultsComment' } }
        end,
      }
    end,
  })
  require('telescope.pickers')
    .new(options, {
      prompt_title = TITLE,
      finder = finder,
      sorter = require('telescope.sorters').empty(), -- the server's order stands
      previewer = require('telescope.config').values.qflist_previewer(options),
    })
    :find()
end

function M.snacks(options)
  local search = searcher()
  local function finder(_, ctx)
    return function(add)
      local task, ranked = ctx.async, nil
      vim.schedule(function()
        if not task:aborted() then
          local cancel = search(ctx.filter.search, function(places)
            ranked = places
            task:resume()
          end)
          task:on('abort', vim.schedule_wrap(cancel))
        end
      end)
      while not ranked do
        task:suspend()
      end
      for _, place in ipairs(ranked) do
        local text = explore.label(place)
        add({ file = place.path, pos = { place.line, 0 }, line = text, text = place.path .. ' ' .. text })
      end
    end
  end
  local source = { title = TITLE, finder = finder, format = 'file', live = true, supports_live = true }
  return require('snacks').picker.pick(vim.tbl_extend('force', source, options or {}))
end

--- Opens whichever picker is installed, on `query`.
function M.open(query)
  if pcall(require, 'snacks.picker') then
    M.snacks({ search = query })
  elseif pcall(require, 'telescope') then
    M.telescope({ default_text = query })
  else
    client.notify('a live picker needs snacks.nvim or Telescope. Use :PiExplore!', vim.log.levels.ERROR)
  end
end

return M
