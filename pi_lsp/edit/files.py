"""Which file a piece of a patch is for."""

import os
from collections.abc import Callable, Iterable

from pi_lsp.edit.formats import Label, Piece, may_hold_patch, parse
from pi_lsp.edit.locate import search
from pi_lsp.edit.refusals import AlreadyApplied, Ambiguous
from pi_lsp.edit.request import Pair
from pi_lsp.edit.target import Target
from pi_lsp.errors import Refusal
from pi_lsp.text import RelPath
from pi_lsp.workspace import Snapshot

Candidates = Callable[[str], Iterable[RelPath]]
"""Given some lines, every file that may hold them."""


class Files:
    """The workspace as a patch sees it. Each file is prepared once."""

    def __init__(
        self, snapshot: Snapshot, candidates: Candidates, public_only: bool = False
    ) -> None:
        self.snapshot = snapshot
        self._candidates = candidates
        self._public_only = public_only
        self._targets: dict[RelPath, Target] = {}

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

    def target(self, path: RelPath) -> Target:
        if path not in self._targets:
            if not self.snapshot.exists(path):
                raise Refusal(f"{path} does not exist. Give its path from the workspace's root.")
            self._targets[path] = Target(self.snapshot.read_for_edit(path))
        return self._targets[path]

    def label(self, piece: Piece) -> Label | None:
        """The first label that names a file, else the first that is surely meant to."""
        named = (label for label in piece.labels if self.is_file(label.path))
        return next(named, None) or next((label for label in piece.labels if label.sure), None)

    def holder(self, piece: Piece, besides: RelPath | None = None) -> RelPath:
        """The one file in which the old text of a piece that names none stands."""
        if not piece.pairs or not all(pair.old.strip() for pair in piece.pairs):
            raise Refusal("It names no file. Put the path on the line above it.")
        found = self._holders([pair.old for pair in piece.pairs], piece, besides)
        if len(found) == 1:
            return found[0]
        if found:
            raise Refusal(
                f"It names no file, and matches {len(found)}: {', '.join(found[:10])}."
                " Put the path on the line above it."
            )
        if applied := self._holders([pair.new for pair in piece.pairs], piece, besides):
            raise AlreadyApplied(f"The edit is already applied: {applied[0]} has the new text.")
        raise Refusal("It names no file, and matches none. Put the path on the line above it.")

    def _holders(self, texts: list[str], piece: Piece, besides: RelPath | None) -> list[RelPath]:
        found = []
        for path in self._candidates(max(texts, key=len)) if all(map(str.strip, texts)) else ():
            try:
                target = Target(self.snapshot.peek(path))
            except Refusal:
                continue
            if path == besides or not all(holds(target, text) for text in texts):
                continue
            # Another copy of the reply is no target.
            others = parse(target.file.text) if may_hold_patch(target.file.text) else ()
            if all(other.pairs != piece.pairs for other in others):
                found.append(path)
        return sorted(found)


def holds(target: Target, text: str) -> bool:
    try:
        return bool(search(target, Pair(text, "", whole_lines=True))[1])
    except Ambiguous:
        return True
