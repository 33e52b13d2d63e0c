import pytest

from pi_lsp.index.outliner import outline_of
from pi_lsp.syntax import Worker


@pytest.fixture(scope="session")
def outline():
    """`outline(path, text)`, made in a worker as the index makes it."""
    with Worker() as worker:
        yield lambda path, text: worker.call(
            outline_of, path, text.encode() if isinstance(text, str) else text
        )
