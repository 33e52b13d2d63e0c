"""The lines of one hunk: where they end, since their counts may be wrong, and what they ask."""

import re
from collections.abc import Sequence

from pi_lsp.edit.formats.file_patch import joined
from pi_lsp.edit.request import Pair

_BULLET = re.compile(r"[-+] [^\s*]|- \*\*")
_MARKED_CONTEXT = re.compile(r" (?:\t|(?:  )*\S)")


def counted_length(lines: Sequence[str], old: int, new: int) -> int | None:
    """How many of `lines` make up those counts, if any number does."""
    for n, line in enumerate(lines, 1):
        mark = line[:1] or " "
        old, new = old - (mark in " -"), new - (mark in " +")
        if mark not in " +-\\" or old < 0 or new < 0:
            return None
        if old == new == 0:
            return n + (n < len(lines) and lines[n].startswith("\\ "))
    return None


def hunk_length(lines: Sequence[str], counted: int | None, in_source: bool) -> int:
    """How many of `lines` are the hunk's. Prose follows it or, with `in_source`, a file's code."""
    end = _after_last_change(lines, counted, in_source)
    for n in range(end, len(lines)):
        line = lines[n]
        if not line.strip():
            if counted and not line:
                break
        elif line.startswith("\\ ") or (
            _MARKED_CONTEXT.match(line) if in_source else line.startswith((" ", "\t"))
        ):
            end = n + 1
        else:
            break
    return end


def _after_last_change(lines: Sequence[str], counted: int | None, in_source: bool) -> int:
    """A context line may have lost its space, so an unmarked line ends nothing by itself."""
    end, after_gap, after_text = counted or 0, bool(counted), bool(counted)
    # Some models put a space after every sign, and then a removal looks like a list item.
    spaced = _BULLET.match(next((line for line in lines if line.startswith(("+", "-"))), ""))
    for n in range(end, len(lines)):
        line = lines[n]
        doubts_item = after_text or (
            line.startswith("-") and (after_gap or in_source) and not spaced
        )
        if not line.startswith(("+", "-")):
            unmarked = line[:1] not in ("", " ", "\\")
            if unmarked and counted:
                break
            after_gap, after_text = after_gap or not line, after_text or (unmarked and end > 0)
        elif (doubts_item and _BULLET.match(line)) or (after_text and line.startswith("--")):
            after_text = True
        else:
            end, after_gap, after_text = n + 1, False, False
    return end


def through_last_change(lines: Sequence[str]) -> int:
    """For lines inside a fence, where there is no prose. A mail's signature is no change."""
    changes = (n for n, line in enumerate(lines, 1) if has_changes([line]) and line.strip("- "))
    return max(changes, default=0)


def is_plain_change(line: str) -> bool:
    """Whether it is a change that prose would not hold: no list item, rule or option."""
    return has_changes([line]) and not _BULLET.match(line) and not re.match(r"--\S|-+$", line)


def has_changes(lines: Sequence[str]) -> bool:
    return any(line.startswith(("+", "-")) for line in lines)


def hunk_pair(lines: Sequence[str]) -> Pair:
    old: list[str] = []
    new: list[str] = []
    unended, mark = set(), " "
    for line in lines:
        if line.startswith("\\ "):
            unended.add(mark)
            continue
        mark, text = (line[0], line[1:]) if line.startswith((" ", "+", "-")) else (" ", line)
        if mark != "+":
            old.append(text)
        if mark != "-":
            new.append(text)
    final_newline = False if "+" in unended else True if "-" in unended else None
    return Pair(joined(old), joined(new), whole_lines=True, hunk=True, final_newline=final_newline)
