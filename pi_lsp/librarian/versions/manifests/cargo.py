"""Cargo.toml and Cargo.lock."""

from collections.abc import Iterator

import tomli

from pi_lsp.librarian.versions.manifests.dependency import Dependency, field, rows
from pi_lsp.librarian.versions.ranges import pinned_by, version_in
from pi_lsp.packages import declared_crates


def manifest(text: str) -> Iterator[Dependency]:
    for name, requirement, alias in declared_crates(tomli.loads(text)):
        yield Dependency(name, *pinned_by(requirement, bare_is_exact=False), alias=alias)


def lock(text: str) -> Iterator[Dependency]:
    for package in rows(tomli.loads(text), "package"):
        if isinstance(name := field(package, "name"), str):
            yield Dependency(name, version_in(field(package, "version")))
