"""Finding where files have a name, and asking a worker how it stands there."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor

from pi_lsp.explore.roles import Role, role_of
from pi_lsp.explore.usages.codebase import Codebase
from pi_lsp.explore.usages.worker import Form, Occurrence, Request, read_occurrences
from pi_lsp.index import Symbol
from pi_lsp.syntax import Worker, WorkerClosed, WorkerCrashed, WorkerStalled
from pi_lsp.text import RelPath

_BATCH_FILES = 20
_MOST_LINES = 2_000
_COMMENT_LINE = re.compile(r"\s*(?:#|//|--|/?\*|<!--|;|%)")
_WORD = re.compile(r"\w")
_MARKUP = ("html", "xml", "css", "scss")


def occurrences_in(
    codebase: Codebase, paths: Sequence[RelPath], names_in: Callable[[RelPath], Sequence[str]]
) -> Iterator[tuple[RelPath, list[Occurrence]]]:
    """Each file that has one of its names. The worker parses a batch while the next is read.

    A file with no grammar, or one that fails its grammar, is read by the look of its lines.
    """
    with codebase.view.worker() as worker, ThreadPoolExecutor(1, "usages-wait") as waiter:
        batches = []
        for start in range(0, len(paths), _BATCH_FILES):
            batch = paths[start : start + _BATCH_FILES]
            lines = {it: _lines_by_name(codebase.text(it), names_in(it)) for it in batch}
            requests = {it: _request(codebase, it, lines[it]) for it in batch if lines[it]}
            parsed = {path: request for path, request in requests.items() if request}
            batches.append((lines, parsed, waiter.submit(_ask, worker, list(parsed.values()))))
        for lines, parsed, reply in batches:
            replies = dict(zip(parsed, reply.result(), strict=True))
            for path in filter(lines.get, lines):
                read = replies.get(path)
                yield path, _by_look(codebase, path, lines[path]) if read is None else read


def _lines_by_name(text: str, names: Sequence[str]) -> dict[str, list[int]]:
    return {name: lines for name in names if (lines := list(lines_with(text, name)))}


def _request(codebase: Codebase, path: RelPath, lines: Mapping[str, list[int]]) -> Request | None:
    text, language = codebase.text(path), codebase.language(path)
    if not language or language.kind != "code" or language.name in _MARKUP:
        return None
    wanted = sorted(line for numbers in lines.values() for line in numbers)
    excerpt = _excerpt(text, codebase.outline(path).symbols, wanted)
    return Request(language.name, tuple(lines), text, excerpt)


def lines_with(text: str, name: str) -> Iterator[int]:
    """The line of each place where `name` stands as a whole word."""
    line, seen, at = 1, 0, text.find(name)
    while name and at >= 0:
        end = at + len(name)
        if not (_WORD.match(text, end) or (at and _WORD.match(text, at - 1))):
            line, seen = line + text.count("\n", seen, at), at
            yield line
        at = text.find(name, end)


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


def _excerpt(text: str, symbols: Sequence[Symbol], wanted: Sequence[int]) -> str:
    """The text without the definitions that hold none of the `wanted` lines, numbered as before."""
    lines, blanked_to = text.split("\n"), 0
    for symbol in symbols:
        first, last = symbol.first_line, symbol.end_line
        if blanked_to < first < last <= len(lines):
            at = bisect_left(wanted, first)
            if at == len(wanted) or wanted[at] > last:
                lines[first - 1 : last] = [""] * (last - first + 1)
                blanked_to = last
    return "\n".join(lines) if blanked_to else text


def _by_look(codebase: Codebase, path: RelPath, lines: Mapping[str, list[int]]) -> list[Occurrence]:
    texts = codebase.text(path).split("\n")
    is_prose = role_of(path) in (Role.DOCS, Role.HISTORY)
    return [
        Occurrence(
            name,
            line,
            Form.PROSE if is_prose or _COMMENT_LINE.match(texts[line - 1]) else Form.UNPARSED,
        )
        for name, numbers in lines.items()
        for line in numbers[:_MOST_LINES]
    ]
