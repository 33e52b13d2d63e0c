"""How a file indents, and new lines re-indented to suit it. Knows no patch and no workspace.

`levels` relates the request's indentation to the file's, and `readings` tries each way to go on
from there. `structure` (what it would mean) and `penalty` (how it would look) judge those.
"""

from pi_lsp.edit.indent.levels import (
    COMMON_UNITS as COMMON_UNITS,
    IndentStyle as IndentStyle,
    Site as Site,
)
from pi_lsp.edit.indent.lexing import LineSyntax as LineSyntax, scan as scan
from pi_lsp.edit.indent.readings import reindent as reindent
