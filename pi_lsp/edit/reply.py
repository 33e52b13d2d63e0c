"""A whole reply, which may hold patches, fences of new code, or both."""

from pi_lsp import limits
from pi_lsp.app import Project
from pi_lsp.edit import inference
from pi_lsp.edit.files import PatchFiles
from pi_lsp.edit.formats import may_hold_patch, parse
from pi_lsp.edit.matching import AlreadyApplied, Patch
from pi_lsp.edit.patch import read_patch
from pi_lsp.markdown import find_fences
from pi_lsp.text import with_line_ending


def read_reply(
    project: Project, files: PatchFiles, text: str, path: str | None, infer: bool
) -> Patch:
    """`path` is the file for whatever names none.

    Without `infer`, the fences beside a patch are only warned of, and the patch lands alone.
    """
    limits.check_length("The patch", text, limits.PATCH_CHARS)
    parts = parse(text) if may_hold_patch(text) else []
    if not parts:
        return inference.ChatReply(project, files, text, path).patch()
    # A patch's own lines may hold fences, which are none of the reply's.
    taken = frozenset(row for part in parts for row in part.rows)
    lines = with_line_ending(text.removeprefix("\ufeff")).split("\n")
    rest = "\n".join("..." if row in taken else line for row, line in enumerate(lines))
    if not any(taken.isdisjoint(n - 1 for n in it.lines) for it in find_fences(rest)):
        return read_patch(files, text, path)
    reply = inference.ChatReply(project, files, rest, path, parts)
    try:
        patch = read_patch(files, text, path)
    except AlreadyApplied:
        skipped = Patch([], ["The blocks and diffs are already applied, so they were skipped."])
        if infer and (inferred := reply.patch(skipped)).edits:
            return inferred
        raise
    if infer:
        return reply.patch(patch)
    return patch._replace(warnings=[*patch.warnings, *reply.not_applied()])
