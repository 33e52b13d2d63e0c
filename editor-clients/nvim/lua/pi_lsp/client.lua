-- Finds or starts the server, and runs its commands.
local progress = require('pi_lsp.progress')
local windows = require('pi_lsp.windows')

local M = {}

local CANCELLED = -32800
local START_MS = 20000

--- The state of each running command, by its token.
local runs = {}
local requests = 0

function M.notify(message, level)
  progress.showing = false
  vim.notify('pi-lsp: ' .. message, level or vim.log.levels.INFO)
end

function M.counted(count, noun)
  return ('%d %s%s'):format(count, noun, count == 1 and '' or 's')
end

function M.running()
  return vim.lsp.get_clients({ name = 'pi_lsp' })[1]
end

local function working_root()
  return vim.fs.root(vim.fn.getcwd(), '.git') or vim.fn.getcwd()
end

--- Calls `ready` with the client, which a command may need before any file is open.
local function with_client(ready)
  local config = vim.lsp.config.pi_lsp
  if M.running() then
    return ready(M.running())
  elseif type(config.cmd) == 'table' and vim.fn.executable(config.cmd[1]) == 0 then
    local cure = ' is not on PATH. See :help pi-lsp-install'
    return M.notify(config.cmd[1] .. cure, vim.log.levels.ERROR)
  end
  local options = { attach = false, reuse_client = config.reuse_client }
  local id = vim.lsp.start(vim.tbl_extend('force', config, { root_dir = working_root() }), options)
  local deadline = vim.uv.now() + START_MS
  local function poll()
    local client = id and vim.lsp.get_client_by_id(id)
    if client and client.initialized then
      for _, buffer in ipairs(vim.api.nvim_list_bufs()) do
        if vim.api.nvim_buf_is_loaded(buffer) and not config.filetypes then
          config.root_dir(buffer, function()
            vim.lsp.buf_attach_client(buffer, id)
          end)
        end
      end
      ready(client)
    elseif client and vim.uv.now() < deadline then
      vim.defer_fn(poll, 20)
    else
      M.notify('the server did not start. Run :checkhealth pi_lsp', vim.log.levels.ERROR)
    end
  end
  poll()
end

--- Which repository a command is for: the current file's, else the working folder's.
function M.repository()
  if vim.bo.buftype == '' and vim.api.nvim_buf_get_name(0) ~= '' then
    return { uri = vim.uri_from_bufnr(0) }
  end
  return vim.bo.buftype == '' and { root = working_root() } or vim.empty_dict()
end

--- Runs `command`. Errors and warnings are shown; `done` gets the result.
--- `options.preview` gets a ranking that comes before it. `options.notes` head the diff of a review.
--- With `options.shows_report`, whose end has the warnings, they get one line.
function M.run(command, arguments, done, options)
  arguments = vim.tbl_extend('keep', arguments, M.repository())
  requests = requests + 1
  local token = 'nvim/' .. requests
  local run = vim.tbl_extend('error', options or {}, { waiting = windows.waiting() })
  local params = { command = command, arguments = { arguments }, workDoneToken = token }
  progress.close_warning()
  with_client(function(client)
    runs[token], progress.cancellable[token] = run, true
    client:request('workspace/executeCommand', params, function(err, result)
      runs[token], progress.cancellable[token] = nil, nil
      if run.close_review then
        run.close_review()
      end
      if run.discarded then
        return M.notify('discarded')
      end
      if err then
        return err.code ~= CANCELLED and M.notify(err.message, vim.log.levels.ERROR)
      end
      if done then
        done(result)
      end
      local warned_in_review = run.close_review and run.notes
      if #result.warnings == 0 or warned_in_review then
        return
      elseif run.shows_report and result.report then
        local summary = ('the report ends with %s: %s'):format(M.counted(#result.warnings, 'warning'), result.warnings[1])
        return progress.echo(summary, 'WarningMsg')
      end
      progress.warn(result.warnings)
    end)
  end)
end

--- Runs `command` unseen, and calls `done(error, result)`. Returns a function that cancels it.
function M.query(command, arguments, done)
  requests = requests + 1
  local repository = (arguments.root or arguments.uri) and {} or M.repository()
  local params = {
    command = command,
    arguments = { vim.tbl_extend('keep', arguments, repository) },
    workDoneToken = 'quiet/' .. requests,
  }
  local cancelled, cancel_request = false, nil
  with_client(function(client)
    local _, id = client:request('workspace/executeCommand', params, function(err, result)
      cancel_request = nil
      return not cancelled and done(err, result)
    end)
    cancel_request = function()
      client:cancel_request(id)
    end
  end)
  return function()
    cancelled = true
    return cancel_request and cancel_request()
  end
end

--- Answers pi/confirmEdit. Neovim runs the handler in a coroutine, which waits for the user.
function M.confirm_edit(params)
  local run, handler = runs[params.token], coroutine.running()
  if not run then
    return false
  end
  local review = require('pi_lsp.changes').review
  run.close_review = review(params.label, params.diff, run.notes or {}, run.waiting(), function(accepted)
    run.discarded = not accepted
    coroutine.resume(handler, accepted)
  end)
  return coroutine.yield()
end

function M.preview(params)
  local preview = (runs[params.token] or {}).preview
  if preview then
    preview(vim.tbl_extend('keep', params.result, { root = params.root }))
  end
end

--- Stops every running command, those from code actions too.
function M.cancel()
  local client, tokens = M.running(), vim.tbl_keys(progress.cancellable)
  for _, token in ipairs(client and tokens or {}) do
    client:notify('window/workDoneProgress/cancel', { token = token })
  end
  M.notify(#tokens > 0 and 'cancelled' or 'nothing is running')
end

return M
