"""The parts of a planner's reply: its findings, its questions and its "Plan:" list.

Models write looser Markdown than people do, so steps are followed by their numbers.
"""

import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import cast

from pi_lsp.markdown import fence_opening
from pi_lsp.plans.document.items import ListItem, Prose, indent_of, literal_lines, read_blocks
from pi_lsp.plans.document.plan import PlanQuestion
from pi_lsp.text import File, RelPath

_PLAN_HEADING = re.compile(r"(?:[\w-]{1,30} ){0,2}plan|plan ?:.*|.*\bplan\b[^:]{0,80}:", re.I)
_PLAIN_HEADING = re.compile("plan:?", re.I)
_FIRST_STEP_INLINE = re.compile(r"^(\**plan\**:\**) +(?=1[.)] )", re.I | re.M)
_QUESTIONS_HEADING = re.compile(r"(?:open |clarifying )?questions:?", re.I)
_STEP = re.compile(
    r"\s*(?:#+\s+|[-*]\s+(?:\[ \]\s+)?)?(?P<bold>\*\*|)(?:step\s+)?(?P<number>[0-9]{1,4})"
    r"(?:[.):](?![0-9])|\s[-–—]\s)(?P<closed>\*\*|)\s*(?:\[[ xX]\]\s+)?(?P<text>\S.*)",
    re.I,
)
_BULLET = re.compile(r"[-*+]\s")
_HEADING_CHARS = 300
_NAME = RelPath("reply")


@dataclass(frozen=True)
class PlannerReply:
    """What a planner's text holds."""

    findings: str
    questions: Sequence[PlanQuestion]
    steps: Sequence[str]
    """Each step's first line, then its details."""


def read_reply(text: str) -> PlannerReply:
    """The last "Plan:" list counts. One inside a code block counts only if there is no other."""
    file = File(_NAME, _FIRST_STEP_INLINE.sub(r"\1\n", text))
    lines = [file.lines.text(line + 1) for line in range(len(file.lines))]
    literal = {line - 1 for line in literal_lines(file)}
    headings = [at for at, line in enumerate(lines) if _is_plan_heading(line)]
    for at in sorted(headings, key=lambda at: (at not in literal, _is_plain(lines[at]), at))[::-1]:
        steps, end = _steps_from(lines, at, literal)
        if steps:
            return _reply(lines[:at] + lines[end:], steps)
    bullets, rest = _list_below(lines, _PLAIN_HEADING)
    return _reply(rest, [_with_details(b.text, lines[b.line : b.last_line]) for b in bullets])


def _bare(line: str) -> str:
    return line.replace("*", "").strip("#_ \t")


def _is_plain(heading: str) -> bool:
    """The word alone outranks the likes of "Test plan:" further down."""
    return bool(_PLAIN_HEADING.fullmatch(_bare(heading)))


def _is_plan_heading(line: str) -> bool:
    return not _STEP.match(line) and bool(_PLAN_HEADING.fullmatch(_bare(line)[-_HEADING_CHARS:]))


def _steps_from(lines: list[str], heading: int, literal: set[int]) -> tuple[list[str], int]:
    """The steps below a heading, and the line after the last of them."""
    fenced = heading in literal
    starts: list[tuple[int, re.Match[str]]] = []
    interrupted = False
    for at in range(heading + 1, len(lines)):
        line = lines[at]
        if (fenced and fence_opening(line)) or (not starts and _is_plan_heading(line)):
            break
        match = _STEP.match(line) if fenced or at not in literal else None
        if starts and indent_of(line) > indent_of(starts[0][1].string) + 1:
            continue
        if match:
            if interrupted and int(match["number"]) <= int(starts[-1][1]["number"]):
                break
            starts.append((at, match))
            interrupted = False
        elif starts and line.strip() and at not in literal and not _BULLET.match(line):
            interrupted = True
    if not starts:
        return [], heading
    end = _end_of_last(lines, starts[-1][0], set() if fenced else literal)
    ends = [at for at, _ in starts[1:]] + [end]
    return [
        _step_text(match, lines[at + 1 : until])
        for (at, match), until in zip(starts, ends, strict=True)
    ], end


def _end_of_last(lines: list[str], start: int, literal: set[int]) -> int:
    """The last step ends at the first prose that is not indented beneath it."""
    for at in range(start + 1, len(lines)):
        line = lines[at]
        beneath = indent_of(line) > indent_of(lines[start]) or _BULLET.match(line)
        if line.strip() and not beneath and at not in literal:
            return at
    return len(lines)


def _step_text(match: re.Match[str], details: list[str]) -> str:
    opening = "" if match["closed"] else match["bold"]
    return _with_details(opening + match["text"], details)


def _with_details(first: str, details: list[str]) -> str:
    return "\n".join([first, textwrap.dedent("\n".join(details))]).rstrip()


def _list_below(lines: list[str], heading: re.Pattern[str]) -> tuple[list[ListItem], list[str]]:
    """The items directly below the first such heading, and the lines without either."""
    blocks = read_blocks(File(_NAME, "\n".join(lines)))
    for position, block in enumerate(blocks):
        if isinstance(block, Prose) and heading.fullmatch(_bare(block.text)):
            below = takewhile(lambda other: isinstance(other, ListItem), blocks[position + 1 :])
            items = cast(list[ListItem], list(below))
            end = items[-1].last_line if items else block.line
            return items, lines[: block.line - 1] + lines[end:]
    return [], lines


def _reply(lines: list[str], steps: list[str]) -> PlannerReply:
    items, rest = _list_below(lines, _QUESTIONS_HEADING)
    questions = [
        PlanQuestion(item.text.strip("*"), [option.text for option in item.children])
        for item in items
        if "?" in item.text
    ]
    return PlannerReply("\n".join(rest if questions else lines), questions, steps)
