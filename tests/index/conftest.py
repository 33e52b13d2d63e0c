from contextlib import ExitStack

import pytest

from pi_lsp.index import Index
from pi_lsp.index.outline import outline_of
from pi_lsp.search import terms
from pi_lsp.syntax import Worker
from pi_lsp.system import cache_dir
from pi_lsp.text import File
from pi_lsp.workspace import Buffers, Workspace


class Process:
    """One process's index of a repository."""

    def __init__(self, root):
        self.workspace = Workspace(root, Buffers())
        self.index = Index(self.workspace)

    def build(self):
        """How many files had to be read."""
        totals = [0]
        assert self.index.build(lambda _, total: totals.append(total)).complete
        return totals[-1]

    def type(self, path, text):
        self.workspace.buffers.put(self.workspace.root / path, File(path, text, 1))

    def view(self, wait=120):
        return self.index.view(self.workspace.snapshot(), wait)

    def holding(self, word):
        view = self.view()
        return sorted(view.paths[doc] for doc in view.postings("body", terms(word)[-1]).docs)


@pytest.fixture
def start(repo):
    """`start()` opens the repository's index, as a new process would."""
    with ExitStack() as cleanup:

        def start():
            process = Process(repo.root)
            cleanup.callback(process.index.close)
            return process

        yield start


@pytest.fixture
def cached():
    """`cached()` lists the files in the index's cache."""
    return lambda: sorted(path for path in (cache_dir() / "index").rglob("*") if path.is_file())


@pytest.fixture(scope="session")
def outline():
    """`outline(path, text)`, made in a worker as the index makes it."""
    with Worker() as worker:
        yield lambda path, text: worker.call(
            outline_of, path, text.encode() if isinstance(text, str) else text
        )
