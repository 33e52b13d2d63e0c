"""The personal wiki, an Obsidian vault: searching, reading, linting and adding pages.

Plain records in and out. It knows no protocol and no repository, and never changes a page that
exists. This module is light: the parts that need numpy or markdown-it load on first use.
"""

from typing import TYPE_CHECKING

from pi_lsp import lazy

if TYPE_CHECKING:
    from pi_lsp.wiki import assists as assists, commands as commands
    from pi_lsp.wiki.names import fold as fold
    from pi_lsp.wiki.query import parse_query as parse_query
    from pi_lsp.wiki.read import PAGE_CHARS as PAGE_CHARS, read_page as read_page
    from pi_lsp.wiki.search import search_wiki as search_wiki
    from pi_lsp.wiki.snippets import best_start as best_start
    from pi_lsp.wiki.tools import WikiTools as WikiTools
    from pi_lsp.wiki.wiki import Wiki, wiki_of as wiki_of
else:
    __getattr__ = lazy.exports(__name__)

__all__ = ["Wiki"]

COMMANDS = ("pi.wiki.search", "pi.wiki.read", "pi.wiki.lint", "pi.wiki.stash", "pi.wiki.download")
