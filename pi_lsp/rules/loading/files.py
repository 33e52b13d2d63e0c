"""Finding and reading rule files, wherever the tools keep them, ignored by git or not."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from pi_lsp import limits
from pi_lsp.errors import Refusal
from pi_lsp.rules import loading
from pi_lsp.rules.loading.formats import CLAUDE, FORMATS, RuleFormat
from pi_lsp.rules.records import Rule, RuleSource
from pi_lsp.text import File, RelPath, shorten
from pi_lsp.workspace import Snapshot, is_binary, is_secret, read_bytes, walk

MAX_RULE_BYTES = 256 * 1024
_MAX_ENTRIES = 20 * limits.RULES  # of any kind: a link may lead to a whole source tree


class TooManyRules(Refusal):
    def __init__(self, where: str) -> None:
        super().__init__(
            f"{where} has more than {limits.RULES:,} rules, the limit. Merge or remove some."
        )


@dataclass
class Loaded:
    """The rules that one folder holds."""

    rules: list[Rule] = field(default_factory=list)
    not_loaded: dict[Path, str] = field(default_factory=dict)
    """Why each of the other files is not loaded."""
    watch: set[Path] = field(default_factory=set)
    """The folders in which a change may change the rules."""


def is_rule_path(path: str) -> bool:
    path = "/" + path
    return any(f"/{kind.place}/" in path and path.lower().endswith(kind.suffix) for kind in FORMATS)


def load_project_rules(snapshot: Snapshot, folder: str) -> Loaded:
    """The rules kept in `folder`, which is "" for the root or ends in a slash."""
    loaded = Loaded()
    base = f"{snapshot.root}/"
    opened = {base + path: file for path, file in snapshot.buffers.items()}
    for kind in FORMATS:
        shown = folder + kind.place
        unsaved = any(path.startswith(shown) for path in snapshot.buffers)
        if not folder or unsaved or os.path.lexists(base + os.path.dirname(shown)):
            _Walk(kind, Path(base + shown), shown, folder, opened, snapshot, loaded).load()
    return loaded


def load_home_rules(buffers: Mapping[RelPath, File]) -> Loaded:
    """`buffers` are all the open files, by their paths from `/`."""
    loaded = Loaded()
    top = Path.home() / CLAUDE.place
    opened = {f"/{path}": file for path, file in buffers.items()}
    _Walk(CLAUDE, top, str(top), "", opened, None, loaded).load()
    return loaded


@dataclass
class _Walk:
    """One rules folder. Without a snapshot it is the user's own, whose links may lead anywhere."""

    kind: RuleFormat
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
                    self.loaded.not_loaded[Path(location)] = shorten(f"Not loaded: {refusal}")

    def _files(self) -> Iterator[tuple[str, str]]:
        """The name below the rules folder and the real location of each rule, saved or not."""
        top = self._follow("", str(self.top))
        if top is None:
            return
        self.loaded.watch.add(Path(top))
        entries = walk(top, follow=lambda link: self._follow(link.path, link.location))
        for count, entry in enumerate(entries, 1):
            if count > _MAX_ENTRIES:
                raise TooManyRules(self.shown)
            if entry.is_folder:
                self.loaded.watch.add(Path(entry.location))
            elif self._is_rule(entry.path):
                if entry.is_link:
                    self.loaded.watch.add(Path(entry.location).parent)
                yield entry.path, entry.location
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
        shown = shorten(f"{self.shown}/{name}".rstrip("/"))
        self.loaded.not_loaded[Path(link)] = f"Not loaded: {shown} links out of the workspace."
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
        return _parse(name, shown, location, self.kind, self.folder, not self.snapshot, text)


@lru_cache(maxsize=2 * limits.RULES)
def _parse(
    name: str, shown: str, location: str, kind: RuleFormat, folder: str, home: bool, text: str
) -> Rule:
    source = RuleSource(shorten(name), shown, Path(location), kind, folder, home)
    file = File(RelPath(name), text).at(Path(shown)) if home else File(RelPath(shown), text)
    return loading.read_rule(source, file)
