"""The append-only journal of a project's model conversations: one JSON record a line.

Each change is one line, so a kill loses at most the change that was being written. The tree
that the lines make is kept in the cache too, so a command reads only those added since.

Every record has `"version": 1` and an `op`:

    run     A new current point: `id`, `kind`, `summary`, and the `messages` that follow its
            parent's, in OpenAI's chat form. It may have `parent`, `plan`, `step` and `kickoff`,
            the label that the plan's steps start from, which a run of kind "plan" also takes.
    set     Puts `label` on the point `id`, and goes there.
    go      Goes to `label`.
    remove  Removes `label`.

A record of a later version is skipped with a warning.
"""

import json
import os
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO, Literal

from filelock import FileLock

from pi_lsp import system
from pi_lsp.agent.tree import Node, Tree
from pi_lsp.cache import Cache, code_version
from pi_lsp.errors import Refusal
from pi_lsp.text import shorten
from pi_lsp.workspace import state_folder, state_refusal

FORMAT = 1
SUMMARY_CHARS = 600

_CHECKPOINT = "tree"
_CHECKPOINT_BYTES = 256 * 1024
_FINGERPRINT_BYTES = 4096

Record = dict[str, Any]


@dataclass(frozen=True)
class RunRecord:
    """A conversation to record. `messages` are those that follow its parent's."""

    kind: Literal["explore", "plan", "step", "test"]
    parent: int | None
    summary: str
    messages: Sequence[Mapping[str, Any]]
    plan: str | None = None
    step: str | None = None
    kickoff: str | None = None


class Journal:
    """A project's journal, for any thread and any number of processes.

    Writers take turns. Readers need no lock: a line that is being written is not yet valid.
    """

    def __init__(self, root: Path) -> None:
        self.location = state_folder(root) / "journal.jsonl"

    def read(self) -> Tree:
        if not os.path.exists(self.location):
            return Tree()
        with self._open("rb") as stream:
            return self._replay(stream)

    def context(self, tree: Tree, node: int | None) -> list[Record]:
        """The messages from the root down to `node`."""
        if node is None:
            return []
        messages: list[Record] = []
        with self._open("rb") as stream:
            for ancestor in tree.path_to(node):
                stream.seek(ancestor.offset)
                messages += _decode(stream.readline()).get("messages", [])
        return messages

    def add(self, run: RunRecord) -> list[str]:
        """Record a run. Its work is done by now, so a failure is returned as a warning."""
        try:
            self._append(lambda tree: _as_record(run, tree))
        except Refusal as refusal:
            return [f"The conversation was not recorded. {refusal}"]
        return []

    def add_exploration(
        self, query: str, messages: Sequence[Mapping[str, Any]], follows: int | None
    ) -> int:
        """Record an answered question, and give its id, or refuse.

        It goes beneath the one that it `follows`, or else the kickoff point that the user chose.
        """

        def record(tree: Tree) -> Record:
            parent = follows if follows in tree.nodes else tree.kickoff()[1]
            return _as_record(RunRecord("explore", parent, query, messages), tree)

        return self._append(record).last_id

    def set(self, label: str, node: int | None) -> Tree:
        """Put `label` on a node, by default the current one, moving it if it is elsewhere."""

        def record(tree: Tree) -> Record:
            if tree.current is None:
                raise Refusal(
                    "There is no conversation to label yet. Run pi.explore or pi.plan.start"
                    " first; they need a model, which CHEAP_MODEL names."
                )
            if node is not None and node not in tree.nodes:
                raise Refusal(f"There is no point {node}. pi.kickoff.list shows the ids.")
            return {"op": "set", "label": label, "id": tree.current if node is None else node}

        return self._append(record)

    def go(self, label: str | None) -> Tree:
        return self._append(lambda tree: {"op": "go", "label": tree.known_label(label)})

    def remove(self, label: str) -> Tree:
        return self._append(lambda tree: {"op": "remove", "label": tree.known_label(label)})

    def _append(self, record_for: Callable[[Tree], Record]) -> Tree:
        with self._open("a+b") as stream, FileLock(self.location.with_suffix(".lock")):
            tree = self._replay(stream)
            record = {"version": FORMAT, **record_for(tree)}
            if not _ends_a_line(stream):  # a writer was killed
                stream.write(b"\n")
            offset = stream.tell()
            stream.write(json.dumps(record).encode() + b"\n")
            stream.flush()
            os.fsync(stream.fileno())
        tree.apply(record, offset)
        return tree

    def _replay(self, stream: BinaryIO) -> Tree:
        """From the latest checkpoint on, so that old conversations are not read again."""
        tree, start = self._checkpoint(stream)
        offset, line = stream.seek(start), b""
        for line in stream:
            _apply(tree, line, offset)
            offset += len(line)
        if offset - start > _CHECKPOINT_BYTES and line.endswith(b"\n"):
            state = vars(tree) | {"nodes": list(tree.nodes.values())}
            data = json.dumps([offset, _fingerprint(stream, offset), state]).encode()
            with suppress(OSError):  # then the next command replays as much
                self._cache().write(_CHECKPOINT, data)
                self._cache().prune()
        return tree

    def _checkpoint(self, stream: BinaryIO) -> tuple[Tree, int]:
        """The tree as the journal's first bytes leave it, and their number."""
        if data := self._cache().read(_CHECKPOINT):
            size, fingerprint, state = json.loads(data)
            if _fingerprint(stream, size) == fingerprint:
                nodes = {row[0]: Node(*row) for row in state.pop("nodes")}
                return Tree(nodes, **state), size
        return Tree(), 0

    def _cache(self) -> Cache:
        version = code_version("agent/journal.py", "agent/tree.py")
        return Cache(system.cache_dir() / "journals" / self.location.parent.name, version)

    @contextmanager
    def _open(self, mode: Literal["rb", "a+b"]) -> Iterator[BinaryIO]:
        """Only its owner may read a new journal, since it holds code."""
        try:
            self.location.parent.mkdir(parents=True, exist_ok=True)
            with open(self.location, mode, opener=partial(os.open, mode=0o600)) as stream:
                yield stream
        except OSError as error:
            raise state_refusal(error) from error


def _as_record(run: RunRecord, tree: Tree) -> Record:
    fields = {key: value for key, value in vars(run).items() if value is not None}
    fields["summary"] = shorten(run.summary, SUMMARY_CHARS)
    fields["messages"] = [
        {key: value for key, value in message.items() if key != "question_chars"}
        for message in run.messages
        if message["role"] != "system"
    ]
    return {"op": "run", "id": tree.last_id + 1, **fields}


def _ends_a_line(stream: BinaryIO) -> bool:
    """Leaves `stream` at its end."""
    stream.seek(max(stream.seek(0, os.SEEK_END) - 1, 0))
    return stream.read() in (b"", b"\n")


def _apply(tree: Tree, line: bytes, offset: int) -> None:
    record = _decode(line)
    if record.get("version") == FORMAT:
        tree.apply(record, offset)
    elif "version" in record:
        tree.warnings = ["Part of the journal is in a newer format. Upgrade pi-lsp to see it."]
        if isinstance(record.get("id"), int):
            tree.last_id = max(tree.last_id, record["id"])


def _fingerprint(stream: BinaryIO, size: int) -> int:
    """Tells a journal that has only grown past `size` from one that was cut or replaced."""
    stream.seek(0)
    start = stream.read(min(size, _FINGERPRINT_BYTES))
    stream.seek(max(size - _FINGERPRINT_BYTES, 0))
    return zlib.crc32(start + stream.read(min(size, _FINGERPRINT_BYTES)))


def _decode(line: bytes) -> Record:
    """A line that was cut or damaged holds nothing."""
    try:
        record = json.loads(line)
    except (ValueError, RecursionError):
        return {}
    return record if isinstance(record, dict) else {}
