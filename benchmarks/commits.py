"""Real commits, written as a chat model would write them: definitions, lazy, or the whole file.

A commit's change is the first source file that it modifies. Each reply has one slip of indentation.
"""

import random
import re
import subprocess
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property
from pathlib import Path

from pi_lsp.edit.indent import IndentStyle
from pi_lsp.index import Symbol, outline_of
from pi_lsp.markdown import fenced
from pi_lsp.syntax import IMPORT_LINE, language_of
from pi_lsp.text import shared_ends

MOST_BYTES = 200_000
MOST_CHANGED_LINES = 150
CONTEXTS = (1, 2, 2, 3, 3, 3)
SUFFIXES = (".py", ".ts", ".js", ".go", ".rs", ".java", ".c", ".rb", ".lua")
WORDINGS = (
    "... existing code ...",
    "...",
    "... rest of the code ...",
    "rest of the file remains the same",
    "... (unchanged)",
    "existing code",
)

_GO_IMPORT = re.compile(r'\t(?:\w+ )?"[\w./-]+"$')


@dataclass(frozen=True)
class Commit:
    """One file of a commit, before and after."""

    id: str
    path: str
    before: str
    after: str

    @cached_property
    def old(self) -> list[str]:
        return self.before.split("\n")[:-1]

    @cached_property
    def new(self) -> list[str]:
        return self.after.split("\n")[:-1]

    @cached_property
    def hunks(self) -> list[tuple[range, range]]:
        """The rows that differ, before and after. The diff is not the one that pi-lsp uses."""
        top, bottom = shared_ends(self.old, self.new)
        old, new = self.old[top : len(self.old) - bottom], self.new[top : len(self.new) - bottom]
        return [
            (range(top + i1, top + i2), range(top + j1, top + j2))
            for tag, i1, i2, j1, j2 in SequenceMatcher(None, old, new, len(new) > 400).get_opcodes()
            if tag != "equal"
        ]

    @property
    def is_small(self) -> bool:
        return sum(len(old) + len(new) for old, new in self.hunks) <= MOST_CHANGED_LINES

    def symbols(self, text: str) -> Sequence[Symbol]:
        return outline_of(self.path, text.encode()).symbols

    def placeholder(self, chance: random.Random) -> str:
        language = language_of(self.path)
        assert language
        return f"{language.comment[0]} {chance.choice(WORDINGS)}"


def commits(root: Path) -> Iterator[Commit]:
    """Newest first."""
    log = ["git", "log", "--no-merges", "--raw", "--no-abbrev", "--no-renames", "--format=@%h"]
    listing = subprocess.check_output(log, cwd=root, text=True, errors="replace")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(["git", "cat-file", "--batch"], cwd=root, **pipes) as git:

        def blob(name: str) -> str:
            git.stdin.write(f"{name}\n".encode())
            git.stdin.flush()
            size = git.stdout.readline().split()[-1]
            return (
                git.stdout.read(int(size) + 1)[:-1].decode(errors="replace")
                if size.isdigit()
                else ""
            )

        for entry in listing.split("\n@"):
            modified = re.findall(r"(?m)^:100\d+ 100\d+ (\w+) (\w+) M\t(.*)", entry)
            for old, new, path in [it for it in modified if it[2].endswith(SUFFIXES)][:1]:
                commit = Commit(entry.lstrip("@")[:10], path, blob(old), blob(new))
                texts = commit.before, commit.after
                is_plain = all(
                    it.endswith("\n") and not re.search("[\r\ufffd\ufeff]", it) for it in texts
                )
                if is_plain and old != new and max(map(len, texts)) <= MOST_BYTES:
                    yield commit


def whole_file(commit: Commit, chance: random.Random) -> str | None:
    """None if it drops most of the file, which is to be refused."""
    if 2 * len(list(filter(str.strip, commit.new))) < len(list(filter(str.strip, commit.old))):
        return None
    return _reply(commit, chance, _slip(commit, commit.new, chance, ("none", "width")), "")


def lazy_snippet(commit: Commit, chance: random.Random) -> str | None:
    """Each hunk between one to three unchanged lines that are not blank, and placeholders."""
    if not commit.is_small:
        return None
    context = chance.choice(CONTEXTS)
    lines = lazy_lines(commit, chance, shown_rows(commit, context, context))
    return _reply(commit, chance, lines, "")


def shown_rows(commit: Commit, lines_above: int, lines_below: int) -> set[int]:
    """Those of the new text that a lazy snippet shows."""
    new, shown = commit.new, set()
    for _, rows in commit.hunks:
        above = [row for row in range(rows.start) if new[row].strip()][-lines_above:]
        below = [row for row in range(rows.stop, len(new)) if new[row].strip()][:lines_below]
        first = above[0] if len(above) == lines_above else 0
        shown.update(range(first, below[-1] + 1 if len(below) == lines_below else len(new)))
    return shown


def lazy_lines(commit: Commit, chance: random.Random, shown: set[int]) -> list[str]:
    placeholder, at_margin = commit.placeholder(chance), chance.random() < 0.3
    lines = []
    for row, line in enumerate(commit.new):
        if row in shown:
            lines.append(line)
        elif line.strip() and not (lines and lines[-1].endswith(placeholder)):
            lines.append(placeholder if at_margin else _margin(line) + placeholder)
    return _slip(commit, lines, chance, ("none", "width", "dedent"))


def definitions(commit: Commit, chance: random.Random) -> str | None:
    """The changed definitions whole, a new one with its neighbour, and any new imports.

    None if the commit also changes other code, or deletes a definition, decorator or comment.
    """
    if not commit.is_small:
        return None
    before, after = (_units(commit.symbols(text)) for text in (commit.before, commit.after))
    twins = _twins(before, after)
    if twins is None:
        return None
    imports = _added_imports(commit, after)
    shown: dict[Symbol, int] = {}
    for n, unit in enumerate(after):
        twin = twins.get(unit)
        if twin is None:
            neighbour = after[n - 1] if n else None
            if not neighbour or not _are_neighbours(commit.new, neighbour, unit):
                return None
            shown.setdefault(neighbour, neighbour.start_line)
            shown[unit] = unit.first_line
        elif _text(commit.old, twin) != _text(commit.new, unit):
            if _loses_preamble(commit, twin, unit):
                return None
            is_kept = _preamble(commit.old, twin) == _preamble(commit.new, unit)
            shown[unit] = unit.start_line if is_kept and chance.random() < 0.7 else unit.first_line
    if not shown or _apart_from(commit.old, before, ()) != _apart_from(commit.new, after, imports):
        return None
    if commit.path.endswith(".go") and any(_margin(commit.new[it.line - 1]) for it in shown):
        return None  # one line of a `const (...)` list is no definition on its own
    slip = chance.choice(("none", "width", "dedent", "dedent", "bare"))
    lines = [
        f"import {it.strip()}" if _GO_IMPORT.match(it) else it
        for it in (commit.new[row] for row in imports)
    ]
    previous = None
    for unit in sorted(shown, key=lambda it: it.line):
        is_next = previous and _are_neighbours(commit.new, previous, unit)
        lines += [""] * (unit.first_line - previous.end_line - 1 if is_next else bool(lines))
        text = commit.new[shown[unit] - 1 : unit.end_line]
        lines += _slip(commit, text, chance, ("none" if slip == "bare" and lines else slip,))
        previous = unit
    # A model says which class it means, where the name alone would not.
    names = [it.name for it in commit.symbols(commit.before)]
    unclear = [it.qualified for it in shown if names.count(it.name) > 1 and it in twins]
    prose = "Update " + ", ".join(f"`{name}`" for name in unclear) if unclear else ""
    return _reply(commit, chance, lines, prose)


FORMS: dict[str, Callable[[Commit, random.Random], str | None]] = {
    "definitions": definitions,
    "lazy snippets": lazy_snippet,
    "whole files": whole_file,
}


def is_import(line: str) -> bool:
    return bool(IMPORT_LINE.match(line) or _GO_IMPORT.match(line)) and line.count("{") + line.count(
        "("
    ) == line.count("}") + line.count(")")


def _units(symbols: Sequence[Symbol]) -> list[Symbol]:
    """What a model rewrites whole: functions, and whatever else holds none, outermost only."""
    functions = [it for it in symbols if it.kind in ("function", "method")]
    units: list[Symbol] = []
    for symbol in sorted(symbols, key=lambda it: (it.start_line, -it.end_line)):
        is_frame = (
            symbol not in functions
            and symbol.kind != "interface"
            and any(symbol.start_line < it.start_line <= symbol.end_line for it in functions)
        )
        if not is_frame and not (units and symbol.start_line <= units[-1].end_line):
            units.append(symbol)
    return units


def _twins(before: Sequence[Symbol], after: Sequence[Symbol]) -> dict[Symbol, Symbol] | None:
    """None if a definition is deleted, renamed or moved."""
    twins: dict[Symbol, Symbol] = {}
    for key in (lambda it: (it.qualified, it.signature), lambda it: it.qualified):
        for old in before:
            free = (it for it in after if it not in twins and key(it) == key(old))
            if old not in twins.values() and (new := next(free, None)):
                twins[new] = old
    return twins if [twins[it] for it in after if it in twins] == list(before) else None


def _added_imports(commit: Commit, after: Sequence[Symbol]) -> list[int]:
    inside = {row for it in after for row in range(it.first_line - 1, it.end_line)}
    old = set(commit.old)
    return [
        row
        for _, rows in commit.hunks
        for row in rows
        if row not in inside
        and is_import(commit.new[row])
        and commit.new[row] not in old
        and (not _margin(commit.new[row]) or commit.path.endswith(".go"))
    ]


def _apart_from(lines: Sequence[str], units: Sequence[Symbol], rows: Sequence[int]) -> list[str]:
    taken = {*rows, *(row for it in units for row in range(it.first_line - 1, it.end_line))}
    return [line for row, line in enumerate(lines) if row not in taken and line.strip()]


def _are_neighbours(lines: Sequence[str], above: Symbol, below: Symbol) -> bool:
    return not "".join(lines[above.end_line : below.first_line - 1]).strip()


def _text(lines: Sequence[str], symbol: Symbol) -> Sequence[str]:
    return lines[symbol.first_line - 1 : symbol.end_line]


def _preamble(lines: Sequence[str], symbol: Symbol) -> Sequence[str]:
    return lines[symbol.first_line - 1 : symbol.start_line - 1]


def _loses_preamble(commit: Commit, old: Symbol, new: Symbol) -> bool:
    """Leaving a comment, a docstring or a decorator out does not delete it."""

    def has_docstring(lines: Sequence[str], symbol: Symbol) -> bool:
        return re.search(r':\n\s*r?"""', "\n".join(_text(lines, symbol))) is not None

    def decorators(lines: Sequence[str], symbol: Symbol) -> list[str]:
        text = "\n".join(lines[symbol.decorated_line - 1 : symbol.start_line - 1])
        return re.findall(r"(?m)^\s*((?:@|#\[)[\w.:]+)", text)

    was, now = decorators(commit.old, old), decorators(commit.new, new)
    loses_comment = old.first_line < old.decorated_line and new.first_line == new.decorated_line
    loses_comment |= has_docstring(commit.old, old) and not has_docstring(commit.new, new)
    return loses_comment or any(was.count(name) > now.count(name) for name in was)


def _slip(
    commit: Commit, lines: Sequence[str], chance: random.Random, slips: Sequence[str]
) -> list[str]:
    slip = chance.choice(slips)
    if slip == "bare":
        return [lines[0].lstrip(), *lines[1:]]
    if slip == "dedent":
        shared = min((_margin(line) for line in lines if line.strip()), key=len, default="")
        is_shared = all(line.startswith(shared) for line in lines if line.strip())
        return [line.removeprefix(shared if is_shared else "") for line in lines]
    unit = IndentStyle.of(commit.path, commit.new).unit
    if slip == "none" or not unit:
        return list(lines)
    other = "  " if unit == "    " else "    "
    levels = re.compile(f"^(?:{unit})+")
    return [levels.sub(lambda it: other * (len(it[0]) // len(unit)), line) for line in lines]


def _reply(commit: Commit, chance: random.Random, lines: Sequence[str], prose: str) -> str:
    language = language_of(commit.path)
    assert language
    lead = chance.choice(
        (
            f"{prose}\n\n{commit.path}\n",
            f"{prose} in `{commit.path}`:\n\n" if prose else f"In `{commit.path}`:\n\n",
        )
    )
    return lead.lstrip() + fenced("\n".join(lines) + "\n", language.name)


def _margin(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]
