"""Patches that were pasted into an open document: where each lands, or why it cannot."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, chain

from pi_lsp import limits
from pi_lsp.edit.files import Files, holds
from pi_lsp.edit.formats import Piece, parse
from pi_lsp.edit.pasted_text import Remainder, paste_rows
from pi_lsp.edit.pieces import Placed, edits_of, place, place_in
from pi_lsp.edit.refusals import AlreadyApplied, Ambiguous
from pi_lsp.edit.target import Target
from pi_lsp.errors import Refusal
from pi_lsp.text import File, FileEdit, Span

_MOST_CHOICES = 50


@dataclass(frozen=True)
class Paste:
    """`choices` holds the one placement, or one for each candidate of an ambiguous paste."""

    piece: Piece
    span: Span
    choices: tuple[tuple[int, Placed], ...] = ()
    """Each with the line at which it lands."""
    refusal: Refusal | None = None


class Pastes:
    """A `scratch` document holds prose, and keeps the pastes that are meant for other files."""

    def __init__(self, file: File, files: Files, *, scratch: bool, inside: bool) -> None:
        self._file, self._files, self._scratch, self._inside = file, files, scratch, inside
        self._pieces = [self._labelled(piece) for piece in parse(file.text, not scratch)]
        names = [p.path or next((label.path for label in p.labels), None) for p in self._pieces]
        # In a reply, a block that names no file is for the same one as the block above it.
        self._names = list(accumulate(names, _latest)) if scratch else names
        self._judged: dict[int, Paste | None] = {}

    def all(self) -> list[Paste]:
        return list(filter(None, map(self._judge, range(len(self._pieces)))))

    def at(self, selection: Span) -> Paste | None:
        """The first paste under the selection, else one that it is right beside."""
        pieces = list(enumerate(self._pieces))
        under = (n for n, piece in pieces if self._span(piece.rows).touches(selection))
        beside = (n for n, piece in pieces if self._reach(piece).touches(selection))
        return next(filter(None, map(self._judge, chain(under, beside))), None)

    def is_here(self, placed: Placed) -> bool:
        return placed.target is self._own

    def are_several(self) -> bool:
        return sum(len(piece.pairs) or 1 for piece in self._pieces if not piece.problem) > 1

    def apply(self, paste: Paste, placed: Placed) -> list[FileEdit]:
        return self._edits([(paste, placed)])

    def apply_all(self) -> list[FileEdit]:
        """Refuses unless each paste lands or is applied already."""
        due = [paste for paste in self.all() if not isinstance(paste.refusal, AlreadyApplied)]
        for paste in due:
            if paste.refusal:
                raise Refusal(f"Line {paste.piece.rows.start + 1}: {paste.refusal}")
        if not due:
            raise AlreadyApplied("Every edit here is already applied.")
        return self._edits([(paste, paste.choices[0][1]) for paste in due])

    def can_apply_all(self) -> bool:
        try:
            return bool(self.apply_all())
        except Refusal:
            return False

    def _edits(self, chosen: Sequence[tuple[Paste, Placed]]) -> list[FileEdit]:
        """The edits that apply those pastes and take them out. The targets come first."""
        edits = edits_of(placed for _, placed in chosen)
        own = next((edit for edit in edits if edit.base is self._rest.file), None)
        gone = [p.piece for p, placed in chosen if self.is_here(placed) or not self._scratch]
        if not gone:
            return edits
        changes = self._rest.restore(own.changes if own else (), paste_rows(self._file, gone))
        others = [edit for edit in edits if edit is not own]
        here = FileEdit.change(self._file, *changes)
        return [here, *others] if own else [*others, here]

    @cached_property
    def _rest(self) -> Remainder:
        readable = [piece for piece in self._pieces if not piece.may_be_conflict]
        return Remainder(self._file, paste_rows(self._file, readable))

    @cached_property
    def _own(self) -> Target:
        return Target(self._rest.file, self._rest.line_numbers)

    def _labelled(self, piece: Piece) -> Piece:
        """With at most the one label that counts. In code, `self.run` above a block is no path."""
        creates = any(not pair.old for pair in piece.pairs)
        own = (label for label in piece.labels if label.sure and self._names_this(label.path))
        label = next(own, None) or self._files.label(piece)
        if label and not self._scratch and not self._names_this(label.path):
            is_real = self._files.is_file(label.path) or creates or "/" in label.path
            label = label if is_real and label.row is not None else None
        return replace(piece, labels=(label,) if label else ())

    def _names_this(self, name: str) -> bool:
        if self._files.is_file(name):
            return self._inside and self._files.resolve(name) == self._file.path
        return f"/{self._file.path}".endswith(f"/{name.removeprefix('./')}")

    def _judge(self, n: int) -> Paste | None:
        """None for what only resembles a paste: a merge conflict, or a sample in a string."""
        if n not in self._judged:
            piece = self._pieces[n]
            paste = self._paste(piece, self._names[n])
            is_quoted = paste.refusal and not self._scratch and self._quotes[piece.rows.start]
            self._judged[n] = None if piece.may_be_conflict or is_quoted else paste
        return self._judged[n]

    def _span(self, rows: range) -> Span:
        return Span(
            self._file.lines.span(rows.start + 1).start, self._file.lines.span(rows.stop).end
        )

    def _reach(self, piece: Piece) -> Span:
        """With its path line and fence, on either of which a paste leaves the cursor."""
        rows = paste_rows(self._file, [piece])
        return self._span(range(min(rows), min(max(rows) + 2, len(self._file.lines))))

    @cached_property
    def _quotes(self) -> list[str]:
        return Target(self._file).quotes

    def _paste(self, piece: Piece, named: str | None) -> Paste:
        span = self._span(piece.rows)
        try:
            if piece.problem:
                raise Refusal(piece.problem)
            limits.check_length("The paste", self._file.text[slice(*span)], limits.PATCH_CHARS)
            name = self._file_for(piece, named)
            try:
                placed = self._place(piece, name)
            except Ambiguous as ambiguous:
                return Paste(piece, span, self._choices(piece, name, ambiguous), ambiguous)
        except Refusal as refusal:
            return Paste(piece, span, refusal=refusal)
        return Paste(piece, span, ((placed.landed[0][1].line if placed.landed else 1, placed),))

    def _file_for(self, piece: Piece, name: str | None) -> str | None:
        """None stands for the document itself."""
        if name:
            return None if self._names_this(name) else name
        if not self._scratch or all(holds(self._own, pair.old) for pair in piece.pairs):
            return None
        try:
            return self._files.holder(piece, self._file.path if self._inside else None)
        except AlreadyApplied:
            raise
        except Refusal:
            # A document that holds some of the old text is its target, and shows the closest place.
            lines = (line for pair in piece.pairs for line in pair.old.split("\n") if len(line) > 8)
            if any(line.strip() in self._own.exact.text for line in list(lines)[:20]):
                return None
            raise

    def _place(self, piece: Piece, name: str | None) -> Placed:
        if name is not None:
            return place(self._files, piece, name)
        if piece.action == "delete" or piece.move_to:
            raise Refusal("It would move or delete this very file. Paste it into a scratch file.")
        return place_in(self._own, piece)

    def _choices(
        self, piece: Piece, name: str | None, ambiguous: Ambiguous
    ) -> tuple[tuple[int, Placed], ...]:
        if not ambiguous.land or piece.move_to:
            return ()
        target = self._own if name is None else self._files.target(self._files.resolve(name))
        choices = {}
        for n, line in enumerate(ambiguous.lines[:_MOST_CHOICES]):
            try:
                choices[line] = place_in(target, piece, ambiguous.land(n))
            except Refusal:
                continue  # it overlaps another hunk, or that one is ambiguous too
        return tuple(choices.items())


def _latest(earlier: str | None, later: str | None) -> str | None:
    return later or earlier
