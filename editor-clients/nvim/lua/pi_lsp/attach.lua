-- Ties the plugin to Neovim: user commands, autocommands and the client's handlers.
local M = {}

local function define_commands()
  for name, spec in pairs(require('pi_lsp.commands')) do
    vim.api.nvim_create_user_command(name, spec.run, {
      desc = spec.desc,
      nargs = '*',
      bang = spec.bang,
      range = spec.range,
      complete = function(lead, line)
        return require('pi_lsp.arguments').complete(spec, lead, line)
      end,
    })
  end
end

function M.setup()
  define_commands()
  local group = vim.api.nvim_create_augroup('pi_lsp', {})
  vim.api.nvim_create_autocmd('LspProgress', {
    group = group,
    callback = function(event)
      require('pi_lsp.progress').update(event.data.client_id, event.data.params)
    end,
  })
  -- vim.lsp.enable waits for a filetype, which scripts and notes may never get.
  vim.api.nvim_create_autocmd({ 'BufReadPost', 'BufNewFile' }, {
    group = group,
    callback = vim.schedule_wrap(function(event)
      local client = require('pi_lsp.client').running()
      local plain = vim.api.nvim_buf_is_loaded(event.buf)
        and vim.bo[event.buf].filetype == ''
        and vim.bo[event.buf].buftype == ''
      if client and plain and not client.config.filetypes then
        vim.lsp.buf_attach_client(event.buf, client.id)
      end
    end),
  })
end

--- The server's commands as they are typed here, for its messages.
M.command_names = {
  ['pi.clarify'] = ':PiClarify',
  ['pi.edit'] = ':PiEdit',
  ['pi.explore'] = ':PiExplore',
  ['pi.kickoff.go'] = ':PiKickoff go',
  ['pi.kickoff.list'] = ':PiKickoff list',
  ['pi.kickoff.set'] = ':PiKickoff set',
  ['pi.librarian'] = ':PiLibrarian',
  ['pi.plan.execute'] = ':PiPlan execute',
  ['pi.plan.show'] = ':PiPlan show',
  ['pi.plan.start'] = ':PiPlan start',
  ['pi.plan.stop'] = ':PiPlan stop',
  ['pi.read'] = ':PiRead',
  ['pi.report'] = ':PiReport',
  ['pi.rules.check'] = ':PiRules check',
  ['pi.rules.list'] = ':PiRules list',
  ['pi.rules.review'] = ':PiRules review',
  ['pi.status'] = ':PiStatus',
  ['pi.todo.list'] = ':PiTodo list',
  ['pi.wiki.search'] = ':PiWiki',
  ['pi.wiki.stash'] = ':PiStash',
}

M.handlers = {
  ['workspace/applyEdit'] = function(_, params, ctx)
    return require('pi_lsp.buffers').apply_edit(params.edit, ctx.client_id)
  end,
  ['pi/filesChanged'] = function(_, params)
    require('pi_lsp.buffers').files_changed(params)
  end,
  ['window/showMessage'] = function(_, params)
    local levels = { vim.log.levels.ERROR, vim.log.levels.WARN }
    require('pi_lsp.client').notify(params.message:gsub('^pi%-lsp: ', ''), levels[params.type])
  end,
  ['window/showDocument'] = function(err, params, ctx)
    if params.takeFocus then
      return vim.lsp.handlers['window/showDocument'](err, params, ctx)
    end
    require('pi_lsp.windows').show(vim.uri_to_fname(params.uri), false)
    return { success = true }
  end,
  ['pi/confirmEdit'] = function(_, params)
    return require('pi_lsp.client').confirm_edit(params)
  end,
  ['pi/draft'] = function(_, params)
    require('pi_lsp.drafts').update(params)
  end,
  ['pi/preview'] = function(_, params)
    require('pi_lsp.client').preview(params)
  end,
}

--- Code actions that have a better form here than a report.
M.commands = {
  ['pi.explore'] = function(command)
    require('pi_lsp.explore').run(vim.tbl_extend('force', command.arguments[1], { delivery = 'result' }))
  end,
  ['pi.plan.execute'] = function(command)
    require('pi_lsp.plans').execute(vim.tbl_extend('force', command.arguments[1], { delivery = 'result' }))
  end,
}

return M
