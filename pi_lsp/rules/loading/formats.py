"""The rule formats: where each tool keeps its rules, and when it applies one.

To read another tool's rules, add an entry to `FORMATS`.
"""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from pi_lsp.rules.scope import Activation, GlobStyle

SCOPE_KEYS = ("paths", "path", "globs", "glob", "applyto")
"""Any of these gives a rule its globs, in any format that has globs."""

Values = Mapping[str, str]
"""A rule's frontmatter, by `Field.key`. A list or a mapping has the value ""."""


def _always(values: Values, has_globs: bool) -> Activation:
    return "always"


def _always_unless_scoped(values: Values, has_globs: bool) -> Activation:
    is_scoped = any(key in values for key in SCOPE_KEYS) and not _says_always(values)
    return "globs" if has_globs or is_scoped else "always"


def _cursor(values: Values, has_globs: bool) -> Activation:
    return "always" if _says_always(values) else _copilot(values, has_globs)


def _copilot(values: Values, has_globs: bool) -> Activation:
    if has_globs:
        return "globs"
    if _says_always(values):
        return "always"
    return "on request" if values.get("description") else "manual"


_TRIGGERS: dict[str, Activation] = {
    "always_on": "always",
    "glob": "globs",
    "model_decision": "on request",
    "manual": "manual",
}


def _windsurf(values: Values, has_globs: bool) -> Activation:
    return _TRIGGERS.get(values.get("trigger", "").lower()) or _cursor(values, has_globs)


def _says_always(values: Values) -> bool:
    return values.get("alwaysapply", "").lower() in ("true", "yes")


@dataclass(frozen=True, eq=False)
class RuleFormat:
    """One way in which a tool keeps rules: a single file, or a folder of them."""

    tool: str
    place: str
    """The file or folder, relative to the folder whose subtree it may govern."""
    suffixes: tuple[str, ...] = ()
    """For a folder: how its rule files' paths end. A rule's name is what comes before."""
    not_rules: tuple[str, ...] = ()
    """Subfolders in which the tool keeps something else."""
    activation: Callable[[Values, bool], Activation] = _always
    scope_key: str = ""
    """The one key that the tool itself reads globs from, if it reads any."""
    globs: GlobStyle = GlobStyle.NAME_AT_ANY_DEPTH
    has_imports: bool = False
    """Whether `@path` in the prose loads that file too."""
    writes_invalid_yaml: bool = False
    faults_fail: bool = False
    """Whether a fault in a file that has no checks may still fail `rules check`."""

    @property
    def is_folder(self) -> bool:
        return bool(self.suffixes)

    def rule_name(self, path: str) -> str | None:
        """The name of the rule at `path` below the folder, if the tool would load that file."""
        suffix = next((it for it in self.suffixes if path.lower().endswith(it.lower())), None)
        return path[: -len(suffix)] if suffix else None


CLAUDE_MEMORY = RuleFormat("Claude Code", ".claude/CLAUDE.md", has_imports=True)
CLAUDE_RULES = RuleFormat(
    "Claude Code",
    ".claude/rules",
    (".md",),
    activation=_always_unless_scoped,
    scope_key="paths",
    globs=GlobStyle.GITIGNORE,
    faults_fail=True,
)

FORMATS = (
    RuleFormat("Coding agents", "AGENTS.md", has_imports=True),
    RuleFormat("Claude Code", "CLAUDE.md", has_imports=True),
    CLAUDE_MEMORY,
    RuleFormat("Claude Code", "CLAUDE.local.md", has_imports=True),
    RuleFormat("Gemini", "GEMINI.md", has_imports=True),
    RuleFormat("Copilot", ".github/copilot-instructions.md"),
    RuleFormat("Cursor", ".cursorrules"),
    RuleFormat("Windsurf", ".windsurfrules"),
    RuleFormat("Windsurf", ".windsurf/rules"),
    RuleFormat("Cline", ".clinerules"),
    CLAUDE_RULES,
    RuleFormat(
        "Cursor",
        ".cursor/rules",
        (".mdc", "/RULE.md"),
        activation=_cursor,
        scope_key="globs",
        writes_invalid_yaml=True,
        faults_fail=True,
    ),
    RuleFormat(
        "Copilot",
        ".github/instructions",
        (".instructions.md",),
        activation=_copilot,
        scope_key="applyTo",
        globs=GlobStyle.ANY_DEPTH,
        faults_fail=True,
    ),
    RuleFormat(
        "Windsurf",
        ".windsurf/rules",
        (".md",),
        activation=_windsurf,
        scope_key="globs",
        writes_invalid_yaml=True,
    ),
    RuleFormat(
        "Cline",
        ".clinerules",
        (".md", ".txt"),
        not_rules=("workflows/", "hooks/", "skills/"),
        activation=_always_unless_scoped,
        scope_key="paths",
        globs=GlobStyle.FROM_ROOT,
    ),
)
"""In rising precedence: where a model has no room for all, the later ones stay."""

_IN_RULES_FOLDER = re.compile(
    "|".join(
        rf"/{re.escape(kind.place)}(?=/).*(?i:{'|'.join(map(re.escape, kind.suffixes))})\Z"
        for kind in FORMATS
        if kind.is_folder
    )
)
_ENDINGS = tuple({end.lower() for kind in FORMATS for end in kind.suffixes or [kind.place]})
_SINGLE_FILES = tuple(f"/{kind.place}" for kind in FORMATS if not kind.is_folder)


def is_in_rules_folder(path: str) -> bool:
    """Whether a file at `path` would be a rule of some tool's rules folder."""
    return bool(_IN_RULES_FOLDER.search(f"/{path}"))


def is_rule_path(path: str) -> bool:
    if not path.lower().endswith(_ENDINGS):  # spares nearly every path of a repository the rest
        return False
    return f"/{path}".endswith(_SINGLE_FILES) or is_in_rules_folder(path)
