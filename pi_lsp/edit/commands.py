"""`pi.edit`."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from pi_lsp import limits
from pi_lsp.app import Project
from pi_lsp.commands import Context, Effect, Result, arg, command
from pi_lsp.edit.checks import PrivateKeys, check_no_mask, check_patch
from pi_lsp.edit.files import PatchFiles
from pi_lsp.edit.matching import Patch, match_pairs
from pi_lsp.edit.reply import read_reply
from pi_lsp.edit.request import Pair
from pi_lsp.errors import BadArguments, NeedsConsent, Refusal
from pi_lsp.text import FileDiff, FileEdit
from pi_lsp.workspace import Snapshot


@dataclass(frozen=True)
class OldAndNew:
    old: str
    new: str


@dataclass(frozen=True)
class EditArgs:
    path: str | None = arg(
        "The file to edit. With a patch, the file for whatever names none.", None, path=True
    )
    old: str | None = arg("The text to replace. It must stand in one place only.", None)
    new: str | None = arg("The text to put there; empty to delete.", None)
    edits: tuple[OldAndNew, ...] | None = arg(
        "Several pairs of old and new text, each matched against the file as it is now.", None
    )
    patch: str | None = arg(
        "SEARCH/REPLACE blocks, a unified diff or a *** Begin Patch, with any prose around them."
        " With `infer`, also a reply whose fences hold only new code.",
        None,
        stdin_unless=("old", "new", "edits"),
    )
    dry_run: bool = arg("Show the diff and change nothing.", False)
    infer: bool = arg(
        "Also apply what has to be inferred: a rewritten definition, a lazy snippet, a whole"
        " file or a near miss.",
        False,
    )


@dataclass(frozen=True, kw_only=True)
class Edited(Result):
    files: list[FileDiff]
    applied: bool
    inferred: Sequence[str] = ()
    """What had to be inferred, each as a title."""


def _render(result: Edited) -> str:
    return "".join(file.diff for file in result.files)


def _summary(result: Edited) -> str:
    paths = ", ".join(file.path for file in result.files)
    return f"Edited {paths}." if result.applied else f"The edit would change {paths}."


@command(
    "pi.edit",
    effect=Effect.SOURCE,
    render=_render,
    summary=_summary,
    mcp=True,
    brief=(
        "Edit files; sloppy spacing is forgiven. Give path, old and new (old must be unique), path"
        " and edits, or patch: SEARCH/REPLACE blocks or a diff. With infer, patch may be a fenced"
        " new function or a snippet with placeholders."
    ),
    advice="edit writes the disk, unless the file has unsaved changes in the editor.",
    examples=(
        "pi-lsp edit app.py --old 'retries = 3' --new 'retries = 5'",
        "pi-lsp edit --dry-run < reply.md",
        "pi-lsp edit --infer < reply.md",
    ),
)
async def edit(ctx: Context, args: EditArgs) -> Edited:
    """Apply an edit despite slips of form, or refuse it.

    Give a path with old and new, a path with edits, or a patch. Indentation, spacing, line endings,
    typographic quotes and pasted line numbers are forgiven; any other difference is refused with
    the closest place. The new text is re-indented to suit the file. If one file fails, none
    changes. A new syntax error or broken rule check is reported as a warning.
    """
    _check_form(args)
    return await ctx.apply_fresh("Apply edit", partial(_prepare, ctx, args))


def _check_form(args: EditArgs) -> None:
    is_pair = args.old is not None or args.new is not None
    if is_pair + (args.edits is not None) + (args.patch is not None) != 1:
        raise BadArguments("Give one of: `old` with `new`, `edits`, or `patch` (stdin in a shell).")
    if is_pair and args.old is None:
        raise BadArguments("`old` is missing. Give the text to replace.")
    if is_pair and args.new is None:
        raise BadArguments("`new` is missing. To delete the old text, give an empty one.")
    if args.edits == ():
        raise BadArguments("`edits` is empty. Give at least one {old, new}.")
    if args.patch is None and not args.path:
        raise BadArguments("`path` is missing. Name the file to edit.")


def _prepare(ctx: Context, args: EditArgs, snapshot: Snapshot) -> tuple[list[FileEdit], Edited]:
    files = PatchFiles.of(ctx.project, snapshot, public_only=ctx.caller.is_model)
    try:
        patch = _read(ctx.project, files, args)
        if ctx.caller.is_model:
            check_no_mask(patch.edits)
        warnings = check_patch(ctx.project, snapshot, patch)
        if patch.inferences and not args.infer:
            raise _needs_consent(patch, may_ask=not (args.dry_run or ctx.caller.is_model))
        warnings += [f"Inferred: {title}." for title in patch.inferences]
    except Refusal as refusal:
        if ctx.caller.is_model:
            refusal.args = (PrivateKeys(files.opened).hide(str(refusal)),)
        raise
    keys = PrivateKeys(files.opened if ctx.caller.is_model else ())
    diffs = [FileDiff(edit.path, keys.hide(edit.diff().diff)) for edit in patch.edits]
    result = Edited(
        files=diffs, applied=not args.dry_run, inferred=patch.inferences, warnings=warnings
    )
    return [] if args.dry_run else patch.edits, result


def _needs_consent(patch: Patch, may_ask: bool) -> Refusal:
    diff = "".join(edit.diff().diff for edit in patch.edits)
    message = (
        f"The edit has to be inferred, so nothing was changed: {'; '.join(patch.inferences)}."
        f" Give `infer` to apply this diff.\n{diff}"
    )
    question = f"{diff}\n{'; '.join(patch.inferences)}?"
    return NeedsConsent(message, question, "infer") if may_ask else Refusal(message)


def _read(project: Project, files: PatchFiles, args: EditArgs) -> Patch:
    if args.patch is not None:
        return read_reply(project, files, args.patch, args.path, args.infer)
    given = args.edits or (OldAndNew(args.old or "", args.new or ""),)
    limits.check_length("The edit", "".join(e.old + e.new for e in given), limits.PATCH_CHARS)
    pairs = [Pair(e.old, e.new) for e in given]
    with files.pointing_elsewhere(pairs):
        return match_pairs(files.target(files.complete(args.path or "")).file, pairs, infer=True)
