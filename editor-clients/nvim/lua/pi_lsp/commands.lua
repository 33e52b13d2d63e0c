-- The :Pi commands. Each has a description, its options or actions, and what it does.
local arguments = require('pi_lsp.arguments')
local client = require('pi_lsp.client')
local plans = require('pi_lsp.plans')
local windows = require('pi_lsp.windows')

local M = {}

--- `spec.does(text, options, command)`. The text is the typed words, else the range, else asked for.
local function with_text(spec)
  spec.range = true
  spec.run = function(command)
    local options, text = arguments.parse(command.args, spec.options)
    text = text ~= '' and text or arguments.selection(command)
    if text then
      return spec.does(text, options, command)
    end
    vim.ui.input({ prompt = spec.desc .. ': ' }, function(typed)
      return typed and typed ~= '' and spec.does(typed, options, command)
    end)
  end
  return spec
end

--- The first word chooses among `spec.actions`, each a function of the text and the options.
local function with_actions(spec)
  spec.range = true
  spec.run = function(command)
    local name, rest = command.args:match('^(%S*)%s*(.*)$')
    local action = spec.actions[name ~= '' and name or spec.default]
    if not action then
      local known = table.concat(vim.fn.sort(vim.tbl_keys(spec.actions)), ', ')
      return client.notify(name .. ' is not one of ' .. known, vim.log.levels.ERROR)
    end
    local options, text = arguments.parse(rest, spec.options)
    action(text ~= '' and text or arguments.selection(command) or '', options)
  end
  return spec
end

local function report(command, options)
  local waiting = windows.waiting()
  client.run(command, options, function(result)
    windows.show(result.report, waiting())
  end)
end

local function findings(command, options)
  local waiting = windows.waiting()
  client.run(command, options, function(result)
    local items = vim.tbl_map(function(finding)
      return {
        filename = windows.absolute(result, finding.path),
        lnum = finding.line,
        type = finding.severity:sub(1, 1):upper(),
        text = ('%s (%s)'):format(finding.message, finding.rule),
      }
    end, result.findings)
    windows.quickfix('PiRules', items, waiting())
    client.notify(#items .. ' findings')
  end)
end

local function this_file()
  return vim.api.nvim_buf_get_name(0)
end

M.PiExplore = with_text({
  desc = 'Ask where or how this repository does something',
  bang = true,
  options = { thoroughness = { 'quick', 'medium', 'thorough' }, directory = 'dir', limit = 'number' },
  does = function(text, options, command)
    options.query, options.answer = text, not command.bang
    options.files = command.range > 0 and vim.uv.fs_stat(this_file()) and { this_file() } or nil
    require('pi_lsp.explore').run(options)
  end,
})

M.PiLibrarian = with_text({
  desc = 'Research a question in docs, on the web and in the wiki',
  options = { library = 'text', focus = { 'docs', 'examples', 'api', 'best-practices', 'changelog' } },
  does = function(text, options)
    options.query = text
    options.path = vim.fs.relpath(vim.fn.getcwd(), this_file()) and this_file() ~= '' and this_file() or nil
    report('pi.librarian', options)
  end,
})

M.PiWiki = with_text({
  desc = 'Search the wiki',
  options = { limit = 'number' },
  does = function(text, options)
    local waiting = windows.waiting()
    client.run('pi.wiki.search', { query = text, limit = options.limit }, function(result)
      local items = vim.tbl_map(function(page)
        local summary = page.title .. ' - ' .. page.snippet:gsub('%s+', ' ')
        return { filename = vim.fs.joinpath(result.folder, page.path), lnum = page.line, text = summary }
      end, result.pages)
      windows.quickfix('PiWiki ' .. text, items, waiting())
      return #items == 0 and client.notify('no page matches')
    end)
  end,
})

M.PiStash = {
  desc = 'Save the range, or the buffer, to the wiki; words are a note',
  range = true,
  run = function(command)
    local whole = table.concat(vim.api.nvim_buf_get_lines(0, 0, -1, false), '\n')
    local note = command.args ~= '' and command.args or nil
    local text = arguments.selection(command) or whole
    local origin = this_file() ~= '' and vim.fn.expand('%:~:.') or nil
    if origin and command.range > 0 then
      origin = ('%s:%d-%d'):format(origin, command.line1, command.line2)
    end
    local waiting = windows.waiting()
    client.run('pi.wiki.stash', { text = text, note = note, origin = origin }, function(result)
      if #result.additions == 0 then
        return client.notify('stashed as ' .. result.path)
      end
      windows.show(vim.fs.joinpath(result.folder, result.path), waiting())
      client.notify(('stashed as %s; review its %d proposed addition(s)'):format(result.path, #result.additions))
    end)
  end,
}

M.PiEdit = {
  desc = "Apply the model's edit in a register (default: the clipboard)",
  run = function(command)
    local register = command.args ~= '' and command.args or '+'
    client.run('pi.edit', { patch = vim.fn.getreg(register) }, function(result)
      client.notify(('edited %d file(s)'):format(#result.files))
    end)
  end,
}

M.PiRules = with_actions({
  desc = "List this file's rules, or check or review against them",
  default = 'list',
  actions = {
    list = function()
      report('pi.rules.list', { path = this_file() })
    end,
    check = function()
      findings('pi.rules.check', {})
    end,
    review = function()
      findings('pi.rules.review', { paths = { this_file() } })
    end,
  },
})

M.PiPlan = with_actions({
  desc = 'Plan read-only, then run a step at a time',
  default = 'show',
  options = { plan = 'text' },
  actions = plans.plan,
})

M.PiTodo = with_actions({ desc = 'Keep the checklist', default = 'list', actions = plans.todo })

M.PiKickoff = with_actions({
  desc = "Label points in the model's conversation, and return to them",
  default = 'list',
  actions = plans.kickoff,
})

M.PiClarify = with_text({ desc = 'Answer a few questions, then plan', does = plans.clarify })

M.PiReport = {
  desc = 'Show the last report again',
  run = function()
    client.run('pi.report', {})
  end,
}

M.PiStatus = {
  desc = 'Show the index, plan mode and spending',
  run = function()
    client.run('pi.status', { delivery = 'report' })
  end,
}

M.PiCancel = { desc = 'Stop the running commands', run = client.cancel }

return M
