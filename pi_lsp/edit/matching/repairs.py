"""A request rewritten so that its old text is the file's, with the same changes in its new text.

Blank lines are form, so that repair is always made. The others are inferences.
"""

import html
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice, pairwise
from typing import NamedTuple

from pi_lsp.edit.formats import is_ellipsis, is_placeholder
from pi_lsp.edit.matching.find import find, occurrences
from pi_lsp.edit.matching.hints import block_of
from pi_lsp.edit.matching.target import EditTarget
from pi_lsp.edit.normalise import BLANKS, fold, indent_of, is_blank, skeleton
from pi_lsp.edit.request import EditText, Pair
from pi_lsp.errors import Refusal
from pi_lsp.text import differences, shared_lines

_ENTITY = re.compile(r"&(?:lt|gt|amp|quot|apos|#39|#x27|#34);")
_JSON_ESCAPE = re.compile(r"\\(?:u[0-9a-cA-Ce-fE-F][0-9a-fA-F]{3}|[nrt\"'\\/])")
_CONTROLS = {"n": "\n", "r": "\r", "t": "\t"}
_TOKEN = re.compile(r"""(?P<quote>["'])(?P<text>(?:\\.|(?!(?P=quote))[^\\])*+)(?P=quote)|\w+|\S""")
_MOST_PLACES = 50


class Counterparts(NamedTuple):
    """Some lines of the old text, and the rows of the file that stand for them."""

    old: range
    rows: range


class Repair(NamedTuple):
    """A pair whose old text is meant to match at `row`."""

    pair: Pair
    row: int


def blank_line_repairs(target: EditTarget, pair: Pair) -> Iterator[Repair]:
    """For each place where the old text stands but for its blank lines."""
    old = EditText(pair.old)
    filled = [n for n, line in enumerate(old.lines) if not is_blank(line)]
    if len(filled) < 2:
        return
    needle = "".join(f"\n{skeleton(old.lines[n])}" for n in filled) + "\n"
    for offset in occurrences(target.compact, needle)[:_MOST_PLACES]:
        first = target.compact.point(offset + 1).row
        rows = target.filled_rows[first : first + len(filled)]
        gaps = [
            Counterparts(range(a + 1, b), range(above + 1, row))
            for (a, b), (above, row) in zip(pairwise(filled), pairwise(rows), strict=True)
            if b - a != row - above
        ]
        if gaps and not any(target.syntax[gap.rows.stop].is_data for gap in gaps):
            yield Repair(rebased(target, pair, gaps, rows[0]), rows[0])


def rebased(target: EditTarget, pair: Pair, stretches: Sequence[Counterparts], row: int) -> Pair:
    """`pair` with the file's lines for those stretches, in the new text too unless it changes them.

    `row` is that of the old text's first line that is not blank.
    """
    old, new = EditText(pair.old).lines, EditText(pair.new).lines
    old_keys, new_keys = ([skeleton(line) for line in lines] for lines in (old, new))
    kept = dict(shared_lines(old_keys, new_keys))
    counterpart = dict(kept)
    for i1, i2, j1, j2 in differences(old_keys, new_keys):
        if i2 - i1 == j2 - j1:
            counterpart.update(zip(range(i1, i2), range(j1, j2), strict=True))
    known = _indents(target, old, stretches, row)
    new_old, new_new = list(old), list(new)
    for stretch in reversed(stretches):
        lines = _as_requested([target.lines[row] for row in stretch.rows], known)
        first, stop = stretch.old.start, stretch.old.stop
        new_old[first:stop] = lines
        if not stretch.old:
            at = counterpart.get(first, counterpart.get(first - 1, -2) + 1)
            if at >= 0:
                new_new[at:at] = lines
        elif all(n in kept and kept[n] - kept[first] == n - first for n in stretch.old):
            new_new[kept[first] : kept[first] + len(stretch.old)] = lines
    return replace(pair, old=_ended_like(pair.old, new_old), new=_ended_like(pair.new, new_new))


def _indents(
    target: EditTarget, old: Sequence[str], stretches: Sequence[Counterparts], row: int
) -> dict[str, str]:
    """The request's indent for each of the file's, from the lines that stand for each other."""
    known: dict[str, str] = {}
    n = next(n for n, line in enumerate(old) if not is_blank(line))
    for stretch in (*stretches, Counterparts(range(len(old), len(old)), range(0))):
        stop = stretch.old.start + bool(stretch.old and stretch.rows)
        for asked, actual in zip(old[n:stop], target.lines[row : row + stop - n], strict=False):
            if not is_blank(asked) and not is_blank(actual):
                known.setdefault(indent_of(actual), indent_of(asked))
        n, row = stretch.old.stop, stretch.rows.stop
    return known


def _as_requested(lines: Sequence[str], known: dict[str, str]) -> list[str]:
    converted = []
    for line in lines:
        indent = indent_of(line)
        base = max((at for at in known if indent.startswith(at)), key=len, default="")
        converted.append(known.get(base, "") + indent[len(base) :] + line.lstrip(BLANKS))
    return ["" if is_blank(line) else line for line in converted]


def _ended_like(text: str, lines: Sequence[str]) -> str:
    return "\n".join(lines) + ("\n" if lines and text.endswith("\n") else "")


def near_misses(target: EditTarget, pair: Pair) -> Iterator[tuple[str, list[Pair]]]:
    """What the request may have meant, each as a title and the pairs to try in its place."""
    if _ENTITY.search(pair.old):
        old, new = (_ENTITY.sub(lambda m: html.unescape(m[0]), t) for t in (pair.old, pair.new))
        yield "Undo the HTML escapes", [replace(pair, old=old, new=new)]
    if _JSON_ESCAPE.search(pair.old):
        old, new = (_JSON_ESCAPE.sub(_unescaped, text) for text in (pair.old, pair.new))
        yield "Undo the JSON escapes", [replace(pair, old=old, new=new)]
    if pairs := _around_elisions(target, pair):
        yield "Fill in the lines that were left out", pairs
    if target.is_freely_spaced and (reformatted := _reformatted(target, pair)):
        yield "Match code that is wrapped or quoted differently", [reformatted]


def _unescaped(escape: re.Match[str]) -> str:
    code = escape[0][1:]
    return chr(int(code[1:], 16)) if len(code) > 1 else _CONTROLS.get(code, code)


def _around_elisions(target: EditTarget, pair: Pair) -> list[Pair]:
    """A pair for each changed part, if the old and the new text leave lines out equally often."""
    olds, news = _parts(pair.old), _parts(pair.new)
    if len(olds) < 2 or len(olds) != len(news):
        return []
    parts = [(old, new) for old, new in zip(olds, news, strict=True) if (old + new).strip()]
    if not parts or not all(old.strip() for old, _ in parts):
        return []
    texts = [EditText(old) for old, _ in parts]
    rows = [[match.row for match in find(target, text, whole_lines=True)] for text in texts]
    chains = [
        chain for start in rows[0][:_MOST_PLACES] for chain in _chains(target, texts, rows, start)
    ]
    if len(chains) > 1:
        spans = (
            f"{target.line_numbers[c[0]]} to {target.line_numbers[c[-1]]}" for c in chains[:10]
        )
        raise Refusal(
            f"The old text leaves lines out, and may stand for lines {', or '.join(spans)} of"
            f" {target.file.path}. Quote more of them."
        )
    if not chains:
        return []
    return [
        replace(pair, old=old, new=new, whole_lines=True, below=(), line=row - text.lead + 1)
        for (old, new), text, row in zip(parts, texts, chains[0], strict=True)
        if old != new
    ]


def _parts(text: str) -> list[str]:
    parts = [""]
    for line in EditText(text).lines:
        if is_ellipsis(line) or is_placeholder(line):
            parts.append("")
        else:
            parts[-1] += f"{line}\n"
    return parts


def _chains(
    target: EditTarget, texts: Sequence[EditText], rows: Sequence[list[int]], start: int
) -> list[list[int]]:
    """Each way for the parts to follow the first, at `start`: in its block if they can."""
    chains, block = [[start]], block_of(target, start)
    for above, candidates in zip(texts, rows[1:], strict=False):
        inside = [row for row in candidates if row in block and row > start] or candidates
        longer = ([*c, row] for c in chains for row in inside if row >= c[-1] + len(above.core))
        chains = list(islice(longer, _MOST_PLACES))
    return chains


def _reformatted(target: EditTarget, pair: Pair) -> Pair | None:
    """If the old text's tokens stand once in the file, on whole lines that break elsewhere."""
    old = EditText(pair.old)
    asked, asked_starts = _tokens(old.lines)
    actual, actual_starts = _tokens(target.lines)
    haystack, needle = ("\0" + "\0".join(tokens) + "\0" for tokens in (actual, asked))
    if not asked or haystack.count(needle) != 1:
        return None
    first = haystack.count("\0", 0, haystack.index(needle))
    if first not in actual_starts or first + len(asked) not in actual_starts:
        return None
    breaks = [count for count in asked_starts if first + count in actual_starts]
    stretches = [
        Counterparts(
            range(asked_starts[a][-1], asked_starts[b][0 if b == len(asked) else -1]),
            range(
                actual_starts[first + a][-1],
                actual_starts[first + b][0 if b == len(asked) else -1],
            ),
        )
        for a, b in pairwise(breaks)
    ]
    # Lines that differ in nothing else keep the request's indentation, which must still fit.
    differing = [
        stretch
        for stretch in stretches
        if [skeleton(old.lines[n]) for n in stretch.old]
        != [target.loose.lines[row] for row in stretch.rows]
    ]
    return rebased(target, pair, differing, stretches[0].rows.start) if differing else None


def _tokens(lines: Sequence[str]) -> tuple[list[str], dict[int, list[int]]]:
    """Without what a formatter decides: the kind of quote, a trailing comma, a final semicolon.

    With them come the rows that begin after each number of tokens.
    """
    tokens: list[str] = []
    starts: dict[int, list[int]] = {}
    for row, line in enumerate(lines):
        starts.setdefault(len(tokens), []).append(row)
        for token in _TOKEN.finditer(fold(line).rstrip().removesuffix(";").replace("\0", " ")):
            if token[0] in ")]}" and tokens[-1:] == [","]:
                tokens.pop()
                if rows := starts.pop(len(tokens) + 1, None):
                    starts[len(tokens)] = rows
            text = token["text"]
            tokens.append(token[0] if text is None else '"' + re.sub(r"""\\(["'])""", r"\1", text))
    starts.setdefault(len(tokens), []).append(len(lines))
    return tokens, starts
