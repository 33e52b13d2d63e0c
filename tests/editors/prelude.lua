-- Runs before each scenario in test_neovim.py.
vim.o.swapfile = false

Notes = {}
vim.notify = function(message)
  table.insert(Notes, message)
end

--- The first true value of `condition()`.
function Await(what, condition)
  local value
  local came = vim.wait(30000, function()
    value = condition()
    return value
  end, 20)
  return came and value or error(what .. ' never came: ' .. vim.inspect(Notes))
end

function Told(words)
  Await(words, function()
    return table.concat(Notes, '\n'):find(words, 1, true)
  end)
end

function Open(path)
  vim.cmd.edit(path)
  Await('the client', function()
    return vim.lsp.get_clients({ bufnr = 0, name = 'pi_lsp' })[1]
  end)
end

function Text(buffer)
  return table.concat(vim.api.nvim_buf_get_lines(buffer or 0, 0, -1, false), '\n') .. '\n'
end

--- Runs an Ex command, and returns the new quickfix list as `path:line`s.
function Quickfix(command)
  local before = vim.fn.getqflist({ id = 0 }).id
  vim.cmd(command)
  Await('a quickfix list', function()
    return vim.fn.getqflist({ id = 0 }).id ~= before
  end)
  return vim.tbl_map(function(item)
    return vim.fn.fnamemodify(vim.fn.bufname(item.bufnr), ':.') .. ':' .. item.lnum
  end, vim.fn.getqflist())
end

--- The window that shows `words`.
function Showing(words)
  return Await(words, function()
    return vim.iter(vim.api.nvim_list_wins()):find(function(window)
      return Text(vim.api.nvim_win_get_buf(window)):find(words, 1, true)
    end)
  end)
end

function Diagnostic(words)
  return Await(words, function()
    return vim.iter(vim.diagnostic.get(0)):find(function(diagnostic)
      return diagnostic.message:find(words, 1, true)
    end)
  end)
end

function Choose(title)
  vim.lsp.buf.code_action({
    apply = true,
    filter = function(action)
      return action.title == title
    end,
  })
end

--- Runs `pi-lsp` as an agent would, while the editor goes on answering.
function Shell(...)
  local done
  vim.system({ 'pi-lsp', ... }, {}, function(result)
    done = result
  end)
  Await('the shell', function()
    return done
  end)
  return assert(done.code == 0 and done, done.stderr)
end

function Result(value)
  io.stdout:write(vim.json.encode(value))
end
