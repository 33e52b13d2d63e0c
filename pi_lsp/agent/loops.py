"""Noticing that a model is going round in circles."""

import json
import posixpath
from collections.abc import Iterable

from pi_lsp.providers import ToolCall

LONGEST_CYCLE = 12


class LoopDetector:
    """A loop is one call made three times running, or a block of calls made twice running."""

    def __init__(self) -> None:
        self._calls: list[str] = []

    def is_looping(self, turn: Iterable[ToolCall]) -> bool:
        """Record one turn's calls, and say whether the history now ends in a loop."""
        # Calls made together have no order, so a reshuffled turn is the same turn.
        self._calls += sorted(map(_identity, turn))
        return any(self._ends_in_cycle(period) for period in range(1, LONGEST_CYCLE + 1))

    def _ends_in_cycle(self, period: int) -> bool:
        repeats = 3 if period == 1 else 2
        return self._calls[-period * repeats :] == self._calls[-period:] * repeats


def _identity(call: ToolCall) -> str:
    arguments = {name: value for name, value in call.arguments.items() if value is not None}
    if isinstance(path := arguments.get("path"), str):
        arguments["path"] = posixpath.normpath(path)
    return json.dumps([call.name, arguments], sort_keys=True)
