"""Finding URLs in text, and telling when two name the same page."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from pi_lsp.text import Span

_REST = r"""(?:[^\s<>"`\\|()\[\]\0。，、；（）]++|\([^\s()<>\0]*+\))"""
_URL = re.compile(rf"(?:https?://|(?<![\w./-])www\.){_REST}++", re.IGNORECASE)
_TYPED = re.compile(rf"(?<![\w./@:-])(?:[a-z0-9-]++\.)++[a-z]{{2,}}+/{_REST}*+", re.IGNORECASE)
_PUNCTUATION = ".,;:!?*_~'’”"


def find_urls(text: str) -> Iterator[Span]:
    """Without the punctuation of the sentence around each."""
    for match in _URL.finditer(text):
        yield Span(match.start(), match.start() + len(match[0].rstrip(_PUNCTUATION)))


def urls_in(text: str) -> list[str]:
    return [text[start:end] for start, end in find_urls(text)]


def typed_urls(text: str) -> list[str]:
    """Also those that a user typed without a scheme, such as `docs.python.org/3/`."""
    bare = (f"https://{found.rstrip(_PUNCTUATION)}" for found in _TYPED.findall(text))
    return list({page_key(url): url for url in (*urls_in(text), *bare)}.values())


def page_key(url: str) -> str:
    """The scheme, `www.`, the host's case, a last slash and the fragment make no difference."""
    address = re.sub(r"(?i)^(https?://)?(www\.)?", "", url.strip().partition("#")[0])
    host, slash, rest = address.partition("/")
    return f"{host.lower()}{slash}{unquote(rest)}".rstrip(f"/{_PUNCTUATION}")
