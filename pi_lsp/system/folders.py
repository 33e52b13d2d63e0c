"""Where each system keeps a user's settings, caches and state, and the editors' settings."""

import os
import sys
from pathlib import Path

import platformdirs

_NAME = "pi-lsp"


def config_home() -> Path:
    """Where git, and people who live in a terminal, keep settings on any system."""
    return _named("XDG_CONFIG_HOME", Path.home() / ".config")


def config_files() -> list[Path]:
    """Every place for `config.toml`. A new one goes in the first; the last wins a conflict."""
    if sys.platform == "win32":
        folders = [config_home() / _NAME, _roaming() / _NAME]
    elif sys.platform == "darwin":
        folders = [config_home() / _NAME, Path.home() / "Library/Application Support" / _NAME]
    else:
        folders = [platformdirs.user_config_path(_NAME)]
    return [folder / "config.toml" for folder in folders]


def cache_dir() -> Path:
    """For whatever can be rebuilt."""
    if sys.platform == "win32":
        return _named("XDG_CACHE_HOME", _local()) / _NAME / "cache"
    return platformdirs.user_cache_path(_NAME)


def state_dir() -> Path:
    """For what must last, such as journals and plan mode."""
    if sys.platform == "win32":
        return _named("XDG_STATE_HOME", _local()) / _NAME / "state"
    return platformdirs.user_state_path(_NAME)


def helix_config_dir() -> Path:
    return (_roaming() if sys.platform == "win32" else config_home()) / "helix"


def neovim_config_dir() -> Path:
    home = _named("XDG_CONFIG_HOME", _local()) if sys.platform == "win32" else config_home()
    return home / (os.environ.get("NVIM_APPNAME") or "nvim")


def go_config_dir() -> Path:
    if sys.platform == "darwin":
        return Path.home() / "Library/Application Support/go"
    return (_roaming() if sys.platform == "win32" else config_home()) / "go"


def _roaming() -> Path:
    return _named("APPDATA", Path.home() / "AppData/Roaming")


def _local() -> Path:
    return _named("LOCALAPPDATA", Path.home() / "AppData/Local")


def _named(variable: str, default: Path) -> Path:
    return Path(os.environ.get(variable) or default)
