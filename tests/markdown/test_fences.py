"""Finding fenced code without a parser."""

import pytest
from hypothesis import given, strategies as st
from markdown_it import MarkdownIt

from pi_lsp.markdown import fence_opening, fenced, find_fences


def code_in(text):
    return [text[slice(*block.code)] for block in find_fences(text)]


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("a\n```py\nx\n```\nb\n~~~\ny\n~~~", ["x\n", "y\n"]),
        ("````\n```\nx\n```\n````\n", ["```\nx\n```\n"]),
        ("```\n~~~\n```py\n````  \r\n", ["~~~\n```py\n"]),
        ("1. ```sh\n   x\n   ```\n", ["   x\n"]),
        ("> ```\n> x\n> ```\n```\n> ```\n```", ["> x\n", "> ```\n"]),
        ("> ```\n> x\nprose\n", ["> x\n"]),
        ("```a``` and ```b```\n", []),
        ("```\nopen\n", ["open\n"]),
    ],
)
def test_the_code_between_fences(text, code):
    assert code_in(text) == code


def test_a_block_has_its_lines_and_language():
    closed, left_open = find_fences("a\r\n``` py title\r\nx\r\n```\r\n~~~\r\ny")
    assert (closed.fence.info, closed.lines, closed.closed) == ("py title", range(2, 5), True)
    assert (left_open.fence.marker, left_open.lines, left_open.closed) == (
        "~~~",
        range(5, 7),
        False,
    )
    assert fence_opening("see ```") is None


LINES = st.lists(st.sampled_from(["```", "````", "~~~", "```py", "``` `", "a", "", "``"]))


@given(LINES.map(lambda lines: "".join(f"{line}\n" for line in lines)))
def test_it_agrees_with_commonmark_and_reads_what_fenced_writes(text):
    assert code_in(text) == [it.content for it in MarkdownIt().parse(text) if it.type == "fence"]
    assert code_in(fenced(text)) == [text or "\n"]
