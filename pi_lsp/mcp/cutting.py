"""Cutting a result's text and fields to a size."""

import json
from bisect import bisect_right
from itertools import pairwise
from typing import Any

from pi_lsp.text import shared_start

_CHARS_PER_ITEM = 100
"""Texts and lists shrink together: where a text may have 5,000 characters, a list has 50 items."""
_DIFF_LINE_CHARS = 400


def json_size(value: object) -> int:
    return len(json.dumps(value, ensure_ascii=False))


def fit_text(text: str, room: int) -> str:
    """As much of the start as takes `room` characters in JSON."""
    if "\n+++ " in text:  # a diff
        text = _with_short_lines(text)
    longest = bisect_right(range(1, room), room, key=lambda chars: json_size(text[:chars]))
    return _start_of(text, longest)


def fit_fields(fields: dict[str, Any], room: int) -> tuple[dict[str, Any], list[str]]:
    """As much of each text and list as fits, and a phrase for each cut."""
    cuts: list[str] = []
    fields = _with_short_diffs(fields, cuts)
    longest = bisect_right(
        range(1, room), room, key=lambda chars: json_size(_cut(fields, "", chars, []))
    )
    return _cut(fields, "", longest, cuts), cuts


def _cut(value: Any, name: str, chars: int, cuts: list[str]) -> Any:
    """`value` with no text longer than `chars`. Each cut is added to `cuts`."""
    if isinstance(value, dict):
        return {
            key: _cut(item, f"{name}.{key}".lstrip("."), chars, cuts) for key, item in value.items()
        }
    if isinstance(value, list):
        kept = value[: max(chars // _CHARS_PER_ITEM, 1)]
        if len(kept) < len(value):
            cuts.append(f"`{name}` has {len(kept):,} of {len(value):,} items")
        return [_cut(item, f"{name}[{at}]", chars, cuts) for at, item in enumerate(kept)]
    if isinstance(value, str) and len(value) > chars:
        start = _start_of(value, chars)
        cuts.append(f"`{name}` has {len(start):,} of {len(value):,} characters")
        return start
    return value


def _start_of(text: str, chars: int) -> str:
    """At most `chars` characters, in whole lines unless that would lose most of them."""
    if len(text) <= chars:
        return text
    end = text.rfind("\n", 0, chars)
    return text[: end + 1 if end > chars // 2 else chars]


def _with_short_diffs(value: Any, cuts: list[str]) -> Any:
    if isinstance(value, list):
        return [_with_short_diffs(item, cuts) for item in value]
    if not isinstance(value, dict):
        return value
    if "diff" not in value:
        return {key: _with_short_diffs(item, cuts) for key, item in value.items()}
    diff = _with_short_lines(value["diff"])
    if diff != value["diff"]:
        cuts.append(f"the long lines of {value['path']} show only what is near the change")
    return value | {"diff": diff}


def _with_short_lines(diff: str) -> str:
    """Cuts each long line, such as a minified file's, to the text around its first change."""
    lines = diff.split("\n")
    changed = [at for at, line in enumerate(lines) if line.startswith(("-", "+"))]
    first_change: dict[int, int] = {}
    for old, new in pairwise(changed):
        if (lines[old][0], lines[new][0]) == ("-", "+"):
            first_change[old] = first_change[new] = shared_start(lines[old][1:], lines[new][1:])
    return "\n".join(_around(line, first_change.get(at, 0)) for at, line in enumerate(lines))


def _around(line: str, column: int) -> str:
    if len(line) <= _DIFF_LINE_CHARS:
        return line
    start = max(column - _DIFF_LINE_CHARS // 4, 1)
    end = start + _DIFF_LINE_CHARS // 2
    before, after = "…" if start > 1 else "", "…" if end < len(line) else ""
    return line[0] + before + line[start:end] + after
