import pytest
from hypothesis import given, strategies as st

from pi_lsp.providers import mask
from pi_lsp.providers.masking import MASK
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


@pytest.mark.parametrize(
    ("template", "password"),
    [
        *(
            ("DB = 'postgres://app:{}@db:5432/main'", password)
            for password in ("%24ecret", "p@ss", "pa/ss", "p@s/s", "12/34", "$2b$10$x", "a#b?c:d")
        ),
        ("smtp://me@example.com:{}@smtp.example.com:587", "hunter2"),
        ("https://me@example.com:{}@host/path?cc=you@example.com", "hun@ter/2"),
        ("redis://:{0}@one:6379,redis://:{0}@two:6379", "hunter2"),
        ("jdbc:mysql://db/main?user=app&password={}&ssl=true", "hun@ter2"),
        ("jdbc:postgresql://db/main?password={}", "%24ecret"),
        ("jdbc:sqlserver://db:1433;user=sa;Password={};encrypt=true", "hunter2"),
    ],
)
def test_a_password_in_a_url_is_masked_whole(template, password):
    masked = template.format(MASK)
    assert mask(template.format(password)) == masked
    assert mask(masked) == masked


@pytest.mark.parametrize(
    "text",
    [
        "http://localhost:3000/@vite/client http://host:${port}/@id/x https://[::1]:80/a@b",
        "git+ssh://git@example.com:org/repo.git@v1 docker://alpine:3.18@sha256:ab12",
        "db://u:$PASS@h db://u:${PASS}@h db://u:%s@h db://u:%(pw)s@h db://u:<pw>@h db://u:***@h",
        'f"?user={user}&password={password}" "&password=" + pw; "&password=%s" &pwd={env["P"]}',
    ],
)
def test_a_url_without_a_password_stays(text):
    assert mask(text) == text
