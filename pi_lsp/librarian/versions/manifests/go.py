"""go.mod, which holds exact versions and so needs no lock file."""

from collections.abc import Iterator

from pi_lsp.librarian.versions.manifests.dependency import Dependency
from pi_lsp.librarian.versions.ranges import version_in
from pi_lsp.packages import required_modules


def module(text: str) -> Iterator[Dependency]:
    """A `replace` wins: by a fork, under the name that is imported; by a folder, with no pin."""
    for imported_as, source, version in required_modules(text):
        if version is None:
            yield Dependency(imported_as, None)
        else:
            alias = imported_as if source != imported_as else None
            yield Dependency(source, version_in(version.removesuffix("+incompatible")), alias=alias)
