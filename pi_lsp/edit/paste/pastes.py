"""Patches that were pasted into an open document: where each lands, or why it cannot."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, chain

from pi_lsp import limits
from pi_lsp.edit.files import PatchFiles
from pi_lsp.edit.formats import FilePatch, parse
from pi_lsp.edit.matching import AlreadyApplied, Ambiguous, EditTarget, Patch, holds
from pi_lsp.edit.paste.remainder import Remainder, paste_rows
from pi_lsp.edit.patch import Placement, merge, place, place_in
from pi_lsp.errors import Refusal
from pi_lsp.text import File, FileEdit, Span

_MOST_CHOICES = 50

Check = Callable[[Patch], list[str]]
"""Gives the warnings about some edits, or refuses them."""


@dataclass(frozen=True)
class Paste:
    """One pasted block or diff, and what it would do."""

    part: FilePatch
    span: Span
    choices: tuple[tuple[int, Placement], ...] = ()
    """The one placement, or one for each match of an ambiguous paste, with its line."""
    refusal: Refusal | None = None
    warnings: tuple[str, ...] = ()


class Pastes:
    """The pastes in one document.

    A `scratch` document holds prose, and keeps the pastes that are meant for other files.
    """

    def __init__(
        self, file: File, files: PatchFiles, check: Check, *, scratch: bool, inside: bool
    ) -> None:
        self._check = check
        self._file, self._files, self._scratch, self._inside = file, files, scratch, inside
        self._parts = [self._labelled(part) for part in parse(file.text, not scratch)]
        names = [p.path or next((label.path for label in p.labels), None) for p in self._parts]
        # In a reply, a block that names no file is for the same one as the block above it.
        self._names = list(accumulate(names, _latest)) if scratch else names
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

    def apply(self, paste: Paste, placement: Placement) -> list[FileEdit]:
        return self._edits([(paste, placement)])

    def apply_all(self) -> list[FileEdit]:
        """Refuses unless each paste lands or is applied already."""
        due = [paste for paste in self.all() if not isinstance(paste.refusal, AlreadyApplied)]
        for paste in due:
            if paste.refusal:
                raise Refusal(f"Line {paste.part.rows.start + 1}: {paste.refusal}")
        if not due:
            raise AlreadyApplied("Every edit here is already applied.")
        return self._edits([(paste, paste.choices[0][1]) for paste in due])

    def can_apply_all(self) -> bool:
        try:
            return bool(self.apply_all())
        except Refusal:
            return False

    def _edits(self, chosen: Sequence[tuple[Paste, Placement]]) -> list[FileEdit]:
        """The edits that apply those pastes and take them out. The targets come first."""
        patch = merge(placement for _, placement in chosen)
        self._check(patch)
        edits = patch.edits
        own = next((edit for edit in edits if edit.base is self._rest.file), None)
        gone = [p.part for p, placement in chosen if self.is_here(placement) or not self._scratch]
        if not gone:
            return edits
        changes = self._rest.restore(own.changes if own else (), paste_rows(self._file, gone))
        others = [edit for edit in edits if edit is not own]
        here = FileEdit.change(self._file, *changes)
        return [here, *others] if own else [*others, here]

    @cached_property
    def _rest(self) -> Remainder:
        readable = [part for part in self._parts if not part.may_be_conflict]
        return Remainder(self._file, paste_rows(self._file, readable))

    @cached_property
    def _own(self) -> EditTarget:
        return EditTarget(self._rest.file, self._rest.line_numbers)

    def _labelled(self, part: FilePatch) -> FilePatch:
        """With at most the one label that counts. In code, `self.run` above a block is no path."""
        creates = any(not pair.old for pair in part.pairs)
        own = (label for label in part.labels if label.sure and self._names_this(label.path))
        label = next(own, None) or self._files.label(part)
        if label and not self._scratch and not self._names_this(label.path):
            is_real = self._files.is_file(label.path) or creates or "/" in label.path
            label = label if is_real and label.row is not None else None
        return replace(part, labels=(label,) if label else ())

    def _names_this(self, name: str) -> bool:
        if self._files.is_file(name):
            return self._inside and self._files.resolve(name) == self._file.path
        return f"/{self._file.path}".endswith(f"/{name.removeprefix('./')}")

    def _judge(self, n: int) -> Paste | None:
        """None for what only resembles a paste: a merge conflict, or a sample in a string."""
        if n not in self._judged:
            part = self._parts[n]
            paste = self._paste(part, self._names[n])
            is_quoted = paste.refusal and not self._scratch and self._quotes[part.rows.start]
            self._judged[n] = None if part.may_be_conflict or is_quoted else paste
        return self._judged[n]

    def _span(self, rows: range) -> Span:
        return Span(
            self._file.lines.span(rows.start + 1).start, self._file.lines.span(rows.stop).end
        )

    def _reach(self, part: FilePatch) -> Span:
        """With its path line and fence, on either of which a paste leaves the cursor."""
        rows = paste_rows(self._file, [part])
        return self._span(range(min(rows), min(max(rows) + 2, len(self._file.lines))))

    @cached_property
    def _quotes(self) -> list[str]:
        return [line.quote for line in EditTarget(self._file).syntax]

    def _paste(self, part: FilePatch, named: str | None) -> Paste:
        span = self._span(part.rows)
        try:
            if part.problem:
                raise Refusal(part.problem)
            limits.check_length("The paste", self._file.text[slice(*span)], limits.PATCH_CHARS)
            name = self._file_for(part, named)
            try:
                placement = self._place(part, name)
            except Ambiguous as ambiguous:
                return Paste(part, span, self._choices(part, name, ambiguous), ambiguous)
            warnings = self._check(merge([placement]))
        except Refusal as refusal:
            return Paste(part, span, refusal=refusal)
        line = placement.landed[0][1].line if placement.landed else 1
        return Paste(part, span, ((line, placement),), warnings=tuple(warnings))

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
        self, part: FilePatch, name: str | None, ambiguous: Ambiguous
    ) -> tuple[tuple[int, Placement], ...]:
        if not ambiguous.land or part.move_to:
            return ()
        target = self._own if name is None else self._files.target(self._files.resolve(name))
        choices = {}
        for n, line in enumerate(ambiguous.lines[:_MOST_CHOICES]):
            try:
                choices[line] = place_in(target, part, ambiguous.land(n))
            except Refusal:
                continue  # it overlaps another hunk, or that one is ambiguous too
        return tuple(choices.items())


def _latest(earlier: str | None, later: str | None) -> str | None:
    return later or earlier
