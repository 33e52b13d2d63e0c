"""The `edit` and `write` tools, which change a step's overlay and report broken rule checks."""

from collections import Counter
from typing import Annotated

from pi_lsp.agent import Tool, tool
from pi_lsp.edit import Pair, edit_file
from pi_lsp.errors import Refusal
from pi_lsp.plans import prompts
from pi_lsp.plans.bench import Bench
from pi_lsp.plans.items import joined
from pi_lsp.plans.overlay import Overlay
from pi_lsp.providers import MASK
from pi_lsp.text import File, Finding, RelPath, cite, split_lines


def writing_tools(bench: Bench, overlay: Overlay) -> list[Tool]:
    def edit(
        path: str,
        old: Annotated[str, "Text that occurs once in the file, without line numbers."],
        new: Annotated[str, "What takes its place."],
    ) -> str:
        """Replace one passage of an existing file."""
        target = overlay.writable(path)
        if not overlay.exists(target):
            raise Refusal(f"{path} does not exist. Create it with write.")
        file = overlay.read_for_edit(target)
        return store(target, file.text, edit_file(file, [Pair(old, new)]).after)

    def write(path: str, text: Annotated[str, "The whole file."]) -> str:
        """Create a file, or replace all of one."""
        target = overlay.writable(path)
        if not overlay.exists(target):
            return store(target, "", text)
        file = overlay.read_for_edit(target)
        return store(target, file.text, _in_endings_of(file, text))

    def store(path: RelPath, before: str, after: str) -> str:
        if after.count(MASK) > before.count(MASK):
            raise Refusal(f"{MASK} stands for a secret that must stay. Edit around it.")
        overlay.put(path, after)
        report = prompts.sections(
            ("Broken rule checks", prompts.bullets(broken_checks(bench, overlay, path))),
            ("Rules", bench.new_rules([path])),
        )
        return f"Changed {path}.\n\n{report}".strip()

    return [tool(edit, writes=True), tool(write, writes=True)]


def broken_checks(bench: Bench, overlay: Overlay, path: RelPath) -> list[str]:
    """The rule checks that a changed file fails now, apart from those that it failed before."""

    def findings(file: File | None) -> list[tuple[tuple[str, str], Finding]]:
        """Each with its rule and its line's text, which stay the same when the line moves."""
        if file is None:
            return []
        found = [violation.finding for violation in bench.rules.findings(overlay, file)]
        lines = (file.lines.text(file.lines.line_at(finding.span.start)) for finding in found)
        return [((f.code, line.strip()), f) for f, line in zip(found, lines, strict=True)]

    file, broken = overlay.read(path), []
    try:
        allowed = Counter(key for key, _ in findings(overlay.base(path)))
        for key, finding in findings(file):
            allowed[key] -= 1
            if allowed[key] < 0:
                place = cite(path, file.lines.line_at(finding.span.start))
                broken.append(f"{place} breaks the rule {finding.code}: {finding.message}")
    except Refusal as refusal:
        bench.warn([f"The rules were not checked. {refusal}"])
    return broken


def _in_endings_of(file: File, text: str) -> str:
    lines = split_lines(text.removeprefix("\ufeff"))
    last = lines.pop() if lines and not text.endswith(("\n", "\r")) else ""
    return joined(file, [line.rstrip("\r\n") for line in lines]) + last
