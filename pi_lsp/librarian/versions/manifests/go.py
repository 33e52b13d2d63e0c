"""go.mod, which holds exact versions and so needs no lock file."""

from collections.abc import Iterator

from pi_lsp.librarian.versions.manifests.dependency import Dependency
from pi_lsp.librarian.versions.ranges import version_in
from pi_lsp.syntax import read_go_mod


def module(text: str) -> Iterator[Dependency]:
    """Direct requirements first. A `replace` by another version of the same module wins."""
    go_mod = read_go_mod(text)
    same = [it for it in go_mod.replaces if it.new_path == it.path]
    replaced = {(it.path, it.version): it.new_version for it in same}
    for name, version, _ in sorted(go_mod.requires, key=lambda it: it.indirect):
        used = replaced.get((name, version)) or replaced.get((name, None)) or version
        yield Dependency(name, version_in(used.removesuffix("+incompatible")))
