"""Whether a snippet with no placeholder is all of a file, or only some of its definitions.

Taking a part for the whole deletes the rest, so what the snippet lacks must look dropped by design.
"""

import re
from collections.abc import Sequence

from pi_lsp.edit.inference.fragment import SnippetSource
from pi_lsp.edit.inference.imports import import_rows
from pi_lsp.edit.inference.source import KEEP_IT, CodeDefinition, ParsedCode, words_in, words_of
from pi_lsp.edit.normalise import defined_name
from pi_lsp.errors import Refusal

_SAYS_WHOLE = re.compile(
    r"\b(?:whole|entire|complete|full)(?: (?:updated|new|revised|corrected|fixed|final))?"
    r" (?:file|contents? of|script|(?:code (?:for|of) )?`[\w/-]+\.[a-z]+`\W*$)",
    re.IGNORECASE,
)
_SAYS_ADDED = re.compile(r"\b(?:add|append|insert)\b", re.IGNORECASE)
_IMPORTED = re.compile(r"(?<=\{).*(?=\})|(?<=import )[\w, *]+(?= from |$)|\w+(?=\W*$)")
_LICENCE_LINES = 3


def is_whole_file(snippet: SnippetSource, file: ParsedCode, labelled: bool) -> bool:
    """Refuses one that may be either. With under half the file's lines, it is a fragment."""
    if not file.rows or 2 * len(snippet.rows) < len(file.rows):
        if file.rows and labelled:
            _check_is_no_shrunk_file(snippet, file)
        return not file.rows
    is_deeper = snippet.depth(snippet.rows[0]) > file.depth(file.rows[0])
    if is_called_whole(snippet) and not is_deeper:
        return True
    lines = file.key_set - {""}
    repeated = len(lines & snippet.key_set) / len(lines)
    is_presented = labelled or _begins_alike(snippet, file)
    if is_deeper or not (
        repeated > 0.5 or (is_presented and not _SAYS_ADDED.search(snippet.prose))
    ):
        return False
    if repeated >= 0.9 and _is_plainly_whole(snippet, file):
        return True
    if file.root.members:
        return _has_the_outside(snippet, file) and _has_the_definitions(snippet, file)
    ends_alike = all(snippet.keys[snippet.rows[n]] == file.keys[file.rows[n]] for n in (0, -1))
    return len(snippet.rows) >= len(file.rows) or ends_alike or repeated >= 0.8


def is_called_whole(snippet: SnippetSource) -> bool:
    return _SAYS_WHOLE.search(snippet.prose) is not None


def _begins_alike(snippet: ParsedCode, file: ParsedCode) -> bool:
    """Whether it repeats the first two lines above the file's definitions."""
    top = file.rows[:2]
    if [file.keys[row] for row in top] != [snippet.keys[row] for row in snippet.rows[:2]]:
        return False
    return bool(file.root.members) and top[-1] < file.root.members[0].first


def _check_is_no_shrunk_file(snippet: ParsedCode, file: ParsedCode) -> None:
    """A fragment has no reason to begin as the file does and to repeat unchanged functions."""
    if snippet.keys[snippet.rows[0]] != file.keys[file.rows[0]] or not _outside_rows(snippet):
        return
    given = {it.name: snippet.text_of(it) for it in snippet.root.functions()}
    omitted = [it for it in file.root.functions() if it.name not in given]
    if omitted and sum(given.get(it.name) == file.text_of(it) for it in file.root.functions()) > 1:
        raise Refusal(
            f"It would drop most of {file.path}, with `{omitted[0].qualified}`, so it is more"
            f" likely a fragment. {KEEP_IT}"
        )


def _is_plainly_whole(snippet: ParsedCode, file: ParsedCode) -> bool:
    """Whether it begins and ends as the file does, and has its headers. This needs no outline."""
    old, new = (list(filter(None, it.keys)) for it in (file, snippet))
    lost = (file.lines[row] for row in file.rows if file.keys[row] not in snippet.key_set)
    return (old[:3], old[-3:]) == (new[:3], new[-3:]) and not any(map(defined_name, lost))


def _repeats_licence(snippet: ParsedCode, file: ParsedCode) -> bool:
    """Nobody copies that out above a fragment."""
    top = [file.keys[row] for row in file.rows[:_LICENCE_LINES]]
    is_licence = re.search(r"copyright|licen[cs]e", "".join(top), re.IGNORECASE) is not None
    return is_licence and top == [snippet.keys[row] for row in snippet.rows[:_LICENCE_LINES]]


def _has_the_outside(snippet: ParsedCode, file: ParsedCode) -> bool:
    """Whether it has what stands around the file's definitions, or has no more use for that."""
    outside = [
        row for row in _outside_rows(file) if not file.is_comment(row) and not file.is_closer(row)
    ]
    own = [row for row in _outside_rows(snippet) if not snippet.is_comment(row)]
    heading = [row for row in _outside_rows(file) if row < file.root.members[0].first]
    if heading and not own and not any(file.keys[row] in snippet.key_set for row in heading):
        return False
    bare = {it.name for it in snippet.root.members if it.first == it.start}
    if not own and any(it.first < it.start and it.name in bare for it in file.root.members):
        return False  # as a definition, it keeps the comment and decorators that it leaves out
    lost = [row for row in outside if file.keys[row] not in snippet.key_set]
    if 2 * len(lost) <= len(outside) or not set(own) <= import_rows(snippet):
        return True
    imported = words_of(name for row in lost for name in _IMPORTED.findall(file.lines[row])) - {
        "as",
        "type",
    }
    used = words_of(snippet.lines) - words_of(snippet.lines[row] for row in own)
    return set(lost) <= import_rows(file) and imported.isdisjoint(used)


def _has_the_definitions(snippet: ParsedCode, file: ParsedCode) -> bool:
    """A model that repeats unchanged definitions is writing the file out, less what it drops."""
    given = {(it.name, it.family) for it in snippet.root.descendants()}
    texts = {tuple(snippet.text_of(it)) for it in snippet.root.descendants()}
    present = [it for it in file.root.descendants() if it.family != "scope" and not it.is_local]
    omitted = [it for it in present if (it.name, it.family) not in given]
    repeated = sum(tuple(file.text_of(it)) in texts for it in present)
    repeated_outside = [row for row in _outside_rows(file) if file.keys[row] in snippet.key_set]
    is_script = bool(set(repeated_outside) - import_rows(file)) and snippet.keys[0].startswith("#!")
    if len(omitted) * (1 if repeated_outside else 3) <= repeated or is_script:
        return True
    if all(file.is_comment(row) or file.is_closer(row) for row in repeated_outside):
        return False
    if _repeats_licence(snippet, file):
        return True
    if all(_is_renamed(it, snippet, file) or _is_out_of_use(it, snippet, file) for it in omitted):
        return True
    raise _whole_or_fragment(file, omitted)


def _is_renamed(definition: CodeDefinition, snippet: ParsedCode, file: ParsedCode) -> bool:
    """Whether most of the lines that only it has are still there."""
    elsewhere = {*file.keys[: definition.start], *file.keys[definition.stop :]}
    own = set(file.text_of(definition)[1:]) - elsewhere
    return 2 * len(own & snippet.key_set) > len(own)


def _is_out_of_use(definition: CodeDefinition, snippet: ParsedCode, file: ParsedCode) -> bool:
    """Whether the file uses it, and the snippet no longer does."""
    elsewhere = [*file.lines[: definition.first], *file.lines[definition.stop :]]
    was_used = any(definition.name in words_in(line) for line in elsewhere)
    return was_used and not any(definition.name in words_in(line) for line in snippet.lines)


def _whole_or_fragment(file: ParsedCode, omitted: Sequence[CodeDefinition]) -> Refusal:
    return Refusal(
        f"It may be all of {file.path}, and drop `{omitted[0].qualified}`, or only a fragment."
        f' {KEEP_IT} To drop it, say "the whole file" on the line above.'
    )


def _outside_rows(source: ParsedCode) -> list[int]:
    """The rows outside its definitions: a licence, imports, a script's statements."""
    members = (it for it in source.root.members if it.family != "scope")
    inside = {row for it in members for row in range(it.first, it.stop)}
    return [row for row in source.rows if row not in inside]
