"""What a running command can reach."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from pi_lsp.app import App, Project, gate
from pi_lsp.config import Settings
from pi_lsp.text import FileEdit
from pi_lsp.usage import Meter
from pi_lsp.workspace import ChangedMeanwhile, Snapshot, apply_to_disk

T = TypeVar("T")

_ATTEMPTS = 200
_ATTEMPTS_AT_ONE_VERSION = 4
_PAUSE_SECONDS = 0.1


@dataclass(frozen=True, kw_only=True)
class Result:
    """The base of every command's result."""

    warnings: Sequence[str] = ()


class Caller:
    """The front end that runs a command. By default it shows nothing and writes to disk."""

    is_model = False
    """A model reads the result, so it may hold nothing of an ignored or secret file."""
    is_typing = False
    """It runs at each keystroke, so nothing may leave the machine, and warnings go unseen."""

    def progress(self, message: str) -> None:
        """Say what is happening now. Call it on the event loop."""

    def preview(self, result: Result) -> None:
        """Show a result that the final one will replace. Call it on the event loop."""

    def draft(self, text: str, replace: bool) -> None:
        """Add to the answer that is being written, or replace it. Call it on the event loop."""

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

    async def apply_fresh(
        self, label: str, prepare: Callable[[Snapshot], tuple[Sequence[FileEdit], T]]
    ) -> T:
        """Apply the edits that `prepare` makes, on a thread, and return its result.

        Whenever another writer gets in between, they are made anew from a newer snapshot.
        """
        snapshot = self.snapshot
        refused: list[Sequence[FileEdit]] = []
        while True:
            edits, result = await asyncio.to_thread(prepare, snapshot)
            try:
                if edits:
                    await self.apply(label, edits)
                return result
            except ChangedMeanwhile:
                repeats = refused.count(edits)
                refused.append(edits)
                if len(refused) == _ATTEMPTS or repeats == _ATTEMPTS_AT_ONE_VERSION:
                    raise
            # The same edits again: the editor has yet to report the change that it refused for.
            await asyncio.sleep(_PAUSE_SECONDS * repeats)
            snapshot = self.project.workspace.snapshot()
