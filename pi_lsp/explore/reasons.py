"""Saying, in the question's own words, why a file ranks."""

from collections.abc import Collection
from itertools import compress

from pi_lsp.explore.candidates import Candidates
from pi_lsp.explore.roles import Role
from pi_lsp.search import Array

_SHOWN_WORDS = 5


def reasons_for(found: Candidates, at: int) -> list[str]:
    """The strongest first. A word is credited once, to the best place that has it."""
    reasons, said = [], set()
    for name, definitions in found.definitions.items():
        if at in definitions and name[-1] not in said:
            symbol = definitions[at].symbol
            verb = "declares" if symbol.kind == "declaration" else "defines"
            reasons.append(f"{verb} {symbol.name}")
            said.add(name[-1])
    role = found.roles[at]
    places: dict[str, Collection[str]] = {
        "name matches": found.name_fits[at].matched,
        "folder matches": found.folder_matches[at],
        "headings match" if role is Role.DOCS else "symbols match": _held(
            found, found.symbol_counts, at
        ),
        "text has": _held(found, found.body_counts, at),
    }
    for label, held in places.items():
        if held and (words := [word for word in _words_in(found, held) if word not in said]):
            reasons.append(f"{label} {', '.join(words[:_SHOWN_WORDS])}")
            said.update(words)
    if role is not Role.CODE:
        reasons.append(f"{role.value} file")
    return reasons or ["matches weakly"]


def _held(found: Candidates, counts: Array, at: int) -> set[str]:
    return {term.text for term in compress(found.query.found, counts[:, at].tolist())}


def _words_in(found: Candidates, held: Collection[str]) -> list[str]:
    """Of an identifier that is there only in part, the parts."""
    joined = [term for term in found.query.all if term.parts and term.text in held]
    whole = {word for term in joined for word in term.word.split()}
    words = (
        term.word if term.word in whole else term.spelling
        for term in found.query.simple
        if term.word in whole or term.text in held
    )
    return list(dict.fromkeys(words))
