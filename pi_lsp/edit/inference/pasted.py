"""Finds code that was pasted into a source file. Each way is quick enough for a keystroke."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from pi_lsp.edit.indent import scan
from pi_lsp.edit.inference.source import ParsedCode
from pi_lsp.edit.normalise import depth_of, margin
from pi_lsp.markdown import find_fences
from pi_lsp.text import Span, shared_ends, split_lines

_MOST_LINES_UP = 400
_COMMENT_SIGN = re.compile(r"(?://[/!]?|#|--|\*)?")
_HEADER = re.compile(
    r"[ \t]*(?!(?:if|for|while|switch|catch|with|elif|else|return|match|case|when|try)\b)"
    r"(?:(?:def|class|module) [\w.]+\b|func \([^)]*\) \w+\("
    r"|[\w$][^(=\n]*(?:= (?:async )?(?:function)?)?\()"
)


class PastedCode(NamedTuple):
    """Some `text` that stands in `span` of a document, which was `before` without it."""

    text: str
    span: Span
    before: str


def latest_paste(text: str, earlier: Sequence[tuple[str, str]]) -> PastedCode | None:
    """What the last change inserted, if it was a paste of whole lines."""
    if not earlier or earlier[0][1] != text:
        return None
    before = earlier[0][0]
    old, new = split_lines(before), split_lines(text)
    first, kept = shared_ends(old, new)
    stop = len(new) - kept
    # An editor begins a new line beside a comment with the comment's sign.
    replaced = "".join(old[first : len(old) - kept]).strip()
    if not _COMMENT_SIGN.fullmatch(replaced) or not "".join(new[first:stop]).strip():
        return None
    if replaced:
        start, pasted = len("".join(new[:first])), "".join(new[first:stop])
        code = pasted.partition(replaced)[2].removeprefix(" ")
        return PastedCode(code, Span(start, start + len(pasted)), before) if code.strip() else None
    # Above a text that begins as it does, a paste seems to start some lines later.
    shifts = [0]
    while first - shifts[-1] > 0 and new[first - shifts[-1] - 1] == new[stop - shifts[-1] - 1]:
        shifts.append(shifts[-1] + 1)
    shift = min(shifts, key=lambda it: _raggedness(new[first - it : stop - it]))
    pasted = "".join(new[first - shift : stop - shift])
    start = len("".join(new[: first - shift]))
    return PastedCode(pasted, Span(start, start + len(pasted)), before)


def _raggedness(lines: Sequence[str]) -> tuple[bool, int, bool]:
    """Lowest for lines that begin and end as a whole definition does."""
    code = [line for line in lines if line.strip()]
    begins_late = code[0].strip().startswith(("}", ")", "end"))
    return begins_late, depth_of(code[0]), code[-1].strip().startswith(("@", "#", "/", "*"))


def fence_at(text: str, offset: int, language: str) -> PastedCode | None:
    """The fence around `offset`, unless it is in a string or a comment."""
    for block in find_fences(text):
        if block.closed and block.span.start <= offset <= block.span.end:
            lines = split_lines(text[: block.span.start])
            above = [*(line.rstrip("\r\n") for line in lines), ""]
            if not scan(language, above)[-1].quote and not block.fence.quoted:
                return _cut(text, block.span)
    return None


def may_be_second_copy(text: str, offset: int) -> bool:
    """Whether a block around `offset` has a sibling whose first line begins alike."""
    start = text.rfind("\n", 0, offset) + 1
    depth = 1_000
    for _ in range(_MOST_LINES_UP):
        end = text.find("\n", start)
        line = text[start : end if end >= 0 else len(text)]
        if (
            line.strip()
            and depth_of(line) < depth
            and not line.lstrip().startswith(("}", ")", "end"))
        ):
            depth = depth_of(line)
            if (header := _HEADER.match(line)) and _has_sibling(text, start, header[0]):
                return True
        if not start or not depth:
            return False
        start = text.rfind("\n", 0, start - 1) + 1
    return False


def _has_sibling(text: str, start: int, header: str) -> bool:
    outer = re.compile(rf"\n[ \t]{{0,{max(len(margin(header)) - 1, 0)}}}[^\s#]")
    above = text.rfind(f"\n{header}", 0, start - 1) + 1 if start else 0
    below = text.find(f"\n{header}", start)
    pairs = [(above, start)] if start and text.startswith(header, above) else []
    pairs += [(start, below)] if below >= 0 else []
    return any(not margin(header) or not outer.search(text, *pair) for pair in pairs)


def second_copy(file: ParsedCode, text: str, row: int) -> PastedCode | None:
    """The later of two sibling definitions of one name, if either holds `row`."""
    for definition in file.root.descendants():
        if not definition.first <= row < definition.stop or not definition.parent:
            continue
        copies = [it for it in definition.parent.members if it.qualified == definition.qualified]
        if len(copies) == 2 and definition.family not in ("value", "scope", "declaration"):
            lines = split_lines(text)
            first = file.filled(range(copies[1].first))[-1] + 1
            start, end = (len("".join(lines[:it])) for it in (first, copies[1].stop))
            return _cut(text, Span(start, end))
    return None


def _cut(text: str, span: Span) -> PastedCode:
    return PastedCode(text[span.start : span.end], span, text[: span.start] + text[span.end :])
