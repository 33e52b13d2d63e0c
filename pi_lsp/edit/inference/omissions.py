"""Where a snippet leaves the file's lines out: by a placeholder, or by what may be one."""

import re
from collections.abc import Sequence
from itertools import pairwise

from pi_lsp.edit.formats import is_ellipsis, is_placeholder
from pi_lsp.edit.indent import scan
from pi_lsp.edit.inference.source import KEEP_OR_DROP, Change, ParsedCode, words_in, words_of
from pi_lsp.edit.normalise import depth_of
from pi_lsp.errors import Refusal
from pi_lsp.text import differences, shorten

_FEW_LINES = 4
_FEW_WORDS = 6
_HINTS_OMISSION = re.compile(
    r"(?:^|\s)(?:#|//|/\*|--|<!--).{0,200}?(?:\.\.\.|…|\b(?:existing|unchanged|unmodified|omitted"
    r"|the rest|rest of|same as|the same|as before|as is|as above|goes here|your \w+ (?:\w+ )?here"
    r"|original|remaining|previous|etc|snip)\b)|[({\[]\s*(?:\.\.\.|…)\s*[)}\]]"
    r"|(?:\.\.\.|…)\s*\"{3}|^\s*\*\s*(?:\.\.\.|…)",
    re.IGNORECASE,
)
_ENDS_HEADER = re.compile(r":(?:#.*)?$|\"{3}$|'{3}$")
_DOTS_FOR_DOCSTRING = re.compile(r"\s*(?:\"{3}|'{3}) ?(?:\.\.\.|…) ?(?:\"{3}|'{3})\s*")


def placeholder_rows(lines: Sequence[str], file: ParsedCode) -> frozenset[int]:
    """Not those that the file has too, beside the same line, nor Python's own `...`."""
    suspects = {
        n
        for n, line in enumerate(lines)
        if is_ellipsis(line) or is_placeholder(line) or _DOTS_FOR_DOCSTRING.fullmatch(line)
    }
    if not suspects:
        return frozenset()
    snippet = ParsedCode(file.path, ["", *lines, ""], file.outliner)
    keys, rows = snippet.keys, [0, *snippet.rows, len(lines) + 1]
    is_in_file = not file.key_set.isdisjoint(keys[n + 1] for n in suspects)
    neighbours = set(pairwise(filter(None, file.keys))) if is_in_file else set()
    syntax = scan(file.language_name, snippet.lines)
    has_doctest = any(key.startswith(">>>") for key in keys)

    def is_code(above: int, row: int, below: int) -> bool:
        if not neighbours.isdisjoint([(keys[above], keys[row]), (keys[row], keys[below])]):
            return True
        if keys[row].startswith(("///", "//!", "*")) and keys[above][:1] == keys[row][:1]:
            return True  # it is in an example, inside a comment
        if not is_ellipsis(keys[row]):
            return False
        if syntax[row].quote:  # they may cut a docstring short, or be part of an example in it
            return has_doctest or not (syntax[row].is_prose and keys[below] in ('"""', "'''"))
        is_alone = keys[above].endswith(("(", "[")) and keys[below].startswith((")", "]"))
        ends_block = depth_of(snippet.lines[below]) < depth_of(snippet.lines[row])
        is_body = ends_block and _ENDS_HEADER.search(keys[above]) is not None
        return file.language_name == "python" and (is_alone or is_body)

    triples = zip(rows, rows[1:], rows[2:], strict=False)
    return frozenset(it[1] - 1 for it in triples if it[1] - 1 in suspects and not is_code(*it))


def check_omits_nothing(change: Change, file: ParsedCode) -> None:
    """A placeholder in unusual words, or inside a line, must not delete what it stands for."""
    rows = file.filled(range(change.first, change.stop))
    new = ParsedCode(file.path, [line for line in change.lines if line.strip()], file.outliner)
    for first, stop, start, end in differences([file.keys[row] for row in rows], new.keys):
        if stop - first <= end - start or end - start > _FEW_LINES:
            continue
        dropped = [file.lines[row] for row in rows[first:stop]]
        known = words_of(dropped)
        # A line that is mostly made of the dropped ones' words only rewraps or rewrites them.
        own = [n for n in range(start, end) if not _is_made_of(new.lines[n], known)]
        hints = [new.lines[n] for n in own if _HINTS_OMISSION.search(new.lines[n])]
        # One new comment in the place of much code is likely to be a summary of it.
        is_code = not any(map(file.is_comment, (rows[first], rows[stop - 1])))
        if end - start == 1 and is_code and len(dropped) > _FEW_LINES:
            hints += [new.lines[n] for n in own if new.is_comment(n)]
        if hints:
            raise Refusal(
                f"`{shorten(hints[0].strip(), 60)}` may stand for lines of {file.path} that it"
                f" would replace. {KEEP_OR_DROP}"
            )


def _is_made_of(line: str, known: frozenset[str]) -> bool:
    words = words_in(line)
    return len(words) > _FEW_WORDS and len(words - known) <= len(words) // 5
