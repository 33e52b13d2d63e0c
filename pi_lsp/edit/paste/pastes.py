"""Patches that were pasted into an open document: where each lands, or why it cannot."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, chain

from pi_lsp import limits
from pi_lsp.edit.files import PatchFiles
from pi_lsp.edit.formats import FilePatch, parse
from pi_lsp.edit.matching import (
    AlreadyApplied,
    Ambiguous,
    EditTarget,
    NoMatch,
    Patch,
    holds,
    land_at_closest,
)
from pi_lsp.edit.paste.history import untangle
from pi_lsp.edit.paste.remainder import Remainder, paste_rows
from pi_lsp.edit.patch import Placement, merge, place, place_in, settle_blocks
from pi_lsp.errors import Refusal
from pi_lsp.text import File, FileEdit, Span, split_lines, with_line_ending

_MOST_CHOICES = 50

Check = Callable[[Patch], list[str]]
"""Gives the warnings about some edits, or refuses them."""


@dataclass(frozen=True)
class Choice:
    """One way to apply a paste."""

    title: str
    line: int
    placement: Placement


@dataclass(frozen=True)
class Paste:
    """One pasted block or diff, and what it would do."""

    part: FilePatch
    span: Span
    choices: tuple[Choice, ...] = ()
    """Where it lands or, if it is refused, where the user may have it land all the same."""
    refusal: Refusal | None = None
    warnings: tuple[str, ...] = ()
    inferences: tuple[str, ...] = ()


class Pastes:
    """The pastes in one document.

    A `scratch` document holds prose, and keeps the pastes that are meant for other files.
    `earlier` is its text before and after each of its latest pastes, as far as that is known.
    """

    def __init__(
        self,
        file: File,
        files: PatchFiles,
        check: Check,
        *,
        scratch: bool,
        inside: bool,
        earlier: Sequence[tuple[str, str]] = (),
    ) -> None:
        self._document, self._files, self._check = file, files, check
        self._scratch, self._inside = scratch, inside
        self._file, self._known, self._line_numbers = untangle(file, earlier)
        self._parts = [self._labelled(part) for part in self._parse()]
        names = [p.path or next((label.path for label in p.labels), None) for p in self._parts]
        # In a reply, a block that names no file is for the same one as the block above it.
        self._names = list(accumulate(names, _latest_name)) if scratch else names
        self._judged: dict[int, Paste | None] = {}

    def all(self) -> list[Paste]:
        return list(filter(None, map(self._judge, range(len(self._parts)))))

    def at(self, selection: Span) -> Paste | None:
        """The first paste under the selection, else one that it is right beside."""
        parts = list(enumerate(self._parts))
        under = (n for n, part in parts if self._span(part.rows).touches(selection))
        beside = (n for n, part in parts if self._reach(part).touches(selection))
        return next(filter(None, map(self._judge, chain(under, beside))), None)

    def is_here(self, placement: Placement) -> bool:
        return placement.target is self._own

    def are_several(self) -> bool:
        return sum(len(part.pairs) or 1 for part in self._parts if not part.problem) > 1

    def apply(self, paste: Paste, choice: Choice) -> list[FileEdit]:
        return self._edits([(paste.part, choice.placement)])

    def apply_all(self) -> list[FileEdit]:
        """Refuses unless each paste lands with nothing inferred, or is applied already."""
        pastes = self.all()
        alone = [paste.refusal or paste.choices[0].placement for paste in pastes]
        chosen: list[tuple[FilePatch, Placement | None]] = []
        outcomes = settle_blocks([paste.part for paste in pastes], alone)
        for paste, outcome in zip(pastes, outcomes, strict=True):
            if isinstance(outcome, AlreadyApplied):
                chosen.append((paste.part, None))
            elif isinstance(outcome, Refusal) or paste.inferences:
                reason = paste.refusal or "It has to be inferred. Apply it alone."
                raise Refusal(f"Line {self._line_numbers[paste.part.rows.start]}: {reason}")
            else:
                chosen.append((paste.part, outcome))
        if not any(placement for _, placement in chosen):
            raise AlreadyApplied("Every edit here is already applied.")
        return self._edits(chosen)

    def can_apply_all(self) -> bool:
        try:
            return bool(self.apply_all())
        except Refusal:
            return False

    def _edits(self, chosen: Sequence[tuple[FilePatch, Placement | None]]) -> list[FileEdit]:
        """The edits that apply those pastes and take them out. The targets come first."""
        patch = merge(placement for _, placement in chosen if placement)
        self._check(patch)
        own = next((edit for edit in patch.edits if edit.base is self._rest.file), None)
        gone = [part for part, one in chosen if not self._scratch or (one and self.is_here(one))]
        if not gone:
            return patch.edits
        changes = self._rest.restore(own.changes if own else (), self._rows_of(gone))
        others = [edit for edit in patch.edits if edit is not own]
        here = FileEdit.change(self._file, *changes)
        if self._file is not self._document:
            here = FileEdit.rewrite(self._document, here.after)
        return [here, *others] if own else [*others, here]

    def _parse(self) -> list[FilePatch]:
        """A paste whose ends are known is read alone, so no line around it is taken for its own."""
        lines = split_lines(with_line_ending(self._file.text))
        parts = []
        for rows in self._known:
            parts += parse("\n" * rows.start + "".join(lines[rows.start : rows.stop]))
            lines[rows.start : rows.stop] = ["\n"] * len(rows)
        parts += parse("".join(lines), in_source=not self._scratch)
        return sorted(parts, key=lambda part: part.rows.start)

    def _rows_of(self, parts: Sequence[FilePatch]) -> set[int]:
        """A known paste goes whole, with any prose, once none of its parts is left."""
        rows: set[int] = set()
        left = {part.rows.start for part in self._parts} - {part.rows.start for part in parts}
        for known in self._known:
            if any(part.rows.start in known for part in parts) and left.isdisjoint(known):
                rows.update(known)
        return rows | paste_rows(
            self._file, [part for part in parts if part.rows.start not in rows]
        )

    @cached_property
    def _rest(self) -> Remainder:
        readable = [part for part in self._parts if part.pairs or not part.may_be_conflict]
        return Remainder(self._file, self._rows_of(readable), self._line_numbers)

    @cached_property
    def _own(self) -> EditTarget:
        return EditTarget(self._rest.file, self._rest.line_numbers)

    def _labelled(self, part: FilePatch) -> FilePatch:
        """With at most the one label that counts. In code, `self.run` above a block is no path."""
        creates = any(not pair.old for pair in part.pairs)
        own = (label for label in part.labels if label.sure and self._names_this(label.path))
        label = next(own, None) or self._files.label(part.labels)
        if label and not self._scratch and not self._names_this(label.path):
            is_real = self._files.is_file(label.path) or creates or "/" in label.path
            label = label if is_real and label.row is not None else None
        return replace(part, labels=(label,) if label else ())

    def _names_this(self, name: str) -> bool:
        if self._files.is_file(name):
            return self._inside and self._files.resolve(name) == self._file.path
        return f"/{self._file.path}".endswith(f"/{name.removeprefix('./')}")

    def _judge(self, n: int) -> Paste | None:
        """None for what only resembles a paste: a merge conflict, or a sample."""
        if n not in self._judged:
            part = self._parts[n]
            paste = self._paste(part, self._names[n])
            was_pasted = any(part.rows.start in rows for rows in self._known)
            is_doubtful = paste.refusal and (
                part.may_be_conflict
                or (part.may_be_sample and not was_pasted)
                or (not self._scratch and self._quotes[part.rows.start])
            )
            self._judged[n] = None if is_doubtful else paste
        return self._judged[n]

    def _span(self, rows: range) -> Span:
        """In the document as the editor has it."""
        first, last = self._line_numbers[rows.start], self._line_numbers[rows.stop - 1]
        return Span(self._document.lines.span(first).start, self._document.lines.span(last).end)

    def _reach(self, part: FilePatch) -> Span:
        """With its path line and fence, on either of which a paste leaves the cursor."""
        rows = self._rows_of([part])
        return self._span(range(min(rows), min(max(rows) + 2, len(self._file.lines))))

    @cached_property
    def _quotes(self) -> list[str]:
        return [line.quote for line in EditTarget(self._file).syntax]

    def _paste(self, part: FilePatch, named: str | None) -> Paste:
        span = self._span(part.rows)
        try:
            if part.problem:
                raise Refusal(part.problem)
            limits.check_length("The paste", self._document.text[slice(*span)], limits.PATCH_CHARS)
            name = self._file_for(part, named)
            try:
                placement = self._place(part, name)
            except (Ambiguous, NoMatch) as refusal:
                return Paste(part, span, tuple(self._choices(part, name, refusal)), refusal)
            patch = merge([placement])
            inferences = (*filter(None, [part.inference]), *patch.inferences)
            warnings = self._check(patch._replace(inferences=inferences))
        except Refusal as refusal:
            return Paste(part, span, refusal=refusal)
        line = placement.landed[0][1].line if placement.landed else 1
        title = f"Apply edit: {inferences[0]}" if inferences else "Apply edit"
        choices = (Choice(title, line, placement),)
        return Paste(part, span, choices, warnings=tuple(warnings), inferences=inferences)

    def _file_for(self, part: FilePatch, name: str | None) -> str | None:
        """None stands for the document itself."""
        if name:
            return None if self._names_this(name) else name
        if not self._scratch or all(holds(self._own, pair.old) for pair in part.pairs):
            return None
        try:
            return self._files.file_holding(part, self._file.path if self._inside else None)
        except AlreadyApplied:
            raise
        except Refusal:
            # A document that holds some of the old text is its target, and shows the closest place.
            lines = (line for pair in part.pairs for line in pair.old.split("\n") if len(line) > 8)
            if any(line.strip() in self._own.exact.text for line in list(lines)[:20]):
                return None
            raise

    def _place(self, part: FilePatch, name: str | None) -> Placement:
        if name is not None:
            return place(self._files, part, name)
        if part.action == "delete" or part.move_to:
            raise Refusal("It would move or delete this very file. Paste it into a scratch file.")
        return place_in(self._own, part)

    def _choices(
        self, part: FilePatch, name: str | None, refusal: Ambiguous | NoMatch
    ) -> Iterator[Choice]:
        """Each match of an ambiguous paste, or the place that a miss most resembles."""
        if part.move_to:
            return
        target = self._own if name is None else self._files.target(self._files.complete(name))
        if isinstance(refusal, NoMatch):
            with suppress(Refusal):  # another hunk fails too, or the result does not parse
                if landing := land_at_closest(target, refusal):
                    placement = place_in(target, part, landing)
                    self._check(merge([placement]))
                    yield Choice("Apply at the closest place", landing.line, placement)
        elif refusal.land:
            numbers = {line: n for n, line in enumerate(refusal.lines[:_MOST_CHOICES])}
            for line, n in numbers.items():
                with suppress(Refusal):  # it overlaps another hunk, or that one is ambiguous too
                    placement = place_in(target, part, refusal.land(n))
                    yield Choice(f"Apply edit at line {line}", line, placement)


def _latest_name(earlier: str | None, later: str | None) -> str | None:
    return later or earlier
