"""The read-only tools through which a model sees the code."""

import os
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any

import re2

from pi_lsp import limits
from pi_lsp.agent import Message, Tool, tool
from pi_lsp.errors import Refusal
from pi_lsp.explore.hits import Hit, Place
from pi_lsp.explore.places.lookup import PlaceReader
from pi_lsp.explore.search import search_code
from pi_lsp.globs import BadGlob, Glob, TooCostly
from pi_lsp.index import Index
from pi_lsp.providers import mask
from pi_lsp.text import File, RelPath, cite, split_lines, with_line_ending
from pi_lsp.workspace import Snapshot, git

READ_LINES = 500
LINE_CHARS = 2_000
MATCHES = 100
MATCH_CHARS = 300
ENTRIES = 300
COMMITS = 20
GREP_SECONDS = 15.0

# Below the runner's cap, which would cut off the note on how to go on.
_PAGE_CHARS = limits.TOOL_OUTPUT_CHARS * 4 // 5
# Side by side, searches finish no sooner, and they crowd out the editor's diagnostics.
_SEARCHING = threading.Lock()

FilePath = Annotated[str, "Relative to the repository's root."]
Offset = Annotated[int, "The first line, counting from 1."]
Limit = Annotated[int, "How many lines."]


class CodeTools:
    """A model's view of the code: unsaved text too, and nothing ignored, secret or outside.

    `current` gives the snapshot to read, which a plan's step replaces as it edits. `keys` are the
    user's own, to be masked. The docstrings of the tools are what the model reads.
    """

    def __init__(
        self, current: Callable[[], Snapshot], index: Index, keys: Sequence[str] = ()
    ) -> None:
        self._current = current
        self._index = index
        self._keys = keys
        self._closed = False
        self._rows: list[tuple[RelPath, int, str]] = []

    @property
    def _snapshot(self) -> Snapshot:
        return self._current()

    def tools(self) -> list[Tool]:
        code = (self.read, self.definition, self.grep, self.find, self.ls, self.search)
        return [tool(function) for function in (*code, self.git_log, self.git_blame)]

    def seen(self, messages: Sequence[Message]) -> dict[RelPath, set[int]]:
        """The lines whose text is in `messages`: a limit may have cut what a tool returned."""
        texts = (it["content"] for it in messages if it["role"] != "assistant")
        given = {row for text in texts for row in text.split("\n")}
        seen: dict[RelPath, set[int]] = {}
        for path, number, row in self._rows:
            if row in given:
                seen.setdefault(path, set()).add(number)
        return seen

    def masked(self, text: str) -> str:
        return mask(text, self._keys)

    def close(self) -> None:
        """End a search that the run no longer waits for: nothing else can stop its thread."""
        self._closed = True

    def read(self, path: FilePath, offset: Offset = 1, limit: Limit = READ_LINES) -> str:
        """Read a file, with line numbers."""
        return self.excerpt(self._file(path), offset, limit, _PAGE_CHARS)

    def definition(
        self, target: Annotated[str, "A symbol such as Oven.preheat, path:line, or a file."]
    ) -> str:
        """Read a whole definition, with line numbers. A file gives its outline."""
        limits.check_length("The target", target, limits.NAME_CHARS)
        lookup = PlaceReader(self._snapshot, self._index, self.masked)
        places = lookup.places(target)
        parts = [self._quoted(place, _PAGE_CHARS // len(places)) for place in places]
        return "\n".join([*parts, *lookup.warnings])

    def _quoted(self, place: Place, chars: int) -> str:
        heading = f"{cite(place.path, place.line)} {place.signature}"
        if place.code is None:
            return heading
        count = place.last - place.first + 1
        return f"{heading}\n{self.excerpt(self._file(place.path), place.first, count, chars)}"

    def excerpt(self, file: File, offset: int, limit: int, chars: int) -> str:
        lines = [line.rstrip("\r\n") for line in split_lines(self.masked(file.text))]
        numbered = [f"{n}\t{line}" for n, line in enumerate(lines, 1)]
        text, shown = _page(numbered, offset, limit, chars)
        self._rows += [(file.path, *it) for it in zip(shown, text.split("\n"), strict=False)]
        return text

    def grep(
        self,
        pattern: Annotated[str, "An RE2 regular expression. Start with (?i) to ignore case."],
        path: Annotated[str, "A file or folder to search. Default: everything."] = "",
    ) -> str:
        """Find the lines that match a pattern."""
        regex = _compile(pattern)
        paths = self._under(path)
        deadline = time.monotonic() + GREP_SECONDS
        listed: list[str] = []
        for searched, file in enumerate(paths):
            if self._closed or time.monotonic() > deadline:
                listed.append(f"[Only {searched:,} of {len(paths):,} files searched. Give a path.]")
                break
            for number, line in self._matches(regex, file):
                if len(listed) == MATCHES:
                    return "\n".join([*listed, "[More lines match. Narrow the pattern or path.]"])
                listed.append(f"{file}:{number}: {_clip(line.strip(), MATCH_CHARS)}")
                self._rows.append((file, number, listed[-1]))
        return "\n".join(listed) or "No matches."

    def find(
        self, pattern: Annotated[str, "A glob such as src/**/*.py, or a part of a path."]
    ) -> str:
        """Find files by name."""
        limits.check_length("The pattern", pattern, limits.QUERY_CHARS)
        wanted = pattern.removeprefix("./").lstrip("/").lower()
        paths = self._snapshot.paths()
        if not any(wildcard in wanted for wildcard in "*?{"):
            return _entries([path for path in paths if wanted in path.lower()])
        try:
            matching = set(Glob(f"**/{wanted}").select(map(str.lower, paths)))
        except BadGlob as error:
            raise Refusal(f"This glob {error}. Write a simpler one.") from error
        except TooCostly as error:
            raise Refusal("This glob is too costly to match. Write a simpler one.") from error
        return _entries([path for path in paths if path.lower() in matching])

    def ls(self, path: Annotated[str, "A folder. Default: the root."] = "") -> str:
        """List a folder. The names of folders end in a slash."""
        folder = self._confine(path)
        paths = self._under(path)
        if paths == [folder]:
            raise Refusal(f"{path} is a file. Use read.")
        rests = (it.removeprefix(f"{folder}/") for it in paths)
        return _entries(sorted({"".join(rest.partition("/")[:2]) for rest in rests}))

    def search(self, query: Annotated[str, "A question, or names from the code."]) -> str:
        """Rank the repository's files for a query. Use it when you do not know the exact words."""
        limits.check_length("The query", query, limits.QUERY_CHARS)
        ranking = search_code(self._index.view(self._snapshot), self._snapshot, query, limit=10)
        rows = (f"{summarise(hit)}: {'; '.join(hit.why)}" for hit in ranking.hits)
        return "\n".join([*rows, *ranking.warnings]) or "No matches."

    def git_log(
        self, path: Annotated[str, "A file or folder. Default: the whole repository."] = ""
    ) -> str:
        """List the latest commits."""
        confined = self._confine(path)
        if confined and not self._snapshot.is_public(confined):
            self._under(path)  # refuses, unless it is a folder of public files
        return git.log(*self._repository_of(confined), COMMITS) or "No commits."

    def git_blame(self, path: FilePath, offset: Offset = 1, limit: Limit = READ_LINES) -> str:
        """Show which commit last changed each line of a file, as it was last committed."""
        blame = git.blame(*self._repository_of(self._file(path).path))
        return _page(self.masked(blame).split("\n")[:-1], offset, limit, _PAGE_CHARS)[0]

    def _confine(self, raw: str) -> RelPath:
        try:
            return self._snapshot.confine("" if raw == "/" else raw)
        except Refusal as refusal:  # the model need not learn where the workspace is
            raise Refusal(str(refusal).replace(str(self._snapshot.root), "the workspace")) from None

    def _file(self, raw: str) -> File:
        path = self._confine(raw)
        if os.path.isdir(self._snapshot.root / path):
            raise Refusal(f"{raw} is a folder. Use ls.")
        if not self._snapshot.exists(path):
            raise Refusal(f"{raw} does not exist. Use find or search.")
        return self._snapshot.read_public(raw)

    def _under(self, raw: str) -> list[RelPath]:
        place = self._confine(raw)
        paths = self._snapshot.paths()
        listed = (
            [it for it in paths if it == place or it.startswith(f"{place}/")] if place else paths
        )
        if not listed:
            raise Refusal(f"{raw or 'The root'} does not exist, or is empty, ignored or secret.")
        return listed

    def _repository_of(self, path: RelPath) -> tuple[Path, str]:
        """A submodule's history is in the submodule."""
        root = self._snapshot.root
        inner = (it for it in (root / path).parents if root in it.parents)
        folder = next((it for it in inner if os.path.lexists(it / ".git")), root)
        return folder, os.path.relpath(root / path, folder)

    def _matches(self, regex: Any, path: RelPath) -> Iterator[tuple[int, str]]:
        """Only masked text is matched, or a pattern could spell out a token."""
        try:
            with _SEARCHING:
                if not regex.search(_searchable(self._snapshot.peek(path).text)):
                    return
            data = _searchable(self.masked(self._snapshot.read(path).text))
        except Refusal:  # binary, too large or gone
            return
        for number, line in enumerate(data.removesuffix(b"\n").split(b"\n"), 1):
            if regex.search(line):
                yield number, line.decode()


def summarise(hit: Hit) -> str:
    """A ranked file's location and symbols.

    Its reasons are left out: they quote the query in pieces, and a piece of a token is not masked.
    """
    symbols = f" ({', '.join(hit.symbols)})" if hit.symbols else ""
    return f"- {cite(hit.path, hit.line)}{symbols}"


def _searchable(text: str) -> bytes:
    return with_line_ending(text).encode(errors="replace")


def _compile(pattern: str) -> Any:
    limits.check_length("The pattern", pattern, limits.QUERY_CHARS)
    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(f"(?m){pattern}".encode(errors="replace"), options)
    except re2.error as error:
        raise Refusal(
            f"The pattern is invalid: {error.args[0].decode(errors='replace')}."
            " RE2 has no lookaround and no backreferences."
        ) from error


def _page(lines: Sequence[str], offset: int, limit: int, chars: int) -> tuple[str, range]:
    """The lines that fit, with a note on how to go on, and their numbers."""
    first = max(offset, 1)
    if not lines:
        return "The file is empty.", range(0)
    if first > len(lines):
        raise Refusal(f"offset {offset} is past the end. The file has {len(lines)} lines.")
    shown: list[str] = []
    for line in lines[first - 1 : first - 1 + (limit if limit > 0 else READ_LINES)]:
        shown.append(_clip(line, LINE_CHARS))
        if (chars := chars - len(shown[-1]) - 1) < 0:
            break
    numbers = range(first, first + len(shown))
    if numbers.stop <= len(lines):
        shown.append(
            f"[Truncated: the file has {len(lines)} lines. Go on at offset {numbers.stop}.]"
        )
    return "\n".join(shown), numbers


def _clip(line: str, chars: int) -> str:
    return line if len(line) <= chars else f"{line[:chars]}[…]"


def _entries(names: Sequence[str]) -> str:
    more = [f"[{len(names) - ENTRIES:,} more. Be more specific.]"] if len(names) > ENTRIES else []
    return "\n".join([*names[:ENTRIES], *more]) or "No files match."
