-- :checkhealth pi_lsp
local M = {}

local function check_doctor(program)
  local done = vim.system({ program, 'doctor', '--json' }, { text = true }):wait(60000)
  local parsed, report = pcall(vim.json.decode, done.stdout, { luanil = { object = true } })
  if not parsed then
    return vim.health.error('`pi-lsp doctor` failed', done.stderr)
  end
  local show = { ok = vim.health.ok, note = vim.health.info, problem = vim.health.warn }
  for _, check in ipairs(report.checks) do
    show[check.state](check.topic .. ': ' .. check.message, check.cure)
  end
end

function M.check()
  vim.health.start('pi-lsp')
  if vim.fn.has('nvim-0.11') == 0 then
    return vim.health.error('Neovim is older than 0.11', 'Upgrade Neovim.')
  end
  local program = vim.lsp.config.pi_lsp.cmd[1]
  if vim.fn.executable(program) == 0 then
    return vim.health.error(program .. ' is not on PATH', 'See :help pi-lsp-install')
  end
  vim.health.ok('Program: ' .. vim.fn.exepath(program))
  if require('pi_lsp.client').running() then
    vim.health.ok('The server is running')
  else
    vim.health.warn('The server is not running', "Call vim.lsp.enable('pi_lsp'), then open a file.")
  end
  vim.health.start('pi-lsp doctor')
  check_doctor(program)
end

return M
