"""go.mod, which holds exact versions and so needs no lock file."""

import re
from collections.abc import Iterator

from pi_lsp.librarian.versions.manifests.dependency import Dependency
from pi_lsp.librarian.versions.ranges import version_in


def module(text: str) -> Iterator[Dependency]:
    """Direct requirements first. A `replace` by another version of the same module wins."""
    required: dict[str, tuple[str, bool]] = {}
    replaced: dict[tuple[str, str | None], str] = {}
    for words, comment in _directives(text):
        match words:
            case ["require", name, version]:
                required[name] = version, "indirect" in comment
            case ["replace", name, *old, "=>", new, version] if new == name:
                replaced[name, old[0] if old else None] = version
    for name, (version, _) in sorted(required.items(), key=lambda item: item[1][1]):
        used = replaced.get((name, version)) or replaced.get((name, None)) or version
        yield Dependency(name, version_in(used.removesuffix("+incompatible")))


def _directives(text: str) -> Iterator[tuple[list[str], str]]:
    """Each line's words, after the verb of the block that it is in, and its comment."""
    block: list[str] = []
    for line in text.split("\n"):
        code, _, comment = line.partition("//")
        words = re.findall(r'[()]|[^\s()"`]+', code)
        if words[-1:] == ["("]:
            block = words[:1]
        elif words == [")"]:
            block = []
        else:
            yield block + words, comment
