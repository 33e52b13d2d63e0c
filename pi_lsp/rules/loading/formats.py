"""The rule formats: where each tool keeps its rules, and how it scopes them."""

from dataclasses import dataclass


@dataclass(frozen=True, eq=False)
class RuleFormat:
    """One tool's way of writing rules."""

    tool: str
    place: str
    """Its rules folder, below the folder whose subtree the rules may govern."""
    suffix: str
    scope_key: str
    """The one key that the tool itself reads globs from."""
    always_without_globs: bool = False
    writes_invalid_yaml: bool = False


CLAUDE = RuleFormat("Claude Code", ".claude/rules", ".md", "paths", always_without_globs=True)
FORMATS = (
    CLAUDE,
    RuleFormat("Cursor", ".cursor/rules", ".mdc", "globs", writes_invalid_yaml=True),
    RuleFormat("Copilot", ".github/instructions", ".instructions.md", "applyTo"),
)
