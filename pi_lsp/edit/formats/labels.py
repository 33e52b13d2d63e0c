"""The path that a chat reply gives for a block: on a line above it, on its fence, or in prose."""

import re
from collections.abc import Iterator, Sequence

from pi_lsp.edit.formats.file_patch import Label, fence_of

_LONGEST_LINE = 500
_LINES_ABOVE = 6
_LINE = re.compile(
    r"""(?P<comment>(?:\#+|//|--|<!--|/\*|[-*]|\d+\.)\s+)?[*`]*
        (?P<word>(?:file(?:\s?name|\s?path)?|path)[*`]*:[*`]*\s*)?
        [*`"']*(?P<path>[^*`"'<>:=;,|]+)(?::\d+(?:-\d+)?)?[*`"':]*(?:\s*(?:-->|\*/))?""",
    re.IGNORECASE | re.VERBOSE,
)
_TAG = re.compile(r"<path>([^<>]+)</path>", re.IGNORECASE)
_WRAPPER = re.compile(r"<(?:diff|source|code|pre|codeblock|sourcecode)>\w*$", re.IGNORECASE)
_FILE_NAME = re.compile(r"\S*(?:\.[A-Za-z]\w*|[/\\][\w.-]*\w)|[A-Z]\w*file")
_MENTION = re.compile(r"[\w.@+$/\\-]*\w")


def labels_above(lines: Sequence[str], row: int, floor: int) -> tuple[Label, ...]:
    """Best first, from the lines between `floor` and the block at `row`."""
    return tuple(_labels(lines, range(row - 1, floor - 1, -1)[:_LINES_ABOVE]))


def _labels(lines: Sequence[str], rows: range) -> Iterator[Label]:
    for row in rows:
        line = lines[row].strip()
        if len(line) > _LONGEST_LINE:
            return
        if fence := fence_of(line):
            yield from _mentions(fence.info)
        elif tag := _TAG.search(line):
            yield Label(tag[1].strip())
            return
        elif line and not _WRAPPER.match(line):
            yield from _on_its_own(line, row, row > 0 and bool(fence_of(lines[row - 1])))
            yield from _mentions(line)
            return


def _on_its_own(line: str, row: int, fenced: bool) -> Iterator[Label]:
    """A comment outside a fence may be the document's own, so its row is not the paste's."""
    if match := _LINE.fullmatch(line):
        path = match["path"].strip()
        sure = bool(match["word"] or _FILE_NAME.fullmatch(path))
        yield Label(path, None if match["comment"] and not fenced else row, sure)


def _mentions(text: str) -> Iterator[Label]:
    """A sentence that names two files says nothing of which one is meant."""
    names = {word for word in _MENTION.findall(text) if _FILE_NAME.fullmatch(word)}
    if len(names) == 1:
        yield Label(names.pop(), sure=False)
