"""From a chat reply to the edits that it implies, each with a title that says what was inferred."""

import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import pairwise

from pi_lsp.app import Project
from pi_lsp.edit.files import PatchFiles
from pi_lsp.edit.formats import FORMAT_NAMES, FilePatch, Label, is_placeholder
from pi_lsp.edit.inference.forms import NoEdit, read_snippet
from pi_lsp.edit.inference.snippets import Snippet, read_snippets
from pi_lsp.edit.inference.source import Change, ParsedCode
from pi_lsp.edit.inference.targets import find_target, suits
from pi_lsp.edit.matching import AlreadyApplied, EditTarget, Patch, locate, replace_rows
from pi_lsp.edit.request import Pair
from pi_lsp.errors import Refusal
from pi_lsp.text import FileEdit, RelPath, Replace

_MOST_FENCES = 200
_MOST_MENTIONS = 50
_MOST_REASONS = 3
_PATH = re.compile(r"(?<![\w@+/.-])[\w@+/.-]{1,200}\.[A-Za-z]\w*")


@dataclass(frozen=True)
class _Proposal:
    """What one snippet does to a file: it `changes` rows, `replaces` spans or `creates` it."""

    title: str
    path: RelPath
    changes: Sequence[Change] = ()
    replaces: Sequence[Replace] = ()
    creates: str | None = None


class ChatReply:
    """A chat reply. `path` is for snippets that name no file, and `own` is that file's text."""

    def __init__(
        self,
        project: Project,
        files: PatchFiles,
        text: str,
        path: str | None,
        own: EditTarget | None = None,
    ) -> None:
        self._project, self._files, self._path, self._own = project, files, path, own
        self._sources: dict[RelPath, ParsedCode] = {}
        self._text = text
        self.snippets = read_snippets(text)

    def patch(self) -> Patch:
        """The edits that all its snippets imply. One doubtful snippet refuses them all."""
        if len(self.snippets) > _MOST_FENCES:
            raise Refusal(f"The patch has over {_MOST_FENCES} fences. Send it in parts.")
        proposals, passed, applied = [], [], None
        for snippet in self.snippets:
            where = f"The code at line {snippet.rows.start + 1} of the patch"
            try:
                proposals.append(self._propose(snippet))
            except AlreadyApplied as refusal:
                applied = refusal
            except NoEdit as refusal:
                passed += [f"{where} was left alone. {refusal}"] if snippet.is_fenced else []
            except Refusal as refusal:
                raise Refusal(f"{where} was refused, so nothing was changed. {refusal}") from None
        if proposals:
            return self._merged(proposals)._replace(warnings=passed)
        no_edit = f"The patch holds no edit. Give {FORMAT_NAMES}."
        raise applied or NoEdit(" ".join([no_edit, *passed[:_MOST_REASONS]]))

    def patch_of(self, snippet: Snippet) -> Patch:
        """Raises `NoEdit` for a snippet to leave alone."""
        return self._merged([self._propose(snippet)])

    def _propose(self, snippet: Snippet) -> _Proposal:
        label = self._label(snippet)
        name = self._name(label)
        _check_is_an_edit(snippet, label, name)
        is_labelled = bool(label and label.sure)
        path = self._path_of(snippet, name)
        if label and label == snippet.header and not self._has_header(path, snippet):
            snippet = snippet.without_header()
        if not self._exists(path):
            return _creation(snippet, path)
        if snippet.old is not None and not any(map(is_placeholder, snippet.old)):
            landing = locate(self._target(path), _pair(snippet))
            title = f"Replace the quoted text at line {landing.line} of {path}"
            return _Proposal(title, path, replaces=landing.changes)
        may_be_whole = (is_labelled or snippet.presents(path)) and snippet.old is None
        try:
            reading = read_snippet(snippet.lines, self._source(path), snippet.prose, may_be_whole)
        except NoEdit as refusal:
            if is_labelled:
                raise Refusal(str(refusal)) from None
            raise
        if not reading.changes:
            raise AlreadyApplied(f"The edit is already applied: {path} has the new text.")
        if not reading.is_vouched_for and name is None:
            raise NoEdit("It names no file. Put the path on the line above it.")
        return _Proposal(reading.title, path, reading.changes)

    def _merged(self, proposals: Sequence[_Proposal]) -> Patch:
        """One edit for each file."""
        by_path: dict[RelPath, list[_Proposal]] = defaultdict(list)
        for proposal in proposals:
            by_path[proposal.path].append(proposal)
        edits = [self._edit(path, group) for path, group in by_path.items()]
        return Patch(edits, [], inferences=[proposal.title for proposal in proposals])

    def _edit(self, path: RelPath, proposals: Sequence[_Proposal]) -> FileEdit:
        titles = [proposal.title for proposal in proposals]
        if len(set(titles)) < len(titles):
            raise Refusal(f"Several fences are versions of one change to {path}. Give one of them.")
        if proposals[0].creates is not None:
            return FileEdit.create(path, proposals[0].creates)
        changes = [change for proposal in proposals for change in proposal.changes]
        return edit_of(self._target(path), changes, [it for p in proposals for it in p.replaces])

    def _label(self, snippet: Snippet) -> Label | None:
        """A path that prose only mentions must name a file, unless that prose creates it."""
        labels = (*filter(None, [snippet.header]), *snippet.labels)
        if label := self._files.label(FilePatch(snippet.rows, labels=labels)):
            return label
        for label in labels:
            if snippet.creates(label.path):
                return replace(label, sure=True)
            with suppress(Refusal):  # it is outside the workspace, or several files end so
                if self._files.is_file(self._files.complete(label.path)):
                    return label
        return None

    def _name(self, label: Label | None) -> str | None:
        """An explicit path wins over one that prose only mentions, and completes a short name."""
        name = label.path if label and (label.sure or not self._path) else None
        is_short = name and self._path and f"/{self._path}".endswith(f"/{name}")
        return self._path if is_short else name or self._path

    def _path_of(self, snippet: Snippet, name: str | None) -> RelPath:
        if name:
            return (
                self._files.resolve(name) if snippet.creates(name) else self._files.complete(name)
            )
        if snippet.old is not None:
            return self._files.file_holding(FilePatch(snippet.rows, pairs=(_pair(snippet),)))
        prose = "\n".join(it.prose for it in self.snippets if it.rows.start <= snippet.rows.start)
        words = list(dict.fromkeys(_PATH.findall(prose)))[-_MOST_MENTIONS:]
        named = [self._files.resolve(word) for word in words if self._files.is_file(word)]
        return self._files.resolve(find_target(self._project, self._files.snapshot, snippet, named))

    def _has_header(self, path: RelPath, snippet: Snippet) -> bool:
        """Whether the comment that names the file is that file's own first line."""
        return self._exists(path) and self._source(path).lines[:1] == snippet.lines[:1]

    def _exists(self, path: RelPath) -> bool:
        return self._files.snapshot.exists(path)

    def _target(self, path: RelPath) -> EditTarget:
        return self._own if self._own and path == self._own.file.path else self._files.target(path)

    def _source(self, path: RelPath) -> ParsedCode:
        if path not in self._sources:
            self._sources[path] = source_of(self._project, self._target(path), self._text)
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
        raise NoEdit("It is a command or an output.")
    if snippet.is_example and not is_under_path:
        raise NoEdit("It is only an example.")
    if name and not suits(snippet, name) and (snippet.is_shell or not is_under_path):
        raise NoEdit(f"It is not in the language of {name}.")
    if not snippet.closed:
        raise Refusal("The fence is not closed, so it may be cut short. Complete it.")


def _pair(snippet: Snippet) -> Pair:
    return Pair("\n".join(snippet.old or ()), "\n".join(snippet.lines))


def _creation(snippet: Snippet, path: RelPath) -> _Proposal:
    is_partial = snippet.old is not None or any(map(is_placeholder, snippet.lines))
    if is_partial or not snippet.is_fenced or snippet.says_it_changes(path):
        raise Refusal(f"{path} does not exist. Give its path from the workspace's root.")
    text = "".join(f"{line}\n" for line in snippet.lines)
    return _Proposal(f"Create {path}", path, creates=text)
