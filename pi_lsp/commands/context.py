"""What a running command can reach."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field

from pi_lsp.app import App, Project, gate
from pi_lsp.config import Settings
from pi_lsp.text import FileEdit
from pi_lsp.usage import Meter
from pi_lsp.workspace import Snapshot, apply_to_disk


@dataclass(frozen=True, kw_only=True)
class Result:
    """The base of every command's result."""

    warnings: Sequence[str] = ()


class Caller:
    """The front end that runs a command. By default it shows nothing and writes to disk."""

    is_model = False
    """A model reads the result, so it may hold nothing of an ignored or secret file."""

    def progress(self, message: str) -> None:
        """Say what is happening now. Call it on the event loop."""

    def preview(self, result: Result) -> None:
        """Show a result that the final one will replace. Call it on the event loop."""

    async def apply(self, project: Project, label: str, edits: Sequence[FileEdit]) -> None:
        await asyncio.to_thread(apply_to_disk, project.workspace, edits)


@dataclass
class Context:
    """`snapshot` holds every change sent before the command; `meter` counts this command alone."""

    app: App
    project: Project
    caller: Caller
    snapshot: Snapshot = field(init=False)
    meter: Meter = field(init=False)

    def __post_init__(self) -> None:
        self.snapshot = self.project.workspace.snapshot()
        self.meter = Meter(self.app.meter)

    @property
    def settings(self) -> Settings:
        return self.app.settings

    async def apply(self, label: str, edits: Sequence[FileEdit]) -> None:
        """Apply all of `edits` or raise a Refusal: `ChangedMeanwhile` if a base is out of date."""
        await gate.write(self.project, self.caller, label, edits)
