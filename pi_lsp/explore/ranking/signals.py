"""The named signals that rank files and passages. `benchmarks/fit.py` fits their weights.

To add one, write a function that gives a value for each candidate, list it in `FILE_SIGNALS` or
`PASSAGE_SIGNALS`, and refit. Most values lie within a few units of 0, because the fit pulls every
weight towards 0 alike: a signal that must outweigh the others is scaled up.
"""

from collections.abc import Callable

import numpy as np

from pi_lsp.explore.query.terms import rarity
from pi_lsp.explore.ranking import names
from pi_lsp.explore.ranking.candidates import Candidates
from pi_lsp.explore.ranking.model import Measurements, Signals, styles_of
from pi_lsp.explore.ranking.pointers import Evidence
from pi_lsp.explore.roles import Role
from pi_lsp.index import PassageKind
from pi_lsp.search import Array

ORDER_DECAY = 0.7
STRONG = 3.0
STUB = -3.0
"""Set, for a file of types or a CommonJS copy whose original is a candidate too, with its names."""

_STUBS = (".d.ts", ".d.cts", ".d.mts", ".cjs", ".pyi")
_HEAD_LINES = 26
_PRIORS = {
    Role.TEST: ("test", "test_hinted", "test_asked"),
    Role.DOCS: ("docs", "docs_hinted", "docs_asked"),
    Role.CONFIG: ("config", "config_hinted", "config_asked"),
    Role.HISTORY: ("aside", "aside", "docs_asked"),
    Role.EXAMPLE: ("aside", "aside", "docs_asked"),
    Role.FOREIGN: ("aside", "aside", "aside"),
}
"""The prior that a role takes when the query ignores it, hints at it and asks for it."""

Signal = Callable[[Candidates], Array]


def file_text(candidates: Candidates) -> Array:
    """BM25 over the whole file, without the joined terms that would count a word twice."""
    terms = candidates.terms
    return _file_bm25(candidates, "body", terms.weights * terms.is_simple, k1=0.8)


def density(candidates: Candidates) -> Array:
    """The share of the file's passages that have the query's words: how far it is about them."""
    shares = candidates.passages.holders / (candidates.files.passage_counts + 5)
    return np.asarray(np.log(_unit(candidates.terms.weights) @ shares + 0.02))


def file_symbols(candidates: Candidates) -> Array:
    """BM25 over symbol names and headings, with each term as rare as it is among those."""
    terms = candidates.terms
    weights = rarity(terms.names, terms.passage_count) * terms.emphases * (terms.names > 0)
    return _scaled(_file_bm25(candidates, "symbols", weights, k1=0.7))


def file_name(candidates: Candidates) -> Array:
    """How much of the file's name is in the query, and how much of the query in the name."""
    terms = candidates.terms
    shares = terms.asked_weights * terms.is_simple
    held = shares @ candidates.in_names / (shares.sum() or 1)
    return np.asarray(2 * candidates.name_shares * np.sqrt(held))


def file_name_leads(candidates: Candidates) -> Array:
    """The file is named by one of the query's first words, which tend to be its topic."""
    lead = np.maximum(np.cumsum(candidates.terms.is_simple), 1.0) ** -ORDER_DECAY
    best = (candidates.in_names * lead[:, None]).max(axis=0, initial=0)
    return np.asarray(2 * candidates.name_shares * best)


def folder(candidates: Candidates) -> Array:
    """What the file's folders hold of the query, and its name does not."""
    held = candidates.in_folders * (candidates.in_names == 0)
    return np.asarray(2 * _unit(candidates.terms.weights) @ held)


def named_file(candidates: Candidates) -> Array:
    """The query has the file's path or module, or a line of it."""
    return np.maximum(_in_files(candidates, "named_file"), _in_files(candidates, "location"))


def defines_type(candidates: Candidates) -> Array:
    """The file defines a class or the like that the query names."""
    passages = candidates.passages
    of_types = _definitions(candidates) * (passages.records["kind"] == PassageKind.TYPE)
    return np.sqrt(np.bincount(passages.files, of_types))


def namesake(candidates: Candidates) -> Array:
    """A test or a document with the file's name matches the query."""
    return candidates.files.namesakes


def code_size(candidates: Candidates) -> Array:
    """Against the candidates' mean, so that no repository's layout tips code against prose."""
    return _among_code(candidates, np.log(candidates.files.lengths["body"] + 0.01))


def code_depth(candidates: Candidates) -> Array:
    return _among_code(candidates, np.log1p(candidates.files.depths)) * _wants_code(candidates)


def folder_size(candidates: Candidates) -> Array:
    """The main code tends to lie in the large folders, or above them."""
    sizes = np.log(candidates.files.folder_sizes) / 2
    return _among_code(candidates, sizes) * _wants_code(candidates)


def asked_test_name(candidates: Candidates) -> Array:
    """A test that is asked for gains more from its name, which is that of its subject."""
    is_test = np.array([role is Role.TEST for role in candidates.files.roles])
    return np.asarray(file_name(candidates) * is_test * (not _wants_code(candidates)))


def prose_name(candidates: Candidates) -> Array:
    """A document or a setting gains more from its name than code does."""
    return np.asarray(file_name(candidates) * candidates.files.is_prose)


def prose_top_level(candidates: Candidates) -> Array:
    return np.asarray(2 * candidates.files.is_prose / (1 + candidates.files.depths))


def prose_size(candidates: Candidates) -> Array:
    files = candidates.files
    return np.asarray(np.log(files.lengths["body"] + 0.01) * files.is_prose)


FILE_SIGNALS: tuple[Signal, ...] = (
    file_text,
    density,
    file_symbols,
    file_name,
    file_name_leads,
    folder,
    named_file,
    defines_type,
    namesake,
    code_size,
    code_depth,
    folder_size,
    asked_test_name,
    prose_name,
    prose_top_level,
    prose_size,
)


def text(candidates: Candidates) -> Array:
    """BM25 over the passage's text, against the best passage's."""
    return _scaled(_unit(candidates.terms.passage_weights) @ candidates.passages.saturated)


def distinctive(candidates: Candidates) -> Array:
    """BM25 for the terms that few other passages of the file have."""
    passages, counts = candidates.passages, candidates.files.passage_counts
    rarities = np.log((counts + 1) / (passages.holders + 0.5)) / np.log(counts + 2)
    weights = _unit(candidates.terms.passage_weights)
    return np.asarray(weights @ (passages.saturated * rarities[:, passages.files]))


def coverage(candidates: Candidates) -> Array:
    """How much of the query stands in the passage, its container's name or its path."""
    held = np.maximum(candidates.passages.counts["body"] > 0, candidates.in_context)
    return np.asarray(_unit(candidates.terms.passage_weights) @ held)


def container(candidates: Candidates) -> Array:
    """How much of the query the name of the passage's class or module holds."""
    held = candidates.passages.counts["containers"] > 0
    return np.asarray(_unit(candidates.terms.passage_weights) @ held)


def name_fit(candidates: Candidates) -> Array:
    """How much of the passage's name the query holds."""
    terms, passages = candidates.terms, candidates.passages
    held = (np.minimum(terms.emphases, 1) * terms.is_simple) @ (passages.counts["symbols"] > 0)
    lengths = passages.lengths["symbols"]
    parts = np.where(lengths > 2, lengths - 1, 1)  # a compound name is also indexed whole
    return np.asarray(np.minimum(held / parts, 1))


def defines(candidates: Candidates) -> Array:
    """The passage defines a name in the query, and few others do."""
    return np.sqrt(_definitions(candidates))


def best_caller(candidates: Candidates) -> Array:
    """Another passage that has this one's name matches: a caller, a test or a document."""
    return candidates.passages.callers.best


def callers_terms(candidates: Candidates) -> Array:
    """What such passages hold of the query, and this one does not."""
    passages = candidates.passages
    held = passages.callers.holders / np.sqrt(np.maximum(passages.callers.counts, 1))
    lacking = np.minimum(held, 1) * (passages.counts["body"] == 0)
    return np.asarray(_unit(candidates.terms.passage_weights) @ lacking)


def callers(candidates: Candidates) -> Array:
    return np.asarray(np.log1p(candidates.passages.callers.counts) / 2)


def innermost_frame(candidates: Candidates) -> Array:
    return _in_passages(candidates, "innermost_frame")


def frame(candidates: Candidates) -> Array:
    return _in_passages(candidates, "frame")


def location(candidates: Candidates) -> Array:
    """A `path:line` that is no frame lies in the passage."""
    return _in_passages(candidates, "location")


def message(candidates: Candidates) -> Array:
    """How many words of an error message the passage's strings have."""
    return np.asarray(np.log(np.maximum(_in_passages(candidates, "message"), 1)))


def best_message(candidates: Candidates) -> Array:
    """No passage of the program's own code has more of an error message."""
    words = _in_passages(candidates, "message") * _in_code(candidates)
    return np.asarray((words == words.max()) * np.log(np.maximum(words, 1)) * 2)


def size(candidates: Candidates) -> Array:
    return np.log(candidates.passages.lengths["body"] + 0.05)


def unusual_size(candidates: Candidates) -> Array:
    return np.square(size(candidates)) / 3


def function_lines(candidates: Candidates) -> Array:
    """Longer functions decide more, and are changed more often."""
    return np.asarray((np.log(candidates.passages.code_lines) - 3) * is_function(candidates))


def commented(candidates: Candidates) -> Array:
    """The share of the passage that is comment, which is high in a wrapper of the real work."""
    passages = candidates.passages
    lines = passages.records["last"] - passages.records["first"] + 1.0
    inside = np.minimum(passages.lengths["comments"] / 60 / (passages.lengths["body"] + 0.05), 1)
    return np.asarray(np.maximum(inside, 1 - passages.code_lines / lines))


def is_function(candidates: Candidates) -> Array:
    return np.asarray(candidates.passages.records["kind"] == PassageKind.FUNCTION)


def is_file_head(candidates: Candidates) -> Array:
    """A source file's first lines: its licence, its description and its imports."""
    records = candidates.passages.records
    is_first = (records["kind"] == PassageKind.WINDOW) & (records["first"] <= _HEAD_LINES)
    return np.asarray(is_first & ~candidates.files.is_prose[candidates.passages.files])


def is_inline_test(candidates: Candidates) -> Array:
    """A test that stands in a source file, as Rust's do, when none is asked for."""
    return np.asarray(
        STRONG * candidates.passages.in_tests * _in_code(candidates) * _wants_code(candidates)
    )


PASSAGE_SIGNALS: tuple[Signal, ...] = (
    text,
    distinctive,
    coverage,
    container,
    name_fit,
    defines,
    best_caller,
    callers_terms,
    callers,
    innermost_frame,
    frame,
    location,
    message,
    best_message,
    size,
    unusual_size,
    function_lines,
    commented,
    is_function,
    is_file_head,
    is_inline_test,
)


def measure(candidates: Candidates) -> Measurements:
    file_bonuses = np.where(_is_stub(candidates), STUB, 0.0)
    passage_bonuses = np.zeros(len(candidates.passages))
    for pointer, file, passage in candidates.targets:
        if passage < 0:
            file_bonuses[file] += pointer.bonus
        else:
            passage_bonuses[passage] = max(passage_bonuses[passage], pointer.bonus)
    of_files = {signal.__name__: signal(candidates) for signal in FILE_SIGNALS}
    of_passages = {signal.__name__: signal(candidates) for signal in PASSAGE_SIGNALS}
    return Measurements(
        styles_of(candidates.parsed),
        Signals.of(of_files | _role_priors(candidates), file_bonuses),
        Signals.of(of_passages, passage_bonuses),
        candidates.passages.files,
    )


def _is_stub(candidates: Candidates) -> list[bool]:
    files = candidates.files
    own = (path for path, role in zip(files.paths, files.roles, strict=True) if role is Role.CODE)
    implemented = {names.file_name(path) for path in own if not path.endswith(_STUBS)}
    return [path.endswith(_STUBS) and names.file_name(path) in implemented for path in files.paths]


def _role_priors(candidates: Candidates) -> dict[str, Array]:
    parsed, roles = candidates.parsed, candidates.files.roles
    values = {f"role_{prior}": np.zeros(len(roles)) for row in _PRIORS.values() for prior in row}
    for file, role in enumerate(roles):
        if role is not Role.CODE:
            interest = 2 if role in parsed.asks_for else int(role in parsed.hints_at)
            values[f"role_{_PRIORS[role][interest]}"][file] = STRONG
    return values


def _wants_code(candidates: Candidates) -> bool:
    """Rather than its tests."""
    return Role.TEST not in candidates.parsed.asks_for


def _in_code(candidates: Candidates) -> Array:
    is_code = np.array([role is Role.CODE for role in candidates.files.roles])
    return np.asarray(is_code[candidates.passages.files])


def _in_files(candidates: Candidates, evidence: Evidence) -> Array:
    strongest = np.zeros(len(candidates.files))
    for pointer, file, _ in candidates.by_evidence[evidence]:
        strongest[file] = max(strongest[file], pointer.strength)
    return strongest


def _in_passages(candidates: Candidates, evidence: Evidence) -> Array:
    strongest = np.zeros(len(candidates.passages))
    for pointer, _, passage in candidates.by_evidence[evidence]:
        strongest[passage] = max(strongest[passage], pointer.strength)
    return strongest


def _definitions(candidates: Candidates) -> Array:
    """For each passage, the share of the query's names that it defines."""
    parsed, totals = candidates.parsed, np.zeros(len(candidates.passages))
    for pointer, _, passage in candidates.by_evidence["defines"]:
        totals[passage] += pointer.strength
    if parsed.is_paste:
        return np.asarray(totals / max(sum(it**2 for it in parsed.names.values()), 1) ** 0.25)
    return np.asarray(totals * 2 / max(len(parsed.words), 1) ** 0.5)


def _file_bm25(candidates: Candidates, field: str, weights: Array, k1: float) -> Array:
    counts, lengths = candidates.files.counts[field], candidates.files.lengths[field]
    return np.asarray(_unit(weights) @ (counts / (counts + k1 * (0.5 + 0.5 * lengths))))


def _among_code(candidates: Candidates, values: Array) -> Array:
    is_code = ~candidates.files.is_prose
    return np.asarray((values - values[is_code].sum() / max(is_code.sum(), 1)) * is_code)


def _unit(weights: Array) -> Array:
    """Of length 1, so that a sum's spread is the same for a question and for a long paste."""
    return np.asarray(weights / (np.sqrt(weights @ weights) or 1))


def _scaled(values: Array) -> Array:
    return np.asarray(values / (values.max() or 1))
