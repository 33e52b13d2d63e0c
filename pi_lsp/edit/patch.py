"""A whole patch, which lands in every file or in none."""

from typing import NamedTuple

from pi_lsp import limits
from pi_lsp.edit.files import Files
from pi_lsp.edit.formats import Piece, parse
from pi_lsp.edit.pieces import edits_of, place
from pi_lsp.errors import Refusal
from pi_lsp.text import FileEdit


class Patch(NamedTuple):
    edits: list[FileEdit]
    warnings: list[str]


def read_patch(files: Files, text: str, path: str | None = None) -> Patch:
    """`path` is the file for the pieces that name none."""
    limits.check_length("The patch", text, limits.PATCH_CHARS)
    pieces = parse(text)
    if not pieces:
        raise Refusal(
            "The patch holds no edit. Give SEARCH/REPLACE blocks, a unified diff"
            " or a *** Begin Patch envelope."
        )
    placements, above = [], None
    for piece in pieces:
        try:
            if piece.problem:
                raise Refusal(piece.problem)
            above = _name(files, piece, path) or above
            placements.append(place(files, piece, above or path or files.holder(piece)))
        except Refusal as refusal:
            where = f"The edit at line {piece.rows.start + 1} of the patch was refused"
            raise Refusal(f"{where}, so nothing was changed. {refusal}") from refusal
    return Patch(edits_of(placements), [piece.warning for piece in pieces if piece.warning])


def _name(files: Files, piece: Piece, path: str | None) -> str | None:
    """An explicit `path` wins over a file that prose only mentions, and completes a short name."""
    label = files.label(piece)
    name = piece.path or (label.path if label and (label.sure or not path) else None)
    if name and path and f"/{path}".endswith(f"/{name}"):
        return path
    return name
