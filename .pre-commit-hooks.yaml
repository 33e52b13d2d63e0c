- id: pi-lsp-rules
  name: pi-lsp rules check
  description: Run the checks that the project's rule files carry.
  entry: pi-lsp rules check --
  language: python
  types: [text]
  require_serial: true
