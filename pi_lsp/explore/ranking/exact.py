"""A query that is one name, spelled just as a definition's is, leads to that definition.

The weights see terms, so to them `save!`, `save`, `Save` and `saved` are nearly the same.
"""

from collections.abc import Iterator
from dataclasses import replace

from pi_lsp.explore.hits import Hit, Place
from pi_lsp.explore.ranking.gather import Search
from pi_lsp.explore.roles import Role, role_of
from pi_lsp.index import FUNCTION_KINDS, TYPE_KINDS, Symbol, View
from pi_lsp.search import identifier
from pi_lsp.text import RelPath

_MOST_FILES = 20
_LEAST_RELEVANCE = 0.3
_KIND_ORDER = {
    **dict.fromkeys(TYPE_KINDS, 0),
    **dict.fromkeys((*FUNCTION_KINDS, "module"), 1),
    "variable": 3,
    "declaration": 4,
    "key": 5,
}
"""Among one file's definitions of a name. Any other kind is 2."""


def with_definition_first(
    view: View, query: str, search: Search, hits: list[Hit], places: list[Place]
) -> tuple[list[Hit], list[Place]]:
    """The definition takes the first place and its relevance. The others keep their order."""
    name = query.strip().strip("`").removesuffix("()")
    if " " in name or not (found := next(_definitions(view, name, search.directory, hits), None)):
        return hits, places
    path, symbols = found
    top = [it for it in symbols if hits and (path, it.line) == (hits[0].path, hits[0].line)]
    symbol = min([*top, *symbols], key=lambda it: _KIND_ORDER.get(it.kind, 2))
    if symbol in top:
        return hits, places

    best_place = max([_LEAST_RELEVANCE, *(it.relevance or 0 for it in places[:1])])
    best_file = max([_LEAST_RELEVANCE, *(it.relevance for it in hits[:1])])
    place = Place.of(path, symbol).with_relevance(best_place)
    own = Hit.of(path, symbol.line, best_file, [name], [f"defines {name}"])
    hit = next((it for it in hits if it.path == path), own)
    hit = replace(hit, line=symbol.line, symbols=list(dict.fromkeys([name, *hit.symbols])))
    hits = [hit.with_relevance(best_file), *(it for it in hits if it.path != path)]
    places = [place, *(it for it in places if (it.path, it.first) != (path, place.first))]
    return hits[: search.limit], places[: search.limit]


def _definitions(
    view: View, name: str, directory: str, hits: list[Hit]
) -> Iterator[tuple[RelPath, list[Symbol]]]:
    """By file: the best hit, then the code proper, then the rest, each in the order of the hits."""
    scope, ranks = view.under(directory), {hit.path: rank for rank, hit in enumerate(hits)}
    paths = {view.paths[doc]: doc for doc in view.defining(name).tolist() if doc in scope}
    is_plain = name.isalpha() and name.islower()
    # A plain word that names the best file, or a definition there, is no name from a test.
    titles = (
        it for hit in hits[:1] for it in (*hit.path.replace(".", "/").split("/"), *hit.symbols)
    )
    is_topic = is_plain and name in map(identifier, titles)

    def order(path: RelPath) -> tuple[bool, bool, int, str]:
        rank = ranks.get(path, len(hits))
        return rank > 0, role_of(path) is not Role.CODE, rank, path

    for path in sorted(paths, key=order)[:_MOST_FILES]:
        if is_topic and order(path)[:2] == (True, True):
            return
        left_out = ("heading", "key") if is_plain else ("heading",)
        symbols = view.stored_outline(paths[path]).called(name)
        if exact := [it for it in symbols if it.kind not in left_out]:
            yield path, exact
