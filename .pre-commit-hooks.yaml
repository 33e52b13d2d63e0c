- id: pi-lsp-rules
  name: pi-lsp rules check
  description: Run the checks that the project's rule files carry, on what is staged.
  entry: pi-lsp rules check --staged --
  language: python
  types: [text]
  require_serial: true
