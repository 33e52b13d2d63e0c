"""Which files a check or a review covers, in which version, and what they were before."""

import hashlib
import os
import posixpath
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import chain
from pathlib import Path

from pi_lsp import limits
from pi_lsp.errors import Refusal
from pi_lsp.rules.loading.formats import is_rule_path
from pi_lsp.text import File, RelPath, shorten, split_lines
from pi_lsp.workspace import Snapshot, decode_file, find_repository, git, is_binary, read_bytes

_RENAME_CANDIDATES = 200
_FETCHED_FILES = 100


class Baseline:
    """The files of one commit, as the earlier versions of today's. Git is asked on first use.

    `folder` is where the repository begins: "" for the root, or a submodule with a final slash.
    Where the revision names no commit, as before the first one, every file is new.
    """

    def __init__(self, root: Path, revision: str = "HEAD", folder: str = "") -> None:
        self._root = root
        self._revision = revision
        self._folder = folder
        self._fetched: dict[str, bytes] = {}
        self._deleted_lines: dict[str, set[str]] = {}

    @cached_property
    def blobs(self) -> dict[str, str]:
        """The id of each file's content."""
        top = self._root / self._folder
        commit = find_repository(top) and git.commit_named(top, self._revision)
        return _below(self._folder, git.committed_blobs(top, commit)) if commit else {}

    def holds(self, path: RelPath, data: bytes) -> bool:
        """Whether the commit has these very bytes at `path`, or these with LF for CRLF."""
        if (blob := self.blobs.get(path)) is None:
            return False
        return blob == _blob_id(data, blob) or blob == _blob_id(data.replace(b"\r\n", b"\n"), blob)

    def fetch(self, paths: Iterable[RelPath]) -> None:
        """Get these files from git in one call, ahead of `version_of`."""
        blobs = [self.blobs[path] for path in paths if path in self.blobs]
        self._fetched = git.read_blobs(self._root / self._folder, blobs, limits.FILE_BYTES)

    def version_of(self, file: File) -> File | None:
        """The text that `file` had, at its own path or at one that it was moved from."""
        if self.holds(file.path, file.text.encode(errors="replace")):
            return file
        blob = self.blobs.get(file.path) or self._origin(file)
        return self._texts(file.path, [blob]).get(blob) if blob else None

    def _origin(self, file: File) -> str | None:
        """The blob of the deleted file that `file` is most like, if half their lines are shared."""
        candidates = self._moved_from(file.path)
        unread = [blob for blob in candidates if blob not in self._deleted_lines]
        texts = self._texts(file.path, unread)
        for blob in unread:
            self._deleted_lines[blob] = _distinct_lines(texts[blob]) if blob in texts else set()
        lines = _distinct_lines(file)

        def likeness(blob: str) -> float:
            old = self._deleted_lines[blob]
            return len(lines & old) / max(len(lines), len(old), 1)

        best = max(candidates, key=likeness, default=None)
        return best if best and likeness(best) >= 0.5 else None

    def _moved_from(self, path: str) -> list[str]:
        """The blobs of the deleted files that `path` may have been: namesakes, or else any."""
        name, extension = posixpath.basename(path), posixpath.splitext(path)[1]
        alike = [old for old in self._deleted if old.endswith(extension)]
        namesakes = [old for old in alike if posixpath.basename(old) == name]
        return [
            self.blobs[old] for old in (namesakes or alike or self._deleted)[:_RENAME_CANDIDATES]
        ]

    @cached_property
    def _deleted(self) -> list[str]:
        base = f"{self._root}/"
        return [path for path in self.blobs if not os.path.lexists(base + path)]

    def _texts(self, path: RelPath, blobs: list[str]) -> dict[str, File]:
        """Those of the blobs that hold text, each as a file at `path`."""
        contents = {blob: self._fetched[blob] for blob in blobs if blob in self._fetched}
        missing = [blob for blob in blobs if blob not in contents]
        contents |= git.read_blobs(self._root / self._folder, missing, limits.FILE_BYTES)
        return {blob: decode_file(path, it) for blob, it in contents.items() if not is_binary(it)}


class Selection:
    """The files that a command was asked about. Making one refuses what cannot be selected.

    With `staged`, texts come from git's index, and so do the tracked rules. With `staged` or
    `since`, `only_changes` holds, except that naming a file with no staged change asks for whole
    files: that is how `pre-commit run --all-files` calls its hooks.
    """

    def __init__(
        self,
        snapshot: Snapshot,
        given: Sequence[str],
        staged: bool = False,
        since: str | None = None,
    ) -> None:
        self.snapshot = snapshot
        """Where the rules are to be read."""
        self.given = {snapshot.confine(raw) for raw in given or [""]}
        self.warnings: list[str] = []
        self.asks_git = staged or since is not None
        self.only_changes = self.asks_git
        self._folder = self._repository() if self.asks_git else ""
        self._top = snapshot.root / self._folder
        revision = "HEAD" if since is None else self._fork_point(since)
        self.baseline = Baseline(snapshot.root, revision, self._folder)
        self._index = _below(self._folder, git.staged_blobs(self._top)) if staged else None
        self.paths = sorted(dict.fromkeys(chain(*map(self._expand, given or [""]))))
        if self._index is not None:
            self._keep_staged(self._index, may_be_whole=since is None)

    def covers(self, path: str) -> bool:
        """Whether `path` is, or lies in, something that was asked for."""
        return any(_is_in(path, place) for place in self.given)

    def read(self, paths: Sequence[RelPath]) -> Iterator[tuple[RelPath, File | Refusal]]:
        """Each file, or why it cannot be read. Where only changes count, only the changed ones."""
        if self.only_changes and self._index is None:
            paths = [path for path in paths if not self._is_unchanged(path)]
        if self.only_changes:
            self.baseline.fetch(paths[:_FETCHED_FILES])
        if self._index is not None:
            yield from self._read_staged(self._index, paths)
            return
        for path in paths:
            try:
                yield path, self.snapshot.peek(path)
            except Refusal as refusal:
                yield path, refusal

    def _repository(self) -> str:
        """The root's, or the submodule that holds every given path, as it does for its hooks."""
        root = self.snapshot.root
        if find_repository(root) is None:
            raise Refusal(
                f"{root} is not in a git repository, so nothing there is staged or has a revision."
                " Leave out `staged` and `since`, or run `git init`."
            )
        shared = Path(os.path.commonpath(list(self.given)))
        inner = (
            it for it in (shared, *shared.parents) if it.name and (root / it / ".git").exists()
        )
        return next((f"{folder.as_posix()}/" for folder in inner), "")

    def _fork_point(self, revision: str) -> str:
        """Where HEAD left `revision`, so that what others did there since is no change of ours."""
        if (commit := git.commit_named(self._top, revision)) is None:
            raise Refusal(
                f"git knows no commit `{shorten(revision, 100)}` here. Name a branch, a tag or a"
                " commit, and fetch it first if the clone is shallow."
            )
        with suppress(Refusal):
            return git.merge_base(self._top, commit, "HEAD")
        self.warnings.append(
            f"HEAD shares no history with {shorten(revision, 100)} here, so every difference"
            " between them counts. If the clone is shallow, fetch more of it."
        )
        return commit

    def _expand(self, raw: str) -> list[RelPath]:
        path = self.snapshot.confine(raw)
        if self._index is not None and path in self._index:
            return [path]
        if os.path.isdir(self.snapshot.root / path):
            return (
                [it for it in self._listed if it.startswith(f"{path}/")] if path else self._listed
            )
        if not self.snapshot.exists(path):
            raise Refusal(
                f"{raw or self.snapshot.root} does not exist."
                " Name a file or a folder in the workspace."
            )
        if self._index is None:
            return [path]
        self.warnings.append(f"Left out: {path} is not staged. Run `git add` on it.")
        return []

    @cached_property
    def _listed(self) -> list[RelPath]:
        if self._index is not None:
            return list(map(RelPath, self._index))
        repositories = self.snapshot.listing.repositories if self.only_changes else ()
        others = tuple(it for it in repositories if not self._folder.startswith(it))
        return [path for path in self.snapshot.paths() if not path.startswith(others)]

    def _keep_staged(self, index: Mapping[str, str], may_be_whole: bool) -> None:
        committed = self.baseline.blobs
        changed = [path for path in self.paths if index[path] != committed.get(path)]
        if may_be_whole and (self.given & index.keys()) - {*changed}:
            self.only_changes = False
        else:
            self.paths = changed
        rule_files = self._read_staged(index, [RelPath(it) for it in index if is_rule_path(it)])
        texts = {path: file for path, file in rule_files if isinstance(file, File)}
        on_disk = self.snapshot
        self.snapshot = Snapshot(on_disk.root, texts, lambda: on_disk.listing)

    def _read_staged(
        self, index: Mapping[str, str], paths: Sequence[RelPath]
    ) -> Iterator[tuple[RelPath, File | Refusal]]:
        contents = git.read_blobs(self._top, (index[path] for path in paths), limits.FILE_BYTES)
        for path in paths:
            try:
                if (data := contents.get(index[path])) is None:
                    raise Refusal(f"{path} has over {limits.FILE_BYTES:,} bytes, the limit.")
                yield path, decode_file(path, data)
            except Refusal as refusal:
                yield path, refusal

    def _is_unchanged(self, path: RelPath) -> bool:
        if path not in self.baseline.blobs:
            return False
        if buffer := self.snapshot.buffers.get(path):
            return self.baseline.holds(path, buffer.text.encode(errors="replace"))
        try:
            data = read_bytes(self.snapshot.root / path, path, limits.FILE_BYTES)
        except Refusal:
            return False
        return self.baseline.holds(path, data)


def _blob_id(data: bytes, like: str) -> str:
    """Git's id for `data`, by the same hash as the id `like`."""
    algorithm = "sha1" if len(like) == 40 else "sha256"
    return hashlib.new(
        algorithm, b"blob %d\0" % len(data) + data, usedforsecurity=False
    ).hexdigest()


def _distinct_lines(file: File) -> set[str]:
    return {line.strip() for line in split_lines(file.text)} - {""}


def _below(folder: str, blobs: dict[str, str]) -> dict[str, str]:
    return {folder + path: blob for path, blob in blobs.items()} if folder else blobs


def _is_in(path: str, place: str) -> bool:
    return not place or f"{path}/".startswith(f"{place}/")
