"""Helix's `languages.toml`, with pi-lsp added last to every language.

Helix has no list of servers for all languages, and a language's own list replaces the default one.
So the defaults are asked of the installed Helix and written out in full.
"""

import os
import re
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import Array

from pi_lsp import system
from pi_lsp.errors import Refusal

SERVER = "pi-lsp"

_PLAIN_TEXT = {"name": "text", "scope": "text.plain", "file-types": ["txt", "text"]}
# Defaults that `hx --health` does not print.
_EXCEPT_FEATURES = {
    ("pkgbuild", "bash-language-server"): ["diagnostics"],
    ("gjs", "typescript-language-server"): ["format", "diagnostics"],
    ("gts", "typescript-language-server"): ["format", "diagnostics"],
}


def languages_file() -> Path:
    return system.helix_config_dir() / "languages.toml"


def find_helix() -> str | None:
    return system.find_program("hx") or system.find_program("helix")


def default_servers() -> dict[str, list[str]]:
    """Each built-in language's servers, in order."""
    if (helix := find_helix()) is None:
        raise Refusal("Helix (`hx`) is not on PATH. Install it, then run this again.")
    with tempfile.TemporaryDirectory() as empty:
        # With no terminal, Helix sizes its table by COLUMNS, and so cuts no name short.
        wide = {"COLUMNS": "600", "LINES": "50", "TERM": "xterm"}
        table = subprocess.run(
            [helix, "--health", "languages"],
            cwd=empty,
            env=os.environ | wide | {"XDG_CONFIG_HOME": empty, "APPDATA": empty},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            start_new_session=True,
        ).stdout
    header, _, body = re.sub(r"\x1b\[[0-9;]*m", "", table).partition("\n")
    column = header.find("Language servers")
    if column < 0:
        raise Refusal(
            "Cannot read `hx --health languages`. It needs Helix 25.07 or later, and tput."
        )
    servers: dict[str, list[str]] = {}
    for row in filter(str.strip, body.split("\n")):
        if language := row[:column].strip():
            current = servers[language] = []
        current += re.findall(r"^[✓✘] (\S+)", row[column:])
    return servers


def merge(text: str, defaults: dict[str, list[str]], program: str) -> str:
    """`text` with pi-lsp declared and enabled. Its entries and comments stay as they are."""
    try:
        document: Any = tomlkit.parse(text)
        declared = document.setdefault("language-server", tomlkit.table(is_super_table=True))
        declared.setdefault(SERVER, {"command": program, "args": ["serve"]})
        languages = document.setdefault("language", tomlkit.aot())
        own = {language["name"] for language in languages}
        missing: list[Any] = [{"name": name} for name in defaults if name not in own]
        claims_text = any("txt" in language.get("file-types", ()) for language in languages)
        if _PLAIN_TEXT["name"] not in {*own, *defaults} and not claims_text:
            missing.append(_PLAIN_TEXT)
        for language in languages:
            _enable(language, defaults)
        for entry in missing:
            table = tomlkit.inline_table() if isinstance(languages, Array) else tomlkit.table()
            table.update(entry)
            _enable(table, defaults)
            table.trivia.indent = "" if isinstance(languages, Array) else "\n"
            languages.append(table)
    except (TOMLKitError, LookupError, TypeError, AttributeError) as error:
        raise Refusal(f"Cannot read {languages_file()}: {error}. Correct it first.") from error
    return tomlkit.dumps(document)


def is_enabled(language: Any) -> bool:
    servers = language.get("language-servers", ())
    return SERVER in (entry if isinstance(entry, str) else entry.get("name") for entry in servers)


def _enable(language: Any, defaults: dict[str, list[str]]) -> None:
    name = language["name"]
    if "language-servers" not in language:
        # Comments at the end of an entry are about the next one, so the list goes above them.
        body, trailing = language.value.body, []
        while body[-1][0] is None:
            trailing.append(body.pop())
        language["language-servers"] = tomlkit.array()
        language["language-servers"].extend(_entry(name, s) for s in defaults.get(name, ()))
        body.extend(reversed(trailing))
    if not is_enabled(language):
        language["language-servers"].append(SERVER)


def _entry(language: str, server: str) -> object:
    features = _EXCEPT_FEATURES.get((language, server))
    return {"name": server, "except-features": features} if features else server
