-- :Telescope pi_lsp. Only Telescope loads this file.
return require('telescope').register_extension({ exports = { pi_lsp = require('pi_lsp').telescope } })
