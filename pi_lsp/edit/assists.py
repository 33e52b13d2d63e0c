"""Pasted edits: a diagnostic that says where each will land, and the actions that apply it."""

from collections.abc import Iterator
from functools import partial

from pi_lsp.assists import Action, Document
from pi_lsp.edit import inference
from pi_lsp.edit.checks import check_patch
from pi_lsp.edit.files import PatchFiles
from pi_lsp.edit.formats import may_hold_patch
from pi_lsp.edit.matching import AlreadyApplied, NoMatch
from pi_lsp.edit.paste import Paste, Pastes
from pi_lsp.edit.patch import Placement, merge
from pi_lsp.text import Finding, Link, Severity, Span

_CODE = "edit"
_SHOWN_CHARACTERS = 4_000
_PATCH_LANGUAGES = ("diff", "patch", "git-commit", "gitcommit", "gitsendemail", "mail")
_PATCH_SUFFIXES = (".patch", ".diff", ".rej")
_PROSE_SUFFIXES = (".md", ".markdown", ".txt", "")


def findings(document: Document) -> Iterator[Finding]:
    if not _is_patch_file(document) and (pastes := _pastes(document)):
        yield from filter(None, (_finding(document, pastes, paste) for paste in pastes.all()))
    yield from (_offer_finding(document, offer) for offer in _offers_just_pasted(document))


def actions(document: Document, selection: Span) -> Iterator[Action]:
    patches = list(_paste_actions(document, selection))
    yield from patches
    if document.is_report or _is_patch_file(document):
        return
    shown = [it for it in _offers_just_pasted(document) if it.span.touches(selection)]
    offers = list(shown)
    if not _is_scratch(document):
        offers = offers or list(inference.offers_in_source(document, selection.start))
    elif _has_fence(document.file.text):
        offers = offers or list(inference.offers_in_reply(document, selection))
        if patches or any(offer.edits for offer in offers):
            offers += inference.offer_for_whole_reply(document, _reply_at(document, selection))
    for offer in {offer.title: offer for offer in offers if offer.edits}.values():
        finding = _offer_finding(document, offer) if offer in shown else None
        yield Action(offer.title, partial(list, offer.edits), finding)


def _reply_at(document: Document, selection: Span) -> Span:
    """A selection of several fences, else the latest paste if it is there, else the document."""
    text = document.file.text
    if text.count("```", *selection) > 2:
        return selection
    pasted = inference.latest_paste(text, document.earlier)
    return pasted.span if pasted and pasted.span.touches(selection) else Span(0, len(text))


def _offers_just_pasted(document: Document) -> Iterator["inference.Offer"]:
    """Only these get a diagnostic, or every example in a manual would."""
    if not document.earlier or document.is_report or _is_patch_file(document):
        return
    pasted = inference.latest_paste(document.file.text, document.earlier)
    if pasted and not _is_scratch(document):
        yield from inference.offers_for_paste(document, pasted)
    elif pasted and _has_fence(pasted.text):
        yield from inference.offers_in_reply(document, pasted.span)


def _has_fence(text: str) -> bool:
    return "```" in text or "~~~" in text


def _offer_finding(document: Document, offer: "inference.Offer") -> Finding:
    if not offer.edits:
        return Finding(offer.span, offer.title, "warning", _CODE)
    edit = offer.edits[0]
    line = edit.base.lines.line_at(edit.changes[0].span.start) if edit.base and edit.changes else 1
    links = _links(document, edit.path, line, edit.diff().diff[:_SHOWN_CHARACTERS])
    message = " ".join([f"Inferred: {offer.title}.", *offer.warnings])
    return Finding(offer.span, message, "information", _CODE, links if edit.base else ())


def _paste_actions(document: Document, selection: Span) -> Iterator[Action]:
    pastes = _pastes(document)
    paste = pastes and pastes.at(selection)
    if not pastes or not paste:
        return
    quiet = _is_patch_file(document)
    finding = None if quiet else _finding(document, pastes, paste)
    for choice in paste.choices:
        preferred = not paste.refusal and not paste.inferences
        yield Action(choice.title, partial(pastes.apply, paste, choice), finding, preferred)
    # A patch file may be long, so the rest of it is matched only once the action is chosen.
    if pastes.are_several() and (quiet or pastes.can_apply_all()):
        yield Action("Apply all", pastes.apply_all, finding)


def _pastes(document: Document) -> Pastes | None:
    if document.is_report or not may_hold_patch(document.file.text):
        return None
    snapshot = document.snapshot
    return Pastes(
        document.file,
        PatchFiles.of(document.project, snapshot),
        partial(check_patch, document.project, snapshot),
        scratch=_is_scratch(document),
        inside=document.inside,
        earlier=document.earlier,
    )


def _is_patch_file(document: Document) -> bool:
    named = document.file.path.lower().endswith(_PATCH_SUFFIXES)
    return named or document.language in _PATCH_LANGUAGES


def _is_scratch(document: Document) -> bool:
    location = document.location
    if location is None or _is_patch_file(document) or document.language == "markdown":
        return True
    if location.name.lower().endswith("file") or document.file.text.startswith("#!"):
        return False
    return location.suffix.lower() in _PROSE_SUFFIXES or location.stem.lower() == "scratch"


def _finding(document: Document, pastes: Pastes, paste: Paste) -> Finding | None:
    if paste.refusal is None:
        choice = paste.choices[0]
        path = choice.placement.path
        message = _outcome(
            choice.placement, "" if pastes.is_here(choice.placement) else f" of {path}"
        )
        links = _links(document, path, choice.line, "Lands here") if choice.placement.landed else ()
        if paste.inferences:
            message = (
                f"The old text does not match as it is. Inferred: {'; '.join(paste.inferences)}."
            )
            links = _links(document, path, choice.line, _diff(choice.placement))
        severity: Severity = "warning" if paste.warnings or paste.inferences else "information"
        return Finding(paste.span, " ".join([message, *paste.warnings]), severity, _CODE, links)
    message = str(paste.refusal).partition("\n")[0]
    if isinstance(paste.refusal, AlreadyApplied):
        return None if _is_scratch(document) else Finding(paste.span, message, "hint", _CODE)
    links = ()
    if isinstance(paste.refusal, NoMatch) and (near := paste.refusal.closest):
        links = _links(document, paste.refusal.path, near.differs_at, near.diff)
    for choice in paste.choices:
        is_miss = isinstance(paste.refusal, NoMatch)
        title = f"{choice.title}:\n{_diff(choice.placement)}" if is_miss else "Matches"
        links += _links(document, choice.placement.path, choice.line, title)
    return Finding(paste.span, message, "warning", _CODE, links)


def _diff(placement: Placement) -> str:
    return "".join(edit.diff().diff for edit in merge([placement]).edits)[:_SHOWN_CHARACTERS]


def _outcome(placement: Placement, where: str) -> str:
    if placement.landed:
        lines = [str(landing.line) for _, landing in placement.landed]
        noun = "lines" if len(lines) > 1 else "line"
        return f"This edit will land at {noun} {', '.join(lines)}{where}."
    edits = placement.whole.edits if placement.whole else ()
    made = next((edit.path for edit in edits if edit.base is None), None)
    if made and made != placement.path:
        return f"This edit will move {placement.path} to {made}."
    return f"This edit will {'create' if made else 'delete'} {placement.path}."


def _links(document: Document, path: str, line: int, title: str) -> tuple[Link, ...]:
    location = document.location if path == document.file.path else document.project.root / path
    return (Link(location, title, line),) if location else ()
