"""What models and paid services have consumed."""

from __future__ import annotations

from dataclasses import dataclass

from pi_lsp.text import counted


@dataclass(frozen=True)
class Usage:
    """Totals, except `context_tokens`, which is the size of the latest conversation."""

    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0
    context_tokens: int = 0
    cost: float = 0.0
    turns: int = 0
    tool_calls: int = 0

    def __str__(self) -> str:
        return (
            f"{counted(self.turns, 'turn')},"
            f" {counted(self.tool_calls, 'tool call')},"
            f" {self.input_tokens:,} tokens in"
            f" ({self.cached_tokens:,} cached), {self.output_tokens:,} out, ${self.cost:.4f}"
        )

    def __add__(self, later: Usage) -> Usage:
        return Usage(
            self.input_tokens + later.input_tokens,
            self.output_tokens + later.output_tokens,
            self.cached_tokens + later.cached_tokens,
            later.context_tokens or self.context_tokens,
            self.cost + later.cost,
            self.turns + later.turns,
            self.tool_calls + later.tool_calls,
        )


class Meter:
    """A running total that also feeds its parent, so a failed or cancelled run still counts."""

    def __init__(self, parent: Meter | None = None) -> None:
        self._parent = parent
        self.total = Usage()

    def add(self, usage: Usage) -> None:
        self.total += usage
        if self._parent is not None:
            self._parent.add(usage)

    def spent(self) -> Usage | None:
        """The total as a result shows it: None when nothing ran."""
        return None if self.total == Usage() else self.total
