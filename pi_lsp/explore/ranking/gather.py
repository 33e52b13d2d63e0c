"""Choosing the files and passages worth a closer look, by rough scores from the index alone."""

from collections.abc import Sequence
from typing import NamedTuple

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
from pi_lsp.search import Array, best_of, run_starts
from pi_lsp.text import RelPath

MOST_HITS = 500
POOL = 300
"""How many of the best text matches have their role looked at."""
FILES = 60
PASSAGES = 300
UNWANTED_ROLE_FACTOR = 0.55

_NAMESAKES = 150
_GENERATED = ("generat", "edit")
"""The terms of "generated, do not edit"."""
_PATH_BOOSTS = {"name": 0.8, "folders": 0.3}
_MOST_MENTIONS = 200
"""A name that more passages have is a common word, not a call."""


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
    files = _describe_files(view, search, docs, _namesakes(view, file_scores, pool))
    pointed = [view.passages.at_line(p.doc, p.line) if p.line else -1 for p in pointers]
    chosen = _choose_passages(view, search, files, passage_scores, pointed)
    columns = {passage: column for column, passage in enumerate(chosen.tolist())}
    targets = [
        Target(pointer, int(docs.searchsorted(pointer.doc)), columns.get(passage, -1))
        for pointer, passage in zip(pointers, pointed, strict=True)
    ]
    passages = _describe_passages(view, lookup, docs, chosen, passage_scores)
    return Candidates(parsed, lookup.terms, files, passages, targets)


def _rough_passage_scores(view: View, lookup: Lookup) -> Array:
    """BM25 over each passage's text, and a little more for its name. The best has 1."""
    terms, body, symbols = lookup
    weights, size = terms.passage_weights, len(view.passages)
    dilution = 0.6 + body.lengths * (0.6 / view.passages.mean_length)
    scores = np.bincount(
        body.passages, weights[body.rows] * body.counts / (body.counts + dilution), size
    )
    in_names = weights[symbols.rows] * 2 / (3 + symbols.lengths)
    scores = scores.astype(float, copy=False)  # `bincount` of nothing gives integers
    np.add.at(scores, symbols.passages, in_names)
    return _scale(scores)


def _rough_file_scores(view: View, lookup: Lookup, passage_scores: Array) -> Array:
    """BM25 over each file's text and path, and the score of its best passage."""
    terms, body = lookup.terms, lookup.body.by_file
    dilution = 1 + _relative(view.lengths("body"))[body.docs]
    in_text = terms.weights[body.rows] * body.counts / (body.counts + dilution)
    scores = np.bincount(body.docs, in_text, len(view)).astype(float)
    for field, boost in _PATH_BOOSTS.items():
        rows, docs = view.holders(field, [term.text for term in terms.all])
        scores += np.bincount(docs, terms.weights[rows] * boost, len(view))
    return np.asarray(_scale(scores) + 0.7 * view.passages.best_by_file(passage_scores)).round(6)


def _shortlist(view: View, search: Search, scores: Array, pool: Array) -> list[int]:
    roles = [role_of(view.paths[doc]) for doc in pool.tolist()]
    favoured = scores[pool] * _role_factors(search.parsed, roles)
    return list(pool[np.argsort(-favoured, kind="stable")[: max(FILES, search.limit)]].tolist())


def _role_factors(parsed: ParsedQuery, roles: list[Role]) -> Array:
    """Favours the roles that the question asks for, then code and those that it hints at."""
    factors = dict.fromkeys((Role.CODE, *parsed.hints_at), 0.8 if parsed.asks_for else 1.0)
    factors |= dict.fromkeys(parsed.asks_for, 1.0)
    return np.array([factors.get(role, UNWANTED_ROLE_FACTOR) for role in roles])


def _namesakes(view: View, scores: Array, pool: Array) -> dict[tuple[str, ...], float]:
    """For each name that a test or a document in the pool has, the best score. The highest is 1."""
    best: dict[tuple[str, ...], float] = {}
    for doc in pool[:_NAMESAKES].tolist():
        if role_of(view.paths[doc]) is not Role.CODE:
            best.setdefault(file_name(view.paths[doc]), (scores[doc] / scores[pool[0]]) ** 2)
    return best


def _describe_files(
    view: View, search: Search, docs: Array, namesakes: dict[tuple[str, ...], float]
) -> CandidateFiles:
    terms, body, symbols = search.lookup
    paths = [view.paths[doc] for doc in docs.tolist()]
    columns, matcher = _columns(docs, len(view)), NameMatcher(terms)
    folders = (path[len(search.directory) :].rpartition("/")[0][:FOLDER_CHARS] for path in paths)
    by_field = {"body": body.by_file, "symbols": symbols.by_file}
    return CandidateFiles(
        docs,
        paths,
        _roles(view, paths),
        {
            field: _matrix(terms, len(docs), matches.rows, columns[matches.docs], matches.counts)
            for field, matches in by_field.items()
        },
        {field: _relative(view.lengths(field))[docs] for field in by_field},
        view.passages.counts[docs],
        [matcher.fit(file_name(path)) for path in paths],
        [matcher.in_folders(folder) for folder in folders],
        np.array(
            [namesakes.get(file_name(path), 0) * (role_of(path) is Role.CODE) for path in paths]
        ),
        np.bincount(view.holders("description", _GENERATED)[1], minlength=len(view))[docs]
        == len(_GENERATED),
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
    favoured = (own + 0.5 * best + 0.15 * size) * np.repeat(
        _role_factors(search.parsed, files.roles), sizes
    )
    is_chosen = np.isin(passages, pointed)
    is_chosen[best_of(favoured, np.flatnonzero(best), max(PASSAGES, search.limit))] = True
    firsts = np.flatnonzero(own == best)
    is_chosen[firsts[firsts.searchsorted(starts)]] = True
    return np.asarray(passages[is_chosen])


def _describe_passages(
    view: View, lookup: Lookup, docs: Array, chosen: Array, scores: Array
) -> CandidatePassages:
    terms, passages = lookup.terms, view.passages
    texts = [term.text for term in terms.all]
    by_field = {"body": lookup.body, "symbols": lookup.symbols}
    by_field |= {field: passages.matches(field, texts) for field in ("comments", "containers")}
    columns, body = _columns(chosen, len(passages)), lookup.body.by_file
    records = passages.records(chosen)
    lengths = {field: passages.lengths(field, chosen) for field in by_field}
    lengths["body"] = lengths["body"] / passages.mean_length
    return CandidatePassages(
        docs.searchsorted(passages.docs(chosen)),
        records,
        {
            field: _matrix(
                terms, len(chosen), matches.rows, columns[matches.passages], matches.counts
            )
            for field, matches in by_field.items()
        },
        lengths,
        _matrix(terms, len(docs), body.rows, _columns(docs, len(view))[body.docs], body.passages),
        _callers(view, lookup, chosen, records, scores),
        _columns(passages.matches("containers", ["test"]).passages, len(passages))[chosen] >= 0,
    )


def _callers(view: View, lookup: Lookup, chosen: Array, records: Array, scores: Array) -> Callers:
    mentions, (terms, body, _) = view.passages.mentions(records, _MOST_MENTIONS), lookup
    elsewhere = np.flatnonzero(mentions.passages != chosen[mentions.rows])
    elsewhere = elsewhere[np.argsort(mentions.rows[elsewhere], kind="stable")]
    callees, callers = mentions.rows[elsewhere], mentions.passages[elsewhere]
    columns = _columns(callers, len(view.passages))
    held = _matrix(terms, len(callers), body.rows, columns[body.passages], body.counts, bool)
    starts = run_starts(callees)
    best, holders = np.zeros(len(chosen)), np.zeros((len(terms.all), len(chosen)), np.uint8)
    best[callees[starts]] = np.maximum.reduceat(scores[callers], starts)
    holders[:, callees[starts]] = np.add.reduceat(held[:, columns[callers]], starts, 1, np.uint8)
    return Callers(np.bincount(callees, minlength=len(chosen)), best, holders)


def _columns(chosen: Array, size: int) -> Array:
    """For each file or passage: its column, or -1."""
    columns = np.full(size, -1, np.int32)
    columns[chosen] = np.arange(len(chosen))
    return columns


def _matrix(
    terms: QueryTerms,
    width: int,
    rows: Array,
    columns: Array,
    values: Array,
    dtype: type = np.float32,
) -> Array:
    matrix: Array = np.zeros((len(terms.all), width), dtype)
    kept = np.flatnonzero(columns >= 0)
    matrix[rows[kept], columns[kept]] = values[kept]
    return matrix


def _relative(lengths: Array) -> Array:
    return np.asarray(lengths / (lengths.sum() / max(np.count_nonzero(lengths), 1) or 1))


def _scale(scores: Array) -> Array:
    """In place, as a large repository has millions of them."""
    scores *= 1 / (scores.max(initial=0) or 1)
    return scores
