"""Merges a snippet of definitions into a file: each replaces its twin, or joins its neighbours."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise, starmap, takewhile

from pi_lsp.edit.formats import is_ellipsis, is_placeholder
from pi_lsp.edit.inference.additions import SECTIONS, Additions
from pi_lsp.edit.inference.alignment import segments_of
from pi_lsp.edit.inference.anchors import Anchors, Unanchored
from pi_lsp.edit.inference.fragment import SnippetSource
from pi_lsp.edit.inference.imports import import_rows, is_file_heading, join_imports
from pi_lsp.edit.inference.preamble import merge_preamble, omits_docstring, with_docstring
from pi_lsp.edit.inference.restyle import restyle
from pi_lsp.edit.inference.source import (
    GIVE_ANCHORS,
    KEEP_OR_DROP,
    Change,
    CodeDefinition,
    ParsedCode,
    may_drop,
    resemblance,
    words_of,
)
from pi_lsp.edit.inference.twins import Twins
from pi_lsp.edit.normalise import margin
from pi_lsp.errors import Refusal
from pi_lsp.text import shorten

_ONE_LINE_BODY = re.compile(r"\{([^{}]*)\}[,;]?\s*$")
_NEW_SCOPE = re.compile(
    r"(?:unsafe )?(?:impl|extension|namespace|extern)\b|(?:const|var|type) \($|\w+!$"
)
_ANNOTATIONS = re.compile(r"\s*(?:@(?!interface\b)[\w.]+(?:\([^()]*\))? +)+(?=\w)")
_SHORT_BODY = 20

_Pairs = Sequence[tuple[CodeDefinition, CodeDefinition | None]]
"""Each definition of the snippet, with its twin in the file or None."""


class NotDefinitions(Refusal):
    """The snippet holds other code too, which only anchors could place."""


class DefinitionMerge:
    """The `changes` that a snippet's definitions come to, and the names `replaced` and `added`."""

    def __init__(self, snippet: SnippetSource, file: ParsedCode) -> None:
        self._snippet, self._file = snippet, file
        self._twins = Twins(snippet, file)
        self._additions = Additions(snippet, file)
        self.replaced: list[str] = []
        self.added: list[str] = []
        self.matched: list[CodeDefinition] = []
        """The file's definitions that the snippet has, changed or not."""
        self.changes = list(join_imports(snippet, file))
        self._merge_members(snippet.root, file.root, import_rows(snippet))

    def _merge_members(
        self, given: CodeDefinition, scope: CodeDefinition, placed: set[int]
    ) -> None:
        """`placed` are the rows of `given`, outside its members, that are already dealt with."""
        items = [item for item in given.members if item.start not in placed]
        self._take_in_section(items, scope)
        self._check_loose_rows(given, scope, placed)
        pairs = list(zip(items, self._twins.match(items, scope), strict=True))
        self._check_nothing_is_cut(pairs)
        for n, (item, twin) in enumerate(pairs):
            if twin:
                self.matched.append(twin)
                self._update(item, twin)
            else:
                self._check_is_new(item)
                name, change = self._additions.add(n, pairs, scope)
                self.added.append(name)
                self.changes.append(change)

    def _take_in_section(self, items: Sequence[CodeDefinition], scope: CodeDefinition) -> None:
        """Ruby's `private`, if it is new, is added with the new definitions that end the scope."""
        names = {it.name for it in scope.members}
        for item in takewhile(lambda it: it.name not in names, reversed(items)):
            above = max(self._snippet.filled(range(item.first)), default=item.first)
            key = self._snippet.keys[above]
            if key in SECTIONS and key not in self._file.keys[scope.start : scope.stop]:
                item.first = above

    def _check_loose_rows(
        self, given: CodeDefinition, scope: CodeDefinition, placed: set[int]
    ) -> None:
        """What stands between its definitions must be in the file already, as their frame."""
        snippet = self._snippet
        taken = placed | {row for it in given.members for row in range(it.first, it.stop)}
        known = set(self._file.keys[scope.start : scope.stop])
        if snippet.language_name == "json":
            taken |= {row for row in snippet.rows if snippet.keys[row] in ("{", "}", "},")}

        def is_above_code(row: int) -> bool:
            rows = takewhile(snippet.keys.__getitem__, range(row, given.stop))
            return any(it not in taken and not snippet.is_comment(it) for it in rows)

        for row in snippet.filled(range(given.start, given.stop)):
            line = snippet.lines[row]
            if row in taken or row in snippet.gaps or is_file_heading(line) or line == ")":
                continue
            is_remark = snippet.is_comment(row) and not snippet.gaps and not is_above_code(row)
            is_context = bool(snippet.gaps) and not scope.parent
            if is_context or not (is_remark or snippet.keys[row] in known):
                raise self._no_definition(line)

    def _no_definition(self, line: str) -> NotDefinitions:
        return NotDefinitions(
            f"`{shorten(line.strip(), 60)}` is no definition, and nothing shows where it goes in"
            f" {self._file.path}. {GIVE_ANCHORS}"
        )

    def _check_nothing_is_cut(self, pairs: _Pairs) -> None:
        """Where placeholders mark what is left out, what none marks may be deleted."""
        matched = [(item, twin) for item, twin in pairs if twin] if self._snippet.gaps else []
        for (above, upper), (below, lower) in pairwise(matched):
            between = self._file.filled(range(upper.stop, lower.first))
            shown = set(self._snippet.keys[above.stop : below.first])
            cut = [row for row in between if self._file.keys[row] not in shown]
            is_context = self._only_repeats(above, upper) or self._only_repeats(below, lower)
            if cut and is_context and not self._snippet.gaps_in(above.start, below.start):
                raise NotDefinitions(may_drop(cut, self._file))

    def _only_repeats(self, item: CodeDefinition, twin: CodeDefinition) -> bool:
        rows = self._snippet.filled(range(item.start, item.stop))
        text = [self._snippet.keys[row] for row in rows if row not in self._snippet.gaps]
        return text == self._file.text_of(twin)[: len(text)]

    def _check_is_new(self, item: CodeDefinition) -> None:
        """Before a placeholder, the first lines of a renamed definition look like a new one."""
        snippet = self._snippet
        body = snippet.text_of(item)[1:]
        is_open = self._precedes_gap(item) and not snippet.is_closed(item)
        is_renamed = is_open and any(
            self._file.text_of(it)[1:][: len(body)] == body for it in self._file.root.functions()
        )
        self._check_is_no_stray(item)
        is_statement = item.kind == "scope" and not _NEW_SCOPE.match(item.name)
        if is_statement:
            raise self._no_definition(item.name)
        if snippet.gaps_in(item.start, item.stop) or is_renamed:
            raise NotDefinitions(
                f"{self._file.path} has no `{item.name}`, so a placeholder cannot stand for a part"
                " of it. Give the definition whole."
            )

    def _check_is_no_stray(self, item: CodeDefinition) -> None:
        """A method shown without its own class may seem to belong to the class above it."""
        new = set(self._snippet.text_of(item))
        for other in self._file.root.functions() if len(new) > _SHORT_BODY else ():
            old = set(self._file.text_of(other)) if other.name == item.name else set()
            if other.container != item.container and len(new & old) > 0.8 * len(new | old):
                raise Refusal(
                    f"`{item.qualified}` may be new, or replace `{other.qualified}` at line"
                    f" {other.start + 1} of {self._file.path}. Give it inside its own container."
                )

    def _update(self, item: CodeDefinition, twin: CodeDefinition) -> None:
        body = _ONE_LINE_BODY.search(self._snippet.lines[item.start])
        is_elided = body and (is_placeholder(body[1]) or is_ellipsis(body[1]))
        if is_elided and item.signature == twin.signature:
            return
        changes, named = len(self.changes), len(self.replaced) + len(self.added)
        has_gaps = self._snippet.gaps_in(item.start, item.stop)
        if (
            item.kind == "key"
            and not has_gaps
            and any(map(_is_list_item, self._snippet.lines[item.start : item.stop]))
        ):
            self._update_list(item, twin)
        elif item.is_container and (has_gaps or not self._is_complete(item, twin)):
            self._merge_container(item, twin)
        elif has_gaps or self._ends_in_placeholder(item, twin):
            self._fill_in(item, twin)
        else:
            self._check_is_no_excerpt(item, twin)
            first, *rest = self._moved(item, item.start, twin)
            change = Change(twin.start, twin.stop, [self._annotated(first, item, twin), *rest])
            self._change(with_docstring(change, self._snippet, item, self._file, twin))
        self._update_preamble(item, twin)
        if len(self.changes) > changes and len(self.replaced) + len(self.added) == named:
            self.replaced.append(twin.qualified)

    def _annotated(self, line: str, item: CodeDefinition, twin: CodeDefinition) -> str:
        """The item's first line, with the annotations that its twin has on that very line."""
        old = _ANNOTATIONS.match(self._file.lines[twin.start])
        has_own = item.decorated < item.start or "@" in line
        return old[0] + line.lstrip() if old and not has_own else line

    def _update_list(self, item: CodeDefinition, twin: CodeDefinition) -> None:
        """A setting's list has no names to match by, so it is taken whole or not at all."""
        if item.members and not _is_list_item(self._snippet.lines[item.members[0].start]):
            self._merge_container(item, twin)
            return
        kept = [key in self._snippet.key_set for key in self._file.text_of(twin)[1:]]
        if _is_list_item(self._snippet.lines[item.start]) or 2 * sum(kept) <= len(kept):
            raise Refusal(
                f"The snippet's `{item.name}` may replace entries of a list in {self._file.path},"
                f" or join them. {GIVE_ANCHORS}"
            )
        self._change(Change(twin.start, twin.stop, self._moved(item, item.start, twin)))

    def _update_preamble(self, item: CodeDefinition, twin: CodeDefinition) -> None:
        first = self._snippet.first_row(item)
        if first == item.start:
            return
        lines, old = self._moved(item, first, twin), self._file.lines
        comment = lines[: max(item.decorated - first, 0)]
        decorators = lines[len(comment) : item.start - first]
        old_comment = old[twin.first : twin.decorated]
        if self._snippet.gaps and comment and comment[0] in old_comment:
            # A placeholder stands for its first lines.
            is_its_end = comment == old_comment[-len(comment) :]
            comment = (
                [] if is_its_end else [*old_comment[: old_comment.index(comment[0])], *comment]
            )
        merged = merge_preamble(comment, decorators, old_comment, old[twin.decorated : twin.start])
        self._change(Change(twin.first, twin.start, merged))

    def _moved(self, item: CodeDefinition, first: int, twin: CodeDefinition) -> list[str]:
        """The item's lines from `first` on, as they would stand in the place of its twin."""
        rows = range(twin.start if first == item.start else twin.first, twin.stop)
        lines, indent = self._snippet.lines[first : item.stop], margin(self._file.lines[twin.start])
        return restyle(lines, self._file, rows, item.start - first, indent)

    def _change(self, change: Change) -> None:
        if change.lines != self._file.lines[change.first : change.stop]:
            self.changes.append(change)

    def _is_complete(self, item: CodeDefinition, twin: CodeDefinition) -> bool:
        """Whether a class is given whole, rather than as a frame around what changes in it."""
        given, present = item.functions(), twin.functions()
        for function in given:
            if all(it.name != function.name for it in present):
                self._check_is_no_stray(function)
        texts = [self._snippet.text_of(it) for it in given]
        repeated = sum(self._file.text_of(it) in texts for it in present)
        missing = Counter(it.name for it in present) - Counter(it.name for it in given)
        if missing and repeated >= 3 * missing.total():
            return True
        omitted = [it for it in present if it.name in missing]
        is_renamed = not self._snippet.is_said_to_add and all(
            any(self._resembles(new, old) for new in given) for old in omitted
        )
        if missing and (repeated >= max(missing.total(), 2) or is_renamed):
            raise Refusal(
                f"The snippet's `{item.name}` may drop `{omitted[0].name}` from {self._file.path},"
                f" or only leave it out. {KEEP_OR_DROP}"
            )
        twins = ((new, old) for new in given for old in present if new.name == old.name)
        if missing or not given or any(starmap(self._omits_documentation, twins)):
            return False
        inside = {row for it in present for row in range(it.first, it.stop)}
        rows = self._file.filled(range(twin.start + 1, twin.stop))
        rest = [row for row in rows if row not in inside and not self._file.is_closer(row)]
        frames = {it.start for it in twin.descendants() if it.is_container}
        kept = [self._file.keys[row] in self._snippet.key_set for row in rest if row not in frames]
        return repeated >= 2 or 2 * sum(kept) >= len(kept)

    def _omits_documentation(self, item: CodeDefinition, twin: CodeDefinition) -> bool:
        omits_preamble = item.first == item.start and twin.first < twin.start
        return omits_preamble or omits_docstring(self._snippet, item, self._file, twin)

    def _resembles(self, item: CodeDefinition, other: CodeDefinition) -> bool:
        new = self._snippet.lines[item.start + 1 : item.stop]
        is_new = all(it.name != item.name for it in self._file.root.descendants())
        return is_new and resemblance(new, self._file.lines[other.start + 1 : other.stop]) > 0.8

    def _merge_container(self, item: CodeDefinition, twin: CodeDefinition) -> None:
        header, old_header = self._snippet.header(item), self._file.header(twin)
        words = words_of(self._snippet.lines[header.start : header.stop])
        # A frame often leaves out the bases, so only a header that says more is a change.
        if not words <= words_of(self._file.lines[old_header.start : old_header.stop]):
            lines = self._moved(item, item.start, twin)[: len(header)]
            self._change(Change(old_header.start, old_header.stop, lines))
        docstring = self._update_docstring(item, twin)
        self._merge_members(item, twin, {*header, *docstring})

    def _update_docstring(self, item: CodeDefinition, twin: CodeDefinition) -> range:
        """A frame often abridges it, which is no change. Returns the rows that are dealt with."""
        rows, old_rows = self._snippet.docstring(item), self._file.docstring(twin)
        if not rows or not old_rows or self._snippet.gaps_in(rows.start - 1, rows.stop):
            return range(0)
        old = self._file.lines[old_rows.start : old_rows.stop]
        if not words_of(self._snippet.lines[rows.start : rows.stop]) <= words_of(old):
            lines = self._moved(item, item.start, twin)[rows.start - item.start :][: len(rows)]
            self._change(Change(old_rows.start, old_rows.stop, lines))
        return rows

    def _precedes_gap(self, item: CodeDefinition) -> bool:
        following = next((row for row in self._snippet.rows if row >= item.stop), None)
        return following in self._snippet.gaps

    def _ends_in_placeholder(self, item: CodeDefinition, twin: CodeDefinition) -> bool:
        """Whether the placeholder after it stands for the rest of its body too."""
        if not self._precedes_gap(item) or self._snippet.is_closed(item):
            return False
        last, old = self._snippet.keys[item.stop - 1], self._file.text_of(twin)
        return last != old[-1] and (last in old or self._file.is_closed(twin))

    def _fill_in(self, item: CodeDefinition, twin: CodeDefinition) -> None:
        """A definition with placeholders in it is a lazy snippet for its twin alone."""
        segments = segments_of(self._snippet, range(item.start, item.stop))
        segments[0] = replace(segments[0], at_start=True)
        if item.stop - 1 not in self._snippet.gaps and not self._ends_in_placeholder(item, twin):
            segments[-1] = replace(segments[-1], at_end=True)
        signatures = self._snippet.signature(item), self._file.signature(twin)
        anchors = Anchors(self._snippet, self._file, range(twin.start, twin.stop), signatures)
        try:
            first, *rest = anchors.place(segments)
        except Unanchored:
            first, *rest = anchors.place(segments, lenient=True)
        for change in (with_docstring(first, self._snippet, item, self._file, twin), *rest):
            self._change(change)

    def _check_is_no_excerpt(self, item: CodeDefinition, twin: CodeDefinition) -> None:
        """Such as `def on(self): ...` beside the method that changes, or a struct of one field."""
        new, old = self._snippet.text_of(item), self._file.text_of(twin)
        is_alone = len(self._snippet.root.functions()) == 1
        is_stub = new[-1].endswith("...") and not old[-1].endswith(("...", "pass")) and not is_alone
        is_short = item.family not in ("function", "value") and 2 * len(new) < len(old) > 6
        if is_stub or is_short or self._is_only_opening(item, twin):
            raise Refusal(
                f"The snippet's `{item.name}` lacks most of what it has in {self._file.path}, so it"
                f" is more likely an excerpt. {KEEP_OR_DROP}"
            )

    def _is_only_opening(self, item: CodeDefinition, twin: CodeDefinition) -> bool:
        """No line closes a Python function, so its first lines look like all of it."""
        if self._file.language_name != "python" or item.family != "function":
            return False
        new, old = self._snippet.text_of(item), self._file.text_of(twin)
        size = len(old) - len(self._file.filled(self._file.docstring(twin)))
        return 2 * len(new) < size and (self._snippet.is_said_to_add or new[-1] in old[:-1])


def _is_list_item(line: str) -> bool:
    return line.lstrip().startswith(("- ", "[["))
