"""From a patch to edits of a workspace's files. It lands in every file or in none."""

import os
import posixpath
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from pi_lsp.edit.files import PatchFiles, chosen_name
from pi_lsp.edit.formats import FORMAT_NAMES, FilePatch, choose_split, parse
from pi_lsp.edit.matching import (
    AlreadyAdded,
    AlreadyApplied,
    Ambiguous,
    EditTarget,
    Landing,
    Patch,
    check_placeholders,
    combine,
    locate_all,
    named_place,
    search,
    settle,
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
    whole: Patch | None = None
    warnings: tuple[str, ...] = ()


def read_patch(files: PatchFiles, text: str, path: str | None = None) -> Patch:
    """`path` is the file for the parts that name none. Near misses land, as `inferences`."""
    parts = parse(text)
    if not parts:
        raise Refusal(f"The patch holds no edit. Give {FORMAT_NAMES}.")
    outcomes = settle_blocks(parts, list(_outcomes(files, parts, path)))
    _drop_overlapping_samples(parts, outcomes)
    placements = [outcome for outcome in outcomes if isinstance(outcome, Placement)]
    has_plain = any(not part.may_be_sample for part in parts)
    warnings = []
    for part, outcome in zip(parts, outcomes, strict=True):
        if isinstance(outcome, Placement):
            warnings += [part.warning] if part.warning else []
        elif isinstance(outcome, AlreadyApplied) or (part.may_be_sample and has_plain):
            reason = str(outcome).partition("\n")[0]
            warnings.append(f"The edit at {_line_of(part)} was skipped. {reason}")
        else:
            raise _refused(part, outcome) from outcome
    if not placements:
        raise _refused(parts[0], outcomes[0])
    patch = merge(placements)
    inferred = [f"{part.inference}, at {_line_of(part)}" for part in parts if part.inference]
    return patch._replace(
        warnings=warnings + patch.warnings, inferences=[*inferred, *patch.inferences]
    )


def _outcomes(
    files: PatchFiles, parts: Sequence[FilePatch], path: str | None
) -> Iterator[Placement | Refusal]:
    """Each part by itself. A refusal that the other parts cannot overturn is raised at once."""
    name = None
    for part in parts:
        try:
            if part.problem:
                raise Refusal(part.problem)
            name = chosen_name(part.path, files.label(part.labels), path) or name
            yield place(files, part, name or path or files.file_holding(part))
        except Refusal as refusal:
            if not (isinstance(refusal, Ambiguous | AlreadyApplied) or part.may_be_sample):
                raise _refused(part, refusal) from refusal
            yield refusal


def _line_of(part: FilePatch) -> str:
    return f"line {part.rows.start + 1} of the patch"


def _refused(part: FilePatch, reason: object) -> Refusal:
    kind = AlreadyApplied if isinstance(reason, AlreadyApplied) else Refusal
    return kind(f"The edit at {_line_of(part)} was refused, so nothing was changed. {reason}")


def settle_blocks(
    parts: Sequence[FilePatch], outcomes: Sequence[Placement | Refusal]
) -> list[Placement | Refusal]:
    """The outcomes, with a place for each refused block to which its file's others leave one."""
    by_target: dict[EditTarget, list[tuple[int, Landing | Refusal]]] = defaultdict(list)
    for n, (part, outcome) in enumerate(zip(parts, outcomes, strict=True)):
        is_block = len(part.pairs) == 1 and not part.move_to
        if isinstance(outcome, Placement) and outcome.target:
            by_target[outcome.target] += [(n, landing) for _, landing in outcome.landed]
        elif isinstance(outcome, Ambiguous | AlreadyAdded) and is_block:
            by_target[outcome.target].append((n, outcome))
    settled = list(outcomes)
    for target, entries in by_target.items():
        for index, landing in settle(target.file, [one for _, one in entries]).items():
            n = entries[index][0]
            settled[n] = Placement(target.file.path, target, ((parts[n].pairs[0], landing),))
    return settled


def _drop_overlapping_samples(
    parts: Sequence[FilePatch], outcomes: list[Placement | Refusal]
) -> None:
    """A reply may sum up its blocks in a `diff` fence, which is then no further edit."""
    placed = [(n, one) for n, one in enumerate(outcomes) if isinstance(one, Placement)]
    plain = [one for n, one in placed if not parts[n].may_be_sample]
    for n, sample in placed:
        if parts[n].may_be_sample:
            try:
                merge([*(one for one in plain if one.path == sample.path), sample])
            except Refusal as refusal:
                outcomes[n] = refusal


def place(files: PatchFiles, part: FilePatch, name: str) -> Placement:
    """Raises a Refusal unless the part lands in the file called `name`."""
    path = files.resolve(name)
    exists = files.snapshot.exists(path)
    makes = part.action == "change" and len(part.pairs) == 1 and not part.pairs[0].old.strip()
    if part.action == "create" or (makes and not exists and not part.move_to):
        return _create(files, part, path)
    if part.action == "change" and not part.move_to:
        with files.pointing_elsewhere(part.pairs):
            return place_in(files.target(files.complete(name)), part)
    if os.path.islink(files.snapshot.root / name):
        raise Refusal(f"{name} is a link, which a patch neither moves nor deletes. Use the shell.")
    if not exists and (not part.move_to or files.is_file(part.move_to)):
        raise AlreadyApplied(f"The edit is already applied, or misnamed: {path} does not exist.")
    if part.move_to:
        return _move(files, part, path, files.resolve(part.move_to))
    return _delete(files.target(path), part)


def place_in(target: EditTarget, part: FilePatch, choice: Landing | None = None) -> Placement:
    """`choice` is the landing for the first pair that is ambiguous or is not in the file."""
    pairs = (_split(target, part),) if part.splits else part.pairs
    try:
        landed, skipped = locate_all(target, pairs, "Hunk", infer=True, choice=choice)
    except Ambiguous as ambiguous:
        n = named_place(target, ambiguous.rows, part.prose) if len(pairs) == 1 else None
        if n is None or ambiguous.land is None:
            raise
        landed = [(pairs[0], ambiguous.land(n))]
        skipped = [
            f"The old text matches {len(ambiguous.rows)} places in {target.file.path}. Line"
            f" {ambiguous.lines[n]} was taken, as it is in the definition that the reply names."
        ]
    combine(target.file, landed)
    return Placement(target.file.path, target, tuple(landed), warnings=tuple(skipped))


def merge(placements: Iterable[Placement]) -> Patch:
    """One edit for each file, in the order of first mention."""
    by_path: dict[RelPath, list[Placement]] = defaultdict(list)
    for placement in placements:
        by_path[placement.path].append(placement)
    patches, warnings = [], []
    for group in by_path.values():
        warnings += [warning for placement in group for warning in placement.warnings]
        patches += [placement.whole for placement in group if placement.whole]
        if target := next((placement.target for placement in group if placement.target), None):
            landed = [one for placement in group for one in placement.landed]
            patches.append(combine(target.file, landed))
    edits = [edit for patch in patches for edit in patch.edits]
    for path, count in Counter(edit.path for edit in edits).items():
        if count > 1:
            raise Refusal(f"The patch makes, moves or deletes {path} and edits it too. Split it.")
    return Patch(
        edits,
        warnings + [warning for patch in patches for warning in patch.warnings],
        {path: text for patch in patches for path, text in patch.as_given.items()},
        [title for patch in patches for title in patch.inferences],
    )


def _split(target: EditTarget, part: FilePatch) -> Pair:
    def lines_after(pair: Pair) -> list[str]:
        ends = (
            match.row + len(EditText(read.old).lines) - EditText(read.old).lead
            for read, match in search(target, pair)[:10]
        )
        return ["".join(target.lines[end : end + 1]) for end in ends]

    return choose_split(part.splits, lines_after)


def _create(files: PatchFiles, part: FilePatch, path: RelPath) -> Placement:
    pairs = (choose_split(part.splits[-1:], lambda _: []),) if part.splits else part.pairs
    text = "".join(pair.new for pair in pairs)
    if any(pair.final_newline is False for pair in pairs):
        text = text.removesuffix("\n")
    if not files.snapshot.exists(path):
        warning = check_placeholders(path, Pair("", text))
        return Placement(
            path, whole=Patch([FileEdit.create(path, text)], [warning] if warning else [])
        )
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
    return Placement(target.file.path, whole=Patch([FileEdit.remove(target.file)], []))


def _move(files: PatchFiles, part: FilePatch, path: RelPath, new_path: RelPath) -> Placement:
    target = files.target(path)
    if new_path == path:
        old_name, new_name = (posixpath.basename(it or path) for it in (part.path, part.move_to))
        if old_name != new_name:
            raise Refusal(
                f"{old_name} and {new_name} are one file here, so nothing was changed."
                " Rename it with `git mv`, and send the edit without the move."
            )
        return place_in(target, part)
    if files.snapshot.exists(new_path):
        raise Refusal(f"{new_path} exists, so {path} is not moved there. Give another path.")
    try:
        changed = merge([place_in(target, part)])
    except AlreadyApplied as applied:
        changed = Patch([FileEdit.change(target.file)], [f"{applied} The file is only moved."])
    made = replace(FileEdit.create(new_path, changed.edits[0].after), moved_from=target.file)
    as_given = {new_path: changed.as_given[path]} if changed.as_given else {}
    whole = changed._replace(edits=[made, FileEdit.remove(target.file)], as_given=as_given)
    return Placement(path, whole=whole)


def _filled(text: str) -> Sequence[str]:
    return skeleton(text.removeprefix("\ufeff")).split()
