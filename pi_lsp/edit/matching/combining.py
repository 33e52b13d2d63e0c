"""Several pairs for one file, each matched against the file as it is, made into one edit."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from types import MappingProxyType
from typing import NamedTuple

from pi_lsp.edit.matching.landing import Landing
from pi_lsp.edit.matching.placing import locate
from pi_lsp.edit.matching.refusals import AlreadyAdded, AlreadyApplied, Ambiguous, resembles
from pi_lsp.edit.matching.target import EditTarget
from pi_lsp.edit.request import Pair
from pi_lsp.errors import Refusal
from pi_lsp.text import File, FileEdit, RelPath, Replace

_MOST_PLACES = 20


class Patch(NamedTuple):
    """The edits that a request comes to."""

    edits: list[FileEdit]
    warnings: list[str]
    as_given: Mapping[RelPath, str] = MappingProxyType({})
    """For each file that was re-indented, what it would be without that."""
    inferences: Sequence[str] = ()
    """A title for each thing that had to be inferred. Such a patch needs the user's consent."""


def edit_file(file: File, pairs: Sequence[Pair]) -> FileEdit:
    """Match every pair against `file` as it is. Raises a Refusal unless all of them land.

    A pair that is applied already is skipped, if another lands.
    """
    return match_pairs(file, pairs).edits[0]


def match_pairs(file: File, pairs: Sequence[Pair], infer: bool = False) -> Patch:
    """As `edit_file`, with what the checks and the user need to know."""
    landed, skipped = locate_all(EditTarget(file), pairs, "Edit", infer=infer)
    patch = combine(file, landed)
    return patch._replace(warnings=[*skipped, *patch.warnings])


def locate_all(
    target: EditTarget,
    pairs: Sequence[Pair],
    noun: str,
    *,
    infer: bool,
    choice: Landing | None = None,
) -> tuple[list[tuple[Pair, Landing]], list[str]]:
    """The pairs that land, and a warning for each that is skipped. Refusals count them by `noun`.

    `choice` is the landing for the first pair that is ambiguous or is not in the file.
    """
    outcomes: list[Landing | Refusal] = []
    for number, pair in enumerate(pairs, 1):
        try:
            outcomes.append(locate(target, pair, infer))
        except Refusal as refusal:
            if len(pairs) > 1:
                refusal.args = (f"{noun} {number} of {len(pairs)}: {refusal}",)
            if choice and not isinstance(refusal, AlreadyApplied):
                outcomes.append(choice)
                choice = None
            elif isinstance(refusal, AlreadyApplied) or (
                isinstance(refusal, Ambiguous) and pair.hunk
            ):
                outcomes.append(refusal)
            else:
                raise
    for n, landing in settle(target.file, outcomes).items():
        outcomes[n] = landing
    landed = [
        (pair, one) for pair, one in zip(pairs, outcomes, strict=True) if isinstance(one, Landing)
    ]
    refusals = [one for one in outcomes if isinstance(one, Refusal)]
    if ambiguous := next((one for one in refusals if isinstance(one, Ambiguous)), None):
        raise ambiguous
    if refusals and not landed:
        raise refusals[0]
    return landed, [f"{refusal} It was skipped." for refusal in refusals]


def combine(file: File, landed: Sequence[tuple[Pair, Landing]]) -> Patch:
    """One edit from several landings. They may share context, but not change the same lines."""
    landings = [landing for _, landing in landed]
    seen: dict[object, Landing] = {}
    for pair, landing in landed:
        # Two blocks for the very same lines are alternatives, or the second corrects the first.
        if (
            pair.old
            and not pair.hunk
            and seen.setdefault(landing.span, landing).text != landing.text
        ):
            raise _overlap(file, landing.line, landing.line)
    lines = {change: landing.line for landing in landings for change in landing.changes}
    changes: list[Replace] = []
    for change in sorted(lines, key=lambda change: change.span):
        last = changes[-1] if changes else None
        if last and last.span == change.span and last.span.start == len(file.text):
            changes[-1] = Replace(last.span, last.text + change.text)  # both add to the end
            lines[changes[-1]] = lines[change]
        elif last and (change.span.start < last.span.end or change.span == last.span):
            raise _overlap(file, lines[last], lines[change])
        else:
            changes.append(change)
    warnings = [landing.warning for landing in landings if landing.warning]
    if len(lines) < sum(len(landing.changes) for landing in landings):
        warnings.append(f"Two edits make the same change in {file.path}. It was made once.")
    as_given = {}
    if any(landing.as_given is not None for landing in landings):
        given = {change for one in landings for change in one.as_given or one.changes}
        as_given[file.path] = FileEdit.change(file, *sorted(given)).after
    inferences = [landing.inference for landing in landings if landing.inference]
    return Patch(
        [FileEdit.change(file, *changes)], list(dict.fromkeys(warnings)), as_given, inferences
    )


def _overlap(file: File, line: int, other: int) -> Refusal:
    return Refusal(f"The edits at lines {line} and {other} of {file.path} overlap. Merge them.")


def settle(file: File, outcomes: Sequence[Landing | Refusal]) -> dict[int, Landing]:
    """A landing, by index, for each refused pair that the patch as a whole gives a place.

    When as many blocks quote some lines as there are places that no other block changes, they take
    those places in order. Lines that are there already are added if another block takes them away.
    """
    groups: dict[tuple[int, ...], list[tuple[int, Ambiguous]]] = defaultdict(list)
    for n, outcome in enumerate(outcomes):
        if isinstance(outcome, Ambiguous) and len(outcome.lines) <= _MOST_PLACES:
            groups[tuple(outcome.lines)].append((n, outcome))
    placed = [(n, one) for n, one in enumerate(outcomes) if isinstance(one, Landing)]
    settled: dict[int, Landing] = {}
    for group in groups.values():
        with suppress(Refusal):
            settled |= _settle_group(group, placed)
    for n, outcome in enumerate(outcomes):
        if isinstance(outcome, AlreadyAdded):
            changes = (change for _, landing in placed for change in landing.changes)
            inside = (change for change in changes if change.span.overlaps(outcome.span))
            if any(not resembles(file.text[slice(*c.span)], c.text) for c in inside):
                settled[n] = outcome.landing
    return settled


def _settle_group(
    group: Sequence[tuple[int, Ambiguous]], placed: Sequence[tuple[int, Landing]]
) -> dict[int, Landing]:
    index, first = group[0]
    if first.land is None:
        return {}
    free: list[int] = []
    for place in range(len(first.lines)):
        span = first.land(place).span
        changers = [
            n for n, landing in placed if any(c.span.overlaps(span) for c in landing.changes)
        ]
        if not changers:
            free.append(place)
        elif len(free) < len(group) and min(changers) > index:
            return {}  # read in order, this block would come to that place first
    if len(free) != len(group):
        return {}
    return {n: one.land(place) for (n, one), place in zip(group, free, strict=True) if one.land}
