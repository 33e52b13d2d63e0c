-- Finds or starts the server, and runs its commands.
local M = {}

local CANCELLED = -32800
local START_MS = 20000

--- What each running command needs for its previews and its review, by its token.
local commands = {}
local requests = 0

function M.notify(message, level)
  vim.notify('pi-lsp: ' .. message, level or vim.log.levels.INFO)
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
function M.place()
  if vim.bo.buftype == '' and vim.api.nvim_buf_get_name(0) ~= '' then
    return { uri = vim.uri_from_bufnr(0) }
  end
  return vim.bo.buftype == '' and { root = working_root() } or vim.empty_dict()
end

--- Runs `command`. Errors and warnings are shown; `done` gets the result.
--- `early.preview` gets a ranking before it, and `early.notes` head the diff of a review.
function M.run(command, arguments, done, early)
  arguments = vim.tbl_extend('keep', arguments, M.place())
  requests = requests + 1
  local token = 'nvim/' .. requests
  commands[token] = vim.tbl_extend('error', early or {}, { waiting = require('pi_lsp.windows').waiting() })
  local params = { command = command, arguments = { arguments }, workDoneToken = token }
  local progress = require('pi_lsp.progress')
  with_client(function(client)
    progress.cancellable[token] = true
    client:request('workspace/executeCommand', params, function(err, result)
      local review = commands[token]
      commands[token], progress.cancellable[token] = nil, nil
      if review.close then
        review.close()
      end
      if review.discarded then
        return M.notify('discarded')
      end
      if err then
        return err.code ~= CANCELLED and M.notify(err.message, vim.log.levels.ERROR)
      end
      if done then
        done(result)
      end
      if #result.warnings > 0 and not (review.close and review.notes) then
        progress.warn(result.warnings)
      end
    end)
  end)
end

--- Runs `command` unseen, and calls `done(error, result)`. Returns a function that cancels it.
function M.query(command, arguments, done)
  requests = requests + 1
  local place = (arguments.root or arguments.uri) and {} or M.place()
  local params = {
    command = command,
    arguments = { vim.tbl_extend('keep', arguments, place) },
    workDoneToken = 'quiet/' .. requests,
  }
  local cancelled, pending = false, nil
  with_client(function(client)
    local _, id = client:request('workspace/executeCommand', params, function(err, result)
      pending = nil
      return not cancelled and done(err, result)
    end)
    pending = function()
      client:cancel_request(id)
    end
  end)
  return function()
    cancelled = true
    return pending and pending()
  end
end

--- Answers pi/confirmEdit. Neovim runs the handler in a coroutine, which waits for the user.
function M.confirm_edit(params)
  local review, handler = commands[params.token], coroutine.running()
  if not review then
    return false
  end
  local show = require('pi_lsp.changes').review
  review.close = show(params.label, params.diff, review.notes or {}, review.waiting(), function(accepted)
    review.discarded = not accepted
    coroutine.resume(handler, accepted)
  end)
  return coroutine.yield()
end

function M.preview(params)
  local preview = (commands[params.token] or {}).preview
  if preview then
    preview(vim.tbl_extend('keep', params.result, { root = params.root }))
  end
end

--- Stops every running command, those from code actions too.
function M.cancel()
  local client, tokens = M.running(), vim.tbl_keys(require('pi_lsp.progress').cancellable)
  for _, token in ipairs(client and tokens or {}) do
    client:notify('window/workDoneProgress/cancel', { token = token })
  end
  M.notify(#tokens > 0 and 'cancelled' or 'nothing is running')
end

return M
