"""From a frame that another machine printed to a line in this repository."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from pi_lsp.explore.query.traces import Frame
from pi_lsp.explore.query.vocabulary import PLAIN_FOLDERS
from pi_lsp.explore.ranking.names import files_named, find_definitions, is_owned
from pi_lsp.explore.ranking.sources import Sources
from pi_lsp.explore.roles import Role, role_of
from pi_lsp.index import Symbol, View
from pi_lsp.search import identifier

MOST_RESOLVED = 24

_NAMESAKES = 8
"""How many of the files with a frame's file name are looked into."""
_COMPILED = {"js": ("ts", "tsx", "jsx"), "mjs": ("mts", "ts"), "cjs": ("cts", "ts")}
_VERSION = re.compile(r"[@-]v?\d.*")


class FileLine(NamedTuple):
    doc: int
    line: int


def resolve_frames(sources: Sources, frames: Sequence[Frame]) -> list[FileLine]:
    """Those of the frames that are in this repository, in their order."""
    spots: dict[FileLine, None] = {}
    for resolve in (_by_file, _by_function):
        for frame in frames:
            if len(spots) < MOST_RESOLVED and (spot := resolve(sources, frame)):
                spots[spot] = None
        if spots:
            break
    return list(spots)


def resolve_location(view: View, location: Frame) -> list[FileLine]:
    """Each file that a `path:line` may mean. A line past a file's end is its last."""
    shared = _namesakes(view, location.path)
    parts = len(location.path.removeprefix("./").split("/"))
    docs = [
        doc
        for doc, count in shared.items()
        if count == max(shared.values()) and (count == parts or _is_same_file(view, doc, count))
    ]
    long_enough = [doc for doc in docs if view.line_counts[doc] >= location.line]
    return [FileLine(doc, _clamped(view, doc, location.line)) for doc in long_enough or docs]


def _by_file(sources: Sources, frame: Frame) -> FileLine | None:
    """A file's name alone proves nothing, since every program has a `models.py` or a `main.c`.

    So the file must define the frame's function, or lie in the frame's folders.
    """
    view = sources.view
    shared = _namesakes(view, frame.path)
    best: tuple[tuple[int, bool, bool], FileLine] | None = None
    for doc, count in shared.items():
        alike = _functions(sources, doc, frame)
        is_in_place = any(s.first_line <= frame.line <= s.end_line for s in alike)
        symbols = [symbol for symbol in alike if symbol.name == frame.function[-1]]
        is_quoted = bool(frame.source) and sources.line(doc, frame.line).strip() == frame.source
        is_same_file = _is_same_file(view, doc, count) or _is_in_own_package(sources, doc, frame)
        is_foreign = not is_same_file and count < len(frame.path.split("/"))
        if is_in_place or is_quoted:
            line = frame.line
        elif symbols and not is_foreign:
            line = _moved_line(sources, doc, frame, symbols)
        elif is_same_file and frame.line:
            line = _clamped(view, doc, frame.line)
        else:
            continue
        proof = (count, is_in_place or is_quoted, bool(symbols))
        if best is None or proof > best[0]:
            best = proof, FileLine(doc, line)
    return best[1] if best else None


def _by_function(sources: Sources, frame: Frame) -> FileLine | None:
    """For a bundle, a stripped library or a renamed file: the one function with a telling name."""
    if not frame.function:
        return None
    view, name = sources.view, frame.function[-1]
    docs = sorted(view.defining(name).tolist())
    spots = [
        FileLine(doc, _moved_line(sources, doc, frame, [symbol]))
        for doc in docs[:_NAMESAKES]
        if role_of(view.paths[doc]) is Role.CODE
        for symbol in _functions(sources, doc, frame)
        if symbol.name == name and _is_telling(frame, symbol, view.paths[doc])
    ]
    return spots[0] if len(docs) <= _NAMESAKES and len({doc for doc, _ in spots}) == 1 else None


def _is_telling(frame: Frame, symbol: Symbol, path: str) -> bool:
    """Whether a function's name is unlikely to be another program's as well."""
    folders = {identifier(folder.partition("@")[0]) for folder in frame.path.split("/")[:-1]}
    own_folders = {identifier(folder) for folder in path.split("/")[:-1]} - PLAIN_FOLDERS
    is_compound = (
        symbol.name.strip("_").lower() != identifier(symbol.name) or not symbol.name.islower()
    )
    is_member = len(frame.function) > 1 and bool(symbol.container)
    if is_member and not is_owned(frame.function[-2], symbol, path):
        return False
    return (is_member or is_compound) and (not frame.path or bool(folders & own_folders))


def _namesakes(view: View, path: str) -> dict[int, int]:
    """The likeliest files with a path's last name, and how many names end both paths alike."""
    *folders, name = path.split("/")
    stem, _, suffix = name.rpartition(".")
    names = [name, *(f"{stem}.{source}" for source in _COMPILED.get(suffix, ()))] if name else []
    shared = {}
    for doc in (doc for name in names for doc in files_named(view, name)):
        own = view.paths[doc].split("/")[:-1]
        alike = [mine == theirs for mine, theirs in zip(own[::-1], folders[::-1], strict=False)]
        shared[doc] = 1 + [*alike, False].index(False)
    likeliest = sorted(
        shared, key=lambda doc: (-shared[doc], role_of(view.paths[doc]) is not Role.CODE)
    )
    return {doc: shared[doc] for doc in likeliest[:_NAMESAKES]}


def _is_same_file(view: View, doc: int, shared: int) -> bool:
    """Whether a folder with a name of its own is shared, or all of a path that has folders."""
    names = view.paths[doc].split("/")
    return 1 < shared == len(names) or not PLAIN_FOLDERS.issuperset(names[-shared:-1])


def _is_in_own_package(sources: Sources, doc: int, frame: Frame) -> bool:
    """Whether a frame's folder is named for the repository or a folder of the file's, as in
    `oven@v1.2.0/heat.go` and `oven-1.2.0/src/heat.rs`.
    """
    own = {sources.snapshot.root.name, *sources.view.paths[doc].split("/")[:-1]} - PLAIN_FOLDERS
    folders = [folder for folder in frame.path.split("/")[:-1] if folder not in PLAIN_FOLDERS]
    return any(_VERSION.sub("", folder) in own for folder in folders[-1:])


def _functions(sources: Sources, doc: int, frame: Frame) -> list[Symbol]:
    """The file's definitions with the name of the frame's function in any word style, the
    likeliest first. After a tail call, Lua gives `_read` the name of its caller, `read`.
    """
    if not frame.function:
        return []
    found = find_definitions(frame.function, sources.view.paths[doc], sources.outline(doc))
    ranked = sorted(found, key=lambda it: (-it.sureness, abs(it.symbol.line - frame.line)))
    return [definition.symbol for definition in ranked]


def _moved_line(sources: Sources, doc: int, frame: Frame, symbols: list[Symbol]) -> int:
    """The line that the frame quotes, if a function still has it, else the first one's own."""
    for symbol in symbols if frame.source else ():
        for line in range(symbol.line, symbol.end_line + 1):
            if sources.line(doc, line).strip() == frame.source:
                return line
    return symbols[0].line


def _clamped(view: View, doc: int, line: int) -> int:
    return max(1, min(line, int(view.line_counts[doc])))
