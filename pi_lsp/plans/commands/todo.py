"""The checklist in `.pi/todo.md`."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from weakref import WeakValueDictionary

from pi_lsp import limits
from pi_lsp.commands import Context, Effect, NoArgs, Result, arg, command
from pi_lsp.plans.document import files, todos
from pi_lsp.plans.document.todos import Todo
from pi_lsp.text import File, FileEdit, Replace
from pi_lsp.workspace import Snapshot

_turns: WeakValueDictionary[Path, asyncio.Lock] = WeakValueDictionary()

Change = Callable[[File], Sequence[Replace]]


@dataclass(frozen=True)
class TodoList(Result):
    todos: Sequence[Todo]
    path: str


@dataclass(frozen=True)
class AddArgs:
    text: str = arg("What there is to do.", maximum=limits.QUERY_CHARS)


@dataclass(frozen=True)
class IdArgs:
    id: int = arg("The todo's position in the list, from 1.")


@dataclass(frozen=True)
class ToggleArgs(IdArgs):
    done: bool | None = arg("Set this state instead of switching, so a repeat is harmless.", None)


@dataclass(frozen=True)
class RewordArgs(IdArgs):
    text: str = arg("The new wording.", maximum=limits.QUERY_CHARS)


@dataclass(frozen=True)
class ClearArgs:
    done: bool = arg("Remove only the todos that are ticked.", False)


def render(result: TodoList) -> str:
    if not result.todos:
        return "No todos."
    done = sum(todo.done for todo in result.todos)
    lines = [f"{todo.id}. [{'x' if todo.done else ' '}] {todo.text}" for todo in result.todos]
    return "\n".join([f"{done} of {len(lines)} done in {result.path}", "", *lines])


@command(
    "pi.todo.list",
    effect=Effect.READ,
    render=render,
    report=True,
    opens=lambda result: result.path if result.todos else None,
    mcp=True,
    examples=("pi-lsp todo list",),
)
async def list_todos(ctx: Context, args: NoArgs) -> TodoList:
    """List the todos, with any that are not saved yet."""
    return await _change(ctx, lambda file: ())


@command(
    "pi.todo.add",
    effect=Effect.NOTES,
    render=render,
    mcp=True,
    examples=('pi-lsp todo add "Retry on 503"',),
)
async def add(ctx: Context, args: AddArgs) -> TodoList:
    """Add a todo below the last one."""
    return await _change(ctx, lambda file: todos.add(file, args.text))


@command(
    "pi.todo.toggle",
    effect=Effect.NOTES,
    render=render,
    mcp=True,
    examples=("pi-lsp todo toggle 2", "pi-lsp todo toggle 2 --done"),
)
async def toggle(ctx: Context, args: ToggleArgs) -> TodoList:
    """Tick a todo, or clear its tick."""
    return await _change(ctx, lambda file: todos.toggle(file, args.id, args.done))


@command(
    "pi.todo.edit",
    effect=Effect.NOTES,
    render=render,
    mcp=True,
    examples=('pi-lsp todo edit 2 --text "Retry on 429 too"',),
)
async def edit(ctx: Context, args: RewordArgs) -> TodoList:
    """Reword a todo."""
    return await _change(ctx, lambda file: todos.reword(file, args.id, args.text))


@command(
    "pi.todo.remove",
    effect=Effect.NOTES,
    render=render,
    mcp=True,
    examples=("pi-lsp todo remove 2",),
)
async def remove(ctx: Context, args: IdArgs) -> TodoList:
    """Remove one todo. Those below it move up a position."""
    return await _change(ctx, lambda file: todos.remove(file, args.id))


@command(
    "pi.todo.clear",
    effect=Effect.NOTES,
    render=render,
    mcp=True,
    examples=("pi-lsp todo clear", "pi-lsp todo clear --done"),
)
async def clear(ctx: Context, args: ClearArgs) -> TodoList:
    """Remove every todo. The file's other text stays."""
    return await _change(ctx, lambda file: todos.clear(file, only_done=args.done))


async def _change(ctx: Context, change: Change) -> TodoList:
    """Commands in this process take turns. Against any other writer, the change is made anew."""
    async with _turns.setdefault(ctx.project.root, asyncio.Lock()):
        ctx.snapshot = ctx.project.workspace.snapshot()  # with what the commands ahead have done
        return await ctx.apply_fresh("Update the todos", partial(_prepare, change))


def _prepare(change: Change, snapshot: Snapshot) -> tuple[list[FileEdit], TodoList]:
    path = files.todo_path(snapshot)
    base = files.read_note(snapshot, path) if snapshot.exists(path) else None
    edit = FileEdit(path, base, tuple(change(base or File(path, ""))))
    limits.check_length(path, edit.after, files.NOTE_CHARS)
    return [edit] if edit.changes else [], TodoList(todos.read_todos(File(path, edit.after)), path)
