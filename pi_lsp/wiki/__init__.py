"""The personal wiki, an Obsidian vault: searching, reading, linting and adding pages.

`Wiki` follows the folder, and `vault` is its pages and links at one moment. `search` ranks them,
and `stash` adds one. Nothing here knows a protocol or a repository, and no command changes a page
that exists.
"""

from typing import TYPE_CHECKING

from pi_lsp import lazy

if TYPE_CHECKING:
    from pi_lsp.wiki import assists as assists, commands as commands
    from pi_lsp.wiki.search.keywords import parse_query as parse_query
    from pi_lsp.wiki.search.ranking import search_wiki as search_wiki
    from pi_lsp.wiki.search.snippets import best_start as best_start
    from pi_lsp.wiki.search.tools import WikiTools as WikiTools
    from pi_lsp.wiki.vault.names import fold as fold
    from pi_lsp.wiki.vault.read import READ_CHARS as READ_CHARS, read_page as read_page
    from pi_lsp.wiki.wiki import Wiki, wiki_of as wiki_of
else:
    __getattr__ = lazy.exports(__name__)

__all__ = ["Wiki"]

COMMANDS = ("pi.wiki.search", "pi.wiki.read", "pi.wiki.lint", "pi.wiki.stash", "pi.wiki.download")
