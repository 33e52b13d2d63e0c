"""Places as Markdown, and as a terminal's rows. Source is only ever quoted as code."""

import re
import textwrap
from collections.abc import Sequence

from pi_lsp.commands import Row
from pi_lsp.explore.hits import Place
from pi_lsp.markdown import code_span, fenced
from pi_lsp.syntax import language_of
from pi_lsp.text import cite, shorten, without_controls

_LABEL_CHARS = 160


def as_markdown(places: Sequence[Place], folder: str | None = None) -> str:
    """A numbered row for each place, with its code below it where that is more than a line."""
    entries = []
    for row in as_rows(places, folder):
        words = [f"{row.rank}.", cite(row.path, row.line), code_span(row.label), row.note]
        entry = " ".join(filter(None, words))
        if row.code:
            language = language_of(row.path, "")
            entry += "\n" + fenced(row.code, language.name if language else "")
        entries.append(entry)
    return "\n".join(entries).rstrip("\n")


def as_rows(places: Sequence[Place], folder: str | None = None) -> list[Row]:
    """With a package's `folder` the paths are whole, so that any tool can follow them."""
    return [
        _row(rank, f"{folder}/{place.path}" if folder else place.path, place)
        for rank, place in enumerate(places, 1)
    ]


def _row(rank: int, path: str, place: Place) -> Row:
    path = path if path.isprintable() else shorten(path)
    notes = [] if place.relevance is None else [f"({place.tier or 'weak'})"]
    is_read = place.relevance is None  # so its code was asked for, and no line of it is cut
    if place.code and ("\n" in place.code or (is_read and len(place.label) > _LABEL_CHARS)):
        label, code = place.symbol or "", textwrap.dedent(without_controls(place.code))
    else:
        label, code = place.label, ""
        if place.symbol and not _has_name(label, place.symbol.rpartition(".")[2]):
            notes.insert(0, f"in {code_span(shorten(place.symbol))}")
    return Row(rank, path, place.line, shorten(label, _LABEL_CHARS), " ".join(notes), code)


def _has_name(text: str, name: str) -> bool:
    """Whole, and not as a part of a longer name."""
    if name.isidentifier():
        return name in re.findall(r"\w+", text)
    return name in text
