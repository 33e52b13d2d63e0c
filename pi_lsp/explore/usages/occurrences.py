"""Finding where files have a name, and asking a worker how it stands there."""

import re
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from pi_lsp.explore.roles import Role, role_of
from pi_lsp.explore.usages.codebase import Codebase
from pi_lsp.explore.usages.worker import Form, Occurrence, Request, read_occurrences
from pi_lsp.index import StoredOutline
from pi_lsp.syntax import IMPORT_LINE, Worker, WorkerClosed, WorkerCrashed, WorkerStalled
from pi_lsp.text import RelPath

Mentions = Mapping[str, Sequence[int]]
"""The lines of a file that have each name."""

_BATCH_FILES = 10
_LINES_LOOKED_AT = 8
_COMMENT_LINE = re.compile(r"\s*(?:#|//|--|/?\*|<!--|;|%)")
_WORD = re.compile(r"\w")
_MARKUP = ("html", "xml", "css", "scss")


def occurrences_in(
    codebase: Codebase, files: Iterator[tuple[RelPath, Mentions]]
) -> Iterator[tuple[RelPath, list[Occurrence]]]:
    """The worker parses a batch while the next is read, and while the last is judged.

    A file with no grammar, or one that fails its grammar, is read by the look of its lines.
    """
    with codebase.view.worker() as worker, ThreadPoolExecutor(1, "usages-wait") as waiter:
        batches = []
        while batch := dict(islice(files, _BATCH_FILES)):
            excerpts = {path: it for path in batch if (it := _excerpt(codebase, path, batch[path]))}
            batches.append((batch, waiter.submit(_parse, worker, excerpts)))
        for batch, reply in batches:
            parsed = reply.result()
            for path, mentions in batch.items():
                found = parsed.get(path)
                yield path, _by_look(codebase, path, mentions) if found is None else found


def lines_with(text: str, name: str) -> Iterator[int]:
    """The line of each place where `name` stands as a whole word."""
    line, seen = 1, 0
    for at in _whole_words(text, name):
        line, seen = line + text.count("\n", seen, at), at
        yield line


def has_word(text: str, name: str) -> bool:
    return next(_whole_words(text, name), None) is not None


def likely_line(text: str, name: str, *, is_import: bool) -> int | None:
    """By its look alone, the first line with a name that is an import, or that is other code."""
    for match in islice(_whole_words(text, name), _LINES_LOOKED_AT):
        start = text.rfind("\n", 0, match) + 1
        line = text[start : start + 300].partition("\n")[0]
        is_listed = line.strip(" \t,") == name  # as in an import of several lines
        imports = bool(IMPORT_LINE.match(line))
        if imports if is_import else not (imports or is_listed or _COMMENT_LINE.match(line)):
            return text.count("\n", 0, start) + 1
    return None


def _whole_words(text: str, name: str) -> Iterator[int]:
    at = text.find(name)
    while name and at >= 0:
        end = at + len(name)
        if not (_WORD.match(text, end) or (at and _WORD.match(text, at - 1))):
            yield at
        at = text.find(name, end)


class _Excerpt(NamedTuple):
    """The part of a file that is worth parsing, and which runs of the file's lines it is."""

    request: Request
    runs: Sequence[range]
    whole: str


def _excerpt(codebase: Codebase, path: RelPath, mentions: Mentions) -> _Excerpt | None:
    """The text without the definitions that mention nothing. None if no grammar reads it."""
    text, language = codebase.text(path), codebase.language(path)
    if not language or language.kind != "code" or language.name in _MARKUP:
        return None
    lines = codebase.lines(path)
    wanted = sorted(line for numbers in mentions.values() for line in numbers)
    runs = list(_kept_lines(codebase.outline(path), wanted, len(lines)))
    kept = "\n".join(chain.from_iterable(lines[run.start - 1 : run.stop - 1] for run in runs))
    # Macros leave errors in most C files, so there the whole text would fare no better.
    is_strict = len(runs) > 1 and language.name != "c"
    return _Excerpt(Request(language.name, tuple(mentions), kept, is_strict), runs, text)


def _kept_lines(outline: StoredOutline, wanted: Sequence[int], count: int) -> Iterator[range]:
    firsts, lasts = outline.first_lines, outline.end_lines
    is_unwanted = np.searchsorted(wanted, firsts) == np.searchsorted(wanted, lasts, "right")
    can_go = is_unwanted & (firsts < lasts) & (lasts <= count)
    start = 1
    for first, last in zip(firsts[can_go].tolist(), lasts[can_go].tolist(), strict=True):
        if start <= first:
            yield range(start, first)
            start = last + 1
    yield range(start, count + 1)


def _parse(
    worker: Worker, excerpts: Mapping[RelPath, _Excerpt]
) -> dict[RelPath, list[Occurrence] | None]:
    """Where an excerpt does not parse, the whole text is tried."""
    parsed: dict[RelPath, list[Occurrence] | None] = {}
    again = {}
    replies = _ask(worker, [excerpt.request for excerpt in excerpts.values()])
    for (path, (request, runs, whole)), found in zip(excerpts.items(), replies, strict=True):
        if found is not None:
            lines = [0, *chain.from_iterable(runs)]
            parsed[path] = [
                Occurrence(name, lines[line], form, receiver, lines[bound_at])
                for name, line, form, receiver, bound_at in found
            ]
        elif request.is_strict:
            again[path] = request._replace(text=whole, is_strict=False)
    return parsed | dict(zip(again, _ask(worker, list(again.values())), strict=True))


def _ask(worker: Worker, requests: Sequence[Request]) -> list[list[Occurrence] | None]:
    """A file that crashes its grammar costs the others nothing."""
    try:
        return worker.call(read_occurrences, requests) if requests else []
    except WorkerClosed:
        return [None] * len(requests)
    except (WorkerCrashed, WorkerStalled):
        if len(requests) == 1:
            return [None]
    half = len(requests) // 2
    return _ask(worker, requests[:half]) + _ask(worker, requests[half:])


def _by_look(codebase: Codebase, path: RelPath, mentions: Mentions) -> list[Occurrence]:
    texts = codebase.lines(path)
    is_prose = role_of(path) in (Role.DOCS, Role.HISTORY)
    return [
        Occurrence(
            name,
            line,
            Form.PROSE if is_prose or _COMMENT_LINE.match(texts[line - 1]) else Form.UNPARSED,
        )
        for name, numbers in mentions.items()
        for line in numbers
    ]
