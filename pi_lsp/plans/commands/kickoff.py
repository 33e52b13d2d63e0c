"""Labelled points in the tree of model conversations."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from pi_lsp.agent import Journal, Tree
from pi_lsp.commands import Context, Effect, NoArgs, Result, arg, command
from pi_lsp.errors import BadArguments
from pi_lsp.markdown import fenced
from pi_lsp.text import one_line, shorten

_LABEL_CHARS = 200
_DRAWN_CHARS = 80


@dataclass(frozen=True)
class Point:
    """A recorded conversation. `label` is the latest of `labels`."""

    id: int
    parent: int | None
    label: str | None
    labels: Sequence[str]
    kind: str
    summary: str


@dataclass(frozen=True)
class KickoffTree(Result):
    tree: Sequence[Point]
    current: int | None


@dataclass(frozen=True)
class LabelArgs:
    label: str = arg("The point's name.", maximum=_LABEL_CHARS)


@dataclass(frozen=True)
class SetArgs(LabelArgs):
    at: int | None = arg("The id of the point to label. Default: the current one.", None)


@dataclass(frozen=True)
class GoArgs:
    label: str | None = arg("Where to return to. Default: the latest label.", None)


def render(result: KickoffTree) -> str:
    if not result.tree:
        return "No conversations yet. Each answered question and each plan starts one."
    children: defaultdict[int | None, list[Point]] = defaultdict(list)
    for point in result.tree:
        children[point.parent].append(point)
    lines = []
    waiting = [(root, "", "") for root in reversed(children[None])]
    while waiting:
        point, branch, trunk = waiting.pop()
        marker = " ← current" if point.id == result.current else ""
        lines.append(branch + _describe(point) + marker)
        for position, child in enumerate(reversed(children[point.id])):
            here, below = ("├─ ", "│  ") if position else ("└─ ", "   ")
            waiting.append((child, trunk + here, trunk + below))
    current = next(point for point in result.tree if point.id == result.current)
    return "\n".join([f"At {_describe(current)}", "", fenced("\n".join(lines), "text")])


def _describe(point: Point) -> str:
    labels = "".join(f" [{label}]" for label in point.labels)
    return f"{point.id}{labels} {point.kind}: {shorten(point.summary, _DRAWN_CHARS)}"


@command(
    "pi.kickoff.list",
    effect=Effect.READ,
    render=render,
    report=True,
    examples=("pi-lsp kickoff list",),
)
async def list_points(ctx: Context, args: NoArgs) -> KickoffTree:
    """Draw the tree of conversations, with its labels."""
    return _points(await asyncio.to_thread(Journal(ctx.project.root).read))


@command(
    "pi.kickoff.set",
    effect=Effect.NOTES,
    render=render,
    examples=("pi-lsp kickoff set explored", "pi-lsp kickoff set explored --at 3"),
)
async def set_label(ctx: Context, args: SetArgs) -> KickoffTree:
    """Label the current point, so the next plan or step starts there. A label in use moves."""
    if not args.label.strip():
        raise BadArguments("label is empty. Give the point a name.")
    journal = Journal(ctx.project.root)
    return _points(await asyncio.to_thread(journal.set, one_line(args.label), args.at))


@command(
    "pi.kickoff.go",
    effect=Effect.NOTES,
    render=render,
    examples=("pi-lsp kickoff go explored",),
)
async def go(ctx: Context, args: GoArgs) -> KickoffTree:
    """Return to a label. The next plan or step branches there. No file changes."""
    label = None if args.label is None else one_line(args.label)
    return _points(await asyncio.to_thread(Journal(ctx.project.root).go, label))


@command(
    "pi.kickoff.remove",
    effect=Effect.NOTES,
    render=render,
    examples=("pi-lsp kickoff remove explored",),
)
async def remove(ctx: Context, args: LabelArgs) -> KickoffTree:
    """Remove a label. The conversation stays."""
    return _points(await asyncio.to_thread(Journal(ctx.project.root).remove, one_line(args.label)))


def _points(tree: Tree) -> KickoffTree:
    labels: defaultdict[int, list[str]] = defaultdict(list)
    for label, labelled in tree.labels.items():
        labels[labelled].append(label)
    latest = {labelled: label for label, labelled in tree.labels.items()}
    points = [
        Point(at, node.parent, latest.get(at), labels[at], node.kind, node.summary)
        for at, node in tree.nodes.items()
    ]
    return KickoffTree(points, tree.current, warnings=tree.warnings)
