import pytest
from hypothesis import given, strategies as st

from pi_lsp.providers import mask
from pi_lsp.text import split_lines
from tests.support.tokens import PRIVATE_KEY, TOKENS


@pytest.mark.parametrize(
    "code",
    [
        'class="sk-folding-cube-animation" task-0123456789abcdef0123456789',
        'f"postgres://{user}:{password}@host" "https://host:8080/a@b" "Bearer {token}"',
        'if "-----BEGIN PRIVATE KEY-----" in text:\n    refuse_the_private_key_upload(text)\n',
        "commit 9fceb02d0ae598e95dc970b74767f19372d61af8",
    ],
)
def test_ordinary_code_is_not_masked(code):
    assert mask(code) == code


@given(st.lists(st.sampled_from([*TOKENS, PRIVATE_KEY, "é😀", "\n", "\r\n", "\r", "x = 1"])))
def test_masking_keeps_line_numbers_and_can_be_repeated(pieces):
    text = " ".join(pieces)
    assert "CANARY" not in mask(text)
    assert len(split_lines(mask(text))) == len(split_lines(text))
    assert mask(mask(text)) == mask(text)
