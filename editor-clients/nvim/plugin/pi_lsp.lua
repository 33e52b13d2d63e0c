if vim.fn.has('nvim-0.11') == 1 then
  require('pi_lsp.attach').setup()
end
