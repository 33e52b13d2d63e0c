"""Which file each part of a patch is for."""

import os
from collections.abc import Callable, Iterable

from pi_lsp import search
from pi_lsp.app import Project
from pi_lsp.edit.formats import FilePatch, Label, may_hold_patch, parse
from pi_lsp.edit.matching import AlreadyApplied, EditTarget, holds
from pi_lsp.errors import Refusal
from pi_lsp.text import File, RelPath
from pi_lsp.workspace import Snapshot

_MOST_FILES = 200
_MOST_TERMS = 100

Candidates = Callable[[str], Iterable[RelPath]]
"""Given some lines, every file that may hold them."""


class PatchFiles:
    """The workspace as a patch sees it. Each file is prepared once."""

    def __init__(
        self, snapshot: Snapshot, candidates: Candidates, public_only: bool = False
    ) -> None:
        self.snapshot = snapshot
        self._candidates = candidates
        self._public_only = public_only
        self._targets: dict[RelPath, EditTarget] = {}

    def resolve(self, name: str) -> RelPath:
        """A diff's `a/` or `b/` and Windows separators are dropped where that names a file."""
        path = self.snapshot.confine(name)
        if not self.snapshot.exists(path):
            plain = name.replace("\\", "/")
            other = self.snapshot.confine(plain[2:] if plain.startswith(("a/", "b/")) else plain)
            path = other if self.snapshot.exists(other) else path
        if self._public_only and not self.snapshot.is_public(path):
            raise Refusal(f"{name} is ignored, secret or not a regular file, so it is not edited.")
        return path

    def is_file(self, name: str) -> bool:
        try:
            path = self.resolve(name)
        except Refusal:
            return False
        return path in self.snapshot.buffers or os.path.isfile(self.snapshot.root / path)

    def target(self, path: RelPath) -> EditTarget:
        if path not in self._targets:
            if not self.snapshot.exists(path):
                raise Refusal(f"{path} does not exist. Give its path from the workspace's root.")
            self._targets[path] = EditTarget(self.snapshot.read_for_edit(path))
        return self._targets[path]

    @property
    def opened(self) -> list[File]:
        return [target.file for target in self._targets.values()]

    def label(self, part: FilePatch) -> Label | None:
        """The first label that names a file, else the first that is surely meant to."""
        named = (label for label in part.labels if self.is_file(label.path))
        return next(named, None) or next((label for label in part.labels if label.sure), None)

    def file_holding(self, part: FilePatch, besides: RelPath | None = None) -> RelPath:
        """The one file in which the old text of a part that names none stands."""
        if not part.pairs or not all(pair.old.strip() for pair in part.pairs):
            raise Refusal("It names no file. Put the path on the line above it.")
        paths = self._files_holding([pair.old for pair in part.pairs], part, besides)
        if len(paths) == 1:
            return paths[0]
        if paths:
            raise Refusal(
                f"It names no file, and matches {len(paths)}: {', '.join(paths[:10])}."
                " Put the path on the line above it."
            )
        if applied := self._files_holding([pair.new for pair in part.pairs], part, besides):
            raise AlreadyApplied(f"The edit is already applied: {applied[0]} has the new text.")
        raise Refusal("It names no file, and matches none. Put the path on the line above it.")

    def _files_holding(
        self, texts: list[str], part: FilePatch, besides: RelPath | None
    ) -> list[RelPath]:
        paths = []
        for path in self._candidates(max(texts, key=len)) if all(map(str.strip, texts)) else ():
            try:
                target = EditTarget(self.snapshot.peek(path))
            except Refusal:
                continue
            if path == besides or not all(holds(target, text) for text in texts):
                continue
            # Another copy of the reply is no target.
            others = parse(target.file.text) if may_hold_patch(target.file.text) else ()
            if all(other.pairs != part.pairs for other in others):
                paths.append(path)
        return sorted(paths)


def candidate_files(project: Project, snapshot: Snapshot, text: str) -> list[RelPath]:
    """The files that have the words of `text`. Refuses when it cannot name them all."""
    view = project.index.view(snapshot)
    if not view.complete:
        raise Refusal("It names no file, and the index is not ready. Put the path above it.")
    # Numbers are left out, since they may be pasted line numbers.
    words = [term for term in dict.fromkeys(search.terms(text)) if not term.isdigit()]
    postings = sorted((view.postings("body", word).docs for word in words[:_MOST_TERMS]), key=len)
    docs = set(postings[0].tolist() if postings else range(len(view)))
    for others in postings[1:]:
        docs.intersection_update(others.tolist())
    if len(docs) > _MOST_FILES:
        raise Refusal("It names no file, and too many have its words. Put the path above it.")
    return [view.paths[doc] for doc in docs]
