"""`pi-lsp index`."""

import json
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

import click

from pi_lsp.app import App
from pi_lsp.cli.options import chosen_root, examples, json_option, root_option, wants_json
from pi_lsp.commands import IndexState, to_json


@click.command(params=[root_option(), json_option()], epilog=examples("pi-lsp index"))
def index(**_: object) -> None:
    """Build the whole index now, so that no query has to wait for it."""
    root = chosen_root()
    with closing(App()) as app, _progress_bar() as progress:
        status = app.project(root).index.build(progress)
    if wants_json():
        state = to_json(IndexState.of(root, status))
        click.echo(json.dumps({"index": state, "warnings": list(status.warnings)}, indent=2))
    else:
        click.echo(f"{status.files:,} files indexed in {root}")
        for warning in status.warnings:
            click.secho(f"Warning: {warning}", fg="yellow", err=True)
    sys.exit(0 if status.complete else 1)


@contextmanager
def _progress_bar() -> Iterator[Callable[[int, int], None]]:
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Indexing", total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
