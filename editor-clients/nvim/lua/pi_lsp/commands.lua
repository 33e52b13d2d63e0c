-- The :Pi commands. Each has a description, its options or actions, and what it does.
local arguments = require('pi_lsp.arguments')
local client = require('pi_lsp.client')
local plans = require('pi_lsp.plans')
local windows = require('pi_lsp.windows')

local M = {}

local EVERY_USE = { limit = 2000, maxTokens = 100000, answer = false, rerank = false, report = false }

--- Makes a command that calls `spec.does(text, options, command)`. The text is the typed words, else
--- the range; with neither, it is asked for.
local function with_text(spec)
  spec.range = true
  spec.run = function(command)
    local options, text = arguments.parse(command.args, spec.options)
    text = text ~= '' and text or arguments.selection(command)
    if text and text:find('%S') then
      return spec.does(text, options, command)
    end
    vim.ui.input({ prompt = spec.desc .. ': ' }, function(typed)
      return typed and typed ~= '' and spec.does(typed, options, command)
    end)
  end
  return spec
end

--- Makes a command whose first word chooses among `spec.actions`, each `(text, options, bang)`.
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
    action(text ~= '' and text or arguments.selection(command) or '', options, command.bang)
  end
  return spec
end

local function open_report(command, options)
  local waiting = windows.waiting()
  client.run(command, options, function(result)
    windows.show(result.report, waiting())
  end, { shows_report = true })
end

local function list_findings(command, options)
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
    client.notify(client.counted(#items, 'finding'))
  end)
end

--- In the quickfix window, where a result leaves the cursor, it is the previous window's file.
local function this_file()
  local buffer = vim.bo.buftype == 'quickfix' and vim.fn.winbufnr(vim.fn.winnr('#')) or 0
  return vim.api.nvim_buf_get_name(buffer)
end

--- Whom :PiFollowUp addresses, unless it is told.
local last_asked = 'explore'

M.PiExplore = with_text({
  desc = 'Ask where or how this repository does something',
  bang = true,
  options = {
    thoroughness = { 'quick', 'medium', 'thorough' },
    directory = 'dir',
    library = 'text',
    limit = 'number',
  },
  does = function(text, options, command)
    options.query, options.answer = text, not command.bang
    local is_from_here = command.range > 0 and not options.library
    options.files = is_from_here and vim.uv.fs_stat(this_file()) and { this_file() } or nil
    last_asked = options.answer and 'explore' or last_asked
    require('pi_lsp.explore').run(options)
  end,
})

M.PiUses = {
  desc = 'List every use of a name (default: the one under the cursor)',
  options = { directory = 'dir', library = 'text' },
  run = function(command)
    local options, name = arguments.parse(command.args, M.PiUses.options)
    options.query = 'who uses ' .. (name ~= '' and name or vim.fn.expand('<cword>'))
    require('pi_lsp.explore').run(vim.tbl_extend('error', options, EVERY_USE))
  end,
}

M.PiRead = {
  desc = "Go to a definition by its name, or list a file's outline (default: this file's)",
  options = { library = 'text' },
  run = function(command)
    local options, target = arguments.parse(command.args, M.PiRead.options)
    options.target = target ~= '' and target or this_file()
    require('pi_lsp.explore').read(options)
  end,
}

M.PiLibrarian = with_text({
  desc = 'Research a question in docs, on the web and in the wiki',
  options = { library = 'text', focus = { 'docs', 'examples', 'api', 'best-practices', 'changelog' } },
  does = function(text, options)
    options.query = text
    options.path = vim.fs.relpath(vim.fn.getcwd(), this_file()) and this_file() ~= '' and this_file() or nil
    last_asked = 'librarian'
    open_report('pi.librarian', options)
  end,
})

M.PiFollowUp = with_text({
  desc = 'Ask more about the last answer',
  options = { to = { 'explore', 'librarian' } },
  does = function(text, options)
    local asked, question = options.to or last_asked, { query = text, followUp = true }
    if asked == 'explore' then
      require('pi_lsp.explore').run(question)
    elseif asked == 'librarian' then
      open_report('pi.librarian', question)
    else
      return client.notify(asked .. ' is not one of explore, librarian', vim.log.levels.ERROR)
    end
    last_asked = asked
  end,
})

M.PiWiki = with_text({
  desc = 'Search the wiki',
  options = { limit = 'number' },
  does = function(text, options)
    local waiting = windows.waiting()
    client.run('pi.wiki.search', { query = text, limit = options.limit, report = false }, function(result)
      local items = vim.tbl_map(function(page)
        local summary = page.title .. ' - ' .. page.snippet:gsub('%s+', ' ')
        return { filename = windows.absolute(result, page.path), lnum = page.line, text = summary }
      end, result.pages)
      windows.quickfix('PiWiki ' .. text, items, waiting())
      return #items == 0 and client.notify('no page matches')
    end)
  end,
})

--- Saves a buffer, or the range of the current one.
local function stash(buffer, command)
  local name = vim.api.nvim_buf_get_name(buffer)
  local origin = name ~= '' and vim.fn.fnamemodify(name, ':~:.') or nil
  if windows.is_report(buffer) then
    origin = 'a pi-lsp report'
  elseif origin and command.range > 0 then
    origin = ('%s:%d-%d'):format(origin, command.line1, command.line2)
  end
  local whole = table.concat(vim.api.nvim_buf_get_lines(buffer, 0, -1, false), '\n')
  local text, note = arguments.selection(command) or whole, command.args ~= '' and command.args or nil
  local waiting = windows.waiting()
  require('pi_lsp.progress').echo('stashing ' .. (origin or 'this buffer'))
  client.run('pi.wiki.stash', { text = text, note = note, origin = origin }, function(result)
    local said = ('stashed as %s, from %s'):format(result.path, origin or 'this buffer')
    if #result.additions == 0 then
      return client.notify(said)
    end
    windows.show(windows.absolute(result, result.path), waiting())
    client.notify(('%s; review its %d proposed addition(s)'):format(said, #result.additions))
  end)
end

M.PiStash = {
  desc = 'Save the range, or the buffer, to the wiki; words are a note',
  range = true,
  run = function(command)
    -- A late answer opens without the focus, so it may be the text that is meant.
    local current = vim.api.nvim_get_current_buf()
    local shown = vim.iter(vim.fn.tabpagebuflist()):find(windows.is_report)
    if command.range > 0 or not shown or windows.is_report(current) then
      return stash(current, command)
    end
    local function name(buffer)
      return buffer == shown and 'The report' or 'All of ' .. vim.fn.bufname(buffer)
    end
    windows.select({ shown, current }, { prompt = 'Stash which text?', format_item = name }, function(buffer)
      return buffer and stash(buffer, command)
    end)
  end,
}

M.PiEdit = {
  desc = "Apply the model's edit in a register (default: the clipboard)",
  bang = true,
  run = function(command)
    local changes = require('pi_lsp.changes')
    local register = command.args ~= '' and command.args or '+'
    local patch = vim.fn.getreg(register)
    if not patch:find('%S') then
      local cure = 'Copy the reply, or name its register, as in :PiEdit 0'
      return client.notify(('register %s is empty. %s'):format(register, cure), vim.log.levels.ERROR)
    end
    local function apply(review, notes)
      client.run('pi.edit', { patch = patch, infer = review, confirm = review }, function(result)
        client.notify(('edited %s. :wall saves it'):format(changes.list('PiEdit', result)))
      end, { notes = notes })
    end
    if #vim.api.nvim_list_uis() == 0 then
      return apply(false)
    end
    -- An inferred edit shows its diff even where others do not, and warnings come before the choice.
    client.query('pi.edit', { patch = patch, infer = true, dryRun = true, report = false }, function(err, trial)
      apply(err ~= nil or #trial.inferred > 0 or changes.wants_review(command.bang), trial and trial.warnings)
    end)
  end,
}

M.PiFind = {
  desc = 'Rank places as you type, in snacks.nvim or Telescope',
  run = function(command)
    require('pi_lsp.pickers').open(command.args)
  end,
}

M.PiRules = with_actions({
  desc = "List this file's rules, or check or review against them",
  default = 'list',
  actions = {
    list = function()
      open_report('pi.rules.list', { path = this_file() })
    end,
    check = function()
      list_findings('pi.rules.check', {})
    end,
    review = function()
      list_findings('pi.rules.review', { paths = { this_file() } })
    end,
  },
})

M.PiPlan = with_actions({
  desc = 'Plan read-only, then run a step at a time',
  bang = true,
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
