"""The tree of model conversations and its labels, as the journal's records leave it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from pi_lsp.errors import Refusal


class Node(NamedTuple):
    """One run of a model. Its own messages are in the journal, at `offset`."""

    id: int
    parent: int | None
    kind: str
    summary: str
    plan: str | None
    step: str | None
    offset: int


@dataclass
class Tree:
    """Every recorded run, the labels on them, and where the next one branches."""

    nodes: dict[int, Node] = field(default_factory=dict)
    labels: dict[str, int] = field(default_factory=dict)
    """In the order in which they were last set."""
    current: int | None = None
    chosen: str | None = None
    """The label that the user set or went to, until a plan or a step takes it up."""
    kickoffs: dict[str, str] = field(default_factory=dict)
    """The label that each plan's steps start from."""
    last_id: int = 0
    warnings: list[str] = field(default_factory=list)

    def apply(self, record: Mapping[str, Any], offset: int) -> None:
        """A record that is damaged, or that refers to one that is, changes nothing."""
        match record:
            case {"op": "run", "id": int(), "kind": str(), "summary": str(), "messages": list()}:
                self._add(record, offset)
            case {"op": "set", "label": str(label), "id": int(node)} if node in self.nodes:
                self._label(label, node)
                self.current, self.chosen = node, label
            case {"op": "go", "label": str(label)} if label in self.labels:
                self.current, self.chosen = self.labels[label], label
            case {"op": "remove", "label": str(label)}:
                self.labels.pop(label, None)

    def _add(self, record: Mapping[str, Any], offset: int) -> None:
        node, parent = record["id"], record.get("parent")
        if node in self.nodes:
            return
        plan, step, kickoff = (_text(record.get(key)) for key in ("plan", "step", "kickoff"))
        parent = parent if isinstance(parent, int) and parent in self.nodes else None
        self.nodes[node] = Node(node, parent, record["kind"], record["summary"], plan, step, offset)
        self.current, self.last_id = node, max(self.last_id, node)
        if plan:
            self.chosen = None
        if plan and kickoff:
            self.kickoffs[plan] = kickoff
            if record["kind"] == "plan":
                self._label(kickoff, node)

    def _label(self, label: str, node: int) -> None:
        self.labels.pop(label, None)
        self.labels[label] = node

    def kickoff(self, plan: str | None = None) -> tuple[str | None, int | None]:
        """The label and the node that the next run branches from.

        That is the user's choice, else the plan's own label, else the run that wrote the plan.
        """
        for label in (self.chosen, self.kickoffs.get(plan or "")):
            if label in self.labels:
                return label, self.labels[label]
        wrote = [
            node.id for node in self.nodes.values() if (node.kind, node.plan) == ("plan", plan)
        ]
        return None, wrote[-1] if wrote else None

    def path_to(self, node: int | None) -> list[Node]:
        path = []
        while node is not None:
            path.append(self.nodes[node])
            node = path[-1].parent
        return path[::-1]

    def summaries(self, plan: str, kind: str) -> dict[str | None, str]:
        """The latest summary of each of a plan's steps, by the step's text."""
        runs = (node for node in self.nodes.values() if (node.kind, node.plan) == (kind, plan))
        return {node.step: node.summary for node in runs}

    def known_label(self, label: str | None) -> str:
        """`label` if it exists; without one, the latest."""
        if not self.labels:
            raise Refusal("There is no kickoff point yet. Set one with pi.kickoff.set, or plan.")
        if label is None:
            return list(self.labels)[-1]
        if label not in self.labels:
            raise Refusal(f"{label} is not a label. The labels are {', '.join(self.labels)}.")
        return label


def _text(value: object) -> str | None:
    return value if isinstance(value, str) else None
