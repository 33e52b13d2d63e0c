"""Text made fit for a message: on one line, cut to a length, safe to print, or counted."""

import re

_CONTROL = re.compile(r"[\x00-\x08\x0b\x0e-\x1f\x7f-\x9f]|\r(?!\n|$)")
_JOINERS = "\u200c\u200d"  # not printable, yet part of emoji and of Persian and Indic words


def one_line(text: str) -> str:
    """Each run of white space as one space. Nothing else is lost."""
    return " ".join(text.split())


def shorten(text: str, limit: int = 500) -> str:
    """Untrusted text as one printable line of at most `limit` characters."""
    line = one_line(text)[: limit + 1]
    if not line.isprintable():
        line = "".join(c if c.isprintable() or c in _JOINERS else "\ufffd" for c in line)
    return line if len(line) <= limit else line[: limit - 1] + "…"


def without_controls(text: str) -> str:
    """With U+FFFD for each character through which a file or a page could drive a terminal."""
    return _CONTROL.sub("\ufffd", text)


def counted(count: int, noun: str) -> str:
    """As in "1 file" and "1,200 files"."""
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def join_surrogates(text: str) -> str:
    """Mends an emoji that two JSON escapes, or two chunks of a stream, left in halves."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
