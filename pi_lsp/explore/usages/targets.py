"""What the X of "who uses X" is: a symbol, a file, or whatever a description finds."""

from collections.abc import Iterable
from typing import NamedTuple

from pi_lsp.explore.query.terms import whole_of
from pi_lsp.explore.ranking.hints import files_named
from pi_lsp.explore.ranking.names import find_definition, module_of
from pi_lsp.explore.ranking.ranker import Search, rank
from pi_lsp.explore.roles import Role, role_of
from pi_lsp.index import View
from pi_lsp.text import RelPath
from pi_lsp.workspace import Snapshot

_MOST_NAMES = 4
_MOST_DEFINERS = 100


class Target(NamedTuple):
    name: str | None
    """None for whole files."""
    homes: dict[RelPath, int]
    """Where it is defined, with the line. Empty for a name from outside the workspace."""
    headers: tuple[RelPath, ...] = ()
    """Where it is only declared."""


def targets_of(view: View, snapshot: Snapshot, question: Search) -> list[Target]:
    parsed = question.parsed
    if files := [view.paths[doc] for path in parsed.paths for doc in files_named(view, path)]:
        return [_whole_files(files)]
    names = parsed.names or [tuple(path.split("/")) for path in parsed.paths if "/" in path]
    if not names and len(parsed.words) == 1:
        names = [(parsed.words[0],)]
    if names:
        return [_named(view, name) for name in names[:_MOST_NAMES]]
    described = rank(view, snapshot, question._replace(directory="", limit=1))
    return [Target(None, {hit.path: hit.line}) for hit in described if hit.tier == "high"]


def _named(view: View, name: tuple[str, ...]) -> Target:
    """The surest definitions of a name, unless they are doubtful and a module has that name."""
    docs = sorted(view.defining(name[-1]).tolist())
    docs.sort(key=lambda doc: role_of(view.paths[doc]) is not Role.CODE)
    definitions = {
        view.paths[doc]: found
        for doc in docs[:_MOST_DEFINERS]
        if (found := find_definition(name, view.paths[doc], view.outline(doc).symbols))
    }
    main = {path: definitions[path] for path in _main_ones(definitions)}
    surest = max((found.sureness for found in main.values()), default=0.0)
    if surest < 0.9 and (modules := _modules(view, name)):
        return _whole_files(modules)
    spelled = next((s.name for sureness, s in main.values() if sureness == surest), name[-1])
    homes = {
        path: symbol.line
        for path, (sureness, symbol) in main.items()
        if symbol.name == spelled and sureness >= 0.85 * surest
    }
    headers = (path for path, found in main.items() if found.symbol.kind == "declaration")
    return Target(spelled, homes, tuple(headers))


def _modules(view: View, name: tuple[str, ...]) -> list[RelPath]:
    """The source files that a dotted name may mean."""
    term, ending = whole_of(name[-1]), "/" + "/".join(name)
    docs = [
        *view.postings("name", term).docs.tolist(),
        *view.postings("folders", term).docs.tolist(),
    ]
    paths = (view.paths[doc] for doc in sorted(set(docs)))
    return [
        path
        for path in paths
        if ending in f"/{path}" and module_of(path).endswith(ending) and role_of(path) is Role.CODE
    ]


def _whole_files(paths: Iterable[RelPath]) -> Target:
    return Target(None, dict.fromkeys(_main_ones(paths), 1))


def _main_ones(paths: Iterable[RelPath]) -> list[RelPath]:
    """A test's stand-in is not the thing itself."""
    return [path for path in paths if role_of(path) is Role.CODE] or list(paths)
