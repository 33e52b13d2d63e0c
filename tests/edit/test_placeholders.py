import pytest

from pi_lsp.edit.formats import is_placeholder


@pytest.mark.parametrize(
    "line",
    [
        "// ... existing code ...",
        "    # ... rest of the function unchanged ...",
        "# ...",
        "/* ... */",
        "{/* … other props … */}",
        "<!-- rest of the markup -->",
        "-- Rest of the file remains the same",
        "# (existing code here)",
        "// existing imports...",
        "# [... keep the other methods]",
        "# Keep the existing validation logic",
        "// other methods omitted for brevity",
        "... existing code ...",
    ],
)
def test_a_placeholder(line):
    assert is_placeholder(line)


@pytest.mark.parametrize(
    "line",
    [
        "...",
        "...rest",
        "...props,",
        "# Keep existing users",
        "# Remove the existing file",
        "# Wait for the server...",
        "// The rest of the buffer is padding",
        '"Loading..."',
        "x = 1  # unchanged",
    ],
)
def test_no_placeholder(line):
    assert not is_placeholder(line)
