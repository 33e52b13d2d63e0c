"""The saved pages' postings: brought up to date page by page, and cached between processes."""

from __future__ import annotations

import io
import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import compress

import numpy as np

from pi_lsp import __version__
from pi_lsp.errors import Refusal
from pi_lsp.search import Table, invert, merge
from pi_lsp.text import File, RelPath
from pi_lsp.wiki.vault.pages import Vault, VaultLayout
from pi_lsp.wiki.vault.titles import titles_of
from pi_lsp.workspace import Stamp, replace_file

FIELDS = ("title", "headings", "body")

_FORMAT = f"1-{__version__}"
_BATCH = 500  # pages that are tokenised at once, which bounds the memory
_WORTH_SAVING = 50  # pages; fewer are quicker to read again
_HEADING = re.compile(r"[\r\n]#{1,6}[ \t]([^\r\n]*)")


@dataclass(frozen=True)
class Postings:
    """Document `i` of each table is `paths[i]` as it was at `stamps[i]`."""

    paths: Sequence[RelPath]
    stamps: Sequence[Stamp]
    tables: dict[str, Table]
    uncached: int = 0
    """How many pages have come or gone since the cache was written."""


def tabulate(files: Iterable[File]) -> dict[str, Table]:
    rows = [_fields(file) for file in files]
    return {
        field: invert([row[column].encode(errors="replace") for row in rows])
        for column, field in enumerate(FIELDS)
    }


def _fields(file: File) -> tuple[str, str, str]:
    titles = titles_of(file)
    names = dict.fromkeys([file.path.rpartition("/")[2][:-3], titles.title, *titles.aliases])
    headings = _HEADING.findall(file.text, max(titles.content_start - 1, 0))
    return " ".join(names), " ".join(headings), file.text


def update(old: Postings, vault: Vault) -> tuple[Postings, list[str]]:
    """Reads only the pages whose stamps differ. Gives a warning for each that it cannot read."""
    keep = [
        vault.saved.get(path) == stamp for path, stamp in zip(old.paths, old.stamps, strict=True)
    ]
    paths = list(compress(old.paths, keep))
    stale = sorted(vault.saved.keys() - paths)
    parts, warnings = [(old.tables, np.array(keep, bool))], []
    for first in range(0, len(stale), _BATCH):
        files = []
        for path in stale[first : first + _BATCH]:
            try:
                files.append(vault.read_saved(path))
            except Refusal as refusal:
                warnings.append(f"A page is not searched. {refusal}")
        paths += [file.path for file in files]
        parts.append((tabulate(files), np.ones(len(files), bool)))
    changed = len(old.paths) + len(paths) - 2 * sum(keep)
    if not changed:
        return old, warnings
    tables = {field: merge([(part[field], mask) for part, mask in parts]) for field in FIELDS}
    stamps = [vault.saved[path] for path in paths]
    if old.uncached + changed < _WORTH_SAVING:
        return Postings(paths, stamps, tables, old.uncached + changed), warnings
    new = Postings(paths, stamps, tables)
    _save(new, vault.layout)
    return new, warnings


def load(layout: VaultLayout) -> Postings:
    """The cached postings. None at all if they are absent, damaged or of another version."""
    # Damage raises errors of many types, from zipfile (whose checksums find it) and from numpy.
    with suppress(Exception), np.load(layout.cache_folder / "postings.npz") as arrays:
        if arrays["format"] == _FORMAT:
            paths = os.fsdecode(arrays["paths"].tobytes()).split("\0")[:-1]
            tables = {
                field: Table(*(arrays[f"{field}.{name}"] for name in Table._fields))
                for field in FIELDS
            }
            stamps = [(size, changed) for size, changed in arrays["stamps"].tolist()]
            return Postings(list(map(RelPath, paths)), stamps, tables)
    return Postings([], [], tabulate([]))


def _save(postings: Postings, layout: VaultLayout) -> None:
    paths = os.fsencode("".join(f"{path}\0" for path in postings.paths))
    arrays = {
        "format": np.array(_FORMAT),
        "paths": np.frombuffer(paths, np.uint8),
        "stamps": np.array(postings.stamps, np.int64),
    }
    for field, table in postings.tables.items():
        arrays |= {f"{field}.{name}": array for name, array in table._asdict().items()}
    stream = io.BytesIO()
    np.savez(stream, allow_pickle=False, **arrays)
    with suppress(OSError):  # a full or read-only disk costs only the next start's speed
        replace_file(layout.cache_folder / "postings.npz", stream.getvalue())
