"""Resolving imports to files, with one `Resolver` for each family of languages.

No edge is stored, so none goes stale. Each file gives the index a few keys that depend on that
file alone, and everything that depends on two files is worked out when it is asked for. Nothing
here knows how keys are stored, or parses code.
"""

from pi_lsp.index.imports.go import Go
from pi_lsp.index.imports.javascript import JavaScript
from pi_lsp.index.imports.jvm import Jvm
from pi_lsp.index.imports.python import Python
from pi_lsp.index.imports.resolver import Resolver, offer_key, want_key
from pi_lsp.index.imports.rust import Rust
from pi_lsp.index.imports.search_path import C, Lua, Ruby
from pi_lsp.index.outline import Outline
from pi_lsp.syntax import language_of

RESOLVERS: tuple[type[Resolver], ...] = (Python, JavaScript, Go, Rust, C, Jvm, Ruby, Lua)
_BY_LANGUAGE = {language: family for family in RESOLVERS for language in family.languages}


def resolver_of(path: str, first_line: str = "") -> type[Resolver] | None:
    language = language_of(path, first_line)
    return _BY_LANGUAGE.get(language.name) if language else None


def graph_keys(path: str, data: bytes, outline: Outline) -> set[str]:
    """What the index must store for this file, for `ImportGraph` to find it by."""
    keys = {
        offer_key(family, name)
        for family in RESOLVERS
        if path.endswith(family.offering)
        for name in family.offers(path, data)
    }
    if outline.imports and (family := resolver_of(path, data[:200].decode(errors="replace"))):
        keys.update(
            want_key(family, handle, specifier)
            for specifier in outline.imports
            for handle in family.wants(path, specifier)
        )
    return {key for key in keys if key.replace("\t", "").isprintable()}
