"""Finding and reading rule files, wherever the tools keep them, ignored by git or not."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from pi_lsp import limits
from pi_lsp.errors import Refusal
from pi_lsp.rules.records import Rule, Source, Tool, one_line
from pi_lsp.text import File, RelPath
from pi_lsp.workspace import Snapshot, is_binary, is_secret, read_bytes

MAX_RULE_BYTES = 256 * 1024
_MAX_ENTRIES = 20 * limits.RULES  # of any kind: a link may lead to a whole source tree


class Format(NamedTuple):
    tool: Tool
    folder: str
    suffix: str


CLAUDE = Format("claude", ".claude/rules", ".md")
FORMATS = (
    CLAUDE,
    Format("cursor", ".cursor/rules", ".mdc"),
    Format("copilot", ".github/instructions", ".instructions.md"),
)


class TooManyRules(Refusal):
    def __init__(self, where: str) -> None:
        super().__init__(
            f"{where} has more than {limits.RULES:,} rules, the limit. Merge or remove some."
        )


@dataclass
class Loaded:
    rules: list[Rule] = field(default_factory=list)
    refused: dict[Path, str] = field(default_factory=dict)
    """Why each of the other files is not loaded."""
    watch: set[Path] = field(default_factory=set)
    """The folders in which a change may change the rules."""


def is_rule_path(path: str) -> bool:
    path = "/" + path
    return any(
        f"/{kind.folder}/" in path and path.lower().endswith(kind.suffix) for kind in FORMATS
    )


def load_project_rules(snapshot: Snapshot, folder: str) -> Loaded:
    """The rules kept in `folder`, which is "" for the root or ends in a slash."""
    loaded = Loaded()
    base = f"{snapshot.root}/"
    opened = {base + path: file for path, file in snapshot.buffers.items()}
    for kind in FORMATS:
        shown = folder + kind.folder
        unsaved = any(path.startswith(shown) for path in snapshot.buffers)
        if not folder or unsaved or os.path.lexists(base + os.path.dirname(shown)):
            _Walk(kind, Path(base + shown), shown, folder, opened, snapshot, loaded).load()
    return loaded


def load_home_rules(buffers: Mapping[RelPath, File]) -> Loaded:
    """`buffers` are all the open files, by their paths from `/`."""
    loaded = Loaded()
    top = Path.home() / CLAUDE.folder
    opened = {f"/{path}": file for path, file in buffers.items()}
    _Walk(CLAUDE, top, str(top), "", opened, None, loaded).load()
    return loaded


@dataclass
class _Walk:
    """One rules folder. Without a snapshot it is the user's own, whose links may lead anywhere."""

    kind: Format
    top: Path
    shown: str
    folder: str
    buffers: Mapping[str, File]
    snapshot: Snapshot | None
    loaded: Loaded

    def load(self) -> None:
        self.loaded.watch.add(self.top)
        seen = set()
        for name, location in sorted(dict(self._files()).items()):
            if location not in seen:
                seen.add(location)
                if len(seen) > limits.RULES:
                    raise TooManyRules(self.shown)
                try:
                    self.loaded.rules.append(self._read(name, location))
                except Refusal as refusal:
                    self.loaded.refused[Path(location)] = one_line(f"Not loaded: {refusal}")

    def _files(self) -> Iterator[tuple[str, str]]:
        """The name below the rules folder and the real location of each rule, saved or not."""
        top = self._follow("", str(self.top))
        folders = [("", top)] if top else []
        visited, count = {top}, 0
        for prefix, folder in folders:
            self.loaded.watch.add(Path(folder))
            for entry in _entries(folder):
                if (count := count + 1) > _MAX_ENTRIES:
                    raise TooManyRules(self.shown)
                name = prefix + entry.name
                location = self._follow(name, entry.path) if entry.is_symlink() else entry.path
                if location and os.path.isdir(location):
                    if location not in visited:
                        visited.add(location)
                        folders.append((name + "/", location))
                elif location and self._is_rule(name):
                    if location != entry.path:
                        self.loaded.watch.add(Path(location).parent)
                    yield name, location
        for location in self.buffers:
            if location.startswith(f"{top}/") and self._is_rule(location):
                yield location.removeprefix(f"{top}/"), location

    def _is_rule(self, name: str) -> bool:
        """`.#rule.md` is a lock of Emacs, and `._rule.md` holds the metadata of macOS."""
        return name.lower().endswith(self.kind.suffix) and not os.path.basename(name).startswith(
            (".#", "._")
        )

    def _follow(self, name: str, link: str) -> str | None:
        if self.snapshot is None:
            return os.path.realpath(link)
        with suppress(Refusal):
            return str(self.snapshot.root / self.snapshot.confine(link))
        shown = one_line(f"{self.shown}/{name}".rstrip("/"))
        self.loaded.refused[Path(link)] = f"Not loaded: {shown} links out of the workspace."
        return None

    def _read(self, name: str, location: str) -> Rule:
        shown = f"{self.shown}/{name}"
        if self.snapshot is not None:
            path = RelPath(location.removeprefix(f"{self.snapshot.root}/"))
            if is_secret(path) or not (is_rule_path(path) or self.snapshot.is_public(path)):
                raise Refusal(f"{shown} leads to {path}, which is secret or ignored.")
        if buffer := self.buffers.get(location):
            limits.check_length(shown, buffer.text, MAX_RULE_BYTES)
            text = buffer.text
        elif is_binary(data := read_bytes(location, shown, MAX_RULE_BYTES)):
            raise Refusal(f"{shown} is binary or UTF-16. Save it as UTF-8.")
        else:
            text = data.decode("utf-8-sig", "replace")
        name = name[: -len(self.kind.suffix)]
        return _parse(name, shown, location, self.kind.tool, self.folder, not self.snapshot, text)


@lru_cache(maxsize=2 * limits.RULES)
def _parse(
    name: str, shown: str, location: str, tool: Tool, folder: str, home: bool, text: str
) -> Rule:
    from pi_lsp.rules.reader import read_rule

    source = Source(one_line(name), shown, Path(location), tool, folder, home)
    return read_rule(source, File(RelPath(shown), text))


def _entries(folder: str) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return sorted(entries, key=lambda entry: (entry.is_symlink(), entry.name))
    except OSError:
        return []
