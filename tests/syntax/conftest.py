import pytest

from pi_lsp.syntax import Worker


@pytest.fixture
def worker():
    with Worker() as worker:
        yield worker
