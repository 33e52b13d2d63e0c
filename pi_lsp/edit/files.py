"""Which file each part of a patch is for."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property, partial
from typing import Self

from pi_lsp import search
from pi_lsp.app import Project
from pi_lsp.edit.formats import FilePatch, Label, may_hold_patch, parse
from pi_lsp.edit.matching import AlreadyApplied, EditTarget, NoMatch, holds
from pi_lsp.edit.request import Pair
from pi_lsp.errors import Refusal
from pi_lsp.index import View
from pi_lsp.text import File, RelPath
from pi_lsp.workspace import Snapshot

PUT_THE_PATH = "Put the path on the line above it."

_MOST_FILES = 200
_MOST_TERMS = 100

Candidates = Callable[[str], Iterable[RelPath]]
"""Given some lines, every file that may hold them."""


class NoSuchFile(Refusal):
    """A name stands for no file, or for several."""


class PatchFiles:
    """The workspace as a patch sees it. Each file is prepared once."""

    def __init__(
        self, snapshot: Snapshot, candidates: Candidates, public_only: bool = False
    ) -> None:
        self.snapshot = snapshot
        self._candidates = candidates
        self._public_only = public_only
        self._targets: dict[RelPath, EditTarget] = {}

    @classmethod
    def of(cls, project: Project, snapshot: Snapshot, public_only: bool = False) -> Self:
        return cls(snapshot, partial(candidate_files, project, snapshot), public_only)

    def substitute(self, target: EditTarget) -> None:
        """Takes `target` for the file of its path, as when a paste is to be thought away."""
        self._targets[target.file.path] = target

    def resolve(self, name: str) -> RelPath:
        """A backslash is a separator or an escape, unless a file is really called so."""
        paths = [self.snapshot.confine(spelling) for spelling in self._spellings(name)]
        path = next(filter(self.snapshot.exists, paths), None)
        if path is None:
            path = paths[1] if "\\" in name else paths[0]
        if self._public_only and not self.snapshot.is_public(path):
            raise Refusal(f"{name} is ignored, secret or not a regular file, so it is not edited.")
        return path

    def _spellings(self, name: str) -> Iterator[str]:
        """The name as it is, then as a new file would take it, then what else it may mean."""
        yield name
        plain = name
        if "\\" in name:
            # Markdown escapes an underscore, and on Windows one may follow a separator.
            windows, unescaped = (
                name.replace("\\", "/"),
                name.replace("\\_", "_").replace("\\", "/"),
            )
            folder = self.snapshot.root / self.snapshot.confine(windows.rpartition("/")[0] or ".")
            is_windows = "/" not in name and folder.is_dir()
            plain = windows if is_windows else unescaped
            yield from (plain, windows, unescaped)
        if plain.startswith(("a/", "b/")):
            yield plain[2:]

    def complete(self, name: str) -> RelPath:
        """The file of that name or, if there is none, the only one whose path ends so."""
        path = self.resolve(name)
        if self.snapshot.exists(path):
            return path
        base = path.rpartition("/")[2]
        paths = [other for other in self._by_base_name[base] if other.endswith(f"/{path}")]
        if len(paths) > 1:
            raise NoSuchFile(
                f"{path} may be any of {len(paths)} files: {', '.join(paths[:10])}."
                " Give its path from the workspace's root."
            )
        return paths[0] if paths else path

    @cached_property
    def _by_base_name(self) -> dict[str, list[RelPath]]:
        paths = defaultdict(list)
        for path in self.snapshot.paths():
            paths[path.rpartition("/")[2]].append(path)
        return paths

    @contextmanager
    def pointing_elsewhere(self, pairs: Sequence[Pair]) -> Iterator[None]:
        """Adds to a miss the other files that do hold the old text."""
        try:
            yield
        except (NoMatch, NoSuchFile) as miss:
            missed = [miss.pair] if isinstance(miss, NoMatch) else pairs
            with suppress(Refusal):
                if paths := self._files_holding(missed, tuple(pairs), None):
                    fact, stop, rest = str(miss).partition(". ")
                    where = f"The old text is in {', '.join(paths[:10])}, if that is meant."
                    miss.args = (f"{fact}{stop}{where} {rest}",)
            raise

    def is_file(self, name: str) -> bool:
        try:
            path = self.resolve(name)
        except Refusal:
            return False
        return path in self.snapshot.buffers or os.path.isfile(self.snapshot.root / path)

    def target(self, path: RelPath) -> EditTarget:
        if path not in self._targets:
            if not self.snapshot.exists(path):
                raise NoSuchFile(f"{path} does not exist. Give its path from the workspace's root.")
            self._targets[path] = EditTarget(self.snapshot.read_for_edit(path))
        return self._targets[path]

    @property
    def opened(self) -> list[File]:
        return [target.file for target in self._targets.values()]

    def label(self, labels: Sequence[Label]) -> Label | None:
        """The first label that names a file, else the first that is surely meant to."""
        named = (label for label in labels if self.is_file(label.path))
        return next(named, None) or next((label for label in labels if label.sure), None)

    def file_holding(self, part: FilePatch, besides: RelPath | None = None) -> RelPath:
        """The one file in which the old text of a part that names none stands."""
        if not part.pairs or not all(pair.old.strip() for pair in part.pairs):
            raise Refusal(f"It names no file. {PUT_THE_PATH}")
        paths = self._files_holding(part.pairs, part.pairs, besides)
        if len(paths) == 1:
            return paths[0]
        if paths:
            raise Refusal(
                f"It names no file, and matches {len(paths)}: {', '.join(paths[:10])}."
                f" {PUT_THE_PATH}"
            )
        results = [replace(pair, old=pair.new) for pair in part.pairs]
        if applied := self._files_holding(results, part.pairs, besides):
            raise AlreadyApplied(f"The edit is already applied: {applied[0]} has the new text.")
        raise Refusal(f"It names no file, and matches none. {PUT_THE_PATH}")

    def _files_holding(
        self, wanted: Sequence[Pair], pairs: tuple[Pair, ...], besides: RelPath | None
    ) -> list[RelPath]:
        """Those with the old text of all `wanted`, apart from a copy of the patch's `pairs`."""
        texts = [pair.old for pair in wanted]
        if not texts or not all(map(str.strip, texts)):
            return []
        paths = []
        for path in self._candidates(max(texts, key=len)):
            try:
                target = EditTarget(self.snapshot.peek(path))
            except Refusal:
                continue
            if path == besides or not all(holds(target, p.old, p.whole_lines) for p in wanted):
                continue
            others = parse(target.file.text) if may_hold_patch(target.file.text) else ()
            if all(other.pairs != pairs for other in others):
                paths.append(path)
        return sorted(paths)


def chosen_name(own: str | None, label: Label | None, given: str | None) -> str | None:
    """The name that a part has for its file, from its format (`own`) or from a label.

    The `given` path wins over a file that prose only mentions, and completes a short name.
    """
    name = own or (label.path if label and (label.sure or not given) else None)
    return given if name and given and f"/{given}".endswith(f"/{name}") else name


def candidate_files(project: Project, snapshot: Snapshot, text: str) -> list[RelPath]:
    """The files that have the words of `text`. Refuses when it cannot name them all."""
    view = complete_view(project, snapshot)
    # Numbers are left out, since they may be pasted line numbers.
    words = [term for term in dict.fromkeys(search.terms(text)) if not term.isdigit()]
    postings = sorted((view.postings("body", word).docs for word in words[:_MOST_TERMS]), key=len)
    docs = set(postings[0].tolist() if postings else range(len(view)))
    for others in postings[1:]:
        docs.intersection_update(others.tolist())
    if len(docs) > _MOST_FILES:
        raise Refusal(f"It names no file, and too many have its words. {PUT_THE_PATH}")
    return [view.paths[doc] for doc in docs]


def complete_view(project: Project, snapshot: Snapshot) -> View:
    """The index, to look for the file of an edit that names none."""
    view = project.index.view(snapshot)
    if not view.complete:
        raise Refusal(f"It names no file, and the index is not ready. {PUT_THE_PATH}")
    return view
