"""The worker's entry points: running checks over one text, and placing a silencing comment."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate, islice
from typing import NamedTuple

from pi_lsp import system
from pi_lsp.errors import Refusal
from pi_lsp.rules.checks import silence, worker
from pi_lsp.rules.checks.regexes import Match, compile_regex, expand, present
from pi_lsp.rules.records import ANYWHERE, MAX_FINDINGS, SEVERITIES, Check
from pi_lsp.syntax import Language
from pi_lsp.text import File, LineIndex, Replace, Span, line_ending, with_line_ending

_REGEX_KINDS = ("forbid", "require", "no-edits")
_PARSER_SECONDS = 10.0  # a backstop: parses and queries have deadlines of their own


class CheckHit(NamedTuple):
    """A place that a check reports. `check` is its index among those that were run."""

    check: int
    span: Span
    replacement: str | None = None


class ScanResult(NamedTuple):
    """What the checks found in one text."""

    hits: list[CheckHit]
    """The most severe first. Every check has its turn before any has a second."""
    capped: bool
    wanted_tree: bool


def scan(
    path: str,
    text: str,
    language: Language | None,
    checks: Sequence[Check],
    lines: frozenset[int] | None,
    seconds: float,
) -> ScanResult:
    """Without a language, all text is code and queries find nothing. Raises `ParseTimeout`.

    With `lines`, only findings that touch one of them count, and those about the whole file.
    A `no-edits` check reports any file that it is meant for: the caller knows if it was edited.
    The process dies once the work, parsing apart, has taken `seconds` of processor time.
    """
    source = _ScannedText(path, text, language, checks)
    with system.processor_time(seconds):
        ranked = [
            (SEVERITIES.index(check.severity), turn, index, place)
            for index, check in enumerate(checks)
            for turn, place in enumerate(islice(source.places(check, lines), MAX_FINDINGS + 1))
        ]
    ranked.sort(key=lambda entry: entry[:3])
    hits = [source.hit(index, checks[index], place) for *_, index, place in ranked[:MAX_FINDINGS]]
    return ScanResult(hits, len(ranked) > MAX_FINDINGS, source.wanted_tree)


def load() -> None:
    """Import tree-sitter, which the first scan would otherwise wait for."""
    _ = worker.queries


def query_error(source: str, languages: Sequence[Language]) -> str | None:
    """As `queries.query_error`, which the parent cannot name without loading tree-sitter."""
    return worker.queries.query_error(source, languages)


def comment_for(file: File, language: Language, line: int, rule: str) -> Replace:
    """The insertion that silences `rule` on `line` and changes no string."""
    text, span = file.lines.text(line), file.lines.span(line)
    if existing := silence.COMMENT.search(text):
        return Replace(
            Span(span.start + existing.end(), span.start + existing.end()), f", {silence.tag(rule)}"
        )
    indent = text[: len(text) - len(text.lstrip())]
    continued = line > 1 and file.lines.text(line - 1).endswith("\\")
    stays_first = line == 1 and text.startswith(("#!", "<?", "---"))
    if not (continued or stays_first) and (comment := _comment(file, language, span.start, rule)):
        return Replace(Span(span.start, span.start), indent + comment + line_ending(file.text))
    if stays_first:
        raise Refusal(f"No comment can go above or beside line 1. Exclude the file in {rule}.")
    if not text.endswith("\\") and (comment := _comment(file, language, span.end, rule)):
        return Replace(Span(span.end, span.end), "  " + comment)
    raise Refusal(f"A comment on line {line} would change the code. Exclude the file in {rule}.")


def _comment(file: File, language: Language, offset: int, rule: str) -> str | None:
    tree = worker.trees.parse_again(file.path, language, file.text.encode(errors="replace")).tree
    place = len(file.text[:offset].encode(errors="replace"))
    zone, node = worker.trees.zone_at(tree, place)
    if zone == "strings" and node and node.start_byte < place:
        return None
    around = [node.type for node in worker.trees.nodes_at(tree, place) if node.start_byte < place]
    opener, closer = language.comment
    if [kind for kind in around if kind != "jsx_text"][-1:] == ["jsx_element"]:
        opener, closer = "{/*", "*/}"
    elif "script_element" in around:
        opener, closer = "//", ""
    elif "style_element" in around:
        opener, closer = "/*", "*/"
    elif zone == "comments" and node and node.start_byte < place:
        opener, closer = "", ""
    return f"{opener} {silence.MARK} ignore {silence.tag(rule)} {closer}".strip()


class _ByteRange(NamedTuple):
    """A range of bytes, and the regex match that gave it."""

    start: int
    end: int
    match: Match | None = None


class _ScannedText:
    """The text as RE2 and tree-sitter see it: UTF-8, with every line ending a line feed."""

    def __init__(
        self, path: str, text: str, language: Language | None, checks: Sequence[Check]
    ) -> None:
        self._path = path
        self._original = text
        self._language = language
        self._checks = checks
        self._text = with_line_ending(text, "\n")
        self._data = self._text.encode(errors="replace")
        self.wanted_tree = False

    def places(self, check: Check, lines: frozenset[int] | None) -> Iterator[_ByteRange]:
        if check.is_for_whole_file:
            if not any(silence.tag(check.rule) in tags for tags in self._silenced.values()):
                yield from self._whole_file(check)
            return
        find = {"forbid": self._matches, "query": self._captures}.get(check.kind, self._long_lines)
        for place in find(check):
            if lines is not None and lines.isdisjoint(self._lines_of(place)):
                continue
            silenced = self._silenced.get(self._line_at(place.start)) if self._silenced else None
            if not silenced or silence.tag(check.rule) not in silenced:
                yield place

    def hit(self, index: int, check: Check, place: _ByteRange) -> CheckHit:
        span = Span(self._offset(place.start), self._offset(place.end))
        if check.replace is None or place.match is None:
            return CheckHit(index, span)
        return CheckHit(index, span, expand(check.replace, place.match))

    def _whole_file(self, check: Check) -> Iterator[_ByteRange]:
        if check.kind in ("require", "no-edits"):
            is_present = next(self._matches(check), None) is not None
            if is_present == (check.kind == "no-edits"):
                yield self._line(1)
        elif len(self._lines) - (self._lines[-1] == "") > int(check.argument):
            yield self._line(int(check.argument) + 1)

    def _matches(self, check: Check) -> Iterator[_ByteRange]:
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
            elif start < len(self._data) or self._lines[-1] or check.is_for_whole_file:
                yield _ByteRange(start, end, match)

    def _skipped_until(self, check: Check, offset: int) -> int | None:
        """Where to search on, if the check does not look at the text at `offset`."""
        if check.zones == ANYWHERE:
            return None
        if self._parsed is None:
            return None if "code" in check.zones else len(self._data)
        zone, node = worker.trees.zone_at(self._parsed.tree, offset)
        if zone in check.zones:
            return None
        return node.end_byte if node and not node.child_count else offset + 1

    def _captures(self, check: Check) -> Iterator[_ByteRange]:
        return (_ByteRange(*span) for span in sorted(self._captured.get(check.argument, ())))

    def _long_lines(self, check: Check) -> Iterator[_ByteRange]:
        limit = int(check.argument)
        for number, line in enumerate(self._lines if self._longest > limit else (), 1):
            if len(line) > limit and not _only_silences_past(line, limit):
                start, end, _ = self._line(number)
                yield _ByteRange(start + len(line[:limit].encode(errors="replace")), end)

    @cached_property
    def _present(self) -> set[str]:
        patterns = (check.argument for check in self._checks if check.kind in _REGEX_KINDS)
        return present(list(dict.fromkeys(patterns)), self._data)

    @cached_property
    def _parsed(self) -> worker.trees.TreeVersion | None:
        self.wanted_tree = True
        if self._language is None:
            return None
        with system.processor_time(_PARSER_SECONDS):
            return worker.trees.parse_again(self._path, self._language, self._data)

    @cached_property
    def _captured(self) -> dict[str, set[tuple[int, int]]]:
        if self._language is None:
            self.wanted_tree = True
            return {}
        sources = dict.fromkeys(check.argument for check in self._checks if check.kind == "query")
        with system.processor_time(_PARSER_SECONDS):
            usables = [
                source for source in sources if worker.queries.usable(self._language, source)
            ]
            parsed = self._parsed if usables else None
            return worker.queries.run_queries(self._language, parsed, usables) if parsed else {}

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

    def _line(self, number: int) -> _ByteRange:
        return _ByteRange(self._starts[number - 1], self._starts[number] - 1)

    def _lines_of(self, place: _ByteRange) -> range:
        r"""A match such as `^\s*import` may begin with blank lines, which are not part of it."""
        start = place.end - len(self._data[place.start : place.end].lstrip())
        first = self._line_at(start if start < place.end else place.start)
        return range(first, self._line_at(max(place.start, place.end - 1)) + 1)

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
