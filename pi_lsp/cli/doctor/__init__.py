"""`pi-lsp doctor`."""

import asyncio
import json
import sys
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import click

from pi_lsp.app import App
from pi_lsp.cli.doctor import editors, project, services
from pi_lsp.cli.doctor.check import Diagnosis
from pi_lsp.cli.options import chosen_root, examples, json_option, root_option, wants_json
from pi_lsp.commands import to_json

_MARKS = {"ok": ("ok", "green"), "note": ("--", None), "problem": ("!!", "red")}


@click.command(
    params=[root_option(), json_option()],
    epilog=examples("pi-lsp doctor", "pi-lsp doctor --online"),
)
@click.option("--online", is_flag=True, help="Also send each service one small request.")
def doctor(online: bool, **_: object) -> None:
    """Check the installation, and say how to cure each problem. No key is ever shown."""
    checks = asyncio.run(_examine(chosen_root(), online))
    problems = [check for check in checks if check.state == "problem"]
    if wants_json():
        warnings = [f"{check.topic}: {check.message}" for check in problems]
        click.echo(json.dumps({"checks": [*map(to_json, checks)], "warnings": warnings}, indent=2))
    else:
        _print(checks)
    sys.exit(1 if problems else 0)


async def _examine(root: Path, online: bool) -> list[Diagnosis]:
    with closing(App()) as app:
        return [
            *project.checks(app, root),
            *await editors.checks(root),
            *await services.checks(app.settings, online),
        ]


def _print(checks: Sequence[Diagnosis]) -> None:
    width = max(len(check.topic) for check in checks)
    for check in checks:
        mark, colour = _MARKS[check.state]
        click.echo(f"{click.style(mark, fg=colour)} {check.topic:{width}}  {check.message}")
        if check.cure:
            click.secho(f"{'':{width + 5}}{check.cure}", dim=check.state == "note")
