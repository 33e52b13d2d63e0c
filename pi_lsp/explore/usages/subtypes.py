"""The types that derive from a type, and the members that override a member."""

from collections.abc import Iterator
from typing import NamedTuple

from pi_lsp.explore.roles import Role, role_of
from pi_lsp.explore.usages.codebase import Codebase, FileSymbol
from pi_lsp.explore.usages.targets import UsageTarget
from pi_lsp.index import TYPE_KINDS, Supertype
from pi_lsp.text import RelPath

DECLARED = 0.9
INDIRECT = 0.75
STRUCTURAL = 0.65
"""Has a method of each name that an interface asks for, as Go and Python's protocols allow."""
UNRESOLVED = 0.5
"""Derives from something of that name, which no import leads to."""

_MOST_FILES = 3_000


class Subtype(NamedTuple):
    """A type that derives from the target, or its member that overrides the target."""

    path: RelPath
    line: int
    relevance: float
    why: str
    definitions: list[FileSymbol]
    """The type itself. Empty for an `impl` of a type from outside."""


def find_subtypes(codebase: Codebase, target: UsageTarget) -> Iterator[Subtype]:
    """The direct ones first, and within each step the code proper."""
    types = [it for it in target.definitions if it.symbol.kind in (*TYPE_KINDS, "module")]
    if types or not (target.owners or target.definitions):
        yield from _descendants(codebase, target.name, types)
        return
    for owner in target.owners:
        for subtype in _descendants(codebase, owner.symbol.name, [owner]):
            for derived in subtype.definitions:
                why = f"overrides {owner.symbol.name}.{target.name}"
                for path, member in codebase.members(derived, target.name):
                    yield subtype._replace(path=path, line=member.line, why=why)


def _descendants(codebase: Codebase, name: str, roots: list[FileSymbol]) -> Iterator[Subtype]:
    seen: set[tuple[RelPath, int, str]] = set()
    queue = [(name, roots, DECLARED)]
    for base, bases, relevance in queue:  # which grows meanwhile
        for path, supertype, is_sure in _declarations(codebase, base, bases):
            if (key := (path, supertype.line, supertype.name)) not in seen:
                seen.add(key)
                derived = _declared_type(codebase, path, supertype)
                why = f"derives from {base}" if base == name else f"derives from {name} by {base}"
                yield Subtype(
                    path, supertype.line, relevance if is_sure else UNRESOLVED, why, derived
                )
                if derived and is_sure:
                    queue.append((supertype.name, derived, INDIRECT))
        if bases is roots:
            for it in (each for root in roots for each in _structural(codebase, root)):
                if (key := (it.path, it.symbol.line, it.symbol.name)) not in seen:
                    seen.add(key)
                    yield Subtype(
                        it.path, it.symbol.line, STRUCTURAL, f"has {name}'s methods", [it]
                    )


def _declarations(
    codebase: Codebase, name: str, bases: list[FileSymbol]
) -> Iterator[tuple[RelPath, Supertype, bool]]:
    """Each declaration that derives from one of `bases`, and whether that is sure."""
    holders = sorted(
        codebase.holders(name), key=lambda path: (role_of(path) is not Role.CODE, path)
    )
    for path in holders[:_MOST_FILES]:
        supertypes = codebase.outline(path).supertypes
        imports = codebase.imports_of(path, f"{name} as ") if supertypes else []
        names = {name, *(imported.alias for imported in imports if imported.name == name)}
        for supertype in supertypes:
            if supertype.base.rpartition(".")[2] in names:
                meaning = codebase.meaning(path, supertype.base)
                # `class Model(models.Model)` does not derive from itself.
                meant = meaning.definitions or codebase.types(path, supertype.base)
                if not bases or any(it in bases for it in meant):
                    yield path, supertype, True
                elif not (meant or meaning.is_foreign):
                    yield path, supertype, False


def _declared_type(codebase: Codebase, path: RelPath, supertype: Supertype) -> list[FileSymbol]:
    own = [
        it for it in codebase.defined_in(path, supertype.name) if it.symbol.line == supertype.line
    ]
    return own or codebase.types(path, supertype.name)


def _structural(codebase: Codebase, interface: FileSymbol) -> list[FileSymbol]:
    path, symbol = interface
    is_go_interface = symbol.kind == "interface" and path.endswith(".go")
    if not (is_go_interface or "Protocol" in symbol.signature.partition("(")[2]):
        return []
    methods = {
        member.name
        for ancestor in codebase.lineage(interface)
        for member in codebase.outline(ancestor.path).whole().symbols
        if member.kind == "method" and member.container == ancestor.symbol.name
    }
    owners = (
        it
        for name in sorted(methods)
        for each in codebase.definitions(name)
        for it in codebase.owners(each)
    )
    return [
        owner
        for owner in dict.fromkeys(owners)
        if owner != interface
        and owner.symbol.kind != "interface"
        and codebase.shares_language(path, owner.path)
        and all(
            any(codebase.members(it, name) for it in codebase.lineage(owner)) for name in methods
        )
    ]
