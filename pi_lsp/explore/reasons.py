"""Saying, in the question's own words, why a file ranks."""

from collections.abc import Container

from pi_lsp.explore.candidates import Candidates
from pi_lsp.explore.roles import Role

_SHOWN_WORDS = 5


def reasons_for(found: Candidates, at: int) -> list[str]:
    """The strongest first. A word is credited once, to the best place that has it."""
    reasons, said = [], set()
    for name, definitions in found.definitions.items():
        if at in definitions and name[-1] not in said:
            symbol = definitions[at].symbol
            reasons.append(
                f"{'declares' if symbol.kind == 'declaration' else 'defines'} {symbol.name}"
            )
            said.add(name[-1])
    role = found.roles[at]
    places: dict[str, Container[str]] = {
        "name matches": found.name_fits[at].matched,
        "folder matches": found.folder_matches[at],
        f"{'headings' if role is Role.DOCS else 'symbols'} match": _held(
            found, found.symbol_counts[:, at].tolist()
        ),
        "text has": _held(found, found.body_counts[:, at].tolist()),
    }
    for label, held in places.items():
        if words := [word for word in _words_in(found, held) if word not in said]:
            reasons.append(f"{label} {', '.join(words[:_SHOWN_WORDS])}")
            said.update(words)
    if role is not Role.CODE:
        reasons.append(f"{role.value} file")
    return reasons or ["has part of a word"]


def _held(found: Candidates, counts: list[int]) -> set[str]:
    return {term.text for term, count in zip(found.query.found, counts, strict=True) if count}


def _words_in(found: Candidates, held: Container[str]) -> list[str]:
    """Of an identifier that is there only in part, the parts."""
    terms = found.query.all
    whole = {term.word for term in terms if term.parts and term.text in held}
    return list(
        dict.fromkeys(
            term.word if term.word in whole else term.spelling
            for term in found.query.simple
            if term.text in held
        )
    )
