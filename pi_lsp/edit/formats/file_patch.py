"""What a patch format is, and what every format is read into."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from pi_lsp.edit.request import Pair
from pi_lsp.markdown import Fence, fence_opening


@dataclass(frozen=True)
class Label:
    """A path that stands near a block. With `row`, that line holds nothing else."""

    path: str
    row: int | None = None
    sure: bool = True
    """False for a word that is a path only if there is such a file."""


@dataclass(frozen=True)
class FilePatch:
    """One SEARCH/REPLACE block, or one file's part of a diff, on `rows` (from 0) of the patch."""

    rows: range
    path: str | None = None
    """As the format itself gives it. Failing that, `labels` may."""
    labels: tuple[Label, ...] = ()
    prose: str = ""
    """What the reply says above it, of it alone."""
    pairs: tuple[Pair, ...] = ()
    action: Literal["change", "create", "delete"] = "change"
    move_to: str | None = None
    splits: tuple[Pair, ...] = ()
    """Each way to read a block that holds more than its markers, the longest old text first."""
    problem: str | None = None
    """Why it cannot be read."""
    may_be_conflict: bool = False
    may_be_sample: bool = False
    """Prose may show such a thing without meaning it as an edit."""
    inference: str | None = None
    """What had to be inferred to read it."""
    warning: str | None = None


PartsRead = tuple[list[FilePatch], int]
"""What a format read, and the row at which to go on."""


class PatchFormat(NamedTuple):
    """One way to write a patch. `FORMATS` lists them."""

    name: str
    """As it completes "Give ..."."""
    markers: tuple[str, ...]
    """In lower case. Every patch of this format holds one of them."""
    first_characters: str
    """Its first line begins with one of these, after any margin."""
    read: Callable[[Sequence[str], int, bool], PartsRead | None]
    """Given the lines, a row and whether source code surrounds it: what begins there, if any."""
    wraps: Callable[[str, str], bool] = lambda above, below: False
    """Whether two lines are the format's own wrapping around its parts."""


def fence_of(line: str) -> Fence | None:
    """The fence on a line that holds nothing else. After `+ ` or `- `, one is a diff's content."""
    return fence_opening(line) if line.lstrip().startswith(("`", "~")) else None


def joined(lines: list[str]) -> str:
    return "".join(f"{line}\n" for line in lines)
