"""The append-only journal of a project's model conversations: one JSON record a line.

Each change is one line, so a kill loses at most the change that was being written.
"""

import fcntl
import json
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, BinaryIO, Literal

from pi_lsp.agent.tree import Tree
from pi_lsp.errors import Refusal
from pi_lsp.text import one_line
from pi_lsp.workspace import state_folder, state_refusal

FORMAT = 1
SUMMARY_CHARS = 600

Record = dict[str, Any]


@dataclass(frozen=True)
class Run:
    """A conversation to record. `messages` are those that follow its parent's."""

    kind: Literal["explore", "plan", "step", "test"]
    parent: int | None
    summary: str
    messages: Sequence[Mapping[str, Any]]
    plan: str | None = None
    step: str | None = None
    kickoff: str | None = None


class Journal:
    """Safe to use from any thread and any number of processes. Every method touches the disk."""

    def __init__(self, root: Path) -> None:
        self.location = state_folder(root) / "journal.jsonl"

    def read(self) -> Tree:
        if not os.path.exists(self.location):
            return Tree()
        with self._open(os.O_RDONLY, fcntl.LOCK_SH) as stream:
            return _replay(stream)

    def context(self, tree: Tree, node: int | None) -> list[Record]:
        """The messages from the root down to `node`."""
        if node is None:
            return []
        messages: list[Record] = []
        with self._open(os.O_RDONLY, fcntl.LOCK_SH) as stream:
            for ancestor in tree.path_to(node):
                stream.seek(ancestor.offset)
                messages += _decode(stream.readline()).get("messages", [])
        return messages

    def add(self, run: Run) -> list[str]:
        """Record a run. Its work is done by now, so a failure is returned as a warning."""
        fields = {key: value for key, value in asdict(run).items() if value is not None}
        fields["summary"] = shorten(run.summary)
        fields["messages"] = [message for message in run.messages if message["role"] != "system"]
        try:
            self._append(lambda tree: {"op": "run", "id": tree.last_id + 1, **fields})
        except Refusal as refusal:
            return [f"The conversation was not recorded. {refusal}"]
        return []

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
        with self._open(os.O_RDWR | os.O_CREAT | os.O_APPEND, fcntl.LOCK_EX) as stream:
            tree = _replay(stream)
            record = {"version": FORMAT, **record_for(tree)}
            end = stream.tell()
            was_cut = end > 0 and os.pread(stream.fileno(), 1, end - 1) != b"\n"
            stream.write(b"\n" * was_cut + json.dumps(record).encode() + b"\n")
            stream.flush()
            os.fsync(stream.fileno())
        tree.apply(record, end + was_cut)
        return tree

    @contextmanager
    def _open(self, flags: int, lock: int) -> Iterator[BinaryIO]:
        try:
            self.location.parent.mkdir(parents=True, exist_ok=True)
            descriptor = os.open(self.location, flags, 0o600)  # it holds the user's code
            with open(descriptor, "r+b" if flags & os.O_RDWR else "rb") as stream:
                fcntl.flock(stream, lock)
                yield stream
        except OSError as error:
            raise state_refusal(error) from error


def record_exploration(root: Path, query: str, messages: Sequence[Mapping[str, Any]]) -> list[str]:
    """Keep an answered question, beneath the kickoff point that the user chose, if any."""
    journal = Journal(root)
    try:
        _, parent = journal.read().kickoff()
    except Refusal:
        parent = None
    return journal.add(Run("explore", parent, query, messages))


def shorten(text: str, limit: int = SUMMARY_CHARS) -> str:
    text = one_line(text)
    return text if len(text) <= limit else text[: limit - 1] + "…"


def _replay(stream: BinaryIO) -> Tree:
    tree, offset = Tree(), 0
    for line in stream:
        record = _decode(line)
        if record.get("version") == FORMAT:
            tree.apply(record, offset)
        elif "version" in record:
            tree.warnings = ["Part of the journal is in a newer format. Upgrade pi-lsp to see it."]
            if isinstance(record.get("id"), int):
                tree.last_id = max(tree.last_id, record["id"])
        offset += len(line)
    return tree


def _decode(line: bytes) -> Record:
    """A line that was cut or damaged holds nothing."""
    try:
        record = json.loads(line)
    except (ValueError, RecursionError):
        return {}
    return record if isinstance(record, dict) else {}
