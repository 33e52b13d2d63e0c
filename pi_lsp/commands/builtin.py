"""The commands that belong to no feature: `pi.status` and `pi.report`."""

from __future__ import annotations

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING

from pi_lsp import __version__
from pi_lsp.app import last_report, plan_mode
from pi_lsp.commands.arguments import NoArgs
from pi_lsp.commands.context import Context, Result
from pi_lsp.commands.declaration import Effect, command
from pi_lsp.errors import Refusal
from pi_lsp.usage import Usage

if TYPE_CHECKING:
    from pi_lsp.index import IndexStatus


@dataclass(frozen=True)
class IndexState:
    """How far a root is indexed.

    `skipped` and `text_only` count files by the reason that they have no entry or no outline.
    """

    root: str
    files: int
    complete: bool
    skipped: Mapping[str, int]
    text_only: Mapping[str, int]

    @staticmethod
    def of(root: Path, index: IndexStatus) -> IndexState:
        return IndexState(str(root), index.files, index.complete, index.skipped, index.text_only)


@dataclass(frozen=True)
class Status(Result):
    """The state of this process. `indexes` are its open roots, the least recently used first."""

    version: str
    index: IndexState
    indexes: list[str]
    plan_mode: bool
    usage: Usage | None


def render(status: Status) -> str:
    index, usage = status.index, status.usage
    summary = [
        f"{index.files:,} files indexed{'' if index.complete else ' so far'}",
        f"plan mode {'on' if status.plan_mode else 'off'}",
    ]
    details = [f"- Version: {status.version}", f"- Root: {index.root}"]
    for label, counts in (("Skipped", index.skipped), ("Without symbols", index.text_only)):
        if counts:
            reasons = ", ".join(f"{why} ({count:,})" for why, count in sorted(counts.items()))
            details.append(f"- {label}: {reasons}")
    if usage:
        summary.append(f"${usage.cost:.4f} spent")
        details.append(f"- Usage: {usage}")
    return "\n".join([", ".join(summary), "", *details])


@command("pi.status", effect=Effect.READ, render=render, examples=("pi-lsp status --json",))
async def status(ctx: Context, args: NoArgs) -> Status:
    """Show the index, plan mode, and what this process has spent."""
    root = ctx.project.root
    index, is_planning = await asyncio.to_thread(
        lambda: (ctx.project.index.status(), plan_mode.is_on(root))
    )
    return Status(
        version=__version__,
        index=IndexState.of(root, index),
        indexes=[str(root) for root in ctx.app.projects],
        plan_mode=is_planning,
        usage=ctx.app.meter.spent(),
        warnings=index.warnings,
    )


@dataclass(frozen=True)
class SavedReport(Result):
    path: str
    text: str


def _read_last_report(root: Path) -> SavedReport:
    location = last_report(root)
    if location is None:
        raise Refusal("There is no report yet. Run pi.explore or pi.librarian first.")
    return SavedReport(str(location), location.read_text("utf-8"))


@command(
    "pi.report",
    effect=Effect.READ,
    render=attrgetter("text"),
    opens=attrgetter("path"),
    examples=("pi-lsp report",),
)
async def report(ctx: Context, args: NoArgs) -> SavedReport:
    """Show the last report for this repository again."""
    return await asyncio.to_thread(_read_last_report, ctx.project.root)
