"""Ranking definitions and their files: the answer to every query but "who uses X"."""

from collections.abc import Iterable, Iterator

from pi_lsp.explore.hits import Hit, Place, tier_of
from pi_lsp.explore.ranking import meaning, relevance, weights
from pi_lsp.explore.ranking.candidates import Candidates
from pi_lsp.explore.ranking.gather import Search, gather_candidates
from pi_lsp.explore.ranking.model import score
from pi_lsp.explore.ranking.places import Describer
from pi_lsp.explore.ranking.signals import measure
from pi_lsp.explore.ranking.sources import Sources
from pi_lsp.index import View
from pi_lsp.workspace import Snapshot

_READ_PLACES = 5


def rank(
    view: View, snapshot: Snapshot, search: Search, similarity: meaning.Similarity | None = None
) -> tuple[list[Hit], list[Place]]:
    """The best files, and the best places. Each file's line is that of its best place."""
    sources = Sources(view, snapshot)
    candidates = gather_candidates(sources, search)
    if candidates is None:
        return [], []
    measured, fitted = measure(candidates), weights.WORDS
    scores = score(measured, fitted.signals)
    closeness = meaning.closeness(similarity, sources, candidates, scores) if similarity else None
    if closeness is not None:
        measured, fitted = meaning.with_closeness(measured, closeness), weights.WITH_MEANING
        scores = score(measured, fitted.signals)
    files, passages = relevance.judge(
        scores, relevance.support(candidates), measured.styles, fitted
    )

    describer = Describer(sources, candidates, passages.order[:_READ_PLACES].tolist())
    places = [
        describer.place(passage, chance)
        for passage, chance in _without_bystanders(candidates, passages.best(search.limit))
    ]
    owners = measured.owners[passages.order]
    hits = [
        describer.hit(file, passages.order[owners == file], chance)
        for file, chance in files.best(search.limit)
    ]
    return hits, places


def _without_bystanders(
    candidates: Candidates, ranked: Iterable[tuple[int, float]]
) -> Iterator[tuple[int, float]]:
    """After a sure hit, its file's other passages are listed only if they match by themselves."""
    passages, pointed = candidates.passages, {target.passage for target in candidates.targets}
    settled = set()
    for passage, chance in ranked:
        file = int(passages.files[passage])
        if file not in settled or passage in pointed or passages.counts["body"][:, passage].any():
            yield passage, chance
        if tier_of(chance) == "high":
            settled.add(file)
