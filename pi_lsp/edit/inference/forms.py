"""Tells the form of a snippet for a known file: the whole file, definitions, or a lazy snippet."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile
from typing import NamedTuple

from pi_lsp.edit.inference.alignment import Segment, brackets, is_weak, segments_of
from pi_lsp.edit.inference.anchors import Anchors, Unanchored
from pi_lsp.edit.inference.definitions import DefinitionMerge, NotDefinitions
from pi_lsp.edit.inference.fragment import SnippetSource
from pi_lsp.edit.inference.imports import import_rows, imports_in, is_file_heading, join_imports
from pi_lsp.edit.inference.omissions import check_omits_nothing, placeholder_rows
from pi_lsp.edit.inference.restyle import restyle, with_commas, with_first_indent
from pi_lsp.edit.inference.snippets import Snippet
from pi_lsp.edit.inference.source import GIVE_ANCHORS, Change, ParsedCode, may_drop, resemblance
from pi_lsp.edit.inference.whole import is_called_whole, is_whole_file
from pi_lsp.edit.normalise import margin
from pi_lsp.errors import Refusal
from pi_lsp.syntax import IMPORT_LINE
from pi_lsp.text import counted

_MOST_NAMED = 3
_FEW_IMPORTS = 2


class Inference(NamedTuple):
    """What a snippet does to a file. `title` says so, as in "Replace `Lamp.on` in lamp.py"."""

    title: str
    changes: Sequence[Change]
    only_adds: bool = False
    """It has only new definitions, which would suit any other file as well."""
    replaces_definition: bool = False


class NoEdit(Refusal):
    """Nothing ties the snippet to a file, so it is left alone."""


def read_snippet(given: Snippet, file: ParsedCode, labelled: bool) -> Inference:
    """`labelled` says that it stands under the file's path, as a whole file would."""
    inferred = _read(given, file, labelled)
    for change in inferred.changes:
        check_omits_nothing(change, file)
    if file.language_name == "json":
        return inferred._replace(changes=with_commas(inferred.changes, file))
    return inferred


def _read(given: Snippet, file: ParsedCode, labelled: bool) -> Inference:
    lines, prose = given.lines, given.prose
    gaps = placeholder_rows(lines, file)
    as_written = SnippetSource(file, lines, gaps, prose)
    if not gaps and is_whole_file(as_written, file, labelled):
        return _whole(as_written, file)
    snippet = SnippetSource(file, with_first_indent(lines, file.language_name), gaps, prose)
    if gaps:
        return _lazy(as_written if 0 in gaps else snippet, file)
    try:
        inferred = _definitions(snippet, file)
    except (NotDefinitions, NoEdit) as refusal:
        if (labelled or given.is_asked_for) and (excerpt := _excerpt(snippet, file)):
            return excerpt
        if labelled:
            refusal.args = (
                f"It has {counted(len(snippet.rows), 'line')} and {file.path} has {len(file.rows)},"
                f" so it is more likely a fragment than the whole file. {refusal}",
            )
        raise
    first = file.rows[0]
    has_heading = is_file_heading(file.lines[first]) and file.keys[first] in snippet.key_set
    if is_called_whole(snippet) or (labelled and has_heading):
        return inferred._replace(title=f"{inferred.title}, taking the fence for a fragment")
    return inferred


def _excerpt(snippet: SnippetSource, file: ParsedCode) -> Inference | None:
    """Some lines between two unchanged ones are a lazy snippet, though no placeholder says so."""
    ends = [snippet.keys[snippet.rows[n]] for n in (0, -1)]
    if len(snippet.rows) < 3 or not file.key_set.issuperset(ends) or all(map(is_weak, ends)):
        return None
    try:
        [change] = Anchors(snippet, file, range(len(file.lines))).place([Segment(snippet.rows)])
    except Refusal:
        return None
    old = [file.keys[row] for row in file.filled(range(change.first, change.stop))]
    may_be_new = snippet.is_said_to_add and not snippet.key_set.issuperset(old)
    return None if may_be_new or len(old) > len(snippet.rows) + 1 else _merged([change], file)


def _definitions(snippet: SnippetSource, file: ParsedCode) -> Inference:
    if not snippet.root.members and not imports_in(snippet):
        raise NoEdit(f"It holds no definition. {GIVE_ANCHORS}")
    merge = DefinitionMerge(snippet, file)
    kinds = {it.kind for it in snippet.root.members}
    if kinds == {"variable"} and not merge.matched and not snippet.is_said_to_add:
        raise NoEdit("It only assigns variables that the file lacks, as an example would.")
    deeds = [
        f"{verb} {_listed([f'`{name}`' for name in names])}"
        for verb, names in (("replace", merge.replaced), ("add", merge.added))
        if names
    ]
    said = " and ".join(deeds) or "add imports"
    title = f"{said[0].upper()}{said[1:]} {'to' if 'add ' in said else 'in'} {file.path}"
    return Inference(title, merge.changes, not merge.matched, bool(merge.replaced))


def _whole(snippet: ParsedCode, file: ParsedCode) -> Inference:
    lines = list(snippet.lines)
    if snippet.keys != file.keys:  # or else its indentation is the very change
        first = snippet.rows[0]
        lines = restyle(lines, file, range(len(file.lines)), first, margin(lines[first]))
    changes = [] if lines == file.lines else [Change(0, len(file.lines), lines)]
    return Inference(f"Replace all of {file.path}", changes)


def _lazy(snippet: SnippetSource, file: ParsedCode) -> Inference:
    """By its anchors if they settle it. Else it may be whole definitions between placeholders."""
    segments = segments_of(snippet, range(len(snippet.lines)))
    if not segments:
        raise NoEdit("It holds only placeholders.")
    _check_first_imports(snippet, file)
    anchors = Anchors(snippet, file, range(len(file.lines)))
    try:
        changes = anchors.place(segments)
        _check_replaces_no_other(changes, snippet, file)
    except Refusal as refusal:
        try:
            if _is_well_formed(snippet):
                inferred = _definitions(snippet, file)
                if all(_covers_dropped_lines(anchors, it, inferred, file) for it in segments):
                    return inferred
        except NotDefinitions:
            pass
        if not isinstance(refusal, Unanchored):
            raise
        if snippet.is_said_to_add and (entry := _new_last_entry(segments, snippet, file)):
            return _merged(entry, file)
        if segments[1:] and _are_new_imports(segments[0], snippet, file):
            imports = list(join_imports(snippet, file))
            return _merged([*imports, *anchors.place(segments[1:], lenient=True)], file)
        changes = anchors.place(_pin_to_file_edges(segments, snippet, file), lenient=True)
    inferred = _merged(changes, file)
    if inferred.changes:
        _check_edges(changes, snippet, file)
    return inferred


def _merged(changes: Sequence[Change], file: ParsedCode) -> Inference:
    changes = [it for it in changes if it.lines != file.lines[it.first : it.stop]]
    numbers = _listed([str(change.first + 1) for change in changes])
    noun = "line" if len(changes) == 1 else "lines"
    return Inference(f"Merge the snippet into {file.path} at {noun} {numbers}", changes)


def _is_well_formed(snippet: SnippetSource) -> bool:
    """Whether it has definitions, and none is cut off in the middle as a diff's context is."""
    code = [row for row in snippet.rows if row not in snippet.gaps and not snippet.is_comment(row)]
    if not code or brackets([snippet.lines[row] for row in code]):
        return False
    starts_outermost = snippet.depth(code[0]) == min(map(snippet.depth, code))
    members = snippet.root.members if starts_outermost else ()
    return any(it.family != "value" or it.kind == "constant" for it in members)


def _covers_dropped_lines(
    anchors: Anchors, segment: Segment, inferred: Inference, file: ParsedCode
) -> bool:
    """Whether `inferred` also changes the lines that the segment's own anchors would drop."""
    try:
        [change] = anchors.place([segment])
    except Refusal:
        return True
    kept = set(change.lines)
    dropped = (
        row for row in file.filled(range(change.first, change.stop)) if file.lines[row] not in kept
    )
    return all(any(it.first <= row < it.stop for it in inferred.changes) for row in dropped)


def _new_last_entry(
    segments: Sequence[Segment], snippet: SnippetSource, file: ParsedCode
) -> list[Change]:
    """For the first line of a block, a placeholder, a new inner block, and the closing line.

    That is how a test is added to a `describe`, which is no definition.
    """
    if [len(it.rows) for it in segments[:-1]] != [1] or len(segments[-1].rows) < 3:
        return []
    [opening], (*new, closing) = segments[0].rows, segments[-1].rows
    is_block = snippet.is_closer(closing) and snippet.block_stop(new[0], closing) > new[-1]
    is_new = snippet.keys[new[0]] not in file.key_set
    if not is_block or not is_new or file.keys.count(snippet.keys[opening]) != 1:
        return []
    first = file.keys.index(snippet.keys[opening])
    inside = file.filled(range(first + 1, file.block_stop(first, len(file.lines))))
    if len(inside) < 2 or file.keys[inside[-1]] != snippet.keys[closing]:
        return []
    row, indent = inside[-2] + 1, margin(file.lines[inside[0]])
    lines = restyle(snippet.lines[new[0] : new[-1] + 1], file, range(row, row), 0, indent)
    return [Change(row, row, lines if snippet.keys[new[0] - 1] else ["", *lines])]


def _are_new_imports(segment: Segment, snippet: SnippetSource, file: ParsedCode) -> bool:
    """Whether it has all the snippet's imports and nothing else, and no anchor."""
    is_new = file.key_set.isdisjoint(snippet.keys[row] for row in segment.rows)
    return is_new and set(segment.rows) == import_rows(snippet)


def _pin_to_file_edges(
    segments: list[Segment], snippet: SnippetSource, file: ParsedCode
) -> list[Segment]:
    """With no placeholder beyond it, a changed line like the file's outermost ones is outermost."""

    def is_outermost(row: int, edge: int, rows: Sequence[int]) -> bool:
        is_new = row == edge and snippet.keys[row] not in file.key_set
        return is_new and resemblance([snippet.lines[row]], [file.lines[n] for n in rows]) >= 0.4

    pinned = list(segments)
    if is_outermost(segments[0].rows[0], snippet.rows[0], file.rows[:1]):
        pinned[0] = replace(pinned[0], at_start=True)
    if is_outermost(segments[-1].rows[-1], snippet.rows[-1], file.rows[-1:]):
        pinned[-1] = replace(pinned[-1], at_end=True)
    return pinned


def _check_replaces_no_other(
    changes: Sequence[Change], snippet: ParsedCode, file: ParsedCode
) -> None:
    """A new definition may begin and end as an old one does, and must not be taken for it."""
    for change in changes:
        old = file.lines[change.first : change.stop]
        kept = {line.strip() for line in change.lines}
        if 2 * sum(line.strip() in kept for line in old) > len(old) + 1:
            continue
        for item in snippet.root.members:
            own = snippet.lines[item.first : item.stop]
            is_all = [it.strip() for it in own] == [it.strip() for it in change.lines]
            if is_all and item.family != "value":
                raise Unanchored(
                    f"`{item.name}` may be new, or take the place of lines {change.first + 1}-"
                    f"{change.stop} of {file.path}. Give an unchanged line on each side of it."
                )


def _check_first_imports(snippet: SnippetSource, file: ParsedCode) -> None:
    """A snippet that begins just below the file's first imports may mean to drop them."""
    top = [file.keys[row] for row in file.rows[: _FEW_IMPORTS + 1]]
    imports = takewhile(lambda row: IMPORT_LINE.match(snippet.lines[row]), snippet.rows)
    first = next((snippet.keys[row] for row in imports if snippet.keys[row] in top), None)
    if first is None:
        return
    above = file.rows[: top.index(first)]
    are_imports = all(IMPORT_LINE.match(file.lines[row]) for row in above)
    if above and are_imports and snippet.key_set.isdisjoint(file.keys[row] for row in above):
        raise Refusal(may_drop(above, file))


def _check_edges(changes: Sequence[Change], snippet: SnippetSource, file: ParsedCode) -> None:
    """Unchanged lines with no placeholder beyond them may mean that the file now ends there.

    Not so if they only open or close the definition in which the change is.
    """
    top, bottom = changes[0], changes[-1]
    opens = top.stop < len(file.lines) and len(changes) > 1 and _opens(top, file)
    members = snippet.root.members if _is_well_formed(snippet) else []
    # One that begins with imports goes through the whole file, so its end may be the file's.
    last = members[-1:] if members and members[0].first <= snippet.rows[0] else []
    closes = any(it.stop > snippet.rows[-1] and snippet.gaps_in(it.start, it.stop) for it in last)
    for row, change, beyond in (
        (snippet.rows[0], top, [] if opens else file.filled(range(top.first))),
        (
            snippet.rows[-1],
            bottom,
            [] if closes else file.filled(range(bottom.stop, len(file.lines))),
        ),
    ):
        is_unchanged = change.lines == file.lines[change.first : change.stop]
        if beyond and is_unchanged and row not in snippet.gaps:
            raise Refusal(may_drop(beyond, file))


def _opens(change: Change, file: ParsedCode) -> bool:
    """Whether it is the head of a block, shown to say where the rest of the snippet is."""
    return file.block_stop(change.first, len(file.lines)) > change.stop


def _listed(items: Sequence[str]) -> str:
    shown = ", ".join(items[:_MOST_NAMED])
    return f"{shown} and {len(items) - _MOST_NAMED} more" if len(items) > _MOST_NAMED else shown
