"""From a patch to edits of a workspace's files. It lands in every file or in none."""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from pi_lsp import limits
from pi_lsp.edit.files import PatchFiles
from pi_lsp.edit.formats import DIVIDER, FORMAT_NAMES, FilePatch, parse
from pi_lsp.edit.matching import (
    AlreadyApplied,
    Ambiguous,
    EditTarget,
    Landing,
    Patch,
    as_given,
    combine,
    locate,
    search,
)
from pi_lsp.edit.normalise import skeleton
from pi_lsp.edit.request import EditText, Pair
from pi_lsp.errors import Refusal
from pi_lsp.text import FileEdit, RelPath, with_line_ending


@dataclass(frozen=True)
class Placement:
    """A part and where it lands: in `target`, or else in the edits `whole` that make or remove."""

    path: RelPath
    target: EditTarget | None = None
    landed: tuple[tuple[Pair, Landing], ...] = ()
    whole: tuple[FileEdit, ...] = ()


def read_patch(files: PatchFiles, text: str, path: str | None = None) -> Patch:
    """`path` is the file for the parts that name none."""
    limits.check_length("The patch", text, limits.PATCH_CHARS)
    parts = parse(text)
    if not parts:
        raise Refusal(f"The patch holds no edit. Give {FORMAT_NAMES}.")
    placements, above = [], None
    for part in parts:
        try:
            if part.problem:
                raise Refusal(part.problem)
            above = _name(files, part, path) or above
            placements.append(place(files, part, above or path or files.file_holding(part)))
        except Refusal as refusal:
            where = f"The edit at line {part.rows.start + 1} of the patch was refused"
            raise Refusal(f"{where}, so nothing was changed. {refusal}") from refusal
    return merge(placements)._replace(warnings=[part.warning for part in parts if part.warning])


def _name(files: PatchFiles, part: FilePatch, path: str | None) -> str | None:
    """An explicit `path` wins over a file that prose only mentions, and completes a short name."""
    label = files.label(part)
    name = part.path or (label.path if label and (label.sure or not path) else None)
    if name and path and f"/{path}".endswith(f"/{name}"):
        return path
    return name


def place(files: PatchFiles, part: FilePatch, name: str) -> Placement:
    """Raises a Refusal unless the part lands in the file called `name`."""
    path = files.resolve(name)
    exists = files.snapshot.exists(path)
    makes = part.action == "change" and len(part.pairs) == 1 and not part.pairs[0].old.strip()
    if part.action == "create" or (makes and not exists and not part.move_to):
        return _create(files, part, path)
    if part.action == "change" and not part.move_to:
        return place_in(files.target(path), part)
    if os.path.islink(files.snapshot.root / name):
        raise Refusal(f"{name} is a link, which a patch neither moves nor deletes. Use the shell.")
    if not exists and (not part.move_to or files.is_file(part.move_to)):
        raise AlreadyApplied(f"The edit is already applied, or misnamed: {path} does not exist.")
    if part.move_to:
        return _move(files, part, path, files.resolve(part.move_to))
    return _delete(files.target(path), part)


def place_in(target: EditTarget, part: FilePatch, choice: Landing | None = None) -> Placement:
    """`choice` settles the first ambiguous pair."""
    pairs = (_split(target, part),) if part.splits else part.pairs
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
    return Placement(target.file.path, target, tuple(landed))


def merge(placements: Iterable[Placement]) -> Patch:
    """One edit for each file, in the order of first mention."""
    by_path: dict[RelPath, list[Placement]] = defaultdict(list)
    for placement in placements:
        by_path[placement.path].append(placement)
    edits: list[FileEdit] = []
    given: dict[RelPath, str] = {}
    for group in by_path.values():
        edits += [edit for placement in group for edit in placement.whole]
        if target := next((placement.target for placement in group if placement.target), None):
            landed = [one for placement in group for one in placement.landed]
            edits.append(combine(target.file, landed))
            given |= as_given(target.file, [landing for _, landing in landed])
    seen = set()
    for edit in edits:
        if edit.path in seen:
            raise Refusal(
                f"The patch makes, moves or deletes {edit.path} and edits it too. Split it."
            )
        seen.add(edit.path)
    return Patch(edits, [], given)


def _split(target: EditTarget, part: FilePatch) -> Pair:
    """The longest old text that matches, unless the file shows that it goes on past the divider."""
    for pair in part.splits:
        _, places = search(target, pair)
        old = EditText(pair.old)
        after = (target.lines[p.row + len(old.core) + old.trail :][:1] for p in places[:10])
        if places and not any(DIVIDER.match("".join(line)) for line in after):
            return pair
    if not part.pairs[0].old:
        return part.pairs[0]
    raise Refusal("The block has several ======= lines, and its old text matches up to none.")


def _create(files: PatchFiles, part: FilePatch, path: RelPath) -> Placement:
    text = "".join(pair.new for pair in part.pairs)
    if any(pair.final_newline is False for pair in part.pairs):
        text = text.removesuffix("\n")
    if not files.snapshot.exists(path):
        return Placement(path, whole=(FileEdit.create(path, text),))
    target = files.target(path)
    if with_line_ending(target.file.text).rstrip() == text.rstrip():
        raise AlreadyApplied(f"The edit is already applied: {path} exists with that text.")
    if target.file.text.strip():
        raise Refusal(f"{path} exists, so it is not created. Quote the lines to replace.")
    return place_in(target, replace(part, pairs=(Pair("", text),), splits=()))


def _delete(target: EditTarget, part: FilePatch) -> Placement:
    listed = "".join(pair.old for pair in part.pairs)
    if part.pairs and _filled(listed) != _filled(target.exact.text):
        raise Refusal(
            f"{target.file.path} is not what the patch deletes, so it stays. Renew the patch."
        )
    return Placement(target.file.path, whole=(FileEdit.remove(target.file),))


def _move(files: PatchFiles, part: FilePatch, path: RelPath, new_path: RelPath) -> Placement:
    target = files.target(path)
    if new_path == path:
        return place_in(target, part)
    if files.snapshot.exists(new_path):
        raise Refusal(f"{new_path} exists, so {path} is not moved there. Give another path.")
    text = combine(target.file, place_in(target, part).landed).after
    made = replace(FileEdit.create(new_path, text), moved_from=target.file)
    return Placement(path, whole=(made, FileEdit.remove(target.file)))


def _filled(text: str) -> Sequence[str]:
    return skeleton(text.removeprefix("\ufeff")).split()
