"""`pi.report`."""

import asyncio
from dataclasses import dataclass

from pi_lsp.app import last_report
from pi_lsp.commands.arguments import NoArgs
from pi_lsp.commands.context import Context, Result
from pi_lsp.commands.registry import Effect, command
from pi_lsp.errors import Refusal


@dataclass(frozen=True)
class Report(Result):
    path: str
    text: str


def _text(report: Report) -> str:
    return report.text


def _path(report: Report) -> str:
    return report.path


@command(
    "pi.report",
    effect=Effect.READ,
    render=_text,
    opens=_path,
    examples=("pi-lsp report",),
)
async def report(ctx: Context, args: NoArgs) -> Report:
    """Show the last report for this repository again."""
    location = await asyncio.to_thread(last_report, ctx.project.root)
    if location is None:
        raise Refusal("There is no report yet. Run pi.explore or pi.librarian first.")
    return Report(str(location), await asyncio.to_thread(location.read_text, "utf-8"))
