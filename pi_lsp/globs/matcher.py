"""The steps that a glob compiles to.

Each maps the set of positions reached so far in a path, held as the bits of an integer, to the next
set, so `*a*a*a*b` costs one pass. A backtracking regex can take years over such a glob, and RE2
cannot express `!(...)`.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

_BUDGET = 10_000  # turns of `!(...)`, `*(...)` and `+(...)`, which multiply when they are nested


class TooCostly(Exception):
    """Nested groups have used up the budget of steps for one path."""


class Subject:
    """A path prepared for matching. Bit `i` of a mask stands for the place before character `i`."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.masks: dict[str, int] = {}
        for index, char in enumerate(path):
            self.masks[char] = self.masks.get(char, 0) | 1 << index
        self.end = 1 << len(path)
        self.slashes = self.masks.get("/", 0)
        self.name_starts = self.slashes << 1 | 1
        self.in_names = (self.end - 1) & ~self.slashes
        self.reset_budget()

    def reset_budget(self) -> None:
        self._budget = _BUDGET

    def spend(self, amount: int) -> None:
        self._budget -= amount
        if self._budget < 0:
            raise TooCostly


Step = Callable[[Subject, int], int]


def in_turn(steps: Sequence[Step], subject: Subject, at: int) -> int:
    for step in steps:
        if not (at := step(subject, at)):
            break
    return at


def any_of(steps: Sequence[Step], subject: Subject, at: int) -> int:
    reached = 0
    for step in steps:
        reached |= step(subject, at)
    return reached


def nothing(subject: Subject, at: int) -> int:
    return at


def literal(word: str, subject: Subject, at: int) -> int:
    if word not in subject.path:
        return 0
    for char in word:
        at = (at & subject.masks[char]) << 1
    return at


def any_word(words: Sequence[str], subject: Subject, at: int) -> int:
    subject.spend(len(words) // 8)
    return any_of([partial(literal, word) for word in words if word in subject.path], subject, at)


def one_character(subject: Subject, at: int) -> int:
    return (at & subject.in_names) << 1


def one_of(allows: Callable[[bytes], object], subject: Subject, at: int) -> int:
    places = _each(at & subject.in_names)
    chars = {subject.path[place.bit_length() - 1] for place in places}
    subject.spend(len(chars))
    allowed = sum(subject.masks[char] for char in chars if allows(char.encode(errors="replace")))
    return (at & allowed) << 1


def star(subject: Subject, at: int) -> int:
    """`*`: the addition's carry takes each position through the rest of its name."""
    return ((at & subject.in_names) + subject.in_names) ^ subject.in_names | at


def anything(subject: Subject, at: int) -> int:
    """`**`: every position from the first one on."""
    return (subject.end << 1) - (at & -at) if at else 0


def below(subject: Subject, at: int) -> int:
    """A final `/**`: every position after a slash that has been reached."""
    return anything(subject, (at & subject.slashes) << 1)


def folders(subject: Subject, at: int) -> int:
    """`**/`: stay, or go to the start of any later name."""
    return at | anything(subject, at) & subject.name_starts


def repeat(step: Step, size: int, subject: Subject, at: int) -> int:
    """`+(...)`. Here and below, `size` is the group's length, and what a turn of it costs."""
    reached = 0
    while at:
        subject.spend(size)
        at = step(subject, at) & ~reached
        reached |= at
    return reached


def other_than(step: Step, size: int, subject: Subject, at: int) -> int:
    """`!(...)`: any part of a name that the group does not match."""
    reached = 0
    for place in _each(at):
        subject.spend(size)
        reached |= star(subject, place) & ~step(subject, place)
    return reached


def unless_ahead(step: Step, size: int, subject: Subject, at: int) -> int:
    """A negative lookahead: the positions from which `step` matches nothing."""
    subject.spend(size * at.bit_count())
    return sum(place for place in _each(at) if not step(subject, place))


def _each(places: int) -> Iterator[int]:
    while places:
        yield (lowest := places & -places)
        places ^= lowest
