import pytest

from tests.support.repo import Repo


@pytest.fixture
def vault(home, tmp_path, monkeypatch):
    """An empty vault, outside any repository, that `PI_LSP_WIKI` names."""
    folder = tmp_path.resolve() / "vault"
    folder.mkdir()
    monkeypatch.setenv("PI_LSP_WIKI", str(folder))
    return Repo(folder)
