"""The todo list: one checkbox a line, amid any other text. An id is a position, from 1."""

from dataclasses import dataclass

from pi_lsp.errors import BadArguments, Refusal
from pi_lsp.plans.document.items import ListItem, insert_after, last_text_line, read_blocks
from pi_lsp.text import File, FileEdit, Replace, one_line


@dataclass(frozen=True)
class Todo:
    """One checkbox of the list."""

    id: int
    text: str
    done: bool
    line: int


def checkboxes(file: File) -> list[ListItem]:
    return [item for outer in _outer_items(file) for item in outer.descendants() if item.boxed]


def read_todos(file: File) -> list[Todo]:
    numbered = enumerate(checkboxes(file), 1)
    return [Todo(position, item.text, item.done, item.line) for position, item in numbered]


def add(file: File, text: str) -> list[Replace]:
    """Below the last todo and its notes, or else at the end."""
    new = f"- [ ] {_checked_text(text)}"
    lists = [
        outer for outer in _outer_items(file) if any(item.boxed for item in outer.descendants())
    ]
    if lists:
        change = insert_after(file, lists[-1].last_line, [" " * lists[-1].indent + new])
    else:
        end = last_text_line(file)
        change = insert_after(file, end, ["", new] if end else [new])
    after = File(file.path, FileEdit.change(file, change).after)
    if len(checkboxes(after)) <= len(checkboxes(file)):
        raise Refusal(f"{file.path} has a code block or comment that is left open. Close it.")
    return [change]


def toggle(file: File, todo_id: int, done: bool | None) -> list[Replace]:
    item = _find(file, todo_id)
    return [] if done == item.done else [item.mark(not item.done)]


def reword(file: File, todo_id: int, text: str) -> list[Replace]:
    return [Replace(_find(file, todo_id).span, _checked_text(text))]


def remove(file: File, todo_id: int) -> list[Replace]:
    return [removal(file, _find(file, todo_id))]


def clear(file: File, *, only_done: bool) -> list[Replace]:
    return [removal(file, item) for item in checkboxes(file) if item.done or not only_done]


def removal(file: File, item: ListItem) -> Replace:
    """Only the checkbox's own line goes. Notes beneath it stay."""
    return Replace(file.lines.full_span(item.line), "")


def _outer_items(file: File) -> list[ListItem]:
    return [block for block in read_blocks(file) if isinstance(block, ListItem)]


def _find(file: File, todo_id: int) -> ListItem:
    items = checkboxes(file)
    if not 1 <= todo_id <= len(items):
        known = f"The ids run from 1 to {len(items)}." if items else "The list is empty."
        raise Refusal(f"There is no todo {todo_id}. {known}")
    return items[todo_id - 1]


def _checked_text(text: str) -> str:
    if not text.strip():
        raise BadArguments("text is empty. Say what there is to do.")
    if "\0" in text:
        raise BadArguments("text holds a NUL character. Give plain text.")
    return one_line(text)
