"""Writes `contract.json` and `stored/` with whichever pi-lsp is installed.

Run `python -m tests.release.record` only on a release, with Neovim on PATH and no setting in the
environment. The present record is that of 45c10e0, with this folder and `tests/support` copied in.
"""

import asyncio
import json
import os
import shutil
import socket
import tempfile
from contextlib import closing
from pathlib import Path

from tests.release import contract, tour
from tests.release.contract import MANIFEST, REFERENCE, STORED
from tests.support.cli import Cli
from tests.support.repo import Repo
from tests.support.services import Services


def record(repo, home, services):
    cli = Cli(repo.root)
    tour.lay_out(repo, home)
    manifest = json.loads(MANIFEST.read_text("utf-8"))
    surfaces = {
        "python": list(contract.python_facts()),
        "reference": list(contract.reference_facts(REFERENCE.read_text("utf-8"))),
        "help": list(contract.help_facts(cli)),
        "lsp": list(tour.lsp_facts(repo.root)),
        "mcp": asyncio.run(tour.mcp_facts(repo)),
        "vscode": list(contract.vscode_facts(manifest)),
        "neovim": list(contract.neovim_facts(repo.root)),
        "hooks": list(contract.hook_facts()),
        "results": tour.tour_facts(cli, repo, services),
    }
    tables = (f' "{name}": {{\n{_by_subject(facts)}\n }}' for name, facts in surfaces.items())
    contract.RECORD.write_text("{\n" + ",\n".join(tables) + "\n}\n")

    shutil.copytree(repo.root / ".pi", STORED / "notes", dirs_exist_ok=True)
    shutil.copytree(tour.state_folder(home, repo.root), STORED / "state", dirs_exist_ok=True)
    shutil.copytree(home / tour.WIKI, STORED / "wiki", dirs_exist_ok=True)
    (STORED / "helix.toml").write_text(_helix_config(cli, home))
    readings = {words: cli.json(*words.split()) for words in tour.READINGS}
    for result in readings.values():
        result.pop("folder", None)
    (STORED / "readings.json").write_text(json.dumps(readings, indent=1) + "\n")


def _by_subject(facts):
    statements = {}
    for subject, statement in sorted(set(facts)):
        statements.setdefault(subject, []).append(statement)
    return ",\n".join(f"  {json.dumps(key)}: {json.dumps(it)}" for key, it in statements.items())


def _helix_config(cli, home):
    assert cli("setup", "helix", "--write").code == 0
    return (home / ".config/helix/languages.toml").read_text()


def main():
    with tempfile.TemporaryDirectory() as name, socket.socket() as refusing:
        home = Path(name).resolve() / "home"
        refusing.bind(("127.0.0.1", 0))
        os.environ["HOME"] = str(home)
        os.environ["PI_LSP_CONTEXT7_URL"] = f"http://127.0.0.1:{refusing.getsockname()[1]}"
        with closing(Services()) as services:
            record(Repo.create(home.with_name("repo")), home, services)


if __name__ == "__main__":
    main()
