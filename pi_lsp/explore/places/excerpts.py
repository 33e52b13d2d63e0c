"""Gives ranked places their code: the signature and the lines that matter, within one budget."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import pairwise

from pi_lsp import providers, search
from pi_lsp.commands import Context
from pi_lsp.explore.hits import Place
from pi_lsp.explore.ranking.sources import Lines, Masker, positions_with, text_of
from pi_lsp.workspace import Snapshot

BYTES_PER_TOKEN = 3.5
"""A cautious figure for source code under the common tokenizers."""
GAP = "…"
"""Stands on a line of its own for lines that are left out."""

_SHARE = 0.3
"""How much of the remaining budget one place may take, so the best places get the most."""
_FAIR_BYTES = 420
"""What a place may take in any case, while the budget lasts."""
_LINE_CHARS = 200
_HEADER_LINES = 4
"""Of a longer signature, the first and last lines come before the body, and the rest after."""
_REACH = 300
"""How many lines on each side of a place's line are looked at."""
_ASIDE = re.compile(r"""\s*(?:#|//|/\*|\*|--|"{3}|'{3})""")


def masker_for(ctx: Context) -> Masker | None:
    """What hides tokens from a caller that is a model."""
    if not ctx.caller.is_model:
        return None
    return partial(providers.mask, keys=providers.keys_in(ctx.settings))


def with_code(
    places: Sequence[Place],
    snapshot: Snapshot,
    terms: Mapping[str, float],
    max_tokens: int,
    *,
    hide: Masker | None = None,
    line_only: bool = False,
) -> list[Place]:
    """`places`, each with an excerpt until `max_tokens` are spent. `terms` weigh the lines.

    With `line_only`, an excerpt is just the place's line, as suits a list of uses.
    """
    lines_of = cache(lambda path: Lines(text) if (text := text_of(snapshot, path, hide)) else None)
    room = int(max_tokens * BYTES_PER_TOKEN)
    shown: list[Place] = []
    for place in places:
        file = lines_of(place.path) if room else None
        if file is None or place.line > len(file):
            shown.append(place)
            continue
        if line_only:
            code = _clipped(file.between(place.line, place.line)[0], terms)
        else:
            lines, own = file.between(place.first, place.last), place.line - place.first
            share = min(room, max(int(room * _SHARE), _FAIR_BYTES))
            code = _excerpt(lines, _by_worth(lines, own, place.symbol, terms), terms, share)
        fits = _cost(code) <= room and not _is_cut_header(code)
        shown.append(replace(place, code=code) if fits else place)
        room = room - _cost(code) if fits else 0
    return shown


def _is_cut_header(code: str) -> bool:
    """Such as `def bake(` and a gap, which say less than the signature does."""
    first, _, rest = code.partition("\n")
    return first.endswith("(") and rest.strip() == GAP


def _excerpt(
    lines: Sequence[str], order: Iterable[int], terms: Mapping[str, float], room: int
) -> str:
    """The lines at these positions while they fit, and the first in any case."""
    texts: dict[int, str] = {}
    for at in order:
        if at in texts or not 0 <= at < len(lines):
            continue
        text = _clipped(lines[at], terms)
        new_gaps = 1 - (at - 1 in texts) - (at + 1 in texts)
        cost = _cost(text) + new_gaps * _cost(_gap_before(text))
        if texts and cost > room:
            break
        texts[at], room = text, room - cost
        if len(texts) == len(lines):
            break
    return "\n".join(_with_gaps(texts, len(lines)))


def _by_worth(
    lines: Sequence[str], own: int, symbol: str | None, terms: Mapping[str, float]
) -> Iterator[int]:
    """Positions, with repeats: its `own` line, the header, matches with their context, the rest."""
    yield own
    header = _header(lines, symbol) if symbol else range(0)
    yield from header if len(header) <= _HEADER_LINES else (header[0], header[-1])
    near = range(max(header.stop, own - _REACH), min(len(lines), own + _REACH + 1))
    if own not in header:
        yield from (own + 1, own - 1)
    matches = _matching(near, lines, terms)
    for at in matches[:3]:
        yield from (at, at + 1)
    yield from range(header.stop, header.stop + 2)  # where a docstring says what it is for
    centres = (max(own, header.stop), *matches[:6])
    for distance in range(len(near)):
        yield from [it for at in centres for it in (at + distance, at - distance) if it in near]
    yield from header
    yield from reversed(range(header.start))


def _header(lines: Sequence[str], symbol: str) -> range:
    """The lines of the signature, which may follow decorators and run on in brackets."""
    name = symbol.replace(":", ".").rpartition(".")[2]
    start = next((at for at, it in enumerate(lines) if name in it and not _ASIDE.match(it)), 0)
    depth = 0
    for end in range(start, min(start + _REACH, len(lines))):
        depth += lines[end].count("(") - lines[end].count(")")
        if depth <= 0:
            return range(start, end + 1)
    return range(start, start + 1)


def _matching(near: range, lines: Sequence[str], terms: Mapping[str, float]) -> list[int]:
    """The lines that hold a term, best first. A term that is on many of them counts for less."""
    text = "\n".join([line[: 4 * _LINE_CHARS] for line in lines[near.start : near.stop]]).lower()
    scores: dict[int, int] = {}
    for term, weight in terms.items():
        holders = list(positions_with(text, search.common_start(term)))
        for at in holders:
            scores[at] = scores.get(at, 0) + round(1000 * weight / len(holders) ** 0.5)
    return [near[at] for at in sorted(scores, key=scores.__getitem__, reverse=True)]


def _clipped(line: str, terms: Mapping[str, float]) -> str:
    """Of a very long line, the stretch at its weightiest term."""
    if len(line) <= _LINE_CHARS:
        return line.rstrip()
    folded = line.lower()
    starts = map(search.common_start, sorted(terms, key=lambda t: -terms[t]))
    columns = map(folded.find, starts)
    column = next((column for column in columns if column >= 0), 0)
    if column < _LINE_CHARS * 3 // 4:
        return line[:_LINE_CHARS] + GAP
    start = column - _LINE_CHARS // 8
    return GAP + line[start : start + _LINE_CHARS] + (GAP if line[start + _LINE_CHARS :] else "")


def _with_gaps(texts: Mapping[int, str], count: int) -> Iterator[str]:
    """Those chosen of `count` lines. A blank line beside a gap says nothing, and is dropped."""
    written = [at for at in sorted(texts) if texts[at]] or sorted(texts)
    for previous, at in pairwise([written[0] - 1, *written]):
        if between := range(previous + 1, at):
            is_whole = all(skipped in texts for skipped in between)
            yield from [""] * len(between) if is_whole else [_gap_before(texts[at])]
        yield texts[at]
    if any(at not in texts for at in range(written[-1] + 1, count)):
        yield _gap_before(texts[written[-1]])


def _gap_before(line: str) -> str:
    return line[: len(line) - len(line.lstrip())] + GAP


def _cost(text: str) -> int:
    return len(text.encode(errors="replace")) + 1
