"""What the X of "who uses X" is: some definitions, a name from outside, or whole files."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from pi_lsp.explore.query.parse import ParsedQuery
from pi_lsp.explore.ranking.names import files_named, files_of_module, module_of
from pi_lsp.explore.roles import Role, role_of
from pi_lsp.explore.usages.codebase import Codebase, FileSymbol
from pi_lsp.index import TYPE_KINDS, View
from pi_lsp.search import identifier
from pi_lsp.text import RelPath

_MOST_NAMES = 4
_CONSTRUCTORS = ("__init__", "__new__", "constructor", "__construct")
_OWN_CONSTRUCTORS = {"ruby": "initialize", "swift": "init"}
"""Names that other languages give to ordinary methods."""
_LOCATION = re.compile(r"`?(\S+\.\w+):(\d+)(?::\d+)?`?")
_ODD_NAME = re.compile(r"`?((?:[\w$]+(?:\.|::|#))*)([\w$]+(?:-\w+)*[?!']?)(?:\(\))?`?")


class UsageTarget(NamedTuple):
    """A name whose uses are wanted."""

    name: str
    definitions: tuple[FileSymbol, ...]
    """Empty for a name from outside the workspace, or for a field that no outline has."""
    owners: tuple[FileSymbol, ...] = ()
    """The types that it is a member of."""
    qualifier: str = ""
    """What the question put before it: `path` in `os.path.join`."""


def target_of(codebase: Codebase, definitions: Sequence[FileSymbol]) -> UsageTarget:
    """For some definitions of one name. A constructor is used by its type's name."""
    members = [it for it in definitions if codebase.is_member(it)]
    owners = tuple(dict.fromkeys(owner for it in members for owner in codebase.owners(it)))
    name = definitions[0].symbol.name
    language = codebase.language(definitions[0].path)
    own = _OWN_CONSTRUCTORS.get(language.name) if language else None
    if len(owners) == 1 and name in (*_CONSTRUCTORS, own, owners[0].symbol.name):
        return UsageTarget(owners[0].symbol.name, owners)
    return UsageTarget(name, tuple(definitions), owners)


def find_targets(
    codebase: Codebase, subject: str, parsed: ParsedQuery, seeds: Sequence[RelPath]
) -> tuple[list[UsageTarget], list[RelPath]]:
    """The names that `subject` holds, or else the files. Neither, if it is a description."""
    view = codebase.view
    if located := _at_location(codebase, subject):
        return [target_of(codebase, located)], []
    files = [view.paths[doc] for path in parsed.paths for doc in files_named(view, path)]
    stems = {file.rpartition("/")[2].partition(".")[0] for file in files}
    names = [name for name in parsed.names if not (files and name[0] in stems)]
    if files and not names:
        return [], _main_ones(files)
    odd = _ODD_NAME.fullmatch(subject)
    if odd and any(codebase.defined_in(path, odd[2]) for path in codebase.definers(odd[2])):
        names = [(*re.findall(r"[\w$]+", odd[1]), odd[2])]
    names = names or [tuple(path.split("/")) for path in parsed.paths if "/" in path]
    if not names and len(parsed.words) == 1:
        names = [tuple(parsed.words)]
    targets = [_named(codebase, name, [*files, *seeds]) for name in names[:_MOST_NAMES]]
    if len(names) == 1 and not _is_definite(targets[0]) and (modules := _modules(view, names[0])):
        return [], modules
    return targets, []


def _at_location(codebase: Codebase, subject: str) -> list[FileSymbol]:
    """The definition around `path:line`."""
    if not (location := _LOCATION.fullmatch(subject)):
        return []
    docs, line = files_named(codebase.view, location[1]), int(location[2][:9])
    paths = sorted((codebase.view.paths[doc] for doc in docs), key=len)[:1]
    around = [FileSymbol(path, it) for path in paths for it in codebase.around(path, line)]
    return [it for it in around if it.symbol.line == line][:1] or around[-1:]


def _named(codebase: Codebase, name: tuple[str, ...], preferred: Sequence[RelPath]) -> UsageTarget:
    """The definitions that fit a name best: by its qualifier, the given files, and their role."""
    *qualifiers, last = name
    # The outlines of the tests are read only if they may be needed.
    likely = [it for it in codebase.definers(last) if role_of(it) is Role.CODE or it in preferred]
    definitions = [] if qualifiers else [d for it in likely for d in codebase.defined_in(it, last)]
    definitions = definitions or codebase.definitions(last) or _in_other_spelling(codebase, last)
    if qualifiers:
        definitions = [it for it in definitions if _is_qualified_by(it, qualifiers)]
        if not definitions:
            return _through_qualifier(codebase, qualifiers[-1], last)
    definitions = [it for it in definitions if it.path in preferred] or definitions
    main = _main_ones(it.path for it in definitions)
    definitions = [it for it in definitions if it.path in main]
    types = [it for it in definitions if it.symbol.kind in TYPE_KINDS]
    if types and not qualifiers:  # and not their constructors, or fields of that name
        definitions = [it for it in definitions if it in types or not codebase.is_member(it)]
    return target_of(codebase, definitions) if definitions else UsageTarget(last, ())


def _in_other_spelling(codebase: Codebase, name: str) -> list[FileSymbol]:
    view, wanted = codebase.view, identifier(name)
    docs = sorted(view.defining(name).tolist())
    names = (it for doc in docs for it in view.stored_outline(doc).names)
    spellings = (it for it in names if identifier(it) == wanted)
    return next(filter(None, map(codebase.definitions, spellings)), [])


def _is_qualified_by(definition: FileSymbol, qualifiers: list[str]) -> bool:
    """Whether they name its container, its module or a package above it, in that order."""
    path, symbol = definition
    if symbol.container and identifier(symbol.container) == identifier(qualifiers[-1]):
        return True
    if symbol.kind in ("method", "property"):
        return False
    return qualifiers[-1] in module_of(path).split("/")


def _through_qualifier(codebase: Codebase, qualifier: str, name: str) -> UsageTarget:
    """A member that a type inherits, or a field that is only assigned, or a library's name."""
    types = [it for it in codebase.definitions(qualifier) if it.symbol.kind in TYPE_KINDS]
    ancestors = (ancestor for it in types for ancestor in codebase.lineage(it))
    if inherited := next(filter(None, (codebase.members(it, name) for it in ancestors)), None):
        return target_of(codebase, inherited)
    # `oven.preheat` may name a variable, and `db.Model` a package that passes the name on.
    if not types and codebase.definitions(name) and not _is_library(codebase, qualifier, name):
        return _named(codebase, (name,), ())
    return UsageTarget(name, (), tuple(types), qualifier)


def _is_library(codebase: Codebase, qualifier: str, name: str) -> bool:
    """Whether some file that has `qualifier.name` imports the qualifier from outside."""
    both = sorted(codebase.holders(qualifier).keys() & codebase.holders(name).keys())[:50]
    written = (path for path in both if f"{qualifier}.{name}" in codebase.text(path))
    return any(codebase.meaning(path, qualifier).is_foreign for path in written)


def _is_definite(target: UsageTarget) -> bool:
    """Whether it is more than a variable, which a module of that name would come before."""
    kinds = {definition.symbol.kind for definition in target.definitions}
    return bool(kinds - {"variable", "property", "declaration"})


def _modules(view: View, name: tuple[str, ...]) -> list[RelPath]:
    """The source files that a dotted name may mean."""
    paths = (view.paths[doc] for doc in files_of_module(view, name))
    return [path for path in paths if role_of(path) is Role.CODE]


def _main_ones(paths: Iterable[RelPath]) -> list[RelPath]:
    """A test's stand-in is not the thing itself."""
    paths = list(paths)
    return [path for path in paths if role_of(path) is Role.CODE] or paths
