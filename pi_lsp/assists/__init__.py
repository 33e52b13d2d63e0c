"""What pi-lsp shows and offers on an open document, as plain records. Knows no protocol.

A feature's `assists.py` defines one or both of:

    def findings(document: Document) -> Iterable[Finding]
    def actions(document: Document, selection: Span) -> Iterable[Action]

Both run off the event loop, on every pause in typing or move of the cursor, so they must be cheap
on a document that is not theirs, and must neither write nor use the network.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from pi_lsp.app import App, Project
from pi_lsp.text import File, FileEdit, Finding, Link, Severity
from pi_lsp.workspace import Snapshot


@dataclass(frozen=True)
class Document:
    """An open document, with the project that it belongs to or, failing that, the current one."""

    app: App
    project: Project
    snapshot: Snapshot
    file: File
    """Outside the project, `file.outside` is set. An edit against `file` still works."""
    inside: bool
    location: Path | None
    """The resolved place on disk; None for a buffer that has none."""
    language: str
    """The editor's language id."""
    is_report: bool
    rules_notice: Severity | Literal["off"]
    """The editor option: how to show which rules govern the file."""
    earlier: tuple[tuple[str, str], ...] = ()
    """The buffer's text before and after each of its latest pastes, newest first."""


@dataclass(frozen=True)
class Run:
    """A command to run in the document's project, with its arguments as JSON."""

    command: str
    arguments: Mapping[str, object] = field(default_factory=dict)


@dataclass(frozen=True)
class Action:
    """`does` runs a command, opens a file, or computes edits once the action is chosen."""

    title: str
    """Unique among the actions for one selection."""
    does: Run | Link | Callable[[], Sequence[FileEdit]]
    fixes: Finding | None = None
    preferred: bool = False
