"""A snippet's new imports, joined to a file's."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from pi_lsp.edit.inference.source import Change, ParsedCode, words_in
from pi_lsp.edit.normalise import margin, open_brackets
from pi_lsp.syntax import IMPORT_LINE, read_imports
from pi_lsp.text import shared_start

_LONGEST = 200
_ALSO_IMPORTS = re.compile(
    r"\s*(?:(?:pub(?:\(\w+\))? )?(?:use \w|mod \w+;)|using (?:static |\w+ = )|require_relative\b"
    r"|(?:const|let|var) \{$|export (?:type )?\{$|source \S+$|(?:alias|open) [A-Z])"
)
_PACKAGE = re.compile(r"(?:package|namespace) [\w.\\]+;?$|<\?php|['\"]use \w+['\"]|#pragma once")
_GO_LIST = re.compile(r"import\s*\($")
_LIST = re.compile(r"(?s)(from \S+ import\s*\(?|[^{]*\{)(.*?)(\s*\)\s*|\s*\}[^{}]*|)")


class ImportLines(NamedTuple):
    """An import on the rows from `first` up to `stop`. In Go, each line of a list is one."""

    first: int
    stop: int
    text: str
    listed: bool = False

    @property
    def key(self) -> str:
        """The same however it is wrapped, quoted or ended."""
        return re.sub(r"""^import\b|[\s,;()'"]""", "", self.text.strip())


def imports_in(source: ParsedCode) -> list[ImportLines]:
    """Those that stand outside every definition."""
    statements: list[ImportLines] = []
    members = (it for it in source.root.members if it.family != "scope")
    inside = [
        it for it in members if it.family != "value" or not any(_statements_at(source, it.start))
    ]
    starts = [0, *(definition.stop for definition in inside)]
    stops = [*(definition.start for definition in inside), len(source.lines)]
    for row, stop in zip(starts, stops, strict=True):
        while row < stop:
            read = list(_statements_at(source, row)) if source.keys[row] else []
            statements += read
            row = read[-1].stop if read else row + 1
    least = min((source.depth(it.first) for it in statements if not it.listed), default=0)
    return [it for it in statements if it.listed or source.depth(it.first) == least]


def import_rows(source: ParsedCode) -> set[int]:
    return {row for it in imports_in(source) for row in range(it.first, it.stop)}


def is_file_heading(line: str) -> bool:
    """Whether it only opens a list of imports, or names the file's package."""
    return bool(_GO_LIST.match(line.strip()) or _PACKAGE.match(line.strip()))


def join_imports(snippet: ParsedCode, file: ParsedCode) -> Iterator[Change]:
    """Each goes beside its neighbour in the snippet, or else among those most like it."""
    given = imports_in(snippet)
    present = imports_in(file) if given else []
    if present and not present[0].listed and file.depth(present[0].first):
        present = []  # they are all inside some block
    by_key = {statement.key: statement for statement in present}
    added: list[str] = []
    for n, statement in enumerate(given):
        if statement.key in by_key:
            continue
        lines = _dedented(snippet.lines[statement.first : statement.stop])
        names = _names(file, statement)
        kin = [it for it in present if names & _names(file, it)]
        if len(kin) == 1 and _supersedes(statement, kin[0], file):
            yield Change(kin[0].first, kin[0].stop, _in_style(lines, statement, kin[0], file))
            by_key[statement.key] = kin[0]
            continue
        if kin:
            lines = _without(lines, file, {name for it in kin for name in _names(file, it)})
        if lines and not present:
            added += _in_style(lines, statement, ImportLines(0, 0, ""), file)
        elif lines:
            above = [by_key[it.key] for it in given[:n] if it.key in by_key][-1:]
            below = [by_key[it.key] for it in given[n:] if it.key in by_key][:1]
            row, neighbour = _place(statement, present, above, below)
            yield Change(row, row, _in_style(lines, statement, neighbour, file))
    if added:
        yield _first_imports(file, added)


def _statements_at(source: ParsedCode, row: int) -> Iterator[ImportLines]:
    line = source.lines[row]
    if is_file_heading(line) and not _GO_LIST.match(line):
        return
    if not IMPORT_LINE.match(line) and not _ALSO_IMPORTS.match(line):
        return
    stop, text = row + 1, line
    while _is_open(text) and stop < min(len(source.lines), row + _LONGEST):
        text += "\n" + source.lines[stop]
        stop += 1
    if _GO_LIST.match(line):
        listed = (n for n in source.filled(range(row + 1, stop - 1)) if not source.is_comment(n))
        yield from (ImportLines(n, n + 1, source.lines[n], listed=True) for n in listed)
    elif not line.startswith(("const {", "let {", "var {")) or "require(" in text:
        yield ImportLines(row, stop, text)


def _is_open(text: str) -> bool:
    return open_brackets(text, "({") > 0 or text.endswith("\\")


def _names(file: ParsedCode, statement: ImportLines) -> set[tuple[str, str, str]]:
    return set(read_imports(file.language, statement.text)) if file.language else set()


def _supersedes(new: ImportLines, old: ImportLines, file: ParsedCode) -> bool:
    """Whether it imports more, or the same names no longer as types alone."""
    names, old_names = _names(file, new), _names(file, old)
    gains_values = "type" in words_in(old.text) - words_in(new.text)
    return old_names < names or (old_names == names and gains_values)


def _without(lines: list[str], file: ParsedCode, known: set[tuple[str, str, str]]) -> list[str]:
    """The statement without the names that the file imports already."""
    parts = _LIST.fullmatch("\n".join(lines))
    if _names(file, ImportLines(0, 0, "\n".join(lines))) <= known:
        return []
    if not parts or "{" in parts[2]:
        return lines
    head, items, tail = parts.groups()
    new = [
        item
        for item in items.split(",")
        if not _names(file, ImportLines(0, 0, f"{head} {item}{tail}")) <= known and item.strip()
    ]
    lead = items[: len(items) - len(items.lstrip())]
    return f"{head}{lead}{','.join(new).lstrip()}{tail}".split("\n")


def _place(
    statement: ImportLines,
    present: Sequence[ImportLines],
    above: Sequence[ImportLines],
    below: Sequence[ImportLines],
) -> tuple[int, ImportLines]:
    """The row for a new import, and the one that it will stand beside."""
    if above:
        return above[0].stop, above[0]
    if below:
        return below[0].first, below[0]
    text, texts = _sort_key(statement), [_sort_key(it) for it in present]
    likeness = [_likeness(text, other) for other in texts]
    group = [n for n, it in enumerate(likeness) if it == max(likeness)]
    steps = [texts[a] < texts[b] for a, b in pairwise(group) if _adjoin(present[a], present[b])]
    is_sorted = 4 * sum(steps) >= 3 * len(steps) and (bool(steps) or max(likeness) > 1)
    later = next((n for n in group if is_sorted and texts[n] > text), None)
    if later is None:
        return present[group[-1]].stop, present[group[-1]]
    return present[later].first, present[later]


def _sort_key(statement: ImportLines) -> str:
    """In Go and JavaScript, imports are sorted by their paths."""
    quoted = re.search(r"""["']([^"']+)["']""", statement.text)
    return quoted[1] if quoted else statement.text.strip().rstrip(";")


def _likeness(text: str, other: str) -> int:
    """How many words two imports begin with alike. Those without a dot are alike too."""
    words, others = (re.findall(r"\w+|[.<]", it) for it in (text, other))
    return shared_start(words, others) or int(("." in text) == ("." in other)) - 1


def _adjoin(above: ImportLines, below: ImportLines) -> bool:
    return above.stop == below.first


def _dedented(lines: Sequence[str]) -> list[str]:
    return [line.removeprefix(margin(lines[0])) for line in lines]


def _in_style(
    lines: list[str], new: ImportLines, neighbour: ImportLines, file: ParsedCode
) -> list[str]:
    """Indented as its neighbour is, and in Go listed or not as that is."""
    if neighbour.listed != new.listed:
        lines = [f"import {lines[0]}" if new.listed else lines[0].removeprefix("import ")]
    unit = file.unit_near(neighbour.first) if len(lines) > 1 else ""
    step = margin(lines[1]) if unit else ""
    if step:
        lines = [margin(line).replace(step, unit) + line.lstrip() for line in lines]
    return [margin(neighbour.text) + line for line in lines]


def _first_imports(file: ParsedCode, lines: list[str]) -> Change:
    """Below the file's opening comment, docstring and package line."""
    row = 0
    limit = min((it.first for it in file.root.members), default=len(file.lines))
    quote = ""
    for n in file.filled(range(limit)):
        line = file.lines[n].strip()
        opens = "" if quote else next((it for it in ('"""', "'''") if line.startswith(it)), "")
        if not (quote or opens or file.is_comment(n) or is_file_heading(line)):
            break
        quote = "" if line.removeprefix(opens).endswith(quote or opens) else quote or opens
        row = n + 1
    if row:
        return Change(
            row, row, ["", *lines] if not "".join(file.keys[row : row + 1]) else ["", *lines, ""]
        )
    is_python = file.language_name == "python"
    before_definition = is_python and limit == 0 and file.root.members[0].family != "value"
    return Change(0, 0, [*lines, "", ""] if before_definition else [*lines, ""])
