"""Results kept as Markdown files in the state folder, for editors to show.

Not in the cache: they may quote unsaved text, and a model's answer cannot be rebuilt.
Each gets a new name, because editors show stale text when an open file is rewritten.
"""

import os
import re
import time
from pathlib import Path

import pi_lsp.markdown
from pi_lsp import system
from pi_lsp.workspace import root_key

_KEPT = 50
_ROOT_FILE = "root"
_SPENDING = re.compile(r"(?:Usage: )?[\d,]+ turns?, .* out, \$[\d.]+|Exa's cost: \$[\d.]+")
_FOOTER = re.compile(rf"{_SPENDING.pattern}|> Warning: .*|---")


def save_report(root: Path, title: str, markdown: str) -> Path | None:
    """Where the report now is; None if the state folder cannot be written."""
    # Importing the Markdown parser would cost a plain ranking more than the search does.
    if pi_lsp.markdown.may_have_tag_or_link(markdown):
        markdown = pi_lsp.markdown.make_safe(markdown)
    folder = _folder(root)
    location = folder / f"{title}-{time.time_ns() // 1000:x}.md"
    try:
        if not (folder / _ROOT_FILE).exists():
            folder.mkdir(0o700, parents=True, exist_ok=True)
            (folder / _ROOT_FILE).write_bytes(os.fsencode(root))
        location.write_text(markdown, "utf-8", "replace")
        for old in _names(folder)[:-_KEPT]:
            (folder / old).unlink(missing_ok=True)
    except OSError:
        return None
    return location


def cannot_save() -> str:
    return f"The report could not be saved. Make {_reports()} writable."


def last_report(root: Path) -> Path | None:
    folder = _folder(root)
    names = _names(folder) if os.path.isdir(folder) else []
    return folder / names[-1] if names else None


def root_of_report(location: Path) -> Path | None:
    """The repository that a report is about; None when `location` is not a report."""
    marker = location.with_name(_ROOT_FILE)
    if location.parent.parent == system.real_path(_reports()) and os.path.isfile(marker):
        return Path(os.fsdecode(marker.read_bytes()))
    return None


def without_footer(root: Path, text: str) -> str:
    """An answer without the usage line and warnings that end its report. Other text stays whole."""
    paragraphs = re.split(r"(\r?\n\r?\n)", text.rstrip())
    footer: list[str] = []
    while len(paragraphs) > 1 and _FOOTER.fullmatch(paragraphs[-1]):
        footer.insert(0, paragraphs.pop())
        paragraphs.pop()
    if not footer or not (
        any(map(_SPENDING.fullmatch, footer)) or _ends_a_report(root, footer[-1])
    ):
        return text
    return "".join(paragraphs) + "\n"


def _ends_a_report(root: Path, line: str) -> bool:
    """A warning alone might be the user's own words."""
    folder = _folder(root)
    reports = (folder / name for name in (_names(folder) if os.path.isdir(folder) else []))
    return any(report.read_text("utf-8", "replace").endswith(f"\n{line}\n") for report in reports)


def _reports() -> Path:
    return system.state_dir() / "reports"


def _folder(root: Path) -> Path:
    return _reports() / root_key(root)


def _names(folder: Path) -> list[str]:
    """Oldest first."""
    names = (name for name in os.listdir(folder) if name.endswith(".md"))
    return sorted(names, key=lambda name: name.rpartition("-")[2])
