import pytest

from pi_lsp.text import find_locations


@pytest.mark.parametrize("path", ["src/a.py", r"src\a.py", r"C:\repo\a.py"])
def test_a_path_is_found_whole_with_either_separator(path):
    assert [(it.path, it.line) for it in find_locations(f"See {path}:3.")] == [(path, 3)]
