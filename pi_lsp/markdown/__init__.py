"""Markdown as people write it: frontmatter, blocks, links, and what is unsafe to show.

Everything takes text and gives offsets into it. Nothing here knows of files, vaults or rules.
Fences and frontmatter are light; blocks, links, masks and `make_safe` load markdown-it.
"""

from typing import TYPE_CHECKING

from pi_lsp import lazy

if TYPE_CHECKING:
    from pi_lsp.markdown.blocks import (
        Block as Block,
        Layout as Layout,
        lay_out as lay_out,
        plain_text as plain_text,
    )
    from pi_lsp.markdown.fences import (
        Fence as Fence,
        FencedBlock as FencedBlock,
        code_span as code_span,
        fence_opening as fence_opening,
        fenced,
        find_fences as find_fences,
        may_have_tag_or_link as may_have_tag_or_link,
    )
    from pi_lsp.markdown.frontmatter import Parts, split_frontmatter
    from pi_lsp.markdown.links import find_links as find_links
    from pi_lsp.markdown.masks import (
        BLANK as BLANK,
        as_obsidian_reads as as_obsidian_reads,
        blank as blank,
        without_code as without_code,
    )
    from pi_lsp.markdown.safe import make_safe as make_safe
else:
    __getattr__ = lazy.exports(__name__)

__all__ = ["Parts", "fenced", "split_frontmatter"]
