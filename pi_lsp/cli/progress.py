"""A progress bar for long work in a terminal."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Literal

from rich.console import Console
from rich.progress import DownloadColumn, MofNCompleteColumn, Progress


@contextmanager
def progress_bar(
    title: str, unit: Literal["items", "bytes"] = "items"
) -> Iterator[Callable[[int, int], None]]:
    """Gives a function that takes how much is done, and the total."""
    count = DownloadColumn() if unit == "bytes" else MofNCompleteColumn()
    columns = (*Progress.get_default_columns(), count)
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(title, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
