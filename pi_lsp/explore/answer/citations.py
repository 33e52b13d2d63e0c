"""Checking each `path:line` in an answer against the lines that the model was given."""

import posixpath
import re
from collections.abc import Collection, Mapping, Set
from dataclasses import dataclass, field
from functools import cached_property

from pi_lsp import markdown
from pi_lsp.text import Location, RelPath, cite, find_locations

UNVERIFIED = " (unverified)"
CHANGED = " (changed since)"

_IN_WORDS = re.compile(r"`([^`\n]{1,500})`,? \([Ll]ines? (\d{1,9}(?:[-–]\d{1,9})?)\)")
_AS_ANCHOR = re.compile(
    r"(?P<url>https?://\S+)|(?<=\w)#L(?P<lines>\d{1,9}(?:-L?\d{1,9})?)(?![\d)-])"
)
_FILE_NAME = re.compile(r"\w\.[A-Za-z]\w{0,9}$|^(?:~|\.{0,2})/\w|(?:^|/)\.\w")
_HOST = re.compile(r"^[^/]*\.(?:com|org|net|io|dev|ai|local|internal|invalid|example)$|^//")
_AFTER = re.compile(r"(?::\d+)?`?")  # a column, and the closing backtick


@dataclass(frozen=True)
class Citation:
    """A location in an answer."""

    path: str
    line: int
    verified: bool
    """Whether the model was given that line, and every other of a cited range, as it is now."""


@dataclass(frozen=True)
class Evidence:
    """What citations are checked against."""

    root: str
    paths: Collection[str]
    """The workspace's files."""
    seen: Mapping[RelPath, Set[int]]
    changed: Mapping[RelPath, Set[int]] = field(default_factory=dict)
    """The seen lines whose text is now another."""

    @cached_property
    def extensions(self) -> set[str]:
        return {posixpath.splitext(path)[1] for path in self.paths} - {""}


def check_citations(answer: str, evidence: Evidence) -> tuple[str, list[Citation]]:
    """The answer with full paths and each failing location marked, and its citations in order."""
    answer = _AS_ANCHOR.sub(_with_colon, _IN_WORDS.sub(r"`\1:\2`", answer))
    code = [block.span for block in markdown.find_fences(answer)]
    pieces: list[str] = []
    citations: list[Citation] = []
    position = 0
    for location in find_locations(answer):
        start, path = _resolve(answer, location, evidence)
        if path not in evidence.paths:
            # In code, `items[self.start:2]` has the form of a location too.
            in_code = any(block.touches(location.span) for block in code)
            if in_code and posixpath.splitext(path)[1] not in evidence.extensions:
                continue
            if _HOST.search(path) or not _FILE_NAME.search(path):
                continue
        lines = range(location.line, location.last_line + 1)
        seen = evidence.seen.get(RelPath(path), frozenset())
        changed = evidence.changed.get(RelPath(path), frozenset())
        if not lines or any(line not in seen for line in lines):
            mark = UNVERIFIED
        else:
            mark = CHANGED if any(line in changed for line in lines) else ""
        citations.append(Citation(path, location.line, verified=not mark))

        after = _AFTER.match(answer, location.span.end)
        assert after
        rest = answer[location.span.start + len(location.path) : after.end()]
        needs_quotes = cite(path, 1).startswith("`") and not rest.endswith("`")
        written = f"`{path}{rest}`" if needs_quotes else path + rest
        pieces += [answer[position:start], written, mark]
        position = after.end()
    return "".join([*pieces, answer[position:]]), list(dict.fromkeys(citations))


def _with_colon(anchor: re.Match[str]) -> str:
    """`#L2-L3` as `:2-3`. A URL stays as it is."""
    return anchor["url"] or ":" + anchor["lines"].replace("L", "")


def _resolve(answer: str, location: Location, evidence: Evidence) -> tuple[int, str]:
    """Where the cited path really starts in the answer, and the file that it names."""
    start, written = location.span.start, location.path
    end = start + len(written)
    # A name with spaces or brackets is found only in part, unless the model quoted it.
    longer = [it for it in evidence.seen if len(it) > len(written) and answer.endswith(it, 0, end)]
    if longer:
        whole = max(longer, key=len)
        return end - len(whole), whole

    if _normalise(written, evidence) not in evidence.paths:
        written = re.split(r"[ (]", written)[-1]  # `see a.py:1`
    path = _normalise(written, evidence)
    if path not in evidence.paths:
        shortened = [it for it in evidence.seen if it.endswith(f"/{path}")]
        path = shortened[0] if len(shortened) == 1 else path
    return end - len(written), path


def _normalise(written: str, evidence: Evidence) -> str:
    return posixpath.normpath(written.replace("\\", "/")).removeprefix(f"{evidence.root}/")
