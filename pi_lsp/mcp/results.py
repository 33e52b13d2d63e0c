"""A result as an agent gets it: masked, and cut to a size that every client passes on whole."""

import json
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any

from mcp import types

from pi_lsp import limits
from pi_lsp.commands import AnyCommand, Result, to_json
from pi_lsp.providers import mask
from pi_lsp.text import shared_start
from pi_lsp.workspace import replace_file, state_folder

_FORM_CHARS = limits.TOOL_OUTPUT_CHARS * 45 // 100
"""The room for each of the two forms, text and JSON. The rest is for the note of what was cut."""
_CHARS_PER_ITEM = 100
"""Texts and lists shrink together: where a text may have 5,000 characters, a list has 50 items."""
_DIFF_LINE_CHARS = 400
_CUTS_NAMED = 5


def tool_result(
    root: Path, command: AnyCommand, result: Result, keys: tuple[str, ...]
) -> types.CallToolResult:
    """Both forms, each enough by itself, since some clients show their model only one."""
    whole_text = mask(command.to_markdown(result), keys)
    text, fields = whole_text, _masked(to_json(result), keys)
    if _size(text) + _size(fields) > 2 * _FORM_CHARS:
        fields, cuts = _fit_fields(fields)
        note = _note(cuts, _keep_whole(root, command, whole_text))
        fields["warnings"] = [*fields["warnings"], note]
        body = mask(command.to_markdown(replace(result, warnings=())), keys)
        warnings = "".join(f"\n\n> Warning: {warning}" for warning in fields["warnings"])
        text = _fit_text(body, _FORM_CHARS - _size(warnings)) + warnings
    return types.CallToolResult(content=[types.TextContent(text=text)], structured_content=fields)


def tool_error(message: str, keys: tuple[str, ...]) -> types.CallToolResult:
    text = mask(message, keys)
    if _size(text) > 2 * _FORM_CHARS:
        text = f"{_fit_text(text, _FORM_CHARS)}\n[Cut from {len(text):,} characters.]"
    return types.CallToolResult(content=[types.TextContent(text=text)], is_error=True)


def _masked(value: Any, keys: tuple[str, ...]) -> Any:
    """An agent sends what it reads to a model. The SDK also cannot send a lone surrogate."""
    if isinstance(value, dict):
        return {key: _masked(item, keys) for key, item in value.items()}
    if isinstance(value, list):
        return [_masked(item, keys) for item in value]
    return mask(value, keys) if isinstance(value, str) else value


def _size(value: object) -> int:
    return len(json.dumps(value, ensure_ascii=False))


def _fit_text(text: str, room: int) -> str:
    if "\n+++ " in text:
        text = _with_short_lines(text)
    longest = bisect_right(range(1, room), room, key=lambda chars: _size(text[:chars]))
    return _start_of(text, longest)


def _fit_fields(fields: dict[str, Any]) -> tuple[dict[str, Any], list[str]]:
    """As much of each text and list as fits, and a phrase for each cut."""
    cuts: list[str] = []
    fields = _with_short_diffs(fields, cuts)
    longest = bisect_right(
        range(1, _FORM_CHARS), _FORM_CHARS, key=lambda chars: _size(_cut(fields, "", chars, []))
    )
    return _cut(fields, "", longest, cuts), cuts


def _cut(value: Any, name: str, chars: int, cuts: list[str]) -> Any:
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
    """Of a minified file's line, only the stretch where the old one and the new one part."""
    lines = diff.split("\n")
    changed = [at for at, line in enumerate(lines) if line.startswith(("-", "+"))]
    parting: dict[int, int] = {}
    for old, new in pairwise(changed):
        if (lines[old][0], lines[new][0]) == ("-", "+"):
            parting[old] = parting[new] = shared_start(lines[old][1:], lines[new][1:])
    return "\n".join(_around(line, parting.get(at, 0)) for at, line in enumerate(lines))


def _around(line: str, column: int) -> str:
    if len(line) <= _DIFF_LINE_CHARS:
        return line
    start = max(column - _DIFF_LINE_CHARS // 4, 1)
    end = start + _DIFF_LINE_CHARS // 2
    before, after = "…" if start > 1 else "", "…" if end < len(line) else ""
    return line[0] + before + line[start:end] + after


def _keep_whole(root: Path, command: AnyCommand, text: str) -> Path | None:
    """Saves the uncut text, in place of this tool's last one. None if that cannot be done."""
    location = state_folder(root) / "results" / f"{'_'.join(command.words)}.md"
    try:
        location.parent.mkdir(0o700, parents=True, exist_ok=True)
        replace_file(location, text.encode())
    except OSError:
        return None
    return location


def _note(cuts: Sequence[str], whole: Path | None) -> str:
    named = [cut[:200] for cut in cuts[:_CUTS_NAMED]] or ["the text form stops early"]
    if len(cuts) > _CUTS_NAMED:
        named.append(f"and {len(cuts) - _CUTS_NAMED:,} more")
    rest = f"Ask for less at a time, or read all of it in {whole}" if whole else "Ask for less"
    return f"This was cut to {limits.TOOL_OUTPUT_CHARS:,} characters: {'; '.join(named)}. {rest}."
