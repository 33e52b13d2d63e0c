"""Where a snippet's new definition goes: beside its neighbours, or at the end of its container."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise

from pi_lsp.edit.inference.fragment import SnippetSource
from pi_lsp.edit.inference.restyle import restyle
from pi_lsp.edit.inference.source import Change, CodeDefinition, ParsedCode
from pi_lsp.edit.inference.twins import has_receiver, is_accessor, is_named
from pi_lsp.edit.normalise import margin
from pi_lsp.errors import Refusal

_MEMBERS_ONLY = ("java", "csharp", "ruby")
"""Languages in which a function all but always belongs to some container."""
SECTIONS = ("private", "protected", "public")
_VISIBILITY = re.compile(r"(?:private|protected|public|override)\b")


class Additions:
    """Places the definitions that a file lacks."""

    def __init__(self, snippet: SnippetSource, file: ParsedCode) -> None:
        self._snippet, self._file = snippet, file

    def add(
        self,
        n: int,
        pairs: Sequence[tuple[CodeDefinition, CodeDefinition | None]],
        scope: CodeDefinition,
    ) -> tuple[str, Change]:
        """The qualified name and the change for the nth of some siblings, each with its twin."""
        item = pairs[n][0]
        above, below = self._neighbour(item, pairs[:n][::-1]), self._neighbour(item, pairs[n + 1 :])
        getters = [it for it in scope.descendants() if it.name == item.name]
        if len(getters) == 1 and is_accessor(self._snippet, item):
            above = getters[0]
        beside = above or below
        home = beside.parent if beside else self._container(item, scope, (it for _, it in pairs))
        assert home
        beside = beside or _last_member(home, item)
        if beside is None:
            row, indent = self._first_place(home)
            has_text = row > self._file.header(home).stop if home.parent else row > 0
            lines = [*([""] if has_text else []), *self._lines(item, row, indent)]
        elif beside is below and not above:
            row, indent = beside.first, margin(self._file.lines[beside.start])
            lines = self._lines(item, row, indent) + self._spacing(item, pairs[n + 1][0], beside)
        else:
            row, indent = beside.stop, margin(self._file.lines[beside.start])
            previous = pairs[n - 1][0] if n else None
            lines = self._spacing(previous, item, beside) + self._lines(item, row, indent)
        name = f"{home.name}.{item.name}" if home.family == "type" else item.qualified
        return name, Change(row, row, lines)

    def _neighbour(
        self, item: CodeDefinition, outwards: Iterable[tuple[CodeDefinition, CodeDefinition | None]]
    ) -> CodeDefinition | None:
        """The nearest twin, unless a placeholder, a `private` or their depth parts the two."""
        other, twin = next(((it, twin) for it, twin in outwards if twin), (item, None))
        is_level = self._snippet.depth(other.start) == self._snippet.depth(item.start)
        is_alike = twin and (twin.is_nested or not has_receiver(item))
        rows = sorted([other.stop, item.stop])[0] - 1, max(other.start, item.start)
        is_parted = self._snippet.gaps_in(*rows) or any(
            key.removesuffix(":") in SECTIONS for key in self._snippet.keys[slice(*rows)]
        )
        return twin if is_level and is_alike and not is_parted else None

    def _container(
        self, item: CodeDefinition, scope: CodeDefinition, twins: Iterable[CodeDefinition | None]
    ) -> CodeDefinition:
        if scope.parent or item.owner:
            return scope
        holders = [
            it
            for it in scope.descendants()
            if it.family != "function" and any(m.family == "function" for m in it.members)
        ] or [it for it in scope.members if it.family == "type"]
        named = [it for it in holders if is_named(it, self._snippet.prose)]
        has_functions = any(it.family == "function" for it in scope.members)
        is_member = (
            item.kind == "method"
            or has_receiver(item)
            or bool(self._snippet.depth(item.start) or _VISIBILITY.match(item.signature))
            or (self._file.language_name in _MEMBERS_ONLY and not has_functions)
        )
        if not is_member or (item.family == "type" and not self._snippet.depth(item.start)):
            return scope
        homes = [it.parent for it in twins if it and it.parent and it.is_nested]
        choices = list(dict.fromkeys(homes)) or named or holders
        if len(choices) > 1:
            listed = " or ".join(f"`{it.name}` at line {it.start + 1}" for it in choices[:10])
            raise Refusal(
                f"The new `{item.name}` may belong to {listed} of {self._file.path}. Name its"
                " container, or give it inside that."
            )
        return choices[0] if choices else scope

    def _first_place(self, home: CodeDefinition) -> tuple[int, str]:
        """The row and the indentation for a container's first member."""
        file = self._file
        if not home.parent:
            return max(file.rows, default=-1) + 1, ""
        unit = file.unit_near(home.start) or "    "
        return home.stop - file.is_closed(home), margin(file.lines[home.start]) + unit

    def _lines(self, item: CodeDefinition, row: int, indent: str) -> list[str]:
        first = self._snippet.first_row(item)
        lines = self._snippet.lines[first : item.stop]
        return restyle(lines, self._file, range(row, row), item.start - first, indent)

    def _spacing(
        self, above: CodeDefinition | None, below: CodeDefinition, beside: CodeDefinition
    ) -> list[str]:
        """The blank lines between two definitions: the snippet's, or else the file's usual."""
        if above and not any(self._snippet.keys[above.stop : below.first]):
            return [""] * (below.first - above.stop)
        usual = Counter(
            lower.first - upper.stop
            for upper, lower in pairwise(beside.parent.members if beside.parent else ())
            if lower.family == below.family and not any(self._file.keys[upper.stop : lower.first])
        )
        is_setting = below.kind == "key" and below.stop == below.start + 1
        if is_setting or below.family == beside.family == "value":
            default = 0
        else:
            default = 2 if self._file.language_name == "python" and not beside.is_nested else 1
        return [""] * max(usual, key=usual.__getitem__, default=default)


def _last_member(home: CodeDefinition, item: CodeDefinition) -> CodeDefinition | None:
    """A value follows the values. Anything else stays above the statements that end a script."""
    values = [it for it in home.members if it.family == "value"]
    others = [it for it in home.members if it.family not in ("value", "scope")]
    if item.family == "value" and others:
        values = [it for it in values if it.start < others[0].start] or values
    members = (values or others) if item.family == "value" else (others or values)
    return next(reversed(members or home.members), None)
