"""Which of a file's definitions a snippet's definition stands for."""

import re
from collections.abc import Callable, Mapping, Sequence

from pi_lsp.edit.inference.fragment import SnippetSource
from pi_lsp.edit.inference.source import CodeDefinition, ParsedCode, resemblance
from pi_lsp.errors import Refusal

_OVERLOADING = ("java", "kotlin", "csharp", "cpp", "swift", "scala")
_CLAUSES = ("elixir", "julia")
"""Languages whose functions of one name differ by their patterns."""
_RECEIVER = re.compile(r"\(\s*(?:&\s*(?:'\w+ )?)?(?:mut )?(?:self|cls)\b")
_ROLE = re.compile(r"[@.](setter|deleter|overload|register\S*)(?: |$)")
_ACCESSOR = re.compile(r"^(?:\w+ )*(set) [\w#$]+\(")
_RENAMES = re.compile(r"\b[Rr]enam\w+ [^`\n]{0,30}`(\w+)[()]*`[^`\n]{0,20} to `(\w+)[()]*`")
_CLEAR_LEAD = 3
"""How many more lines one definition must share with the snippet than any other of its name."""


class Twins:
    """Matches the definitions of a snippet to those of a file."""

    def __init__(self, snippet: SnippetSource, file: ParsedCode) -> None:
        self._snippet, self._file, self._prose = snippet, file, snippet.prose
        self._is_said_to_add = snippet.is_said_to_add or "overload" in snippet.prose.lower()

    def match(
        self, items: Sequence[CodeDefinition], scope: CodeDefinition
    ) -> list[CodeDefinition | None]:
        """The twin of each item, or None for a new one. Refuses where two are plausible."""
        old_names = {new: old for old, new in _RENAMES.findall(self._prose)}
        names = {item.name for item in items} | set(old_names.values())
        pool = scope.members if scope.parent else scope.descendants()
        named = [definition for definition in pool if definition.name in names]
        options = {
            item: self._candidates(item, item.name, named)
            or self._candidates(item, old_names.get(item.name), named)
            for item in items
        }
        twins: dict[CodeDefinition, CodeDefinition | None] = {}
        # The sure ones first: they take a twin from the others, and show which container is meant.
        for item in sorted(items, key=lambda it: self._doubt(it, options[it])):
            free = [it for it in options[item] if it not in twins.values()]
            if (
                options[item]
                and not free
                and not self._overloads(item)
                and not item.decorated < item.start
            ):
                raise Refusal(f"The snippet defines `{item.name}` twice. Give one version.")
            namesakes = [it for it in items if it.name == item.name and it not in twins]
            twins[item] = self._choose(
                item, free, namesakes, {it.parent for it in twins.values() if it}
            )
        for item, twin in twins.items():
            if twin:
                self._check_is_same(item, twin, twins)
        return [twins[item] for item in items]

    def _candidates(
        self, item: CodeDefinition, name: str | None, named: Sequence[CodeDefinition]
    ) -> list[CodeDefinition]:
        role = _role(self._snippet, item)
        alike = [
            it
            for it in named
            if (it.name, it.owner) == (name, item.owner) and role in ("", _role(self._file, it))
        ]
        if same := [it for it in alike if it.family == item.family]:
            return same
        families = {"value", "function", "type"}  # as when a `const` becomes a function
        return [it for it in alike if not it.is_nested and {it.family, item.family} <= families]

    def _doubt(
        self, item: CodeDefinition, options: Sequence[CodeDefinition]
    ) -> tuple[bool, bool, int]:
        """Sorts first an item with a twin's header, then an unchanged one, then few options."""
        is_changed = not any(self._is_unchanged(item, it) for it in options)
        return not any(self._same_header(item, it) for it in options), is_changed, len(options)

    def _choose(
        self,
        item: CodeDefinition,
        choices: list[CodeDefinition],
        namesakes: list[CodeDefinition],
        homes: set[CodeDefinition | None],
    ) -> CodeDefinition | None:
        """`namesakes` are the unmatched items of its name; `homes` hold the twins so far."""
        options = choices
        for passes in self._clues(item):
            options = [it for it in options if passes(it)] or options
        if len(options) > 1:
            options = self._by_body(item, options)
        if len(options) <= 1:
            return next(iter(options), None)
        closest = self._closest(item, options)
        headed = [it for it in options if self._same_header(item, it)]
        if len(options) == len(namesakes):
            options = [options[namesakes.index(item)]]
        elif len({it.parent for it in options}) == 1:
            options = headed
        else:
            options = [it for it in headed or options if it.parent in homes]
        if len(options) != 1 or closest not in (None, options[0]):
            raise self._ambiguous(item, choices)
        return options[0]

    def _clues(self, item: CodeDefinition) -> list[Callable[[CodeDefinition], bool]]:
        """Each narrows the choice, if any candidate passes it."""
        own = self._snippet.keys[item.decorated : item.start]

        def decorators(definition: CodeDefinition) -> list[str]:
            return self._file.keys[definition.decorated : definition.start]

        return [
            lambda it: bool(it.container) and self._mentions(it),
            lambda it: (
                item.family != "value" or it.is_nested == bool(self._snippet.depth(item.start))
            ),
            lambda it: not _is_inside_namesake(it) or self._same_header(item, it),
            lambda it: has_receiver(it) == has_receiver(item),
            lambda it: it.parent is not None and is_named(it.parent, self._prose),
            lambda it: self._overloads(item) and _types(it) == _types(item),
            lambda it: bool(own) and decorators(it) == own,
            lambda it: _role(self._file, it) != "overload" or "@overload" in own,
        ]

    def _mentions(self, definition: CodeDefinition) -> bool:
        words = map(re.escape, (definition.container, definition.name))
        return re.search(r"(?<!\w){}(?:\.|::?|#){}(?!\w)".format(*words), self._prose) is not None

    def _by_body(self, item: CodeDefinition, options: list[CodeDefinition]) -> list[CodeDefinition]:
        """The one that shares far more lines with the item than the others do, or else all."""
        text = set(self._snippet.text_of(item))
        ranked = sorted(options, key=lambda it: -len(text & set(self._file.text_of(it))))
        first, second = (set(self._file.text_of(it)) for it in ranked[:2])
        lead = len(text & first) - len(text & second)
        is_clear = lead >= _CLEAR_LEAD and 2 * len(text & first) >= len(first)
        return ranked[:1] if is_clear else options

    def _closest(
        self, item: CodeDefinition, options: Sequence[CodeDefinition]
    ) -> CodeDefinition | None:
        text = set(self._snippet.text_of(item))
        shared = [len(text & set(self._file.text_of(it)[1:])) for it in options]
        return options[shared.index(max(shared))] if shared.count(max(shared)) == 1 else None

    def _check_is_same(
        self,
        item: CodeDefinition,
        twin: CodeDefinition,
        twins: Mapping[CodeDefinition, CodeDefinition | None],
    ) -> None:
        """It may be a new overload, or new in its neighbours' container, and only share a name."""
        if item.family not in ("function", "type"):
            return
        body = self._snippet.lines[item.start + 1 : item.stop]
        likeness = resemblance(body, self._file.lines[twin.start + 1 : twin.stop])
        homes = {it.parent for it in twins.values() if it and it is not twin}
        is_apart = bool(homes) and twin.parent not in homes and twin.is_nested
        is_out_of_order = self._is_out_of_order(item, twin, twins)
        if item.family == "type":
            is_alike = likeness >= 0.3 or self._snippet.gaps or self._is_unchanged(item, twin)
            is_doubtful = (is_apart or is_out_of_order) and not (is_alike or self._mentions(twin))
        elif self._overloads(item) and _types(item) != _types(twin):
            adds_one = any(it.name == item.name and not twins[it] for it in twins)
            is_doubtful = adds_one or self._is_said_to_add or likeness < 0.5
        elif self._file.language_name == "haskell":  # one symbol holds all the equations
            is_doubtful = _equations(self._snippet, item) < _equations(self._file, twin)
        elif self._file.language_name in _CLAUSES and not self._same_header(item, twin):
            is_doubtful = likeness < 0.5 or self._is_said_to_add
        elif has_receiver(item) != has_receiver(twin) or (
            is_out_of_order and not self._same_header(item, twin)
        ):
            is_doubtful = likeness < 0.5
        elif len({_condition(self._snippet, item), _condition(self._file, twin)} - {""}) == 2:
            is_doubtful = likeness < 0.8
        else:
            is_doubtful = is_apart and bool(body) and likeness < 0.3 and not self._mentions(twin)
        if is_doubtful or self._has_other_neighbour(item, twin, twins):
            raise Refusal(
                f"`{item.signature}` may replace `{twin.qualified}` at line {twin.start + 1} of"
                f" {self._file.path}, or be new. Give it inside its container between unchanged"
                " lines, or quote the lines to replace."
            )

    def _has_other_neighbour(
        self,
        item: CodeDefinition,
        twin: CodeDefinition,
        twins: Mapping[CodeDefinition, CodeDefinition | None],
    ) -> bool:
        """Whether it follows an unchanged definition of another container.

        That one is given only to show where something new goes.
        """
        above = max(
            (it for it in twins if it.start < item.start), key=lambda it: it.start, default=None
        )
        other = twins[above] if above else None
        if not above or not other or other.parent is twin.parent or self._mentions(twin):
            return False
        is_known = set(self._file.keys[twin.first : twin.stop]).issuperset(
            self._snippet.keys[item.first : item.stop]
        )
        if is_known or self._snippet.gaps_in(above.start, item.start):
            return False
        return self._is_unchanged(above, other) and self._snippet.first_row(above) == above.start

    def _is_unchanged(self, item: CodeDefinition, twin: CodeDefinition) -> bool:
        return self._snippet.text_of(item) == self._file.text_of(twin)

    def _is_out_of_order(
        self,
        item: CodeDefinition,
        twin: CodeDefinition,
        twins: Mapping[CodeDefinition, CodeDefinition | None],
    ) -> bool:
        """Whether an unchanged neighbour puts it elsewhere."""
        return any(
            (it.start < item.start) != (other.start < twin.start)
            for it, other in twins.items()
            if other and self._is_unchanged(it, other)
        )

    def _overloads(self, item: CodeDefinition) -> bool:
        return item.family == "function" and self._file.language_name in _OVERLOADING

    def _same_header(self, item: CodeDefinition, other: CodeDefinition) -> bool:
        return item.signature.replace(" ", "") == other.signature.replace(" ", "")

    def _ambiguous(self, item: CodeDefinition, options: Sequence[CodeDefinition]) -> Refusal:
        choices = " or ".join(f"`{it.qualified}` at line {it.start + 1}" for it in options[:10])
        return Refusal(
            f"In {self._file.path}, `{item.name}` may be {choices}. Name its container, or give it"
            " inside that."
        )


def is_named(container: CodeDefinition, prose: str) -> bool:
    """Whether the prose names it. An `impl` block goes by the name of its type."""
    names = {container.name, *(member.container for member in container.members[:1])}
    return any(
        name and re.search(rf"(?<![\w/]){re.escape(name)}(?!\w|\.\w+`?:?$)", prose)
        for name in names
    )


def has_receiver(definition: CodeDefinition) -> bool:
    return _RECEIVER.search(definition.signature) is not None


def is_accessor(source: ParsedCode, definition: CodeDefinition) -> bool:
    return _role(source, definition) in ("setter", "deleter", "set")


def _is_inside_namesake(definition: CodeDefinition) -> bool:
    parent = definition.parent
    return parent is not None and (parent.name, parent.family) == (definition.name, "function")


def _role(source: ParsedCode, definition: CodeDefinition) -> str:
    """What tells it from others that may rightly have its name, as a setter has its getter's."""
    decorators = " ".join(source.keys[definition.decorated : definition.start])
    role = _ROLE.search(decorators) or _ACCESSOR.search(definition.signature)
    return role[1] if role else ""


def _equations(source: ParsedCode, definition: CodeDefinition) -> int:
    rows = range(definition.start, definition.stop)
    return sum(source.is_equation(row, definition.name) for row in rows)


def _condition(source: ParsedCode, definition: CodeDefinition) -> str:
    """Rust's `#[cfg(...)]`, of which each may have its own version."""
    return "".join(
        key
        for key in source.keys[definition.decorated : definition.start]
        if key.startswith("#[cfg(")
    )


def _types(definition: CodeDefinition) -> str:
    """Its parameters without their names, or with only their types where those follow a colon."""
    parameters = definition.signature.partition(definition.name + "(")[2].rpartition(")")[0]
    name = r"\w+\s*:(?!:)" if re.search(r"\w\s*:(?!:)", parameters) else r"\w+\s*(?=,(?![^<]*>)|$)"
    return re.sub(rf"{name}|\bfinal\b|\s", "", parameters)
