import pytest

from pi_lsp import system
from pi_lsp.system.paths import misleads_windows
from tests.support.repo import Repo


@pytest.fixture
def vault(home, tmp_path, monkeypatch):
    """An empty vault, outside any repository, that `PI_LSP_WIKI` names."""
    folder = tmp_path.resolve() / "vault"
    folder.mkdir()
    monkeypatch.setenv("PI_LSP_WIKI", str(folder))
    return Repo(folder)


@pytest.fixture
def as_on_windows(monkeypatch):
    """The names that Windows refuses are refused on any system."""
    monkeypatch.setattr(
        system, "is_unsafe_spelling", lambda raw, root: misleads_windows(raw, str(root))
    )
