"""Finding one page by its path or its name, and giving a bounded part of it."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from pi_lsp import limits, system
from pi_lsp.errors import Refusal
from pi_lsp.text import File, LineIndex, RelPath
from pi_lsp.wiki.vault.names import fold, slug, stem
from pi_lsp.wiki.vault.pages import Vault
from pi_lsp.wiki.vault.titles import titles_of
from pi_lsp.workspace import confine

READ_CHARS = 200_000
_CHOICES = 10


@dataclass(frozen=True)
class PagePart:
    text: str
    next_line: int | None
    """Where to go on, if the page was cut."""


def read_page(vault: Vault, page: str) -> File:
    """The page, under its path as results give it."""
    path = _find_page(vault, page)
    return replace(vault.read(path), path=RelPath(vault.layout.shown(path)))


def excerpt(name: str, text: str, line: int, limit: int) -> PagePart:
    """At most `limit` characters from `line` on, in whole lines where it can be."""
    lines = LineIndex(text)
    if not 1 <= line <= len(lines):
        raise Refusal(f"{name} has no line {line}. Its last is {len(lines)}.")
    start = lines.span(line).start
    if len(text) - start <= limit:
        return PagePart(text[start:], None)
    cut = lines.line_at(start + limit)
    end = lines.span(cut).start if cut > line else start + limit
    return PagePart(text[start:end], max(cut, line + 1))


def _find_page(vault: Vault, page: str) -> RelPath:
    """By path, then as a link would find it, then by its name in dashes, its title or an alias."""
    limits.check_length("The page's name", page, limits.QUERY_CHARS)
    name = page.strip()
    if name.startswith("[[") and name.endswith("]]"):
        name = name[2:-2].partition("|")[0]
    for paths in _candidates(vault, name):
        pages = [path for path in paths if vault.has_page(path)]
        if len(pages) == 1:
            return pages[0]
        if pages:
            choices = ", ".join(map(vault.layout.shown, pages[:_CHOICES]))
            raise Refusal(f'{len(pages)} pages are named "{name}": {choices}. Give its path.')
    raise Refusal(
        f'The wiki has no page "{name}". Search for it with pi.wiki.search. A page is a Markdown'
        f" file in {vault.layout.folder} that is not hidden, ignored or secret."
    )


def _candidates(vault: Vault, name: str) -> Iterator[Sequence[RelPath]]:
    layout = vault.layout
    for written in dict.fromkeys([name, name.partition("#")[0].strip()]):
        for path in map(os.path.expanduser, (written, f"{written}.md")):
            # A title may hold what Windows allows in no path, such as a colon.
            if not system.is_unsafe_spelling(path, layout.folder):
                yield [RelPath(layout.prefix + confine(layout.folder, path))]
        yield vault.names.resolve(written, [layout.prefix])
    if wanted := slug(name):
        yield [path for path in vault.pages if slug(stem(path)) == wanted]
    yield [file.path for file in _readable(vault) if fold(name) in _titles_and_aliases(file)]


def _readable(vault: Vault) -> Iterator[File]:
    for path in vault.pages:
        with suppress(Refusal):
            yield vault.read(path)


def _titles_and_aliases(file: File) -> list[str]:
    titles = titles_of(file)
    return [fold(name) for name in (titles.title, *titles.aliases)]
