"""Cargo.toml and Cargo.lock."""

from collections.abc import Iterator

import tomli

from pi_lsp.librarian.versions.manifests.dependency import Dependency, field, rows, table
from pi_lsp.librarian.versions.ranges import pinned_by, version_in

_KINDS = ("dependencies", "dev-dependencies", "build-dependencies")


def manifest(text: str) -> Iterator[Dependency]:
    data = tomli.loads(text)
    for owner in (data, *table(data, "target").values(), table(data, "workspace")):
        for kind in _KINDS:
            for name, value in table(owner, kind).items():
                version, exact = pinned_by(field(value, "version") or value, bare_is_exact=False)
                package = field(value, "package")
                yield Dependency(
                    str(package or name), version, exact, alias=name if package else None
                )


def lock(text: str) -> Iterator[Dependency]:
    for package in rows(tomli.loads(text), "package"):
        if isinstance(name := field(package, "name"), str):
            yield Dependency(name, version_in(field(package, "version")))
