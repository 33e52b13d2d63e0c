"""From the pieces of a patch to edits of a workspace's files."""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from pi_lsp.edit.files import Files
from pi_lsp.edit.formats import Piece
from pi_lsp.edit.formats.blocks import DIVIDER
from pi_lsp.edit.forms import skeleton
from pi_lsp.edit.locate import combine, locate, search
from pi_lsp.edit.refusals import AlreadyApplied, Ambiguous
from pi_lsp.edit.replace import Landing
from pi_lsp.edit.request import Block, Pair
from pi_lsp.edit.target import Target, with_lf
from pi_lsp.errors import Refusal
from pi_lsp.text import FileEdit, RelPath


@dataclass(frozen=True)
class Placed:
    """A piece and where it lands: in `target`, or else in the edits `whole` that make or remove."""

    path: RelPath
    target: Target | None = None
    landed: tuple[tuple[Pair, Landing], ...] = ()
    whole: tuple[FileEdit, ...] = ()


def place(files: Files, piece: Piece, name: str) -> Placed:
    """Raises a Refusal unless the piece lands in the file called `name`."""
    path = files.resolve(name)
    exists = files.snapshot.exists(path)
    makes = piece.action == "change" and len(piece.pairs) == 1 and not piece.pairs[0].old.strip()
    if piece.action == "create" or (makes and not exists and not piece.move_to):
        return _create(files, piece, path)
    if piece.action == "change" and not piece.move_to:
        return place_in(files.target(path), piece)
    if os.path.islink(files.snapshot.root / name):
        raise Refusal(f"{name} is a link, which a patch neither moves nor deletes. Use the shell.")
    if not exists and (not piece.move_to or files.is_file(piece.move_to)):
        raise AlreadyApplied(f"The edit is already applied, or misnamed: {path} does not exist.")
    if piece.move_to:
        return _move(files, piece, path, files.resolve(piece.move_to))
    return _delete(files.target(path), piece)


def place_in(target: Target, piece: Piece, choice: Landing | None = None) -> Placed:
    """`choice` settles the first ambiguous pair."""
    pairs = (_split(target, piece),) if piece.splits else piece.pairs
    landed, applied = [], []
    for number, pair in enumerate(pairs, 1):
        try:
            landed.append((pair, locate(target, pair)))
        except Refusal as refusal:
            if choice and isinstance(refusal, Ambiguous):
                landed.append((pair, choice))
                choice = None
                continue
            refusal.args = (f"Hunk {number}: {refusal}",) if len(pairs) > 1 else refusal.args
            if not isinstance(refusal, AlreadyApplied):
                raise
            applied.append(refusal)
    if applied:
        raise Refusal(f"{applied[0]} Remove that hunk.") if landed else applied[0]
    combine(target.file, landed)
    return Placed(target.file.path, target, tuple(landed))


def edits_of(placements: Iterable[Placed]) -> list[FileEdit]:
    """One edit for each file, in the order of first mention."""
    by_path: dict[RelPath, list[Placed]] = defaultdict(list)
    for placed in placements:
        by_path[placed.path].append(placed)
    edits: list[FileEdit] = []
    for group in by_path.values():
        edits += [edit for placed in group for edit in placed.whole]
        if target := next((placed.target for placed in group if placed.target), None):
            edits.append(combine(target.file, [one for placed in group for one in placed.landed]))
    seen = set()
    for edit in edits:
        if edit.path in seen:
            raise Refusal(
                f"The patch makes, moves or deletes {edit.path} and edits it too. Split it."
            )
        seen.add(edit.path)
    return edits


def _split(target: Target, piece: Piece) -> Pair:
    """The longest old text that matches, unless the file shows that it goes on past the divider."""
    for pair in piece.splits:
        _, places = search(target, pair)
        old = Block(pair.old)
        after = (target.lines[p.row + len(old.core) + old.trail :][:1] for p in places[:10])
        if places and not any(DIVIDER.match("".join(line)) for line in after):
            return pair
    if not piece.pairs[0].old:
        return piece.pairs[0]
    raise Refusal("The block has several ======= lines, and its old text matches up to none.")


def _create(files: Files, piece: Piece, path: RelPath) -> Placed:
    text = "".join(pair.new for pair in piece.pairs)
    if any(pair.final_newline is False for pair in piece.pairs):
        text = text.removesuffix("\n")
    if not files.snapshot.exists(path):
        return Placed(path, whole=(FileEdit.create(path, text),))
    target = files.target(path)
    if with_lf(target.file.text).rstrip() == text.rstrip():
        raise AlreadyApplied(f"The edit is already applied: {path} exists with that text.")
    if target.file.text.strip():
        raise Refusal(f"{path} exists, so it is not created. Quote the lines to replace.")
    return place_in(target, replace(piece, pairs=(Pair("", text),), splits=()))


def _delete(target: Target, piece: Piece) -> Placed:
    listed = "".join(pair.old for pair in piece.pairs)
    if piece.pairs and _filled(listed) != _filled(target.exact.text):
        raise Refusal(
            f"{target.file.path} is not what the patch deletes, so it stays. Renew the patch."
        )
    return Placed(target.file.path, whole=(FileEdit.remove(target.file),))


def _move(files: Files, piece: Piece, path: RelPath, new_path: RelPath) -> Placed:
    target = files.target(path)
    if new_path == path:
        return place_in(target, piece)
    if files.snapshot.exists(new_path):
        raise Refusal(f"{new_path} exists, so {path} is not moved there. Give another path.")
    text = combine(target.file, place_in(target, piece).landed).after
    made = replace(FileEdit.create(new_path, text), moved_from=target.file)
    return Placed(path, whole=(made, FileEdit.remove(target.file)))


def _filled(text: str) -> Sequence[str]:
    return skeleton(text.removeprefix("\ufeff")).split()
