"""The options that every subcommand shares. They may stand before or after its name."""

from pathlib import Path
from typing import Any

import click

from pi_lsp import system, workspace
from pi_lsp.errors import Refusal

CONTEXT_SETTINGS = {"help_option_names": ["-h", "--help"], "max_content_width": 100}


def root_option() -> click.Option:
    return click.Option(
        ["--root"],
        type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
        metavar="DIR",
        help="The workspace. Default: the enclosing repository, else the current folder.",
    )


def json_option() -> click.Option:
    return click.Option(["--json", "as_json"], is_flag=True, help="Print the result as JSON.")


def given_root() -> Path | None:
    root: Path | None = _shared("root")
    return root


def chosen_root() -> Path:
    if root := given_root():
        return system.real_path(root)
    if (here := current_folder()) is None:
        raise Refusal("The current folder no longer exists. Change to another, or give --root.")
    return workspace.find_repository(here) or here


def current_folder() -> Path | None:
    try:
        return system.real_path(Path.cwd())
    except FileNotFoundError:
        return None


def is_run_inside(root: Path) -> bool:
    here = current_folder()
    return here is not None and here.is_relative_to(root)


def wants_json() -> bool:
    return bool(_shared("as_json"))


def examples(*lines: str) -> str:
    """An epilog that click does not wrap."""
    return "\b\nExamples:\n" + "\n".join(f"  {line}" for line in lines)


def _shared(name: str) -> Any:
    ctx = click.get_current_context()
    return ctx.params.get(name) or ctx.find_root().params.get(name)
