"""The append-only journal of a project's model conversations: one JSON record a line.

Each change is one line, so a kill loses at most the change that was being written.
"""

import json
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO, Literal

from filelock import FileLock

from pi_lsp.agent.tree import Tree
from pi_lsp.errors import Refusal
from pi_lsp.text import shorten
from pi_lsp.workspace import state_folder, state_refusal

FORMAT = 1
SUMMARY_CHARS = 600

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
            return _replay(stream)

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
        fields = {key: value for key, value in asdict(run).items() if value is not None}
        fields["summary"] = shorten(run.summary, SUMMARY_CHARS)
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
        with self._open("a+b") as stream, FileLock(self.location.with_suffix(".lock")):
            tree = _replay(stream)
            record = {"version": FORMAT, **record_for(tree)}
            if not _ends_a_line(stream):  # a writer was killed
                stream.write(b"\n")
            offset = stream.tell()
            stream.write(json.dumps(record).encode() + b"\n")
            stream.flush()
            os.fsync(stream.fileno())
        tree.apply(record, offset)
        return tree

    @contextmanager
    def _open(self, mode: Literal["rb", "a+b"]) -> Iterator[BinaryIO]:
        """Only its owner may read a new journal, since it holds code."""
        try:
            self.location.parent.mkdir(parents=True, exist_ok=True)
            with open(self.location, mode, opener=partial(os.open, mode=0o600)) as stream:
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
    return journal.add(RunRecord("explore", parent, query, messages))


def _ends_a_line(stream: BinaryIO) -> bool:
    """Leaves `stream` at its end."""
    stream.seek(max(stream.seek(0, os.SEEK_END) - 1, 0))
    return stream.read() in (b"", b"\n")


def _replay(stream: BinaryIO) -> Tree:
    tree, offset = Tree(), stream.seek(0)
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
