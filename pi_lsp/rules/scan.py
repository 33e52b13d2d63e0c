"""Running checks over one text. For workers only: a grammar may crash and a regex may crawl."""

from __future__ import annotations

import signal
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import accumulate, islice
from typing import TYPE_CHECKING, NamedTuple

from pi_lsp.rules import silence
from pi_lsp.rules.records import ANYWHERE, SEVERITIES, Check
from pi_lsp.rules.regexes import Match, compile_regex, expand, present
from pi_lsp.syntax import Language
from pi_lsp.text import LineIndex, Span

if TYPE_CHECKING:
    from pi_lsp.rules.trees import Parsed

MAX_FINDINGS = 100
"""In one file."""

_PARSER_SECONDS = 10.0  # a backstop: parses and queries have deadlines of their own


class Hit(NamedTuple):
    check: int
    span: Span
    replacement: str | None = None


class Scanned(NamedTuple):
    hits: list[Hit]
    """The most severe first. Every check has its turn before any has a second."""
    capped: bool
    wanted_tree: bool


def scan(
    path: str, text: str, language: Language | None, checks: Sequence[Check], seconds: float
) -> Scanned:
    """Without a language, all text is code and queries find nothing. Raises `ParseTimeout`.

    The process dies once the work, parsing apart, has taken `seconds` of processor time.
    """
    source = _Source(path, text, language, checks)
    with _processor_time(seconds):
        found = [
            (SEVERITIES.index(check.severity), turn, index, place)
            for index, check in enumerate(checks)
            for turn, place in enumerate(islice(source.places(check), MAX_FINDINGS + 1))
        ]
    found.sort(key=lambda entry: entry[:3])
    hits = [source.hit(index, checks[index], place) for *_, index, place in found[:MAX_FINDINGS]]
    return Scanned(hits, len(found) > MAX_FINDINGS, source.wanted_tree)


@contextmanager
def _processor_time(seconds: float) -> Iterator[None]:
    """Nothing can interrupt RE2, so SIGPROF ends the process. An outer limit is paused."""
    outer, _ = signal.setitimer(signal.ITIMER_PROF, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, outer)


class _Place(NamedTuple):
    start: int
    end: int
    match: Match | None = None


class _Source:
    """The text as RE2 and tree-sitter see it: UTF-8, with every line ending a line feed."""

    def __init__(
        self, path: str, text: str, language: Language | None, checks: Sequence[Check]
    ) -> None:
        self._path = path
        self._original = text
        self._language = language
        self._checks = checks
        self._text = text.replace("\r\n", "\n").replace("\r", "\n")
        self._data = self._text.encode(errors="replace")
        self.wanted_tree = False

    def places(self, check: Check) -> Iterator[_Place]:
        if check.is_for_whole_file:
            if not any(silence.tag(check.rule) in tags for tags in self._silenced.values()):
                yield from self._whole_file(check)
            return
        find = {"forbid": self._matches, "query": self._captures}.get(check.kind, self._long_lines)
        for place in find(check):
            silenced = self._silenced.get(self._line_at(place.start)) if self._silenced else None
            if not silenced or silence.tag(check.rule) not in silenced:
                yield place

    def hit(self, index: int, check: Check, place: _Place) -> Hit:
        span = Span(self._offset(place.start), self._offset(place.end))
        if check.replace is None or place.match is None:
            return Hit(index, span)
        return Hit(index, span, expand(check.replace, place.match))

    def _whole_file(self, check: Check) -> Iterator[_Place]:
        if check.kind == "require":
            if next(self._matches(check), None) is None:
                yield self._line(1)
        elif len(self._lines) - (self._lines[-1] == "") > int(check.argument):
            yield self._line(int(check.argument) + 1)

    def _matches(self, check: Check) -> Iterator[_Place]:
        """A match lies in the zone of its first character that is not blank."""
        regex = compile_regex(check.argument)
        at = 0
        while check.argument in self._present and at <= len(self._data):
            if (match := regex.search(self._data, at)) is None:
                return
            start, end = match.span()
            at = max(end, start + 1)
            if start == end and self._data[start : start + 1] >= b"\x80":
                continue  # an empty match, perhaps within a character
            first = end - len(match[0].lstrip()) if match[0].strip() else start
            if (resume := self._skipped_until(check, first)) is not None:
                at = min(at, resume)
            elif start < len(self._data) or self._lines[-1] or check.kind == "require":
                yield _Place(start, end, match)

    def _skipped_until(self, check: Check, offset: int) -> int | None:
        """Where to search on, if the check does not look at the text at `offset`."""
        if check.zones == ANYWHERE:
            return None
        if self._parsed is None:
            return None if "code" in check.zones else len(self._data)
        from pi_lsp.rules.trees import zone_at

        zone, node = zone_at(self._parsed.tree, offset)
        if zone in check.zones:
            return None
        return node.end_byte if node and not node.child_count else offset + 1

    def _captures(self, check: Check) -> Iterator[_Place]:
        return (_Place(*span) for span in sorted(self._captured.get(check.argument, ())))

    def _long_lines(self, check: Check) -> Iterator[_Place]:
        limit = int(check.argument)
        for number, line in enumerate(self._lines if self._longest > limit else (), 1):
            if len(line) > limit and not _only_silences_past(line, limit):
                start, end, _ = self._line(number)
                yield _Place(start + len(line[:limit].encode(errors="replace")), end)

    @cached_property
    def _present(self) -> set[str]:
        patterns = (check.argument for check in self._checks if check.kind in ("forbid", "require"))
        return present(list(dict.fromkeys(patterns)), self._data)

    @cached_property
    def _parsed(self) -> Parsed | None:
        self.wanted_tree = True
        if self._language is None:
            return None
        with _processor_time(_PARSER_SECONDS):
            from pi_lsp.rules.trees import parse_again

            return parse_again(self._path, self._language, self._data)

    @cached_property
    def _captured(self) -> dict[str, set[tuple[int, int]]]:
        if self._language is None:
            self.wanted_tree = True
            return {}
        sources = dict.fromkeys(check.argument for check in self._checks if check.kind == "query")
        with _processor_time(_PARSER_SECONDS):
            from pi_lsp.rules.queries import run_queries, usable

            usables = [source for source in sources if usable(self._language, source)]
            parsed = self._parsed if usables else None
            return run_queries(self._language, parsed, usables) if parsed else {}

    @cached_property
    def _silenced(self) -> dict[int, set[str]]:
        return silence.silenced_lines(self._lines) if silence.MARK in self._text else {}

    @cached_property
    def _lines(self) -> list[str]:
        return self._text.split("\n")

    @cached_property
    def _longest(self) -> int:
        return max(map(len, self._lines))

    @cached_property
    def _starts(self) -> list[int]:
        return [0, *accumulate(map(len, (self._data + b"\n").splitlines(keepends=True)))]

    @cached_property
    def _original_lines(self) -> LineIndex:
        return LineIndex(self._original)

    def _line(self, number: int) -> _Place:
        return _Place(self._starts[number - 1], self._starts[number] - 1)

    def _line_at(self, byte: int) -> int:
        return bisect_right(self._starts, byte)

    def _offset(self, byte: int) -> int:
        if len(self._data) == len(self._text) == len(self._original):
            return byte
        line = self._line_at(byte)
        column = len(self._data[self._starts[line - 1] : byte].decode(errors="ignore"))
        return self._original_lines.full_span(line).start + column


def _only_silences_past(line: str, limit: int) -> bool:
    comment = silence.COMMENT.search(line)
    return comment is not None and len(line[: comment.start()].rstrip(silence.OPENERS)) <= limit
