"""The comment that silences a rule: `pi-lsp: ignore NAME`, after the code or on the line above."""

import re
from collections.abc import Sequence

MARK = "pi-lsp:"
COMMENT = re.compile(rf"{MARK} *+ignore ++([\w./-]++(?: *+, *+[\w./-]++)*+)", re.IGNORECASE)
OPENERS = '#/*-;%<!("{ \t'


def tag(rule: str) -> str:
    """The rule's name as the comment spells it. No file name can break out of the comment."""
    return re.sub(r"[^\w./-]+", "-", rule).lower()


def silenced_lines(lines: Sequence[str]) -> dict[int, set[str]]:
    """For each line that has any, the tags of the rules that are silenced on it."""
    silenced: dict[int, set[str]] = {}
    from_above: set[str] = set()
    for number, line in enumerate(lines, 1):
        comment = COMMENT.search(line) if MARK in line else None
        if comment or from_above:
            own = re.findall(r"[^ ,]+", comment[1].lower()) if comment else ()
            silenced[number] = tags = {*from_above, *own}
            from_above = tags if comment and not line[: comment.start()].strip(OPENERS) else set()
    return silenced
