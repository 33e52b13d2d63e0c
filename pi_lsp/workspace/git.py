"""The one way to run git: only forms that run no program from the repository's config."""

import os
import subprocess
from pathlib import Path

from pi_lsp.errors import Refusal

_TIMEOUT_SECONDS = 60
_GIT = (
    "git",
    "--no-pager",
    "--no-optional-locks",
    "--literal-pathspecs",
    *("-c", "core.fsmonitor=false"),
    *("-c", "log.showSignature=false"),  # would run gpg.program
)
# A hook that starts pi-lsp exports these for its own repository, which may not be the one asked.
_INHERITED = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX")


def _run(root: Path, *arguments: str) -> bytes:
    env = {name: value for name, value in os.environ.items() if name not in _INHERITED}
    # With no protocol allowed, a partial clone cannot fetch through its configured ssh command.
    env |= {"GIT_ALLOW_PROTOCOL": "none", "GIT_NO_LAZY_FETCH": "1"}
    try:
        done = subprocess.run(
            [*_GIT, *arguments],
            cwd=root,
            env=env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_TIMEOUT_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise Refusal(f"git did not run: {error}") from error
    if done.returncode:
        reason = done.stderr.decode(errors="replace").strip().partition("\n")[0]
        raise Refusal(f"git {arguments[0]} failed: {reason}")
    return done.stdout


def _ls_files(root: Path, *options: str) -> list[str]:
    output = _run(root, "ls-files", "-z", "--exclude-standard", "--deduplicate", *options)
    return os.fsdecode(output).split("\0")[:-1]


def list_files(root: Path, *paths: str) -> list[str]:
    """Tracked and untracked paths, all or among `paths`. A nested repository is one entry."""
    return _ls_files(root, "-co", "--", *paths)


def list_tracked_but_ignored(root: Path, *paths: str) -> list[str]:
    return _ls_files(root, "-ci", "--", *paths)


def log(root: Path, path: str, count: int) -> str:
    """The latest commits that touched `path` ("" for all), one line each."""
    options = ("--no-textconv", "--no-ext-diff", "--date=short", "--format=%h %ad %an: %s")
    return _run(root, "log", *options, f"-{count}", "--", path or ".").decode(errors="replace")


def blame(root: Path, path: str) -> str:
    """Who last changed each line of `path` as it is in HEAD."""
    options = ("--no-textconv", "--date=short", "--ignore-revs-file=")
    return _run(root, "blame", *options, "HEAD", "--", path).decode(errors="replace")


def version() -> str:
    return _run(Path("/"), "version").decode(errors="replace").strip()
