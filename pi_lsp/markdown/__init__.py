"""Markdown as people write it: frontmatter, blocks, links, and what is unsafe to show.

Everything takes text and gives offsets into it. Nothing here knows of files, vaults or rules.
This module is light; `blocks`, `links` and `safe` load markdown-it, so import them on first use.
"""

from pi_lsp.markdown.fences import fenced
from pi_lsp.markdown.frontmatter import Parts, split_frontmatter

__all__ = ["Parts", "fenced", "split_frontmatter"]
