"""Context7's replies on disk, for some hours, shared between processes. A fault means a miss."""

import asyncio
import hashlib
import json
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import cattrs

from pi_lsp.config import cache_dir
from pi_lsp.workspace import replace_file

T = TypeVar("T")

HOURS = 6

_FORMAT = 1


async def cached(
    request: Sequence[str],
    kind: type[T],
    fetch: Callable[[], Awaitable[T]],
    worth_keeping: Callable[[T], object],
) -> T:
    """What `fetch` gave for `request` lately, or gives now. Only a hash of `request` is stored."""
    location = cache_dir() / "docs" / f"{_digest(json.dumps([_FORMAT, *request]).encode())}.json"
    value = await asyncio.to_thread(_load, location, kind)
    if value is None:
        value = await fetch()
        if worth_keeping(value):
            await asyncio.to_thread(_store, location, value)
    return value


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]


def _is_fresh(location: Path) -> bool:
    return abs(time.time() - location.stat().st_mtime) < HOURS * 3600


def _load(location: Path, kind: type[T]) -> T | None:
    with suppress(OSError, ValueError, cattrs.BaseValidationError):
        checksum, _, data = location.read_bytes().partition(b"\n")
        if _is_fresh(location) and checksum.decode() == _digest(data):
            return cattrs.structure(json.loads(data), kind)
    return None


def _store(location: Path, value: object) -> None:
    data = json.dumps(cattrs.unstructure(value)).encode()
    with suppress(OSError):
        location.parent.mkdir(0o700, parents=True, exist_ok=True)
        replace_file(location, f"{_digest(data)}\n".encode() + data)
        for other in location.parent.glob("*.json"):
            if not _is_fresh(other):
                other.unlink()
