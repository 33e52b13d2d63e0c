"""Choosing the files and passages worth a closer look, by rough scores from the index alone."""

from collections.abc import Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from pi_lsp.explore.query.parse import ParsedQuery
from pi_lsp.explore.query.terms import Lookup, QueryTerms, look_up
from pi_lsp.explore.ranking.candidates import (
    Callers,
    CandidateFiles,
    CandidatePassages,
    Candidates,
    Target,
)
from pi_lsp.explore.ranking.names import NameMatcher, file_name
from pi_lsp.explore.ranking.pointers import PointerFinder
from pi_lsp.explore.ranking.sources import Sources
from pi_lsp.explore.roles import FOLDER_CHARS, Role, role_of
from pi_lsp.index import View
from pi_lsp.search import Array, best_of
from pi_lsp.text import RelPath

MOST_HITS = 500
POOL = 300
"""How many of the best text matches have their role looked at."""
FILES = 60
PASSAGES = 300
UNWANTED_ROLE_FACTOR = 0.55

_NAMESAKES = 150
_PATH_BOOSTS = {"name": 0.8, "folders": 0.3}
_MOST_MENTIONS = 200
"""A name that more passages have is a common word, not a call."""
_ROLES = list(Role)

_known_roles: WeakKeyDictionary[View, Array] = WeakKeyDictionary()


class Search(NamedTuple):
    """A query, and where to look."""

    parsed: ParsedQuery
    lookup: Lookup
    directory: str
    seeds: Sequence[RelPath]
    limit: int

    @staticmethod
    def of(
        parsed: ParsedQuery,
        view: View,
        directory: str = "",
        seeds: Sequence[RelPath] = (),
        limit: int = 15,
    ) -> "Search":
        return Search(parsed, look_up(parsed, view), directory, seeds, min(limit, MOST_HITS))


def gather_candidates(sources: Sources, search: Search) -> Candidates | None:
    """None when nothing matches."""
    view, (parsed, lookup, directory, seeds, limit) = sources.view, search
    scope = view.under(directory)
    passage_scores = _rough_passage_scores(view, lookup)
    file_scores = _rough_file_scores(view, lookup, passage_scores)
    matching = np.flatnonzero(file_scores[scope.start : scope.stop]) + scope.start
    pool = best_of(file_scores, matching, max(POOL, limit))
    shortlist = _shortlist(view, search, file_scores, pool)
    pointers = PointerFinder(sources, parsed, lookup, file_scores, scope).find(shortlist, seeds)
    docs = np.array(sorted({*shortlist, *(pointer.doc for pointer in pointers)}))
    if not len(docs):
        return None
    local = lookup.within(view, docs)
    files = _describe_files(view, directory, local, docs, _namesakes(view, file_scores, pool))
    own_scores = _rough_passage_scores(view, local) if lookup.put_off else passage_scores
    pointed = [view.passages.at_line(p.doc, p.line) if p.line else -1 for p in pointers]
    chosen = _choose_passages(view, search, files, own_scores, pointed)
    columns = {passage: column for column, passage in enumerate(chosen.tolist())}
    targets = [
        Target(pointer, int(docs.searchsorted(pointer.doc)), columns.get(passage, -1))
        for pointer, passage in zip(pointers, pointed, strict=True)
    ]
    records = view.passages.records(chosen)
    callers = _callers(view, lookup, chosen, records, passage_scores)
    passages = _describe_passages(view, local, docs, chosen, records, callers)
    return Candidates(parsed, lookup.terms, files, passages, targets)


def _rough_passage_scores(view: View, lookup: Lookup) -> Array:
    """BM25 over each passage's text, and a little more for its name. The best has 1.

    A large repository has millions of passages, so only those that match are touched.
    """
    body, symbols, weights = lookup.body, lookup.symbols, lookup.terms.passage_weights
    dilution = 0.6 + body.lengths * (0.6 / view.passages.mean_length)
    in_text = weights[body.rows] * body.counts / (body.counts + dilution)
    in_names = weights[symbols.rows] * 2 / (3 + symbols.lengths)
    matching = np.concatenate([body.passages, symbols.passages])
    scores = np.zeros(len(view.passages), np.float32)
    np.add.at(scores, matching, np.concatenate([in_text, in_names], dtype=np.float32))
    scores[matching] = _scaled(scores[matching])
    return scores


def _rough_file_scores(view: View, lookup: Lookup, passage_scores: Array) -> Array:
    """BM25 over each file's text and path, and the score of its best passage."""
    terms, body = lookup.terms, lookup.body.by_file
    dilution = 1 + _relative(view.lengths("body"))[body.docs]
    in_text = terms.weights[body.rows] * body.counts / (body.counts + dilution)
    scores = np.bincount(body.docs, in_text, len(view)).astype(float)
    for field, boost in _PATH_BOOSTS.items():
        rows, docs = view.holders(field, [term.text for term in terms.all])
        np.add.at(scores, docs, terms.weights[rows] * boost)
    best = np.zeros(len(view), np.float32)
    for matches in (lookup.body, lookup.symbols):
        np.maximum.at(best, matches.docs, passage_scores[matches.passages])
    return np.asarray(_scaled(scores) + 0.7 * best).round(6)


def _shortlist(view: View, search: Search, scores: Array, pool: Array) -> list[int]:
    favoured = scores[pool] * _role_factors(search.parsed)[_role_numbers(view, pool)]
    return list(pool[np.argsort(-favoured, kind="stable")[: max(FILES, search.limit)]].tolist())


def _role_numbers(view: View, docs: Array) -> Array:
    """Positions in `_ROLES`. They are remembered for as long as the view is."""
    if (numbers := _known_roles.get(view)) is None:
        numbers = _known_roles[view] = np.full(len(view), -1, np.int8)
    new = docs[numbers[docs] < 0]
    numbers[new] = [_ROLES.index(role_of(view.paths[doc])) for doc in new.tolist()]
    return np.asarray(numbers[docs])


def _role_factors(parsed: ParsedQuery) -> Array:
    """For each of `_ROLES`. Favours those asked for, then code and those that are hinted at."""
    factors = dict.fromkeys((Role.CODE, *parsed.hints_at), 0.8 if parsed.asks_for else 1.0)
    factors |= dict.fromkeys(parsed.asks_for, 1.0)
    return np.array([factors.get(role, UNWANTED_ROLE_FACTOR) for role in _ROLES])


def _namesakes(view: View, scores: Array, pool: Array) -> dict[tuple[str, ...], float]:
    """For each name that a test or a document in the pool has, the best score. The highest is 1."""
    docs = pool[:_NAMESAKES]
    docs = docs[_role_numbers(view, docs) != _ROLES.index(Role.CODE)][::-1]  # so the best stays
    names = [file_name(view.paths[doc]) for doc in docs.tolist()]
    return dict(zip(names, ((scores[docs] / scores[pool[:1]]) ** 2).tolist(), strict=True))


def _describe_files(
    view: View, directory: str, local: Lookup, docs: Array, namesakes: dict[tuple[str, ...], float]
) -> CandidateFiles:
    terms = local.terms
    paths = [view.paths[doc] for doc in docs.tolist()]
    matcher = NameMatcher(terms)
    names, folders = list(map(file_name, paths)), [path.rpartition("/")[0] for path in paths]
    sizes = {folder: len(view.under(folder)) for folder in set(folders)}
    is_code = _role_numbers(view, docs) == _ROLES.index(Role.CODE)
    by_field = {"body": local.body.by_file, "symbols": local.symbols.by_file}
    return CandidateFiles(
        docs,
        paths,
        _roles(view, paths),
        {
            field: _matrix(terms, docs, matches.rows, matches.docs, matches.counts)
            for field, matches in by_field.items()
        },
        {field: _relative(view.lengths(field))[docs] for field in by_field},
        view.passages.counts[docs],
        list(map(matcher.fit, names)),
        [matcher.in_folders(folder[len(directory) :][:FOLDER_CHARS]) for folder in folders],
        np.array([namesakes.get(name, 0) for name in names]) * is_code,
        np.array([sizes[folder] for folder in folders]),
    )


def _roles(view: View, paths: list[RelPath]) -> list[Role]:
    """An installed package may ship little but its `dist`, which is then its source."""
    is_built = 2 * len(view.under("dist")) > len(view)
    return [role_of(path.removeprefix("dist/") if is_built else path) for path in paths]


def _choose_passages(
    view: View, search: Search, files: CandidateFiles, scores: Array, pointed: list[int]
) -> Array:
    """The best of all, the best of each file, and those that are pointed at."""
    passages, sizes = view.passages.of(files.docs), files.passage_counts
    own = scores[passages]
    starts = np.cumsum(sizes) - sizes
    best = np.repeat(np.maximum.reduceat(own, starts), sizes)
    size = np.log1p(view.passages.lengths("body", passages) / view.passages.mean_length)
    factors = _role_factors(search.parsed)[list(map(_ROLES.index, files.roles))]
    favoured = (own + 0.5 * best + 0.15 * size) * factors.repeat(sizes)
    is_chosen = _among(passages, np.array(pointed, np.intp))
    is_chosen[best_of(favoured, np.flatnonzero(best), max(PASSAGES, search.limit))] = True
    firsts = np.flatnonzero(own == best)
    is_chosen[firsts[firsts.searchsorted(starts)]] = True
    return np.asarray(passages[is_chosen])


def _describe_passages(
    view: View, local: Lookup, docs: Array, chosen: Array, records: Array, callers: Callers
) -> CandidatePassages:
    terms, passages, body = local.terms, view.passages, local.body.by_file
    texts = [term.text for term in terms.all]
    by_field = {"body": local.body, "symbols": local.symbols}
    by_field["containers"] = passages.matches_in(docs, "containers", texts)
    lengths = {field: passages.lengths(field, chosen) for field in ("body", "symbols", "comments")}
    lengths["body"] = lengths["body"] / passages.mean_length
    return CandidatePassages(
        docs.searchsorted(passages.docs(chosen)),
        records,
        {
            field: _matrix(terms, chosen, matches.rows, matches.passages, matches.counts)
            for field, matches in by_field.items()
        },
        lengths,
        _matrix(terms, docs, body.rows, body.docs, body.passages),
        callers,
        _among(chosen, passages.matches_in(docs, "containers", ["test"]).passages),
    )


def _callers(view: View, lookup: Lookup, chosen: Array, records: Array, scores: Array) -> Callers:
    terms, body = lookup.terms, lookup.body
    callees, callers = view.passages.mentions(records, _MOST_MENTIONS)
    is_other = callers != chosen[callees]
    counts = np.bincount(callees[is_other], minlength=len(chosen))

    matching = np.flatnonzero(is_other & (scores.take(callers) > 0))
    callees, callers = callees[matching], callers[matching]
    best = np.zeros(len(chosen), np.float32)
    np.maximum.at(best, callees, scores.take(callers))

    distinct, columns = np.unique(callers, return_inverse=True)
    calling = np.flatnonzero(_among(body.passages, distinct))
    held = np.zeros((len(distinct), len(terms.all)), bool)
    held[distinct.searchsorted(body.passages[calling]), body.rows[calling]] = True
    calls, rows = held.take(columns, axis=0).nonzero()
    holders = np.bincount(
        rows * len(chosen) + callees[calls], minlength=len(terms.all) * len(chosen)
    )
    return Callers(counts, best, holders.reshape(len(terms.all), len(chosen)))


def _matrix(terms: QueryTerms, wanted: Array, rows: Array, holders: Array, values: Array) -> Array:
    """A column for each of the `wanted` files or passages, with the `values` that they hold."""
    order = wanted.argsort()
    columns = order[np.minimum(wanted[order].searchsorted(holders), len(wanted) - 1)]
    kept = np.flatnonzero(wanted[columns] == holders)
    matrix: Array = np.zeros((len(terms.all), len(wanted)), np.float32)
    matrix[rows[kept], columns[kept]] = values[kept]
    return matrix


def _among(numbers: Array, others: Array) -> Array:
    """The other kind of `isin` imports `numpy.ma`, which takes longer than a search."""
    return np.isin(numbers, others, kind="table")


def _relative(lengths: Array) -> Array:
    return np.asarray(lengths / (lengths.sum() / max(np.count_nonzero(lengths), 1) or 1))


def _scaled(scores: Array) -> Array:
    return np.asarray(scores / (scores.max(initial=0) or 1))
