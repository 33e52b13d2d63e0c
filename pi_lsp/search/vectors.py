"""Embeddings: kept by content and model, compared by cosine, and joined to other rankings."""

import sqlite3
import zlib
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from hashlib import blake2b
from pathlib import Path
from typing import TypeVar

import numpy as np

from pi_lsp.cache import Cache, code_version
from pi_lsp.search.table import Array

_BUSY_SECONDS = 1.0
_KEYS_A_QUERY = 500  # SQLite limits a statement's parameters
_FUSION_OFFSET = 60  # the constant of reciprocal rank fusion (Cormack, Clarke and Büttcher, 2009)

_Name = TypeVar("_Name", bound=Hashable)


def content_key(text: str) -> bytes:
    return blake2b(text.encode(errors="surrogatepass"), digest_size=16).digest()


def unit(vectors: Array) -> Array:
    """Each row scaled to length 1, so that a dot product is a cosine."""
    norms = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / np.where(norms > 0, norms, 1), np.float32)


def fuse(rankings: Sequence[Sequence[_Name]]) -> dict[_Name, float]:
    """Best first. The first place in every ranking scores 1; earlier rankings break ties."""
    scores: dict[_Name, float] = defaultdict(float)
    for ranking in rankings:
        for place, name in enumerate(ranking):
            scores[name] += _FUSION_OFFSET / (_FUSION_OFFSET + place) / len(rankings)
    return dict(sorted(scores.items(), key=lambda item: -item[1]))


class VectorCache:
    """One model's vectors on disk, shared between processes. A fault only means a miss.

    They come a few at a time, so they are rows in SQLite, each with its own checksum. Past
    `most` of them, the oldest go.
    """

    def __init__(self, folder: Path, model: str, most: int | None = None) -> None:
        self.model = model
        self._most = most
        self._cache = Cache(folder, code_version("search/vectors.py"))
        self._file = self._cache.location(f"{content_key(model).hex()}.sqlite")

    def load(self) -> dict[bytes, Array]:
        with self._ignoring_faults(), self._connect() as database:
            return _sound(database.execute("SELECT * FROM vectors"))
        return {}

    def get(self, keys: Collection[bytes]) -> dict[bytes, Array]:
        """Those of `keys` that it has."""
        wanted = list(keys)
        vectors: dict[bytes, Array] = {}
        with self._ignoring_faults(), self._connect() as database:
            for first in range(0, len(wanted), _KEYS_A_QUERY):
                some = wanted[first : first + _KEYS_A_QUERY]
                query = f"SELECT * FROM vectors WHERE key IN ({','.join('?' for _ in some)})"
                vectors |= _sound(database.execute(query, some))
        return vectors

    def add(self, vectors: Mapping[bytes, Array]) -> None:
        rows = ((key, vector.tobytes()) for key, vector in vectors.items())
        with self._ignoring_faults(), self._connect() as database:
            database.executemany(
                "INSERT OR REPLACE INTO vectors VALUES (?, ?, ?)",
                ((key, data, zlib.crc32(key + data)) for key, data in rows),
            )
            if self._most:
                newest = "(SELECT max(rowid) FROM vectors)"
                database.execute(f"DELETE FROM vectors WHERE rowid <= {newest} - ?", [self._most])

    def remove(self, keys: Collection[bytes]) -> None:
        with self._ignoring_faults(), self._connect() as database:
            database.executemany("DELETE FROM vectors WHERE key = ?", zip(keys))

    @contextmanager
    def _connect(self) -> Iterator[sqlite3.Connection]:
        if not self._file.exists():
            self._file.parent.mkdir(0o700, parents=True, exist_ok=True)
            self._cache.prune()
        with closing(sqlite3.connect(self._file, _BUSY_SECONDS)) as database, database:
            database.execute("PRAGMA synchronous = OFF")  # the checksums catch what a crash leaves
            database.execute(
                "CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB, crc INT)"
            )
            yield database

    @contextmanager
    def _ignoring_faults(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error, UnicodeDecodeError) as error:
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            if code not in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_FULL, sqlite3.SQLITE_READONLY):
                with suppress(OSError):
                    self._file.unlink()


def _sound(rows: Iterable[tuple[object, object, object]]) -> dict[bytes, Array]:
    return {
        key: np.frombuffer(data, np.float32)
        for key, data, checksum in rows
        if isinstance(key, bytes) and isinstance(data, bytes) and zlib.crc32(key + data) == checksum
    }
