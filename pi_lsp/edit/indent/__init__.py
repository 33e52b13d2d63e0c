"""How a file indents, and new lines re-indented to suit it. Knows no patch and no workspace."""

from pi_lsp.edit.indent.levels import IndentStyle as IndentStyle, Site as Site, width as width
from pi_lsp.edit.indent.lexing import LineSyntax as LineSyntax, scan as scan
from pi_lsp.edit.indent.readings import reindent as reindent
