"""The `*** Begin Patch` format."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from pi_lsp.edit.formats.file_patch import FilePatch, PartsRead, PatchFormat, joined
from pi_lsp.edit.formats.hunks import has_changes, hunk_pair
from pi_lsp.edit.normalise import margin
from pi_lsp.edit.request import Pair

_BEGIN = re.compile(r"\s*\*\*\* ?Begin Patch\b", re.IGNORECASE)
_END = re.compile(r"\s*\*\*\* ?End Patch\b", re.IGNORECASE)
_FILE = re.compile(r"\*\*\* ?(Update|Add|Delete) File:(.*)", re.IGNORECASE)
_MOVE = re.compile(r"\*\*\* ?Move to:(.*)", re.IGNORECASE)
_END_OF_FILE = re.compile(r"\*\*\* ?End of File", re.IGNORECASE)
_NUMBERS = re.compile(r"^[-+\d,. ]*@@")


def _read(lines: Sequence[str], start: int, in_source: bool) -> PartsRead | None:
    if not _BEGIN.match(lines[start]):
        return None
    indent, stop = margin(lines[start]), start + 1
    body = []
    while stop < len(lines) and not _is_edge(line := lines[stop].removeprefix(indent)):
        body.append(line)
        stop += 1
    heads = [n for n, line in enumerate(body) if _FILE.match(line)]
    if stop == len(lines) or not _END.match(lines[stop]):
        problem = "The patch has no *** End Patch line, so it may be cut short. Complete it."
        return (
            ([FilePatch(range(start, start + 1), problem=problem)], stop)
            if heads
            else ([], start + 1)
        )
    if not heads or any(line.strip() for line in body[: heads[0]]):
        problem = "A patch begins with *** Update File:, *** Add File: or *** Delete File:."
        return [FilePatch(range(start, stop + 1), problem=problem)], stop + 1
    return [
        _read_file(body[head:end], range(start + 1 + head, start + 1 + end))
        for head, end in zip(heads, [*heads[1:], len(body)], strict=True)
    ], stop + 1


def _is_edge(line: str) -> bool:
    return line.startswith("*") and bool(_BEGIN.match(line) or _END.match(line))


def _read_file(lines: list[str], rows: range) -> FilePatch:
    verb, _, name = lines[0].partition(":")
    part, body = FilePatch(rows, name.strip()), _trimmed(lines[1:])
    if "delete" in verb.lower():
        return replace(part, action="delete")
    if "add" in verb.lower():
        text = [line for line in body if not _END_OF_FILE.match(line) and line.strip() != "@@"]
        if not all(line.startswith("+") or not line for line in text):
            return replace(part, problem="Each line of an added file must begin with +.")
        return replace(part, action="create", pairs=(Pair("", joined([t[1:] for t in text])),))
    if body and (move := _MOVE.match(body[0])):
        part, body = replace(part, move_to=move[1].strip()), body[1:]
    part = replace(part, pairs=tuple(_read_hunks(body)))
    return part if part.pairs or part.move_to else replace(part, problem="It changes no line.")


def _read_hunks(body: list[str]) -> Iterator[Pair]:
    below: list[str] = []
    lines: list[str] = []
    for line in [*body, "@@"]:
        at_end = _END_OF_FILE.match(line) is not None
        if not at_end and not line.startswith("@@"):
            lines.append(line)
            continue
        if has_changes(lines):
            pair = hunk_pair(_trimmed(lines))
            yield replace(pair, below=tuple(below), at_end=at_end or not (pair.old or below))
        if _trimmed(lines):
            below = []
        lines = []
        if not at_end and (heading := _NUMBERS.sub("", line[2:]).removesuffix("@@").strip()):
            below.append(heading)


def _trimmed(lines: list[str]) -> list[str]:
    filled = [n for n, line in enumerate(lines) if line]
    return lines[filled[0] : filled[-1] + 1] if filled else []


def _wraps(above: str, below: str) -> bool:
    return bool(_BEGIN.match(above) and _END.match(below))


ENVELOPE = PatchFormat("a *** Begin Patch envelope", ("begin patch",), "*", _read, _wraps)
