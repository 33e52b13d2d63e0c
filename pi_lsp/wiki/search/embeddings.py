"""Ranking pages by meaning: each is cut into passages, and its nearest one speaks for it."""

import asyncio
import math
import re
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from pi_lsp.config import Settings
from pi_lsp.errors import Refusal
from pi_lsp.providers import Embedder, LocalEmbedder, embedder_for, keys_in, mask
from pi_lsp.search import Array, VectorCache, content_key, unit
from pi_lsp.text import File, RelPath
from pi_lsp.usage import Meter
from pi_lsp.wiki.vault.pages import Vault, VaultLayout
from pi_lsp.wiki.vault.titles import titles_of
from pi_lsp.workspace import Stamp

_PASSAGE_CHARS = 900  # about the 256 tokens that the local model reads
_PASSAGES_A_PAGE = 64
_BATCH = 64
_SECONDS = 30  # that one search spends on embedding pages
_BREAK = re.compile(r"[.!?]?\s+|[。！？]")


class PagePassage(NamedTuple):
    path: RelPath
    line: int
    text: str
    key: bytes


@dataclass
class _VaultVectors:
    """What is known of one vault under one model."""

    cache: VectorCache
    vectors: dict[bytes, Array]
    pages: dict[RelPath, tuple[Stamp | File, list[PagePassage]]] = field(default_factory=dict)
    vault: Vault | None = None
    """The vault for which `matrix` holds a row for each of `rows`."""
    rows: Sequence[PagePassage] = ()
    matrix: Array = field(default_factory=lambda: np.empty(0))


class EmbeddingIndex:
    """The vectors of a vault's passages, for one event loop.

    Searches take turns, so that no passage is paid for twice.
    """

    def __init__(self) -> None:
        self._turn = asyncio.Lock()
        self._by_model: dict[tuple[VaultLayout, str, int], _VaultVectors] = {}

    async def nearest(
        self,
        vault: Vault,
        query: str,
        settings: Settings,
        meter: Meter,
        progress: Callable[[str], None],
    ) -> tuple[dict[RelPath, int], list[str]]:
        """The pages near `query`, best first, each with its passage's line; and warnings.

        `settings` must name an embedder.
        """
        embedder = embedder_for(settings) or LocalEmbedder()
        wanted = unit(np.array(await embedder.embed([query], meter)))[0]
        async with self._turn:
            name = (vault.layout, await asyncio.to_thread(_identity, embedder), len(wanted))
            if name not in self._by_model:
                self._by_model = {name: await asyncio.to_thread(_open, *name)}
            known, warnings = self._by_model[name], []
            if known.vault is not vault:
                missing = await asyncio.to_thread(_cut_pages, known, vault, keys_in(settings))
                left = await _embed(known, vault, missing, len(wanted), embedder, meter, progress)
                await asyncio.to_thread(_fill_matrix, known)
                known.vault = None if left else vault
                if left:
                    warnings = [f"{left:,} passages have no vector yet. Each search adds more."]
            return await asyncio.to_thread(_nearest, known, wanted), warnings


def _identity(embedder: Embedder | LocalEmbedder) -> str:
    return embedder.identity if isinstance(embedder, Embedder) else embedder.identify()


def _open(layout: VaultLayout, identity: str, size: int) -> _VaultVectors:
    cache = VectorCache(layout.cache_folder / "vectors", f"{identity} {size}")
    return _VaultVectors(cache, cache.load())


def _cut_pages(known: _VaultVectors, vault: Vault, secrets: Sequence[str]) -> list[PagePassage]:
    """Cuts up the pages that changed. Returns the passages that have no vector."""
    pages = {}
    for path in vault.pages:
        version = vault.unsaved.get(path) or vault.saved[path]
        if path in known.pages and known.pages[path][0] == version:
            pages[path] = known.pages[path]
            continue
        with suppress(Refusal):  # the keyword index warns of it
            file = vault.read(path)
            pages[path] = version, list(_passages(replace(file, text=mask(file.text, secrets))))
    known.pages = pages
    live = {passage.key: passage for _, passages in pages.values() for passage in passages}
    if len(known.vectors) > 2 * len(live) + _BATCH:
        known.cache.remove(known.vectors.keys() - live.keys())
        known.vectors = {key: vector for key, vector in known.vectors.items() if key in live}
    return [passage for key, passage in live.items() if key not in known.vectors]


def _passages(file: File) -> Iterator[PagePassage]:
    """Each opens with the page's title, and ends at the widest break in its second half."""
    titles = titles_of(file)
    start = titles.content_start
    for _ in range(_PASSAGES_A_PAGE):
        end = start + _PASSAGE_CHARS
        if end < len(file.text):
            breaks = _BREAK.finditer(file.text, start + _PASSAGE_CHARS // 2, end)
            widest = max(breaks, key=lambda at: (_width(at[0]), at.end()), default=None)
            end = widest.end() if widest else end
        if words := file.text[start:end].split():
            text = f"{titles.title}\n\n{' '.join(words)}"
            line = file.lines.line_at(file.text.index(words[0], start))
            yield PagePassage(file.path, line, text, content_key(text))
        if (start := end) >= len(file.text):
            return


def _width(gap: str) -> int:
    """2 between paragraphs, 1 between sentences, 0 between words."""
    return 2 if gap.count("\n") > 1 else int(not gap.isspace())


async def _embed(
    known: _VaultVectors,
    vault: Vault,
    missing: Sequence[PagePassage],
    size: int,
    embedder: Embedder | LocalEmbedder,
    meter: Meter,
    progress: Callable[[str], None],
) -> int:
    """Returns how many passages there was no time for."""
    deadline = time.monotonic() + _SECONDS
    for first in range(0, len(missing), _BATCH):
        if time.monotonic() > deadline:
            return len(missing) - first
        progress(f"Embedding the wiki: {first:,} of {len(missing):,} passages")
        batch = missing[first : first + _BATCH]
        vectors = unit(np.array(await embedder.embed([it.text for it in batch], meter)))
        if vectors.shape[1] != size:
            raise Refusal("The embedder gave vectors of different lengths.")
        known.vectors.update(zip((passage.key for passage in batch), vectors, strict=True))
        saved = {it.key: known.vectors[it.key] for it in batch if it.path not in vault.unsaved}
        await asyncio.to_thread(known.cache.add, saved)
    return 0


def _fill_matrix(known: _VaultVectors) -> None:
    passages = (passage for _, passages in known.pages.values() for passage in passages)
    rows = [passage for passage in passages if passage.key in known.vectors]
    known.rows, known.matrix = rows, np.array([known.vectors[row.key] for row in rows])


def _least_cosine(passages: int) -> float:
    """Below it, a passage is about something else. Among more of them, chance gets nearer."""
    return min(0.23 + 0.04 * math.log10(passages), 0.35)


def _nearest(known: _VaultVectors, wanted: Array) -> dict[RelPath, int]:
    lines: dict[RelPath, int] = {}
    if known.rows:
        cosines = known.matrix @ wanted
        near = np.flatnonzero(cosines >= _least_cosine(len(cosines)))
        for row in near[np.argsort(-cosines[near], kind="stable")]:
            lines.setdefault(known.rows[row].path, known.rows[row].line)
    return lines
