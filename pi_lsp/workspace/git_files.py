"""What git's own files say, read without git: for when it refuses to run, or need not."""

import os
import re
from pathlib import Path

from pi_lsp import limits, system
from pi_lsp.errors import Refusal
from pi_lsp.text import split_lines
from pi_lsp.workspace.disk import read_bytes

_DEEPEST_INCLUDE = 10
_SECTION = re.compile(r'\s*\[\s*([\w.-]+)(?:\s+"(?:[^"\\]|\\.)*")?\s*\]')
_SETTING = re.compile(r'\s*([\w-]+)\s*=((?:"(?:[^"\\]|\\.)*"|\\.|[^"#;\r\n])*)')


def common_folder(checkout: Path) -> Path | None:
    """The git folder that `checkout` shares with its other worktrees. None if it is no checkout."""
    folder = checkout / ".git"
    if not os.path.lexists(folder):
        return None
    if pointer := _text(folder).removeprefix("gitdir:").strip():
        folder = checkout / pointer
    return Path(os.path.realpath(folder / _text(folder / "commondir").strip()))


def is_second_worktree(root: Path, folder: Path) -> bool:
    """Whether `folder` is another checkout of the repository at `root`, as agents make them."""
    return os.path.isfile(folder / ".git") and common_folder(folder) == common_folder(root)


def exclude_files(checkout: Path) -> list[Path]:
    """The ignore files that are kept outside the tree, in rising precedence.

    Every `core.excludesFile` counts, though it be overridden or under a condition: when it cannot
    be told whether a file is ignored, it is kept back.
    """
    git_folder = common_folder(checkout)
    configs = [
        Path(os.environ.get("GIT_CONFIG_SYSTEM") or "/etc/gitconfig"),
        system.config_home() / "git/config",
        Path(os.environ.get("GIT_CONFIG_GLOBAL") or Path.home() / ".gitconfig"),
        *([git_folder / "config"] if git_folder else []),
    ]
    named = [checkout / name for config in configs for name in _excludes_named_in(config)]
    own = [git_folder / "info/exclude"] if git_folder else []
    return [
        Path(os.path.realpath(file)) for file in (system.config_home() / "git/ignore", *named, *own)
    ]


def _excludes_named_in(first: Path) -> list[str]:
    names, configs = [], [(first, 0)]
    for config, depth in configs:
        section = ""
        for line in split_lines(_text(config)):
            if header := _SECTION.match(line):
                section, line = header[1].lower(), line[header.end() :]
            if not (setting := _SETTING.match(line)):
                continue
            key = section, setting[1].lower()
            value = os.path.expanduser(re.sub(r'\\(.)|"', r"\1", setting[2].strip()))
            if value and key == ("core", "excludesfile"):
                names.append(value)
            elif key in (("include", "path"), ("includeif", "path")) and depth < _DEEPEST_INCLUDE:
                included = Path(os.path.realpath(config.parent / value))
                if all(included != seen for seen, _ in configs):
                    configs.append((included, depth + 1))
    return names


def _text(file: Path) -> str:
    try:
        data = read_bytes(os.path.realpath(file), file.name, limits.INDEXED_FILE_BYTES)
    except Refusal:
        return ""
    return data.decode("utf-8-sig", "replace").replace("\0", "")
