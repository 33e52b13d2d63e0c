"""What edits are held to once their text is known: syntax, rule checks and secrets."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

from pi_lsp import limits, providers, rules
from pi_lsp.app import Project
from pi_lsp.edit.formats import inline_placeholder
from pi_lsp.edit.matching import Patch, check_placeholders, match_pairs
from pi_lsp.edit.request import Pair
from pi_lsp.edit.syntax_worker import Breakage, find_breakage
from pi_lsp.errors import Refusal
from pi_lsp.syntax import ParseTimeout, Worker, WorkerError, language_of
from pi_lsp.text import File, FileEdit, RelPath, cite, with_line_ending
from pi_lsp.workspace import Snapshot, Workspace

_UNCHECKED = frozenset({"markdown", "latex", "html", "sql", "ini"})
"""Any text is valid in these, or their grammars know too few of the dialects."""


class SyntaxChecker:
    """A project's worker for parsing the results of edits. Safe to use from any thread."""

    def __init__(self, workspace: Workspace) -> None:
        self._worker = Worker()
        # Editors ask about a paste on each move of the cursor.
        self.breakage = lru_cache(maxsize=8)(self._breakage)

    def close(self) -> None:
        self._worker.close()

    def _breakage(self, path: str, before: str, after: str, given: str | None) -> Breakage | None:
        language = language_of(path, after[:200])
        if not language or language.name in _UNCHECKED:
            return None
        if len(after) > limits.INDEXED_FILE_BYTES:
            raise Refusal(f"It has over {limits.INDEXED_FILE_BYTES:,} characters.")
        return self._worker.call(find_breakage, language, before, after, given)


def check_patch(project: Project, snapshot: Snapshot, patch: Patch) -> list[str]:
    """The patch's warnings, with those of `check_syntax` and one for each newly broken rule."""
    inferred = bool(patch.inferences)
    for edit in patch.edits if inferred else ():
        # Inference fills in a placeholder that has a line to itself, and would write any other.
        if edit.base and any(map(inline_placeholder, edit.after.split("\n"))):
            _check_inline_placeholders(edit)
    warnings = patch.warnings + check_syntax(
        project, patch.edits, patch.as_given, inferred=inferred
    )
    changes = [
        (edit.base or edit.moved_from, File(edit.path, edit.after))
        for edit in patch.edits
        if not edit.delete and not edit.outside
    ]
    try:
        return warnings + project.part(rules.RuleBook).newly_broken(snapshot, changes)
    except Refusal as refusal:
        return [*warnings, f"The rules were not checked. {refusal}"]


def _check_inline_placeholders(edit: FileEdit) -> None:
    for change in FileEdit.rewrite(File(edit.path, edit.before), edit.after).changes:
        if any(map(inline_placeholder, change.text.split("\n"))):
            old, new = map(with_line_ending, (edit.before[slice(*change.span)], change.text))
            check_placeholders(edit.path, Pair(old, new))


def check_syntax(
    project: Project,
    edits: Sequence[FileEdit],
    as_given: Mapping[RelPath, str] | None = None,
    *,
    inferred: bool = False,
) -> list[str]:
    """A warning for each file whose syntax the request's own text breaks.

    Refuses if pi-lsp's doing breaks it: an `inferred` edit, or re-indenting. `as_given` holds what
    each re-indented file would be without that.
    """
    warnings = []
    for edit in edits:
        if edit.delete:
            continue
        before = edit.moved_from.text if edit.moved_from else edit.before
        given = (as_given or {}).get(edit.path)
        try:
            breakage = project.part(SyntaxChecker).breakage(edit.path, before, edit.after, given)
        except (WorkerError, ParseTimeout, Refusal) as error:
            warnings.append(f"The syntax of {edit.path} was not checked. {error}")
            continue
        if breakage is None:
            continue
        fault = f"a syntax error at {cite(edit.path, breakage.line)} ({breakage.message})"
        if inferred and not breakage.may_be_macro:
            raise Refusal(f"The inferred edit would leave {fault}. Quote the lines to replace.")
        if breakage.by_reshaping:
            raise Refusal(
                f"Re-indenting the new text would leave {fault}, so nothing was changed."
                " Give the old and new text with the file's own indentation."
            )
        unless = ", unless that is a macro" if breakage.may_be_macro else ""
        warnings.append(f"The new text leaves {fault}{unless}.")
    return warnings


def check_no_mask(edits: Iterable[FileEdit]) -> None:
    """A model sees the mask in place of a secret, and may copy it into its new text."""
    for edit in edits:
        before = edit.moved_from.text if edit.moved_from else edit.before
        if edit.after.count(providers.MASK) > before.count(providers.MASK):
            raise Refusal(f"{providers.MASK} stands for a secret that must stay. Edit around it.")


class PrivateKeys:
    """Masks the lines of some files' private keys in excerpts that a model will read.

    The mask itself knows a key by its BEGIN line, which a few lines of context may leave out.
    """

    def __init__(self, files: Iterable[File]) -> None:
        texts = (with_line_ending(file.text) for file in files if "PRIVATE KEY" in file.text)
        self._masked = {
            line.strip(): masked.strip()
            for text in texts
            for line, masked in zip(text.split("\n"), providers.mask(text).split("\n"), strict=True)
            if line != masked
        }

    def hide(self, excerpt: str) -> str:
        for line, masked in self._masked.items():
            excerpt = excerpt.replace(line, masked)
        return excerpt


def edit_for_model(project: Project, file: File, pair: Pair) -> str:
    """The file's text after a model's edit. Refuses it if re-indenting breaks the syntax."""
    try:
        patch = match_pairs(file, [pair])
        if patch.as_given:
            check_syntax(project, patch.edits, patch.as_given)
    except Refusal as refusal:
        raise Refusal(PrivateKeys([file]).hide(str(refusal))) from refusal
    return patch.edits[0].after
