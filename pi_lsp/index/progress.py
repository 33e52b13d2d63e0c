"""How far a build has got, counted in files."""

import math
from collections.abc import Callable

from pi_lsp.index.inventory import Holdings
from pi_lsp.index.segment import State

Progress = Callable[[int, int], None]
"""Told the files done and the total, from any thread. The last call has them equal."""

_QUIET_FILES = 100
_PARSING_SHARE = 0.75
"""Of a file's work, what is left when its text has gone ahead."""


class Tally:
    """Reports the first build however small, and after that only a large one."""

    def __init__(self, progress: Progress | None = None) -> None:
        self._progress = progress
        self._least = 1
        self._done = self._total = 0

    def update(self, holdings: Holdings) -> None:
        if not self._progress:
            return
        unparsed = holdings.count(State.UNPARSED) * _PARSING_SHARE
        left = holdings.count(State.MISSING) + math.ceil(unparsed)
        if left >= (1 if self._total else self._least):
            self._total = max(self._total, self._done + left)
            self._done = self._total - left
            self._progress(self._done, self._total)
        self._least = _QUIET_FILES

    def end(self) -> None:
        if self._progress and self._total:
            self._progress(self._total, self._total)
        self._done = self._total = 0
