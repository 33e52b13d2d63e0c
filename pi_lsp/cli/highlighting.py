"""Source code in the terminal's own sixteen colours, which suit any theme."""

import pygments
from pygments.formatters.terminal import TerminalFormatter
from pygments.lexers import get_lexer_by_name
from pygments.token import Error, Whitespace
from pygments.util import ClassNotFound

from pi_lsp.syntax import language_of

# An excerpt is a fragment, so what a lexer cannot place in it is no error.
_COLOURS = TerminalFormatter().colorscheme | {Error: ("", ""), Whitespace: ("", "")}


def highlighted(code: str, path: str) -> str:
    """`code` as it is, if its language is unknown."""
    language = language_of(path, "")
    try:
        lexer = get_lexer_by_name(language.name if language else "text", stripnl=False)
    except ClassNotFound:
        return code
    return pygments.highlight(code, lexer, TerminalFormatter(colorscheme=_COLOURS)).rstrip("\n")
