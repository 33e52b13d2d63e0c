"""The personal wiki, an Obsidian vault: searching, reading, linting and adding pages.

Plain records in and out. It knows no protocol and no repository, and never changes a page that
exists. This module is light: the parts that need numpy or markdown-it load on first use.
"""

from pi_lsp.wiki.wiki import Wiki

__all__ = ["Wiki"]
