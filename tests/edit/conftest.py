import pytest

from pi_lsp.edit.patch import read_patch
from tests.support.edits.scoring import files_of


@pytest.fixture
def read(tmp_path):
    """The patch, read against files that stand in buffers."""
    return lambda patch, texts, path=None: read_patch(files_of(tmp_path, texts), patch, path)
