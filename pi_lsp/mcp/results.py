"""A result as an agent gets it: masked, lean, and of a size that every client passes on."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from mcp import types

from pi_lsp import limits
from pi_lsp.commands import AnyCommand, Result, to_json
from pi_lsp.mcp.cutting import fit_fields, fit_text, json_size
from pi_lsp.providers import mask
from pi_lsp.text import shorten
from pi_lsp.workspace import replace_file, state_folder

_FORM_CHARS = limits.TOOL_OUTPUT_CHARS * 45 // 100
"""The room for each of the two forms, text and JSON. The rest is for the note of what was cut."""
_CUTS_NAMED = 5
_ECHO_CHARS = 200


def tool_result(
    root: Path, command: AnyCommand, result: Result, keys: tuple[str, ...]
) -> types.CallToolResult:
    """Both forms, each enough by itself, since some clients show their model only one."""
    whole_text = mask(command.to_markdown(result), keys)
    text, fields = whole_text, _without_echo(_masked(to_json(result), keys))
    if json_size(text) + json_size(fields) > 2 * _FORM_CHARS:
        fields, cuts = fit_fields(fields, _FORM_CHARS)
        note = _note(cuts, _keep_whole(root, command, whole_text))
        fields["warnings"] = [*fields["warnings"], note]
        body = mask(command.to_markdown(replace(result, warnings=())), keys)
        warnings = "".join(f"\n\n> Warning: {warning}" for warning in fields["warnings"])
        text = fit_text(body, _FORM_CHARS - json_size(warnings)) + warnings
    return types.CallToolResult(content=[types.TextContent(text=text)], structured_content=fields)


def tool_error(message: str, keys: tuple[str, ...]) -> types.CallToolResult:
    text = mask(message, keys)
    if json_size(text) > 2 * _FORM_CHARS:
        text = f"{fit_text(text, _FORM_CHARS)}\n[Cut from {len(text):,} characters.]"
    return types.CallToolResult(content=[types.TextContent(text=text)], is_error=True)


def _without_echo(fields: dict[str, Any]) -> dict[str, Any]:
    """A long paste does not come back whole as the `query`."""
    is_long = len(fields.get("query", "")) > limits.QUERY_CHARS
    return fields | {"query": shorten(fields["query"], _ECHO_CHARS)} if is_long else fields


def _masked(value: Any, keys: tuple[str, ...]) -> Any:
    """Hides keys and tokens in each text, and mends lone surrogates, which the SDK cannot send."""
    if isinstance(value, dict):
        return {key: _masked(item, keys) for key, item in value.items()}
    if isinstance(value, list):
        return [_masked(item, keys) for item in value]
    return mask(value, keys) if isinstance(value, str) else value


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
    rest = f"All of it is in {whole}" if whole else "Ask for less"
    limit = limits.TOOL_OUTPUT_CHARS
    return f"This is cut to fit {limit:,} characters: {'; '.join(named)}. {rest}."
