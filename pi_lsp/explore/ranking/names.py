"""How well the name of a file, a folder or a symbol fits a question."""

import os
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from pi_lsp.explore.query.terms import QueryTerms, parts_of, whole_of
from pi_lsp.explore.roles import Role, role_of
from pi_lsp.index import StoredOutline, Symbol, View
from pi_lsp.search import identifier

ABBREVIATION = 0.6
"""`config` for "configuration", or `fs` for "file system"."""
COMPOUND = 0.8
"""`urlmap` for "url"."""

_LEAST_EMPHASIS = 0.5
"""A weaker term, from the body of a paste, fits a name only exactly."""
_HUBS = frozenset({("index",), ("mod",), ("init",)})
_TEST_MARKS = frozenset({"test", "spec"})
_KIND_SURENESS = {
    "key": 0.3,
    "declaration": 0.4,
    "variable": 0.8,
    "property": 0.7,
    "method": 0.9,
}
_OTHER_SPELLING = 0.5
_OTHER_OWNER = 0.7

_key = lru_cache(maxsize=32_768)(identifier)


class Fit(NamedTuple):
    share: float
    """How much of the name the question accounts for, from 0 to 1."""
    matched: dict[str, float]
    """The question's terms that the name holds, and how surely."""


_NO_FIT = Fit(0.0, {})


@lru_cache(maxsize=16_384)
def file_name(path: str) -> tuple[str, ...]:
    """The terms of a file's name. `index.js` is named by its folder, and `test_x.py` by x."""
    folder, _, name = path.rpartition("/")
    parts = parts_of(os.path.splitext(name)[0])
    if (parts in _HUBS and folder) or (parts == ("test",) and role_of(path) is Role.TEST):
        parts = parts_of(folder.rpartition("/")[2]) or parts
    if role_of(path) is Role.TEST:
        return tuple(part for part in parts if part not in _TEST_MARKS) or parts
    return parts


def module_of(path: str) -> str:
    """What imports call a file: `/a/b` for `a/b.py` and for `a/b/__init__.py`."""
    folder, _, name = f"/{os.path.splitext(path)[0]}".rpartition("/")
    return folder if folder and parts_of(name) in _HUBS else f"{folder}/{name}"


class NameMatcher:
    """For one question. It remembers each part and folder, since names share most of theirs."""

    def __init__(self, query: QueryTerms) -> None:
        strong = [term.text for term in query.simple if term.emphasis >= _LEAST_EMPHASIS]
        self._strong = strong
        self._joined = {term.text: term.parts for term in query.all if term.parts}
        self._known = frozenset(term.text for term in query.simple)
        self._initials = {
            "".join(term[0] for term in run): run
            for size in (2, 3)
            for run in zip(*(strong[start:] for start in range(size)), strict=False)
        }
        self._part_fits: dict[str, Fit] = {}
        self._folder_matches: dict[str, dict[str, float]] = {"": {}}

    def fit(self, parts: tuple[str, ...]) -> Fit:
        fits = [self._part_fits.get(part) or self._part_fit(part) for part in parts]
        if fits.count(_NO_FIT) == len(fits):
            return _NO_FIT
        matched = _surest([fit.matched for fit in fits])
        return Fit(sum(fit.share for fit in fits) / len(parts), matched)

    def in_folders(self, folder: str) -> dict[str, float]:
        """The question's terms that a folder, or one above it, is named by."""
        if folder not in self._folder_matches:
            above, _, name = folder.rpartition("/")
            outer, own = self.in_folders(above), self.fit(parts_of(name)).matched
            self._folder_matches[folder] = _surest([outer, own]) if own else outer
        return self._folder_matches[folder]

    def _part_fit(self, part: str) -> Fit:
        fit = self._part_fits[part] = self._compare(part)
        return fit

    def _compare(self, part: str) -> Fit:
        if part in self._known:
            return Fit(1.0, {part: 1.0})
        if part in self._joined:
            return Fit(1.0, dict.fromkeys(self._joined[part], 1.0))
        share, matched = 0.0, {}
        for term in self._strong:
            if len(part) >= 3 and term.startswith(part):
                share, matched[term] = max(share, ABBREVIATION), ABBREVIATION
            elif term in part and _stands_in(term, part):
                share, matched[term] = min(1.0, share + COMPOUND * len(term) / len(part)), COMPOUND
        if not matched and part in self._initials:
            return Fit(ABBREVIATION, dict.fromkeys(self._initials[part], ABBREVIATION))
        return Fit(share, matched) if matched else _NO_FIT


def _stands_in(term: str, part: str) -> bool:
    """Whether a term within a longer part is likely to be a word of it."""
    return len(term) > 4 or (len(term) > 2 and (part.startswith(term) or part.endswith(term)))


def _surest(matches: list[dict[str, float]]) -> dict[str, float]:
    merged = dict(matches[0])
    for match in matches[1:]:
        for term, sureness in match.items():
            merged[term] = max(sureness, merged.get(term, 0.0))
    return merged


class Definition(NamedTuple):
    sureness: float
    """1 for the very name, as a function or type, inside the owner that the question gives."""
    symbol: Symbol


def find_definitions(
    name: tuple[str, ...], path: str, outline: StoredOutline
) -> Iterator[Definition]:
    """The symbols that may be `name`, whose last word is its own and the rest its owners."""
    wanted = identifier(name[-1])
    for at, key in enumerate(map(_key, outline.names)):
        if key == wanted and (symbol := outline.symbol(at)).kind != "heading":
            sureness = _KIND_SURENESS.get(symbol.kind, 1.0)
            if symbol.name.rstrip("?!") != name[-1].rstrip("?!"):
                sureness *= _OTHER_SPELLING
            if len(name) > 1 and not is_owned(name[-2], symbol, path):
                sureness *= _OTHER_OWNER
            yield Definition(sureness, symbol)


def is_owned(owner: str, symbol: Symbol, path: str) -> bool:
    """Whether `owner` names the symbol's class, or else its module or package."""
    owners = [symbol.container] if symbol.container else path.rpartition(".")[0].split("/")[-2:]
    return any(identifier(name).endswith(identifier(owner)) for name in owners)


def files_named(view: View, ending: str) -> list[int]:
    """The files whose path ends in `ending`, in whole names."""
    name = ending.rpartition("/")[2]
    holders = [view.postings("name", part).docs for part in parts_of(os.path.splitext(name)[0])]
    docs = sorted(min(holders, key=len).tolist()) if holders else range(len(view))
    return [doc for doc in docs if f"/{view.paths[doc]}".endswith(f"/{ending}")]


def files_of_module(view: View, names: Sequence[str]) -> list[int]:
    """The files that the end of a dotted name may mean: `db/models.py` for `db.models`."""
    ending, term = "/" + "/".join(names), whole_of(names[-1])
    docs = {doc for it in ("name", "folders") for doc in view.postings(it, term).docs.tolist()}
    return [
        doc
        for doc in sorted(docs)
        if ending in f"/{view.paths[doc]}" and module_of(view.paths[doc]).endswith(ending)
    ]
