"""What inference offers in an open document: a reply's fences, and code pasted into source."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from pi_lsp.assists import Document
from pi_lsp.edit.checks import check_patch
from pi_lsp.edit.files import PatchFiles
from pi_lsp.edit.formats import parse
from pi_lsp.edit.inference.forms import NoEdit, read_snippet
from pi_lsp.edit.inference.omissions import placeholder_rows
from pi_lsp.edit.inference.pasted import PastedCode, fence_at, may_be_second_copy, second_copy
from pi_lsp.edit.inference.proposals import ChatReply, MayBeApplied, edit_of, source_of
from pi_lsp.edit.inference.snippets import Snippet
from pi_lsp.edit.inference.source import ParsedCode
from pi_lsp.edit.matching import AlreadyApplied, EditTarget, Patch
from pi_lsp.edit.normalise import depth_of
from pi_lsp.edit.reply import read_reply
from pi_lsp.errors import Refusal
from pi_lsp.markdown import find_fences
from pi_lsp.syntax import language_of
from pi_lsp.text import FileEdit, Span, with_line_ending

_MOST_FENCES = 20


class Offer(NamedTuple):
    """What the code in `span` would do, and its edits; or why it cannot, and none."""

    span: Span
    title: str
    edits: Sequence[FileEdit] = ()
    warnings: Sequence[str] = ()


def offers_in_reply(document: Document, span: Span) -> Iterator[Offer]:
    """One for each fence that touches `span` of a document of prose, which keeps its fences."""
    lines = document.file.lines
    first, last = lines.line_at(span.start) - 1, lines.line_at(span.end) - 1
    reply = ChatReply(document.project, _files(document), document.file.text, None)
    touched = [it for it in reply.snippets if it.rows.start <= last + 1 and first <= it.rows.stop]
    inside = [it for it in touched if it.rows.start <= last and first < it.rows.stop]
    for snippet in (inside or touched)[:_MOST_FENCES]:
        if snippet.is_fenced and not parse("\n".join(snippet.lines)):
            where = Span(
                lines.span(snippet.rows.start + 1).start, lines.span(snippet.rows.stop).end
            )
            yield from _offer(document, where, partial(reply.patch_of, snippet))


def offer_for_whole_reply(document: Document, span: Span) -> Iterator[Offer]:
    """For the reply in `span` of a document of prose, if it has an edit beside an inferred one."""
    text = document.file.text[slice(*span)]
    fences = _bare_fences(text)
    if not 0 < fences <= _MOST_FENCES or fences + len(parse(text)) < 2:
        return

    def read() -> Patch:
        patch = read_reply(document.project, _files(document), text, None, infer=True)
        if len(patch.inferences) + bool(parse(text)) < 2:
            raise NoEdit
        return patch

    for offer in _offer(document, span, read):
        yield offer._replace(title=f"Apply the whole reply: {offer.title}")


def offers_in_source(document: Document, offset: int) -> Iterator[Offer]:
    """For a fence or a second copy of a definition at `offset`, whenever it came there."""
    file = document.file
    language = language_of(file.path, file.text[:200])
    pasted = fence_at(file.text, offset, language.name) if language else None
    if pasted is None and may_be_second_copy(file.text, offset):
        source = source_of(document.project, EditTarget(file))
        try:
            pasted = second_copy(source, file.text, file.lines.line_at(offset) - 1)
        except Refusal:
            return  # it has no outline
    if pasted:
        yield from offers_for_paste(document, pasted)


def offers_for_paste(document: Document, pasted: PastedCode) -> Iterator[Offer]:
    """Its edit also takes the paste out of the source file."""
    has_patch = bool(parse(pasted.text, in_source=True))
    own = EditTarget(replace(document.file, text=pasted.before))
    has_fence = document.inside and any(find_fences(pasted.text))
    if has_patch and not (has_fence and _bare_fences(pasted.text)):
        return
    read = _fenced_patch if has_fence else _bare_patch
    for offer in _offer(document, pasted.span, partial(read, document, own, pasted)):
        here = [edit for edit in offer.edits if edit.base is own.file]
        others = [edit for edit in offer.edits if edit.base is not own.file]
        rewritten = FileEdit.rewrite(document.file, here[0].after if here else pasted.before)
        if offer.edits and has_patch:
            offer = offer._replace(title=f"Apply the whole reply: {offer.title}")
        if offer.edits or (has_fence and not has_patch):
            yield offer._replace(edits=[*others, rewritten] if offer.edits else ())


def _bare_fences(text: str) -> int:
    """How many of its fences hold no patch."""
    return sum(not parse(text[slice(*fence.span)]) for fence in find_fences(text))


def _fenced_patch(document: Document, own: EditTarget, pasted: PastedCode) -> Patch:
    files = _files(document)
    files.substitute(own)
    patch = read_reply(document.project, files, pasted.text, own.file.path, infer=True)
    if not patch.inferences:
        raise NoEdit  # it is all patch, which has actions of its own
    return patch


def _bare_patch(document: Document, own: EditTarget, pasted: PastedCode) -> Patch:
    """Most pastes are meant to stay. Only a lazy snippet or a second copy is an edit."""
    file = source_of(document.project, own, pasted.text)
    lines = with_line_ending(pasted.text).strip("\n").split("\n")
    inferred = read_snippet(Snippet(lines, range(len(lines))), file, labelled=False)
    row = document.file.lines.line_at(pasted.span.start) - 1
    depth = depth_of(next(line for line in lines if line.strip()))
    is_copy = inferred.replaces_definition and all(
        _may_share_a_block(file, change.first, row, depth) for change in inferred.changes
    )
    if not inferred.changes or not (is_copy or placeholder_rows(lines, file)):
        raise NoEdit
    return Patch([edit_of(own, inferred.changes)], [], inferences=[inferred.title])


def _may_share_a_block(file: ParsedCode, changed: int, row: int, depth: int) -> bool:
    """False for a paste into another class than the one that it would change: an override."""
    above = max((it for it in file.rows if it < row), default=0)
    holders = [it for it in file.root.descendants() if it.start <= above < it.stop]
    outer = [it for it in holders if it.family != "function" and file.depth(it.start) < depth]
    is_import = changed < min((it.first for it in file.root.members), default=0)
    return not outer or is_import or outer[-1].start <= changed <= outer[-1].stop


def _offer(document: Document, span: Span, read: Callable[[], Patch]) -> Iterator[Offer]:
    try:
        patch = read()
        warnings = check_patch(document.project, document.snapshot, patch)
    except (NoEdit, AlreadyApplied, MayBeApplied):
        return
    except Refusal as refusal:
        # Nothing was attempted yet, so it gives the reason without "nothing was changed".
        reason = refusal.__cause__ if isinstance(refusal.__cause__, Refusal) else refusal
        yield Offer(span, str(reason).partition("\n")[0])
    else:
        yield Offer(span, "; ".join(patch.inferences), patch.edits, warnings)


def _files(document: Document) -> PatchFiles:
    return PatchFiles.of(document.project, document.snapshot)
