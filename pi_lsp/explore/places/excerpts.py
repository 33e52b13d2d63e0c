"""Gives ranked places their code: the signature and the lines that matter, within one budget."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial

from pi_lsp import providers, search
from pi_lsp.commands import Context
from pi_lsp.explore.hits import Place
from pi_lsp.explore.ranking.sources import text_of
from pi_lsp.text import RelPath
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

Masker = Callable[[str], str]


def masker_for(ctx: Context) -> Masker | None:
    """What hides tokens from a caller that is a model."""
    if not ctx.caller.is_model:
        return None
    return partial(providers.mask, keys=providers.keys_in(ctx.settings))


def source_lines(snapshot: Snapshot, path: RelPath, hide: Masker | None) -> list[str]:
    """All is masked first, since half a key has no shape."""
    text = text_of(snapshot, path)
    return (hide(text) if hide else text).split("\n") if text else []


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
    lines_of = cache(lambda path: source_lines(snapshot, path, hide))
    room = int(max_tokens * BYTES_PER_TOKEN)
    shown: list[Place] = []
    for place in places:
        lines = lines_of(place.path) if room else []
        if place.line > len(lines):
            shown.append(place)
            continue
        if line_only:
            code = _clipped(lines[place.line - 1], terms)
        else:
            code = _excerpt(place, lines, terms, min(room, max(int(room * _SHARE), _FAIR_BYTES)))
        fits = _cost(code) <= room and not _is_cut_header(code)
        shown.append(replace(place, code=code) if fits else place)
        room = room - _cost(code) if fits else 0
    return shown


def _is_cut_header(code: str) -> bool:
    """Such as `def bake(` and a gap, which say less than the signature does."""
    first, _, rest = code.partition("\n")
    return first.endswith("(") and rest.strip() == GAP


def _excerpt(place: Place, lines: Sequence[str], terms: Mapping[str, float], room: int) -> str:
    """The place's own line, then the other lines in order of worth while they fit."""
    last = min(place.last, len(lines))
    texts: dict[int, str] = {}
    for number in _by_worth(place, last, lines, terms):
        if number in texts or not place.first <= number <= last:
            continue
        text = _clipped(lines[number - 1], terms)
        neighbours = sum(near in texts for near in (number - 1, number + 1))
        cost = _cost(text) + (1 - neighbours) * _cost(_gap_before(text))
        if texts and cost > room:
            break
        texts[number], room = text, room - cost
    return "\n".join(_with_gaps(texts, last))


def _by_worth(
    place: Place, last: int, lines: Sequence[str], terms: Mapping[str, float]
) -> Iterator[int]:
    """Line numbers, with repeats: its line, the header, matches with their context, the rest."""
    yield place.line
    header = _header(place, last, lines)
    yield from header if len(header) <= _HEADER_LINES else (header[0], header[-1])
    near = range(max(header.stop, place.line - _REACH), min(last, place.line + _REACH) + 1)
    if place.line not in header:
        yield from (place.line + 1, place.line - 1)
    matches = _matching(near, lines, terms)
    for number in matches[:3]:
        yield from (number, number + 1)
    yield from range(header.stop, header.stop + 2)  # where a docstring says what it is for
    centres = (max(place.line, header.stop), *matches[:6])
    for distance in range(len(near)):
        yield from [it for at in centres for it in (at + distance, at - distance) if it in near]
    yield from header
    yield from reversed(range(place.first, header.start))


def _header(place: Place, last: int, lines: Sequence[str]) -> range:
    """The lines of the signature, which may follow decorators and run on in brackets."""
    if place.symbol is None:
        return range(place.first, place.first)
    name = re.split(r"[.:]", place.symbol)[-1]
    own = range(place.first, last + 1)
    start = next(
        (n for n in own if name in lines[n - 1] and not _ASIDE.match(lines[n - 1])), own[0]
    )
    depth = 0
    for end in range(start, min(start + _REACH, last + 1)):
        depth += lines[end - 1].count("(") - lines[end - 1].count(")")
        if depth <= 0:
            return range(start, end + 1)
    return range(start, start + 1)


def _matching(numbers: range, lines: Sequence[str], terms: Mapping[str, float]) -> list[int]:
    """The lines that hold a term, best first. A term that is on many of them counts for less."""
    folded = [lines[number - 1][: 4 * _LINE_CHARS].lower() for number in numbers]
    scores: Counter[int] = Counter()
    for term, weight in terms.items():
        start = search.common_start(term)
        holders = [number for number, line in zip(numbers, folded, strict=True) if start in line]
        for number in holders:
            scores[number] += round(1000 * weight / len(holders) ** 0.5)
    return [number for number, _ in scores.most_common()]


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


def _with_gaps(texts: Mapping[int, str], last: int) -> Iterator[str]:
    """The chosen lines in order. A blank line beside a gap says nothing, and is dropped."""
    written = [number for number in sorted(texts) if texts[number]] or sorted(texts)
    for previous, number in zip([written[0] - 1, *written], written, strict=False):
        between = range(previous + 1, number)
        if all(skipped in texts for skipped in between):
            yield from (texts[skipped] for skipped in between)
        else:
            yield _gap_before(texts[number])
        yield texts[number]
    if any(number not in texts for number in range(written[-1] + 1, last + 1)):
        yield _gap_before(texts[written[-1]])


def _gap_before(line: str) -> str:
    return line[: len(line) - len(line.lstrip())] + GAP


def _cost(text: str) -> int:
    return len(text.encode(errors="replace")) + 1
