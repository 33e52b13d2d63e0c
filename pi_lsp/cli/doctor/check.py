"""One line of the doctor's report."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Diagnosis:
    """A note is something optional that is off. A refusal's message already holds its cure."""

    topic: str
    state: Literal["ok", "note", "problem"]
    message: str
    cure: str | None = None
