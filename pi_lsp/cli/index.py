"""`pi-lsp index`."""

import json
import sys
from contextlib import closing, nullcontext

import click

from pi_lsp import cli
from pi_lsp.app import App
from pi_lsp.cli.options import chosen_root, examples, json_option, root_option, wants_json
from pi_lsp.commands import IndexState, to_json


@click.command(params=[root_option(), json_option()], epilog=examples("pi-lsp index"))
def index(**_: object) -> None:
    """Build the whole index now, so that no query has to wait for it."""
    root = chosen_root()
    bar = cli.progress_bar("Indexing") if sys.stderr.isatty() else nullcontext()
    with closing(App()) as app, bar as progress:
        status = app.project(root).index.build(progress)
    if wants_json():
        state = to_json(IndexState.of(root, status))
        click.echo(json.dumps({"index": state, "warnings": list(status.warnings)}, indent=2))
    else:
        click.echo(f"{status.files:,} files indexed in {root}")
        for warning in status.warnings:
            click.secho(f"Warning: {warning}", fg="yellow", err=True)
    sys.exit(0 if status.complete else 1)
