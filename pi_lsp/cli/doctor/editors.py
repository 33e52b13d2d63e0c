"""Whether each installed editor is set up, judged from its files: none is started."""

import tomllib
from pathlib import Path

from pi_lsp import system
from pi_lsp.attach import connect
from pi_lsp.cli import helix
from pi_lsp.cli.doctor.check import Diagnosis

_VSCODE_EXTENSIONS = {
    "code": ".vscode/extensions",
    "codium": ".vscode-oss/extensions",
    "code-server": ".local/share/code-server/extensions",
}


async def checks(root: Path) -> list[Diagnosis]:
    found = [_neovim(), _helix(), _vscode()]
    if connection := await connect(root):
        connection[1].close()
        found.append(Diagnosis("editor", "ok", "open here, so the CLI and agents see its buffers"))
    return found


def _neovim() -> Diagnosis:
    if system.find_program("nvim") is None:
        return Diagnosis("Neovim", "note", "not installed")
    folder = system.neovim_config_dir()
    for file in (*folder.glob("**/*.lua"), *folder.glob("**/*.vim")):
        if file.is_file() and b"pi_lsp" in file.read_bytes():
            return Diagnosis("Neovim", "ok", f"set up in {file}")
    cure = "Add the plugin and `vim.lsp.enable('pi_lsp')`, as docs/neovim.md shows."
    return Diagnosis("Neovim", "note", f"nothing in {folder} names pi_lsp", cure)


def _helix() -> Diagnosis:
    if helix.find_helix() is None:
        return Diagnosis("Helix", "note", "not installed")
    file, cure = helix.languages_file(), "Run `pi-lsp setup helix --write`."
    try:
        table = tomllib.loads(file.read_text("utf-8-sig")) if file.exists() else {}
        count = sum(map(helix.is_enabled, table.get("language", ())))
        declared = helix.SERVER in table.get("language-server", ())
    except (OSError, ValueError, TypeError, AttributeError) as error:
        return Diagnosis("Helix", "problem", f"{file}: {error}", f"Correct it. Then: {cure}")
    if count and declared:
        return Diagnosis("Helix", "ok", f"set up for {count} languages in {file}")
    return Diagnosis("Helix", "note", f"{file} does not enable pi-lsp", cure)


def _vscode() -> Diagnosis:
    folders = [
        Path.home() / at
        for name, at in _VSCODE_EXTENSIONS.items()
        if system.find_program(name, scripts=True) or (Path.home() / at).is_dir()
    ]
    if not folders:
        return Diagnosis("VS Code", "note", "not installed")
    for folder in folders:
        for extension in folder.glob("*.pi-lsp-*"):
            return Diagnosis("VS Code", "ok", f"set up in {extension}")
    cure = "Build and install the .vsix, as docs/vscode.md shows."
    return Diagnosis("VS Code", "note", "the extension is not installed", cure)
