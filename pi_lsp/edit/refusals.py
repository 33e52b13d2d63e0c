"""The reasons why an edit does not land. The first line of each message stands alone."""

from collections.abc import Callable, Sequence

from pi_lsp.edit.closest import Closest
from pi_lsp.edit.replace import Landing
from pi_lsp.errors import Refusal

_LISTED_LINES = 50


class Ambiguous(Refusal):
    """`land` takes an index into `lines`; it is None when there were too many to check."""

    def __init__(
        self, path: str, lines: Sequence[int], land: Callable[[int], Landing] | None = None
    ) -> None:
        listed = ", ".join(map(str, lines[:_LISTED_LINES]))
        more = " and more" if len(lines) > _LISTED_LINES or not land else ""
        count = f"matches {len(lines):,}" if land else "resembles too many"
        super().__init__(
            f"The old text is ambiguous: it {count} places in {path}, at lines"
            f" {listed}{more}. Add neighbouring lines until it matches one."
        )
        self.lines = lines
        self.land = land


class NoMatch(Refusal):
    def __init__(self, path: str, closest: Closest | None) -> None:
        super().__init__(
            f"The old text is not in {path}. The closest place is line {closest.line}, which"
            f" differs at line {closest.differs_at}. Correct the old text.\n"
            f"--- old text\n+++ {path}:{closest.line}\n{closest.diff}"
            if closest
            else f"The old text is not in {path}, nor is anything like it. Check the path."
        )
        self.path = path
        self.closest = closest


class AlreadyApplied(Refusal):
    """The file is as the edit would leave it."""
