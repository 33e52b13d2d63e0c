import os
import signal
import socket
import sys
from dataclasses import fields
from pathlib import Path

import pytest
from hypothesis import settings

from pi_lsp.config import Settings
from pi_lsp.explore.commands.explore import hint_marker
from tests.support.cli import Cli
from tests.support.editor import PROFILES, Editor
from tests.support.repo import Repo
from tests.support.services import services  # noqa: F401

# A background job starts with Ctrl-C ignored, and the programs under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--last-skipped", action="store_true", help="run what the last run skipped")


@pytest.hookimpl(tryfirst=True)  # before `-m` chooses
def pytest_collection_modifyitems(config, items):
    for item in items:
        if item.get_closest_marker("posix"):
            item.add_marker("slow")
            item.add_marker(pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX"))
    if config.option.last_skipped:
        skipped = set(config.cache.get("skipped/last", []))  # tests, and whole modules
        items[:] = [item for item in items if skipped & {it.nodeid for it in item.listchain()}]


def pytest_terminal_summary(terminalreporter, config):
    if hasattr(config, "cache") and not hasattr(config, "workerinput"):
        reports = terminalreporter.stats.get("skipped", [])
        config.cache.set("skipped/last", [report.nodeid for report in reports])


@pytest.fixture(scope="session")
def refusing_port():
    """A loopback port that we hold, and on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch, refusing_port):
    """A private home folder and no settings, for the test and for whatever it starts."""
    folder = tmp_path / "home"
    folder.mkdir()
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(folder))
    monkeypatch.setenv("APPDATA", str(folder / "AppData/Roaming"))
    monkeypatch.setenv("LOCALAPPDATA", str(folder / "AppData/Local"))
    for name in ("CONFIG", "CACHE", "STATE", "DATA"):
        monkeypatch.delenv(f"XDG_{name}_HOME", raising=False)
    for name in ("CLAUDE_CONFIG_DIR", "GIT_INDEX_FILE"):
        monkeypatch.delenv(name, raising=False)
    for name in ("PYTHONUNBUFFERED", "PYTHONDONTWRITEBYTECODE"):  # run as users' programs do
        monkeypatch.delenv(name, raising=False)
    for setting in fields(Settings):
        monkeypatch.delenv(setting.metadata["name"], raising=False)
    # Context7 needs no key, so a test that forgets its own server must not reach the real one.
    monkeypatch.setenv("PI_LSP_CONTEXT7_URL", f"http://127.0.0.1:{refusing_port}")
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    hint_marker().parent.mkdir(parents=True)  # or each test's first unsure search would warn
    hint_marker().touch()
    return folder


@pytest.fixture
def repo(tmp_path):
    """An empty git repository."""
    return Repo.create(tmp_path / "repo")


@pytest.fixture
def cli(repo):
    """Runs the real `pi-lsp` in `repo`."""
    return Cli(repo.root)


@pytest.fixture(params=PROFILES)
def profile(request):
    """Runs a test once under each editor's recorded capabilities."""
    return request.param


@pytest.fixture
async def editor(repo):
    """`await editor(profile, env=, folders=, **options)` starts a server on `repo`."""
    started = []

    async def start(profile="neovim", *, env=None, folders=None, **options):
        started.append(Editor(repo.root))
        await started[-1].start(profile, env, folders, {"delivery": "result"} | options)
        return started[-1]

    yield start
    for session in started:
        await session.stop()
