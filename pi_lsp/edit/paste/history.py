"""What was pasted into a document, exactly, from its text before and after each paste.

A paste may begin and end anywhere in a line, and may have replaced a selection. The rest of this
package thinks in whole lines, so it is given the document with each paste on lines of its own.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from pi_lsp.edit.formats import may_hold_patch, parse
from pi_lsp.edit.paste.remainder import paste_rows
from pi_lsp.text import (
    File,
    RelPath,
    Replace,
    Span,
    line_ending,
    shared_ends,
    shared_lines,
    split_lines,
)

_MOST_SHIFTS = 16


class Untangled(NamedTuple):
    """A document in which taking out the rows of a paste gives the text from before that paste."""

    file: File
    pastes: list[range]
    line_numbers: Sequence[int]
    """For each row, its line in the real document."""


def untangle(document: File, earlier: Sequence[tuple[str, str]]) -> Untangled:
    """`earlier` holds the text before and after each of the latest pastes, newest first."""
    text = document.text
    undos: list[Replace] = []
    # Undoing an applied paste leads to the same text as the paste did, and the first says more.
    for after, before in {after: before for before, after in earlier}.items():
        undo = _undo_of(before, after)
        span = undo and _follow(undo.span, after, text)
        if undo and span and not any(span.overlaps(other.span) for other in undos):
            undos.append(Replace(span, undo.text))
    out, pastes = "", []
    position = 0
    for undo in sorted(undos):
        out += text[position : undo.span.start]
        head = out[max(out.rfind("\n"), out.rfind("\r")) + 1 :]
        out = out.removesuffix(head)
        pasted = _on_own_lines(text[slice(*undo.span)], head, line_ending(text))
        row = len(split_lines(out))
        pastes.append(range(row, row + len(split_lines(pasted))))
        out += pasted + head + undo.text
        position = undo.span.end
    out += text[position:]
    if out == text:
        return Untangled(document, pastes, range(1, len(document.lines) + 1))
    file = replace(document, text=out)
    real = dict(shared_lines(split_lines(out), split_lines(text)))
    numbers: list[int] = []
    for row in range(len(file.lines)):
        following = numbers[-1] if numbers else 0
        numbers.append(min(real.get(row, following) + 1, len(document.lines)))
    return Untangled(file, pastes, numbers)


def _on_own_lines(pasted: str, head: str, ending: str) -> str:
    """An editor that indents a paste leaves the first line's indentation in `head`."""
    rest = [line for line in split_lines(pasted)[1:] if line.strip()]
    margin = head if head.isspace() and all(line.startswith(head) for line in rest) else ""
    return margin + pasted + ("" if pasted.endswith(("\n", "\r")) else ending)


@lru_cache(maxsize=8)
def _undo_of(before: str, after: str) -> Replace | None:
    """The change that takes a pasted patch out of `after`; None if the change was no such thing."""
    start, kept = shared_ends(before, after)
    replaced = before[start : len(before) - kept]
    around = after[max(0, start - _MOST_SHIFTS) : len(after) - kept + _MOST_SHIFTS]
    if not may_hold_patch(around) or may_hold_patch(replaced):
        return None
    best, best_score = None, (0, 0, False)
    for span in _possible_spans(after, Span(start, len(after) - kept), bool(replaced)):
        patch_lines, other_lines = _count_lines(after[slice(*span)], bool(replaced.strip()))
        starts_line = after[span.start - 1 : span.start] in ("", "\n", "\r")
        score = patch_lines, -other_lines, starts_line
        # With more than patches in it, a change that alters code too may be an undo or a reload.
        alters_code = replaced.strip() or _ends_within_change(after, span.end)
        if patch_lines and score > best_score and not (alters_code and other_lines):
            best, best_score = span, score
    if best is None:
        return None
    return Replace(best, before[best.start : len(before) - (len(after) - best.end)])


def _possible_spans(after: str, span: Span, replaces: bool) -> Iterator[Span]:
    """A comparison cannot tell where a paste ends if its ends resemble the text around it."""
    start, end = span
    line_end = len(after) if (at := after.find("\n", end)) < 0 else at
    for shift in range(min(start, _MOST_SHIFTS) + 1):
        if replaces:
            yield from (Span(start - shift, end), Span(start - shift, line_end))
        elif after[start - shift : start] == after[end - shift : end]:
            yield Span(start - shift, end - shift)


def _ends_within_change(text: str, end: int) -> bool:
    """Whether `end` lies in the middle of a line that a diff adds or removes."""
    is_mid_line = text[end - 1 : end] != "\n" and text[end : end + 1] not in "\r\n"
    return is_mid_line and text.startswith(("+", "-"), text.rfind("\n", 0, end) + 1)


def _count_lines(text: str, in_source: bool) -> tuple[int, int]:
    """How many lines that are not blank belong to a readable patch, and how many do not."""
    file = File(RelPath("paste"), text)
    parts = [
        replace(part, labels=tuple(label for label in part.labels if label.sure))
        for part in parse(text, in_source)
        if not part.problem
    ]
    rows = paste_rows(file, parts)
    filled = {row for row, line in enumerate(split_lines(text)) if line.strip()}
    return len(filled & rows), len(filled - rows)


def _follow(span: Span, then: str, now: str) -> Span | None:
    """Where the text that stood in `span` stands now, if the changes since let one tell."""
    start, kept = shared_ends(then, now)
    end = len(then) - kept
    growth = len(now) - len(then)
    if start >= span.end:
        return span
    if end <= span.start:
        return Span(span.start + growth, span.end + growth)
    if span.start < start and end < span.end:
        return Span(span.start, span.end + growth)
    pasted = then[slice(*span)]
    at = now.find(pasted)
    return Span(at, at + len(pasted)) if at >= 0 and now.count(pasted) == 1 else None
