-- Plans, todos, kickoff points and clarifying questions, through pickers.
local changes = require('pi_lsp.changes')
local client = require('pi_lsp.client')
local windows = require('pi_lsp.windows')

local M = {}

local OWN_ANSWER = 'Something else…'
--- For a result that is not shown as a report, so that :PiReport keeps the one before.
local NO_REPORT = { report = false }

local function checkbox(item)
  return ('%d. [%s] %s'):format(item.id, item.done and 'x' or ' ', item.text)
end

local function pick(items, prompt, format, chosen)
  if #items == 0 then
    return client.notify('there is nothing to choose from')
  end
  windows.select(items, { prompt = prompt, format_item = format }, function(item)
    return item and chosen(item)
  end)
end

--- It also opens the plan, if one was asked for or written.
local function run_and_say_mode(command, arguments)
  local waiting = windows.waiting()
  client.run(command, arguments, function(result)
    if type(result.path) == 'string' and (arguments.goal or command == 'pi.plan.show') then
      windows.show(windows.absolute(result, result.path), waiting())
    end
    client.notify('plan mode is ' .. (result.planMode and 'on' or 'off'))
  end)
end

function M.execute(arguments, bang)
  arguments.confirm = changes.wants_review(bang)
  client.run('pi.plan.execute', arguments, function(result)
    if arguments.dryRun or #result.files == 0 then
      return windows.show(result.report, false)
    end
    local changed = changes.list('PiPlan step ' .. result.step, result)
    local state = result.done and 'is applied to' or 'has its test in'
    client.notify(('step %d %s %s. :wall saves it'):format(result.step, state, changed))
  end)
end

local function step_action(extra)
  return function(text, options, bang)
    M.execute(vim.tbl_extend('force', options, extra, { step = text ~= '' and text or nil }), bang)
  end
end

M.plan = {
  start = function(goal, options)
    run_and_say_mode('pi.plan.start', { goal = goal ~= '' and goal or nil, plan = options.plan })
  end,
  show = function(_, options)
    run_and_say_mode('pi.plan.show', vim.tbl_extend('force', options, NO_REPORT))
  end,
  stop = function()
    run_and_say_mode('pi.plan.stop', {})
  end,
  execute = step_action({}),
  test = step_action({ testFirst = true }),
  preview = step_action({ dryRun = true }),
  pick = function(_, options, bang)
    client.run('pi.plan.show', vim.tbl_extend('force', options, NO_REPORT), function(plan)
      pick(plan.steps, 'Run which step?', checkbox, function(step)
        M.execute({ step = step.id, plan = plan.path, root = plan.root }, bang)
      end)
    end)
  end,
}

local function change_todos(command, arguments)
  client.run(command, arguments, function(result)
    local open = vim.tbl_filter(function(todo)
      return not todo.done
    end, result.todos)
    client.notify(('%d of %d todos open'):format(#open, #result.todos))
  end)
end

--- Runs `command` on the todo numbered in the text, or on one that is picked.
local function on_todo(command, prompt)
  return function(id)
    if id ~= '' then
      return change_todos(command, { id = id })
    end
    client.run('pi.todo.list', NO_REPORT, function(result)
      pick(result.todos, prompt, checkbox, function(todo)
        change_todos(command, { id = todo.id, root = result.root })
      end)
    end)
  end
end

M.todo = {
  add = function(text)
    change_todos('pi.todo.add', { text = text })
  end,
  list = function()
    client.run('pi.todo.list', NO_REPORT, function(result)
      if #result.todos == 0 then
        return client.notify('there are no todos. Add one with :PiTodo add TEXT')
      end
      windows.show(windows.absolute(result, result.path), true)
    end)
  end,
  toggle = on_todo('pi.todo.toggle', 'Toggle which todo?'),
  remove = on_todo('pi.todo.remove', 'Remove which todo?'),
  clear = function()
    change_todos('pi.todo.clear', {})
  end,
}

--- Runs `command` on the label in the text, or on one that is picked.
local function on_label(command, verb)
  local function run(label)
    client.run(command, { label = label }, function()
      client.notify(verb .. ' ' .. label)
    end)
  end
  return function(label)
    if label ~= '' or command == 'pi.kickoff.set' then
      return run(label)
    end
    client.run('pi.kickoff.list', NO_REPORT, function(result)
      local labels = {}
      for _, node in ipairs(result.tree) do
        vim.list_extend(labels, node.labels)
      end
      pick(labels, 'Which kickoff point?', tostring, run)
    end)
  end
end

M.kickoff = {
  set = on_label('pi.kickoff.set', 'labelled'),
  go = on_label('pi.kickoff.go', 'back at'),
  remove = on_label('pi.kickoff.remove', 'removed'),
  list = function()
    client.run('pi.kickoff.list', {}, function(result)
      windows.show(result.report, true)
    end)
  end,
}

local function ask(question, answered)
  local function type_answer()
    vim.ui.input({ prompt = question.text .. ' ' }, answered)
  end
  if #question.options == 0 then
    return type_answer()
  end
  local choices = vim.list_extend(vim.deepcopy(question.options), { OWN_ANSWER })
  windows.select(choices, { prompt = question.text }, function(choice)
    if choice == OWN_ANSWER then
      type_answer()
    else
      answered(choice)
    end
  end)
end

--- Asks the model's questions one by one, then plans with the answers.
function M.clarify(text)
  client.run('pi.clarify', { text = text, write = false }, function(result)
    local answers = {}
    local function next_question()
      local question = result.questions[#answers + 1]
      if not question then
        return run_and_say_mode('pi.plan.start', { goal = text, answers = answers, root = result.root })
      end
      ask(question, function(answer)
        local given = answer ~= '' and answer or nil
        table.insert(answers, { question = question.text, options = question.options, answer = given })
        next_question()
      end)
    end
    next_question()
  end)
end

return M
