"""Each system's folders, by telling the code that it runs there."""

import sys

import pytest

from pi_lsp import system
from pi_lsp.config import config_file, load_settings
from tests.support.repo import Repo

DOT_CONFIG = ".config/pi-lsp/config.toml"
OWN_PLACE = {
    "darwin": "Library/Application Support/pi-lsp/config.toml",
    "win32": "AppData/Roaming/pi-lsp/config.toml",
}


@pytest.mark.parametrize("platform", OWN_PLACE)
def test_a_config_is_read_in_either_place(home, monkeypatch, platform):
    monkeypatch.setattr(sys, "platform", platform)
    assert config_file() == home / DOT_CONFIG
    Repo(home).write({OWN_PLACE[platform]: 'CHEAP_MODEL = "kept"\nTYPO = 1\n'})
    assert config_file() == home / OWN_PLACE[platform]
    Repo(home).write({DOT_CONFIG: 'CHEAP_MODEL = "other"\nFALLBACK_MODEL = "added"\n'})
    settings, [problem] = load_settings({})
    assert (settings.cheap_model, settings.fallback_model) == ("kept", "added")
    assert problem.startswith(f"{home / OWN_PLACE[platform]}: TYPO")


@pytest.mark.parametrize(
    ("platform", "helix", "neovim"),
    [
        ("linux", ".config/helix", ".config/nvim"),
        ("darwin", ".config/helix", ".config/nvim"),
        ("win32", "AppData/Roaming/helix", "AppData/Local/nvim"),
    ],
)
def test_the_editors_folders(home, monkeypatch, platform, helix, neovim):
    monkeypatch.setattr(sys, "platform", platform)
    assert (system.helix_config_dir(), system.neovim_config_dir()) == (home / helix, home / neovim)


def test_the_tests_never_see_the_real_profile(home):
    for location in (*system.config_files(), system.cache_dir(), system.state_dir()):
        assert location.is_relative_to(home)
