"""Steps and questions as results show them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

Phase = Literal["step", "test", "code"]
"""A whole step, or one half of a step that is run test-first."""


@dataclass(frozen=True)
class Step:
    """`test_written` holds between the two halves of a step that is run test-first."""

    id: int
    text: str
    done: bool
    line: int
    test_written: bool


@dataclass(frozen=True)
class Question:
    """An open question has no options."""

    text: str
    options: Sequence[str] = ()


@dataclass(frozen=True)
class PlanQuestion(Question):
    """A question that is in a plan, or on its way there."""

    answer: str | None = None
    line: int = 0
