"""From a chat reply to the edits that it implies, each with a title that says what was inferred."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import pairwise

from pi_lsp.app import Project
from pi_lsp.edit.files import PUT_THE_PATH, PatchFiles, chosen_name
from pi_lsp.edit.formats import FORMAT_NAMES, FilePatch, Label, is_placeholder
from pi_lsp.edit.inference.alignment import is_weak, segments_of
from pi_lsp.edit.inference.forms import NoEdit, read_snippet
from pi_lsp.edit.inference.fragment import SnippetSource
from pi_lsp.edit.inference.omissions import placeholder_rows
from pi_lsp.edit.inference.snippets import Snippet, read_snippets, says_to_add
from pi_lsp.edit.inference.source import Change, ParsedCode
from pi_lsp.edit.inference.targets import find_target, suits
from pi_lsp.edit.matching import AlreadyApplied, EditTarget, Patch, holds, locate, replace_rows
from pi_lsp.edit.normalise import skeleton
from pi_lsp.edit.request import Pair
from pi_lsp.errors import Refusal
from pi_lsp.text import FileEdit, RelPath, Replace

_MOST_FENCES = 200
_MOST_MENTIONS = 50
_MOST_REASONS = 3
_TEST = re.compile(r"(?m)\b(?:def test_|class Test|func Test)|@Test\b|^(?:describe|it|test)\(")
_PLAIN_SENTENCE = re.compile(r"[\w ,.'!?-]+")
_PATH = re.compile(r"(?<![\w@+/.-])[\w@+/.-]{1,200}\.[A-Za-z]\w*")


@dataclass(frozen=True)
class _Proposal:
    """What one snippet does to a file: it `changes` rows, `replaces` spans or `creates` it."""

    title: str
    path: RelPath
    changes: Sequence[Change] = ()
    replaces: Sequence[Replace] = ()
    creates: str | None = None
    only_adds: bool = False


class MayBeApplied(Refusal):
    """The snippet has no one place, but the file already holds each of its parts."""


class _NoCode(NoEdit):
    """The snippet is a command or an output, so leaving it alone is worth no warning."""


class _Example(NoEdit):
    """The prose shows the snippet, and does not ask for it."""


class ChatReply:
    """A chat reply. `path` is for snippets that name no file, and `parts` are its patches."""

    def __init__(
        self,
        project: Project,
        files: PatchFiles,
        text: str,
        path: str | None,
        parts: Sequence[FilePatch] = (),
    ) -> None:
        self._project, self._files, self._text, self._path = project, files, text, path
        self._pairs = [pair for part in parts for pair in part.pairs]
        self._sources: dict[RelPath, ParsedCode] = {}
        self.snippets = read_snippets(text, {row for part in parts for row in part.rows})

    def patch(self, beside: Patch | None = None) -> Patch:
        """The edits of all its snippets, and those `beside` them. A doubtful one refuses all."""
        if len(self.snippets) > _MOST_FENCES:
            raise Refusal(f"The patch has over {_MOST_FENCES} fences. Send it in parts.")
        if len(options := {it.option for it in self.snippets} - {""}) > 1:
            raise Refusal(f"The fences are alternatives: {', '.join(sorted(options))}. Give one.")
        proposals: list[_Proposal] = []
        passed: list[tuple[Snippet, Refusal]] = []
        for snippet in self.snippets:
            try:
                proposals.append(self._propose(snippet, [it.path for it in proposals]))
            except (AlreadyApplied, NoEdit) as reason:
                passed.append((snippet, reason))
            except Refusal as reason:
                raise _refused(snippet, reason) from reason
        if not proposals and not beside:
            raise _no_edit(passed)
        beside = beside or Patch([], [])
        patch = self._merged(proposals, beside)
        for snippet, why in passed:
            if isinstance(why, _Example):
                self._check_is_no_edit(snippet, proposals, beside)
        warnings = [_left_alone(it, why) for it, why in passed if not isinstance(why, _NoCode)]
        return patch._replace(warnings=patch.warnings + warnings)

    def not_applied(self) -> Iterator[str]:
        """A warning for each snippet that names its file and seems to be an edit of it."""
        for snippet in filter(self._label, self.snippets[:_MOST_FENCES]):
            try:
                outcome = f"Give `infer` for that too: {self._propose(snippet).title}."
            except (AlreadyApplied, NoEdit):
                continue
            except Refusal as refusal:
                outcome = str(refusal).partition("\n")[0]
            yield f"{_code_at(snippet)} is no block or diff, so it was not applied. {outcome}"

    def patch_of(self, snippet: Snippet) -> Patch:
        """Raises `NoEdit` for a snippet to leave alone."""
        return self._merged([self._propose(snippet)], Patch([], []))

    def _check_is_no_edit(
        self, example: Snippet, proposals: Sequence[_Proposal], beside: Patch
    ) -> None:
        """Refuses an example that rewrites the project's own code, or half the reply might land.

        One that clashes with the reply's edits only shows another version of them.
        """
        try:
            proposal = self._propose(replace(example, may_be_example=False))
            self._merged([*proposals, proposal], beside)
        except Refusal:
            return
        if not proposal.only_adds:
            raise _refused(
                example,
                f"It may be only an example, or an edit: {proposal.title}. Put the path on the"
                " line above it, or leave it out.",
            )

    def _propose(self, snippet: Snippet, earlier: Sequence[RelPath] = ()) -> _Proposal:
        """`earlier` are the files of the snippets above it."""
        label = self._label(snippet)
        own = label.path if label and snippet.places_in(label.path) else None
        name = chosen_name(own, label, self._path) or self._path
        _check_is_an_edit(snippet, label, name)
        is_labelled = bool(label and label.sure)
        path = self._path_named(snippet, name) if name else self._path_inferred(snippet, earlier)
        if label and label == snippet.header and not self._has_header(path, snippet):
            snippet = snippet.without_header()
        if not self._files.snapshot.exists(path):
            return _creation(snippet, path)
        target = self._files.target(path)
        if any(_shows(snippet, pair, target) for pair in self._pairs):
            raise NoEdit("It shows lines that the patch changes.")
        if snippet.old is not None and not any(map(is_placeholder, snippet.old)):
            landing = locate(target, _pair(snippet))
            title = f"Replace the quoted text at line {landing.line} of {path}"
            return _Proposal(title, path, replaces=landing.changes)
        may_be_whole = (is_labelled or snippet.presents(path)) and snippet.old is None
        try:
            inferred = read_snippet(snippet, self._source(path), may_be_whole)
        except Refusal as refusal:
            is_meant = is_labelled or (label and snippet.is_asked_for)
            if isinstance(refusal, NoEdit) and not is_meant:
                raise
            if _stands_in(snippet, self._source(path)):
                raise MayBeApplied(
                    f"{path} has its lines, so it may be applied. {refusal}"
                ) from None
            raise Refusal(str(refusal)) from None
        if not inferred.changes:
            raise AlreadyApplied(f"The edit is already applied: {path} has the new text.")
        if inferred.only_adds and label is None:
            goes_on = path in (earlier or self._mentioned(snippet)) and says_to_add(snippet.lead_in)
            is_given = name is not None and (snippet.is_asked_for or not earlier)
            if not (goes_on or is_given) or _is_test_for(snippet, path):
                raise NoEdit(f"It names no file. {PUT_THE_PATH}")
        return _Proposal(inferred.title, path, inferred.changes, only_adds=inferred.only_adds)

    def _merged(self, proposals: Sequence[_Proposal], beside: Patch) -> Patch:
        """One edit for each file."""
        by_path: dict[RelPath, list[_Proposal]] = defaultdict(list)
        for proposal in proposals:
            by_path[proposal.path].append(proposal)
        edits = {edit.path: edit for edit in beside.edits}
        edits |= {path: self._edit(path, group, edits.get(path)) for path, group in by_path.items()}
        titles = [*beside.inferences, *(proposal.title for proposal in proposals)]
        return beside._replace(edits=list(edits.values()), inferences=titles)

    def _edit(
        self, path: RelPath, proposals: Sequence[_Proposal], patched: FileEdit | None
    ) -> FileEdit:
        titles = [proposal.title for proposal in proposals]
        if len(set(titles)) < len(titles):
            raise Refusal(f"Several fences are versions of one change to {path}. Give one of them.")
        if patched and (patched.delete or not patched.base):
            raise Refusal(f"The patch makes, moves or deletes {path}, and a fence is for it too.")
        if proposals[0].creates is not None:
            return FileEdit.create(path, proposals[0].creates)
        changes = [change for proposal in proposals for change in proposal.changes]
        replaces = [one for proposal in proposals for one in proposal.replaces]
        replaces += patched.changes if patched else ()
        return edit_of(self._files.target(path), changes, replaces)

    def _label(self, snippet: Snippet) -> Label | None:
        """A path that prose only mentions must name a file, unless that prose creates it."""
        labels = (*filter(None, [snippet.header]), *snippet.labels)
        if label := self._files.label(labels):
            return label
        for label in labels:
            if snippet.creates(label.path):
                return replace(label, sure=True)
            with suppress(Refusal):  # it is outside the workspace, or several files end so
                if self._files.is_file(self._files.complete(label.path)):
                    return label
        return None

    def _path_named(self, snippet: Snippet, name: str) -> RelPath:
        return self._files.resolve(name) if snippet.creates(name) else self._files.complete(name)

    def _path_inferred(self, snippet: Snippet, earlier: Sequence[RelPath]) -> RelPath:
        if snippet.old is not None:
            return self._files.file_holding(FilePatch(snippet.rows, pairs=(_pair(snippet),)))
        named, snapshot = self._mentioned(snippet), self._files.snapshot
        try:
            path = find_target(self._project, snapshot, snippet, [*named, *earlier])
        except NoEdit:
            # "Then add a helper" goes on with the one file that the reply is about.
            same = {it for it in earlier or named if suits(snippet, it) and snapshot.exists(it)}
            if len(same) != 1 or not snippet.language or not says_to_add(snippet.lead_in):
                raise
            return same.pop()
        return self._files.resolve(path)

    def _mentioned(self, snippet: Snippet) -> list[RelPath]:
        """The files that the prose has named so far."""
        prose = "\n".join(it.prose for it in self.snippets if it.rows.start <= snippet.rows.start)
        words = list(dict.fromkeys(_PATH.findall(prose)))[-_MOST_MENTIONS:]
        return [self._files.resolve(word) for word in words if self._files.is_file(word)]

    def _has_header(self, path: RelPath, snippet: Snippet) -> bool:
        """Whether the comment that names the file is that file's own first line."""
        exists = self._files.snapshot.exists(path)
        return exists and self._source(path).lines[:1] == snippet.lines[:1]

    def _source(self, path: RelPath) -> ParsedCode:
        if path not in self._sources:
            self._sources[path] = source_of(self._project, self._files.target(path), self._text)
        return self._sources[path]


def source_of(project: Project, target: EditTarget, reply: str = "") -> ParsedCode:
    lines = target.lines[:-1] if target.lines[-1] == "" else target.lines
    return ParsedCode(target.file.path, lines, project.index.outline, reply)


def edit_of(
    target: EditTarget, changes: Sequence[Change], more: Sequence[Replace] = ()
) -> FileEdit:
    """Changes that meet become one, and those at one row keep their order. None may overlap."""
    distinct = {(first, stop, *lines): Change(first, stop, lines) for first, stop, lines in changes}
    merged: list[Change] = []
    for change in sorted(distinct.values(), key=lambda it: (it.first, it.stop)):
        if merged and change.first < merged[-1].stop:
            raise _overlap(target, change.first + 1)
        if merged and change.first == merged[-1].stop:
            above = merged.pop()
            change = Change(above.first, change.stop, [*above.lines, *change.lines])
        merged.append(change)
    replaces = sorted([*more, *(it for change in merged for it in _replaces(target, change))])
    for earlier, later in pairwise(replaces):
        if later.span.start < earlier.span.end:
            raise _overlap(target, target.file.lines.line_at(later.span.start))
    return FileEdit.change(target.file, *replaces)


def _replaces(target: EditTarget, change: Change) -> Sequence[Replace]:
    first, stop, lines = change.first, change.stop, list(change.lines)
    if not target.file.text:
        return replace_rows(target, 0, 1, lines, final_newline=True).changes
    if first == len(target.lines):  # below a last line that has no ending
        first, lines = first - 1, [target.lines[-1], *lines]
    return replace_rows(target, first, stop, lines).changes


def _overlap(target: EditTarget, line: int) -> Refusal:
    return Refusal(f"Several snippets change line {line} of {target.file.path}. Give one of them.")


def _check_is_an_edit(snippet: Snippet, label: Label | None, name: str | None) -> None:
    """Under its file's path, a fence is meant for that file whatever the prose says."""
    is_under_path = bool(label and label.sure)
    is_script = any("()" in line or is_placeholder(line) for line in snippet.lines)
    is_command = snippet.is_shell and not (is_script or is_under_path or snippet.old)
    if snippet.is_transcript or (is_command and not name) or not "".join(snippet.lines).strip():
        raise _NoCode("It is a command or an output.")
    if not snippet.is_fenced and _PLAIN_SENTENCE.fullmatch("\n".join(snippet.lines).strip()):
        raise NoEdit("It is prose.")
    if snippet.is_example and not is_under_path:
        raise _Example("It is only an example.")
    if name and not suits(snippet, name) and (snippet.is_shell or not is_under_path):
        raise NoEdit(f"It is not in the language of {name}.")
    if not snippet.closed:
        raise Refusal("The fence is not closed, so it may be cut short. Complete it.")


def _code_at(snippet: Snippet) -> str:
    return f"The code at line {snippet.rows.start + 1} of the patch"


def _refused(snippet: Snippet, reason: object) -> Refusal:
    return Refusal(f"{_code_at(snippet)} was refused, so nothing was changed. {reason}")


def _left_alone(snippet: Snippet, reason: Refusal) -> str:
    return f"{_code_at(snippet)} was left alone. {reason}"


def _no_edit(passed: Sequence[tuple[Snippet, Refusal]]) -> Refusal:
    """For a reply of which every snippet was passed over."""
    reasons = [_left_alone(snippet, why) for snippet, why in passed if snippet.is_fenced]
    message = " ".join([f"The patch holds no edit. Give {FORMAT_NAMES}.", *reasons[:_MOST_REASONS]])
    return next((why for _, why in passed if isinstance(why, AlreadyApplied)), NoEdit(message))


def _is_test_for(snippet: Snippet, path: str) -> bool:
    """Whether it is a test, and the file is not one of tests."""
    has_test = _TEST.search("\n".join(snippet.lines)) is not None
    return has_test and re.search(r"test|spec", path, re.IGNORECASE) is None


def _shows(snippet: Snippet, pair: Pair, target: EditTarget) -> bool:
    """Whether it has lines that a pair for the same file removes or adds, as a before or after."""
    old, new = (set(skeleton(text).split()) for text in (pair.old, pair.new))
    changed = [key for key in map(skeleton, snippet.lines) if key in old ^ new and not is_weak(key)]
    return bool(changed) and (holds(target, pair.old) or holds(target, pair.new))


def _stands_in(snippet: Snippet, file: ParsedCode) -> bool:
    """Whether the file has each run of lines between the snippet's placeholders."""
    code = SnippetSource(file, snippet.lines, placeholder_rows(snippet.lines, file))

    def joined(source: ParsedCode, rows: Sequence[int]) -> str:
        return "\n".join(["", *(source.keys[row] for row in rows), ""])

    text, segments = joined(file, file.rows), segments_of(code, range(len(code.lines)))
    return bool(segments) and all(joined(code, it.rows) in text for it in segments)


def _pair(snippet: Snippet) -> Pair:
    return Pair("\n".join(snippet.old or ()), "\n".join(snippet.lines))


def _creation(snippet: Snippet, path: RelPath) -> _Proposal:
    is_partial = snippet.old is not None or any(map(is_placeholder, snippet.lines))
    if is_partial or not snippet.is_fenced or snippet.says_it_changes(path):
        raise Refusal(f"{path} does not exist. Give its path from the workspace's root.")
    text = "".join(f"{line}\n" for line in snippet.lines)
    return _Proposal(f"Create {path}", path, creates=text)
