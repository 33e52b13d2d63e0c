"""Cargo.toml and Cargo.lock."""

import tomllib
from collections.abc import Iterator

from pi_lsp.librarian.manifests.entry import Entry, table
from pi_lsp.librarian.versions import pinned_by, version_in
from pi_lsp.providers import dig, rows

_KINDS = ("dependencies", "dev-dependencies", "build-dependencies")


def manifest(text: str) -> Iterator[Entry]:
    data = tomllib.loads(text)
    for owner in (data, *table(data, "target").values(), table(data, "workspace")):
        for kind in _KINDS:
            for name, value in table(owner, kind).items():
                version, exact = pinned_by(dig(value, "version") or value, bare_is_exact=False)
                package = dig(value, "package")
                yield Entry(str(package or name), version, exact, alias=name if package else None)


def lock(text: str) -> Iterator[Entry]:
    for package in rows(tomllib.loads(text), "package"):
        if isinstance(name := dig(package, "name"), str):
            yield Entry(name, version_in(dig(package, "version")))
