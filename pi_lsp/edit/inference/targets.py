"""The file that a snippet is for, where its reply names none: the index is asked."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from pi_lsp.app import Project
from pi_lsp.edit.files import PUT_THE_PATH, candidate_files, complete_view
from pi_lsp.edit.formats import is_placeholder
from pi_lsp.edit.inference.forms import NoEdit
from pi_lsp.edit.inference.fragment import SnippetSource
from pi_lsp.edit.inference.restyle import with_first_indent
from pi_lsp.edit.inference.snippets import Snippet
from pi_lsp.edit.inference.source import ParsedCode, resemblance, words_in
from pi_lsp.errors import Refusal
from pi_lsp.syntax import language_of
from pi_lsp.text import RelPath, with_line_ending
from pi_lsp.workspace import Snapshot

_MOST_NAMES = 200
_MOST_FILES = 30
_PROBES = 8
_TELLING_WORDS = 4
_LEAST_RESEMBLANCE = 0.4
_SAME_SIGNATURE = 0.25
_KIN = (
    {"c", "cpp", "objc"},
    {"javascript", "typescript", "tsx", "vue", "svelte", "astro"},
    {"css", "scss"},
    {"html", "xml", "vue", "svelte", "astro"},
)


class _Score(NamedTuple):
    """How well a file suits a snippet."""

    twins: int = 0
    """How many of the snippet's definitions it has a likely twin of."""
    lines: int = 0
    """How many lines they share."""
    likeness: float = 0
    """The resemblance of the closest twin, and more if it has the very same signature."""


_CLEAR_LEAD = _Score(twins=1, lines=3, likeness=0.25)


def suits(snippet: Snippet, path: str) -> bool:
    """Whether the fence's language, if it has one, may be that file's."""
    own, language = snippet.language, language_of(path)
    if own is None or language is None:
        return own is None or own.name != "bash" or not snippet.info
    return own == language or any({own.name, language.name} <= kin for kin in _KIN)


def find_target(
    project: Project, snapshot: Snapshot, snippet: Snippet, named: Sequence[RelPath]
) -> RelPath:
    """Among the files that the reply has `named` elsewhere if one of them fits, else among all."""
    for paths in (named, None):
        pool = _candidates(project, snapshot, snippet) if paths is None else paths
        scores = {
            path: _score(project, snapshot, snippet, path) for path in pool if suits(snippet, path)
        }
        best = _leaders({path: score for path, score in scores.items() if any(score)})
        if len(best) > 1:
            raise Refusal(
                f"It names no file, and may be for {' or '.join(sorted(best)[:10])}. {PUT_THE_PATH}"
            )
        if best:
            return best[0]
    raise NoEdit(f"It names no file, and resembles none. {PUT_THE_PATH}")


def _leaders(scores: Mapping[RelPath, _Score]) -> list[RelPath]:
    """The files that no other clearly beats, by each part of the score in turn."""
    paths = list(scores)
    for n, lead in enumerate(_CLEAR_LEAD):
        best = max((scores[path][n] for path in paths), default=0)
        paths = [path for path in paths if scores[path][n] > best - lead]
    return paths


def _candidates(project: Project, snapshot: Snapshot, snippet: Snippet) -> list[RelPath]:
    """The files that define the most of its words, or hold the most of its longest lines."""
    code = [line for line in snippet.lines if line.strip() and not is_placeholder(line)]
    view = complete_view(project, snapshot)
    votes: Counter[RelPath] = Counter()
    for name in list(dict.fromkeys(re.findall(r"[^\W\d]\w*", "\n".join(code))))[:_MOST_NAMES]:
        docs = view.defining(name).tolist()
        votes.update({view.paths[doc]: max(1, 10 // len(docs)) for doc in docs})
    for line in sorted(code, key=lambda line: -len(line.strip()))[:_PROBES]:
        try:
            votes.update(dict.fromkeys(candidate_files(project, snapshot, line), 10))
        except Refusal:
            continue  # too many files have its words
    is_code = snippet.language is None or snippet.language.kind != "docs"
    paths = (path for path, _ in votes.most_common() if suits(snippet, path))
    return [path for path in paths if not (is_code and _is_prose(path))][:_MOST_FILES]


def _is_prose(path: str) -> bool:
    language = language_of(path)
    return language.kind == "docs" if language else path.endswith((".txt", ".rst"))


def _score(project: Project, snapshot: Snapshot, snippet: Snippet, path: RelPath) -> _Score:
    try:
        lines = with_line_ending(snapshot.peek(path).text).split("\n")
    except Refusal:
        return _Score()
    file = ParsedCode(path, lines, project.index.outline)
    gaps = frozenset(n for n, line in enumerate(snippet.lines) if is_placeholder(line))
    given = SnippetSource(file, with_first_indent(snippet.lines, file.language_name), gaps)
    shared = len({key for key in given.key_set & file.key_set if len(key) > 8})
    # An example assigns variables too, so one counts only where the prose asks for a change.
    items = [
        it
        for it in given.root.descendants()
        if it.family != "value" or it.kind == "constant" or snippet.is_asked_for
    ]
    text = "\n".join(lines)
    names, likeness = set(), 0.0
    for item in (it for it in items if it.name in text):
        for twin in file.root.descendants():
            is_in_place = not item.container or item.container == twin.container
            if (twin.name, twin.family) != (item.name, item.family) or not is_in_place:
                continue
            alike = resemblance(given.lines[item.start : item.stop], lines[twin.start : twin.stop])
            # A name in common is not enough: every example has its `main`.
            is_same = twin.signature == item.signature
            is_telling = is_same and len(words_in(item.signature)) >= _TELLING_WORDS
            if alike >= _LEAST_RESEMBLANCE or is_telling or _is_mentioned(item.name, snippet.prose):
                names.add(item.name)
                likeness = max(likeness, alike + _SAME_SIGNATURE * is_same)
    return _Score(len(names), shared if names or gaps or snippet.old else 0, likeness)


def _is_mentioned(name: str, prose: str) -> bool:
    return re.search(rf"`[^`]*\b{re.escape(name)}\b[^`]*`", prose) is not None
