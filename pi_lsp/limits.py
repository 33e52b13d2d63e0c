"""The stated limits, each well above what users really bring. `docs/limits.md` lists them."""

from pi_lsp.errors import Refusal

FILE_BYTES = 8 * 1024 * 1024
"""The largest file that is read, edited or checked."""

INDEXED_FILE_BYTES = 1024 * 1024
"""The largest file that is indexed or parsed. Larger ones are nearly always generated."""

QUERY_CHARS = 4_000
PASTE_CHARS = 100_000
"""Explore's query, which may be a whole bug report or a log."""
PATCH_CHARS = 4_000_000
RULES = 1_000
BRACE_PATTERNS = 1_000
NAME_CHARS = 4_000
TOOL_OUTPUT_CHARS = 50_000
PAGE_CHARS = 20_000
"""How much of a text a model reads at once. Over MCP it is sent twice, as Markdown and JSON."""

REPLY_CHARS = 1_000_000
"""The most text, reasoning and calls that are taken from one reply of a model."""

REPLY_BYTES = 16 * 1024 * 1024
"""The largest reply of a model server that is not streamed, and the largest event of a stream."""


def check_length(what: str, text: str, limit: int) -> None:
    """Refuse `text` when it holds more than `limit` characters."""
    if len(text) > limit:
        raise Refusal(f"{what} has {len(text):,} characters; the limit is {limit:,}. Shorten it.")
