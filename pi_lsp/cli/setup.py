"""`pi-lsp setup`."""

import codecs
import itertools
import os
import shutil
import sys
from contextlib import nullcontext
from pathlib import Path

import click
import tomlkit
from tomlkit.exceptions import TOMLKitError

from pi_lsp import cli, providers, system
from pi_lsp.cli import helix
from pi_lsp.cli.options import examples
from pi_lsp.config import config_file, setting_name
from pi_lsp.errors import Refusal
from pi_lsp.text import line_ending, with_line_ending
from pi_lsp.workspace import replace_file

_EMBEDDERS = ("PI_LSP_CODE_EMBED_MODEL", "PI_LSP_EMBED_MODEL")


@click.group()
def setup() -> None:
    """Set up an editor, or search by meaning."""


@setup.command("helix", epilog=examples("pi-lsp setup helix", "pi-lsp setup helix --write"))
@click.option("--write", is_flag=True, help="Merge it into languages.toml, keeping a backup.")
def setup_helix(write: bool) -> None:
    """Add pi-lsp to each of Helix's languages, after the servers that it has."""
    file = helix.languages_file().resolve()
    program = "pi-lsp" if system.find_program("pi-lsp") else os.path.abspath(sys.argv[0])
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
        replace_file(file, _saved_like(data, new))
    except (OSError, UnicodeDecodeError) as error:
        raise Refusal(f"Cannot update {file}: {error}. It must be writable UTF-8.") from error
    click.echo(f"Wrote {file}. In Helix, press space S and type: ? how does retry work")


@setup.command("embeddings", epilog=examples("pi-lsp setup embeddings"))
def setup_embeddings() -> None:
    """Download the local embedding model (23 MB), and turn it on for code and wiki.

    An embedder that is already named stays, as does the rest of config.toml.
    """
    file = config_file().resolve()
    _with_local_embedders(file)  # a broken file is better told of before the download
    bar = cli.progress_bar("Downloading", unit="bytes") if sys.stderr.isatty() else nullcontext()
    with bar as progress:
        folder = providers.download(progress)
    click.echo(f"The model is in {folder}.")
    data, kept = _with_local_embedders(file)
    for name, value in kept.items():
        click.echo(f"{name} is already {value}.")
    if added := [name for name in _EMBEDDERS if name not in kept]:
        try:
            replace_file(file, data)
        except OSError as error:
            raise Refusal(f"Cannot write {file}: {error.strerror}. Make it writable.") from error
        click.echo(f"Set {' and '.join(added)} to local in {file}. Restart a running server.")


def _with_local_embedders(file: Path) -> tuple[bytes, dict[str, str]]:
    """The config file with `local` for each embedder that is not named, and those that are."""
    try:
        data = file.read_bytes() if file.exists() else b""
        old = data.decode("utf-8-sig")
        document = tomlkit.parse(with_line_ending(old, "\n"))
    except (OSError, ValueError, TOMLKitError) as error:
        raise Refusal(f"Cannot update {file}: {error}. It must be TOML, in UTF-8.") from error
    spellings = {setting_name(key): key for key in document}
    kept = {}
    for name in _EMBEDDERS:
        key = spellings.get(name, name)
        in_environment = os.environ.get(name, "").strip()
        if in_file := str(document.get(key, "")).strip():
            kept[name] = in_file
        elif in_environment and in_environment.lower() != "local":
            kept[name] = f"{in_environment} in the environment"
        else:
            document[key] = "local"
    return _saved_like(data, document.as_string()), kept


def _saved_like(old: bytes, text: str) -> bytes:
    """`text` with the BOM and the line ending of `old`."""
    bom = codecs.BOM_UTF8 if old.startswith(codecs.BOM_UTF8) else b""
    return bom + with_line_ending(text, line_ending(old.decode())).encode()
