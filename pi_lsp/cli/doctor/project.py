"""The program itself, git, and this repository's index and rules."""

import platform
from collections.abc import Iterator
from pathlib import Path

from pi_lsp import __version__, system
from pi_lsp.agent import Journal
from pi_lsp.app import App, Project, plan_mode
from pi_lsp.cli.doctor.check import Diagnosis
from pi_lsp.config import config_file
from pi_lsp.errors import Refusal
from pi_lsp.rules import RuleBook
from pi_lsp.workspace import git


def checks(app: App, root: Path) -> Iterator[Diagnosis]:
    yield Diagnosis("version", "ok", f"pi-lsp {__version__} on Python {platform.python_version()}")
    if system.find_program("pi-lsp") is None:
        cure = "Run `pipx install .` in its clone, then `pipx ensurepath`."
        yield Diagnosis("program", "problem", "pi-lsp is not on PATH, where editors look.", cure)
    yield _git()
    note = "" if config_file().exists() else " (none yet)"
    yield Diagnosis("settings", "ok", f"the environment, then {config_file()}{note}")
    yield from (Diagnosis("settings", "problem", problem) for problem in app.settings_problems)
    yield from _index(app.project(root))
    yield from _rules(app.project(root))
    yield _journal(Journal(root).location)
    if plan_mode.is_on(root):
        yield Diagnosis("plan mode", "note", "on: no source is written", "Run `pi-lsp plan stop`.")


def _journal(location: Path) -> Diagnosis:
    if not location.is_file():
        return Diagnosis("journal", "ok", "none yet")
    size = location.stat().st_size
    shown = f"{size / 1e6:,.1f} MB" if size >= 1e6 else f"{size / 1e3:.1f} kB"
    return Diagnosis("journal", "ok", f"{shown} in {location}")


def _git() -> Diagnosis:
    try:
        return Diagnosis("git", "ok", git.version())
    except Refusal as refusal:
        return Diagnosis(
            "git", "problem", str(refusal), "Install git. Until then, folders are walked."
        )


def _index(project: Project) -> Iterator[Diagnosis]:
    status = project.index.status()
    message = f"{status.files:,} files of {project.root}"
    if status.complete:
        yield Diagnosis("index", "ok", message)
    else:
        cure = "The next query goes on with it; `pi-lsp index` builds it now."
        yield Diagnosis("index", "note", f"{message}, not yet up to date", cure)
    # An index that is merely unbuilt is no problem, but a folder that cannot be listed is.
    warnings = status.warnings if status.complete else project.workspace.listing().warnings
    yield from (Diagnosis("index", "problem", warning) for warning in warnings)


def _rules(project: Project) -> Iterator[Diagnosis]:
    try:
        names, warnings = project.part(RuleBook).summary(project.workspace.snapshot())
    except Refusal as refusal:
        yield Diagnosis("rules", "problem", str(refusal))
        return
    if names:
        yield Diagnosis("rules", "ok", f"{len(names)} loaded: {', '.join(names)}")
    else:
        yield Diagnosis("rules", "note", "none", "Add Markdown files under .claude/rules/.")
    for warning in warnings:
        yield Diagnosis("rules", "problem", warning, "`pi-lsp rules check` gives the lines.")
