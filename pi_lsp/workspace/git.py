"""The one way to run git: only forms that run no program from the repository's config."""

import io
import os
import re
import subprocess
from collections.abc import Iterable
from pathlib import Path

from pi_lsp import system
from pi_lsp.errors import Refusal
from pi_lsp.workspace.roots import is_too_wide

# A row of `ls-tree` or of `ls-files --stage`.
_REGULAR_FILE = re.compile(r"\x00100\d+ (?:blob )?(\w+)(?: \d)?\t([^\0]*)")
_TIMEOUT_SECONDS = 60
_OPTIONS = (
    "--no-pager",
    "--no-optional-locks",
    "--literal-pathspecs",
    *("-c", "core.fsmonitor=false"),
    *("-c", "log.showSignature=false"),  # would run gpg.program
)
# A hook that starts pi-lsp exports these for its own repository, which may not be the one asked.
_INHERITED = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX")


def _program(root: Path) -> str:
    """Git from PATH, never from the workspace, though an environment there be activated."""
    if program := system.find_program("git", outside=None if is_too_wide(root) else root):
        return program
    raise Refusal("git did not run: it is not on PATH.")


def _run(root: Path, *arguments: str, stdin: bytes = b"", index: str | None = None) -> bytes:
    env = {name: value for name, value in os.environ.items() if name not in _INHERITED}
    # With no protocol allowed, a partial clone cannot fetch through its configured ssh command.
    env |= {"GIT_ALLOW_PROTOCOL": "none", "GIT_NO_LAZY_FETCH": "1"}
    if index:
        env["GIT_INDEX_FILE"] = index
    try:
        done = subprocess.run(
            [_program(root), *_OPTIONS, *arguments],
            cwd=root,
            env=env,
            input=stdin,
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


def commit_named(root: Path, revision: str) -> str | None:
    """The id of the commit that `revision` names, if any. Refuses outside a repository."""
    name = f"{revision}^{{commit}}\n".encode()
    if name.count(b"\n") > 1:
        return None
    answer = _run(root, "cat-file", "--batch-check", stdin=name).decode(errors="replace").split()
    return answer[0] if answer[1:2] == ["commit"] and answer[-1].isdecimal() else None


def merge_base(root: Path, commit: str, other: str) -> str:
    """Takes the ids of two commits. Refuses if they share no history."""
    return _run(root, "merge-base", commit, other).decode().strip()


def committed_blobs(root: Path, commit: str) -> dict[str, str]:
    """The blob id of each regular file below `root` in the commit with this id."""
    return _blob_ids(_run(root, "ls-tree", "-r", "-z", commit))


def staged_blobs(root: Path) -> dict[str, str]:
    """The blob id of each regular file below `root` in the index.

    `git commit -a` and `git commit FILE` stage into an index of their own, and name it to hooks.
    """
    index = os.environ.get("GIT_INDEX_FILE")
    if index:
        own = os.fsdecode(_run(root, "rev-parse", "--absolute-git-dir")).rstrip("\n")
        index = (
            os.path.realpath(index) if Path(index).resolve().parent == Path(own).resolve() else None
        )
    return _blob_ids(_run(root, "ls-files", "--stage", "-z", index=index))


def _blob_ids(listing: bytes) -> dict[str, str]:
    return {path: blob for blob, path in _REGULAR_FILE.findall("\0" + os.fsdecode(listing))}


def read_blobs(root: Path, ids: Iterable[str], limit: int) -> dict[str, bytes]:
    """The content of each of these blobs that is there and has at most `limit` bytes."""
    asked = "".join(f"{blob}\n" for blob in dict.fromkeys(ids)).encode()
    if not asked:
        return {}
    rows = map(bytes.split, _run(root, "cat-file", "--batch-check", stdin=asked).split(b"\n"))
    small = b"".join(row[0] + b"\n" for row in rows if len(row) == 3 and int(row[2]) <= limit)
    output = io.BytesIO(_run(root, "cat-file", "--batch", stdin=small))
    contents = {}
    while header := output.readline().split():
        contents[header[0].decode()] = output.read(int(header[2]) + 1)[:-1]
    return contents


def deleted_files(root: Path, commit: str, count: int) -> list[str]:
    """The files below `root` that went in the last `count` commits that deleted or moved any."""
    options = ("--no-textconv", "--no-ext-diff", "--no-renames", "--relative", "--diff-filter=D")
    output = _run(root, "log", *options, "--name-only", "-z", "--format=", f"-{count}", commit)
    return os.fsdecode(output).split("\0")[:-1]


def log(root: Path, path: str, count: int) -> str:
    """The latest commits that touched `path` ("" for all), one line each."""
    options = ("--no-textconv", "--no-ext-diff", "--date=short", "--format=%h %ad %an: %s")
    return _run(root, "log", *options, f"-{count}", "--", path or ".").decode(errors="replace")


def blame(root: Path, path: str) -> str:
    """Who last changed each line of `path` as it is in HEAD."""
    options = ("--no-textconv", "--date=short", "--ignore-revs-file=")
    return _run(root, "blame", *options, "HEAD", "--", path).decode(errors="replace")


def version() -> str:
    return _run(Path(Path.home().anchor), "version").decode(errors="replace").strip()
