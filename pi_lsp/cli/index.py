"""`pi-lsp index`."""

import json
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, closing, nullcontext
from dataclasses import replace

import click

from pi_lsp import cli, explore
from pi_lsp.app import App
from pi_lsp.cli.options import chosen_root, examples, json_option, root_option, wants_json
from pi_lsp.commands import IndexState, to_json


@click.command(params=[root_option(), json_option()], epilog=examples("pi-lsp index"))
def index(**_: object) -> None:
    """Build the whole index now, so that no query has to wait for it."""
    root = chosen_root()
    with closing(App()) as app:
        with _bar("Indexing") as progress:
            status = app.project(root).index.build(progress)
        if app.settings.code_embed_model:
            with _bar("Embedding") as progress:
                warnings = explore.embed_project(app.project(root), app.settings, progress)
            status = replace(status, warnings=[*status.warnings, *warnings])
    if wants_json():
        state = to_json(IndexState.of(root, status))
        click.echo(json.dumps({"index": state, "warnings": list(status.warnings)}, indent=2))
    else:
        click.echo(f"{status.files:,} files indexed in {root}")
        for warning in status.warnings:
            click.secho(f"Warning: {warning}", fg="yellow", err=True)
    sys.exit(0 if status.complete else 1)


def _bar(title: str) -> AbstractContextManager[Callable[[int, int], None] | None]:
    return cli.progress_bar(title) if sys.stderr.isatty() else nullcontext()
