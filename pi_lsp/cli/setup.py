"""`pi-lsp setup`."""

import codecs
import itertools
import os
import re
import shutil
import sys

import click

from pi_lsp.cli import helix
from pi_lsp.cli.options import examples
from pi_lsp.errors import Refusal
from pi_lsp.text import line_ending
from pi_lsp.workspace import replace_file


@click.group()
def setup() -> None:
    """Print or write an editor's configuration."""


@setup.command("helix", epilog=examples("pi-lsp setup helix", "pi-lsp setup helix --write"))
@click.option("--write", is_flag=True, help="Merge it into languages.toml, keeping a backup.")
def setup_helix(write: bool) -> None:
    """Add pi-lsp to each of Helix's languages, after the servers that it has."""
    file = helix.languages_file().resolve()
    program = "pi-lsp" if shutil.which("pi-lsp") else os.path.abspath(sys.argv[0])
    try:
        data = file.read_bytes() if file.exists() else b""
        old = data.decode("utf-8-sig")
        new = helix.merge(old, helix.default_servers(), program)
        if not write:
            click.echo(new, nl=False)
            return
        if new == old:
            click.echo(f"{file} already has pi-lsp for every language.")
            return
        if data:
            names = (file.with_name(f"{file.name}.bak{n or ''}") for n in itertools.count())
            backup = shutil.copy2(file, next(name for name in names if not name.exists()))
            click.echo(f"Kept the old file as {backup}")
        bom = codecs.BOM_UTF8 if data.startswith(codecs.BOM_UTF8) else b""
        replace_file(file, bom + re.sub(r"\r?\n", line_ending(old), new).encode())
    except (OSError, UnicodeDecodeError) as error:
        raise Refusal(f"Cannot update {file}: {error}. It must be writable UTF-8.") from error
    click.echo(f"Wrote {file}. In Helix, press space S and type: ? how does retry work")
