"""Ranked rows with their code, fitted to the terminal's width."""

from collections.abc import Callable
from unicodedata import combining, east_asian_width

import click

from pi_lsp import cli
from pi_lsp.commands import Row
from pi_lsp.text import cite

_INDENT = "    "
_SHORTEST_LABEL = 16


def lay_out(row: Row, path: str, width: int, colour: bool) -> str:
    """A line that starts with the rank and `path`, which is never cut, and then the code."""
    location = cite(path, row.line)
    room = width - width_of(f"{row.rank}. {location} ")
    note = row.note.replace("`", "")
    if width_of(f"{row.label} {note}") > room and room - width_of(note) <= _SHORTEST_LABEL:
        note = ""
    label = _fitted(row.label, room - width_of(note) - 1 if note else room)
    paint: Callable[..., str] = click.style if colour else lambda text, **_: text
    words = [f"{row.rank}.", paint(location, fg="cyan")]
    words += [paint(label, bold=bool(row.code))] if label else []
    words += [paint(note, dim=True)] if note else []
    if not row.code:
        return " ".join(words)
    code = "\n".join(
        _fitted(line.expandtabs(4), width - len(_INDENT)) if row.is_excerpt else line
        for line in row.code.split("\n")
    )
    lines = (cli.highlighted(code, row.path) if colour else code).split("\n")
    return "\n".join([" ".join(words), *(f"{_INDENT}{line}".rstrip() for line in lines), ""])


def _fitted(text: str, room: int) -> str:
    if width_of(text) <= room:
        return text
    text = text[: max(room - 1, 0)]
    while text and width_of(text) >= room:
        text = text[:-1]
    return f"{text}…" if text else ""


def width_of(text: str) -> int:
    """In a terminal's cells."""
    if text.isascii():
        return len(text)
    return sum(2 if east_asian_width(c) in "WF" else 1 for c in text if not combining(c))
