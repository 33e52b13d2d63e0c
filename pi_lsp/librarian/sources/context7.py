"""A library's documentation from Context7, at the version that the workspace uses."""

import asyncio
import hashlib
import json
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from typing import TypeVar

import cattrs

from pi_lsp import system
from pi_lsp.cache import Cache, code_version
from pi_lsp.errors import Refusal
from pi_lsp.librarian.records import Pin
from pi_lsp.librarian.versions import ranges
from pi_lsp.packages import name_key, short_name
from pi_lsp.providers import Context7, Docs, Library, NoSuchVersion, split_id

T = TypeVar("T")

_KEPT_SECONDS = 6 * 3600


class Documentation:
    """Context7 for one run. `pin_of` gives the version in use of a library, and may block."""

    def __init__(
        self, client: Context7, pin_of: Callable[[str], Pin | None], warn: Callable[[str], None]
    ) -> None:
        self._client = client
        self._pin_of = pin_of
        self._warn = warn
        self._account = (client.service.endpoint.url, client.service.endpoint.key)
        self._listed: dict[str, tuple[Library, Pin | None]] = {}

    async def search(self, name: str, query: str) -> list[Library]:
        """Those that are ready come first, and of them the ones that bear this very name."""
        libraries = await _cached(
            [*self._account, "search", name, query],
            list[Library],
            lambda: self._client.search(name, query),
            lambda listed: listed and listed[0].ready,
        )
        libraries.sort(key=lambda library: (not library.ready, not _is_named(library, name)))
        pin = await asyncio.to_thread(self._pin_of, name) if libraries else None
        for library in libraries:
            if library is libraries[0] or _is_named(library, name):
                self._listed[split_id(library.id)[0]] = library, pin
        return libraries

    def id_to_ask(self, library_id: str) -> str:
        """With the version nearest to the pinned one, if a search listed any."""
        base, version = split_id(library_id)
        library, pin = self._listed.get(base, (None, None))
        if version is None and library and pin:
            version = ranges.nearest(pin.version, library.versions)
        return f"{base}/{version}" if version else base

    async def read(self, library_id: str, query: str) -> Docs:
        """Where Context7 lacks the version, its default one answers, with a warning."""
        base, given = split_id(library_id)
        pin = self._listed[base][1] if base in self._listed else None
        pin = pin or await asyncio.to_thread(self._pin_of, base.rpartition("/")[2])
        if pin and not given and base not in self._listed:
            with suppress(Refusal):  # only a search lists the versions
                await self.search(pin.name, query)
        asked = library_id.strip() if given else self.id_to_ask(library_id)
        try:
            docs = await self._read(asked, query, pin)
        except NoSuchVersion:
            if asked == base:
                raise
            docs = await self._read(base, query, pin)
            if given:
                self._warn(f"Context7 has no {asked}, so its default version of {base} was read.")
        if pin and docs.passages and not given:
            self._compare(pin, docs.library_id)
        return docs

    async def _read(self, library_id: str, query: str, pin: Pin | None) -> Docs:
        if pin and split_id(library_id)[1] is None and pin.version not in query:
            query = f"{pin.name} {pin.version}: {query}"
        return await _cached(
            [*self._account, "docs", library_id, query],
            Docs,
            lambda: self._client.docs(library_id, query),
            lambda docs: docs.passages,
        )

    def _compare(self, pin: Pin, library_id: str) -> None:
        tag = split_id(library_id)[1]
        if tag is None or (pin.exact and not ranges.same(tag, pin.version)):
            self._warn(
                f"Context7 gave no documentation of {pin.name} {pin.version} itself, so"
                f" {tag or 'its default version'} was read. The two may differ."
            )


def _is_named(library: Library, name: str) -> bool:
    """Of @angular/core, the scope tells which library it is and the last word does not."""
    library_id = split_id(library.id)[0]
    if name.startswith("@"):
        scope = name_key(name[1:].partition("/")[0])
        return scope in map(name_key, library_id.split("/"))
    return short_name(name) in (short_name(library.title), short_name(library_id))


async def _cached(
    request: Sequence[str],
    kind: type[T],
    fetch: Callable[[], Awaitable[T]],
    worth_keeping: Callable[[T], object],
) -> T:
    """What `fetch` gave for `request` lately, or gives now. Only a hash of `request` is stored."""
    name = hashlib.sha256(json.dumps(request).encode()).hexdigest()[:32]
    value = await asyncio.to_thread(_load, name, kind)
    if value is None:
        value = await fetch()
        if worth_keeping(value):
            await asyncio.to_thread(_store, name, value)
    return value


def _cache() -> Cache:
    return Cache(system.cache_dir() / "docs", code_version("providers"))


def _load(name: str, kind: type[T]) -> T | None:
    data = _cache().read(name, _KEPT_SECONDS)
    return None if data is None else cattrs.structure(json.loads(data), kind)


def _store(name: str, value: object) -> None:
    with suppress(OSError):
        _cache().write(name, json.dumps(cattrs.unstructure(value)).encode())
    _cache().prune(_KEPT_SECONDS)
