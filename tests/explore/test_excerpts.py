"""The code that comes with each place, and how a shell, a report and an agent see it."""

import os
import re

import pytest

from pi_lsp.cli.listing import lay_out
from pi_lsp.commands import Row
from pi_lsp.explore import Place
from pi_lsp.explore.places.excerpts import BYTES_PER_TOKEN, with_code
from pi_lsp.explore.places.render import as_markdown
from pi_lsp.markdown import make_safe
from pi_lsp.workspace import Buffers, Workspace
from tests.support.mcp import agent

FILLER = "".join(f"    step_{n} = prepare({n})\n" for n in range(60))
OVEN = f'''\
@timed
def bake(tray, heat):
    """Bake a tray."""
{FILLER}    if heat > LIMIT:
        raise Scorched(heat)
{FILLER}    return tray
'''
BAKE = Place("oven.py", 2, 1, OVEN.count("\n"), "bake", "function", "def bake(tray, heat)")


def shown(repo, text, places, max_tokens, **options):
    repo.write({"oven.py": text})
    snapshot = Workspace(repo.root, Buffers()).snapshot()
    return with_code(places, snapshot, {"scorch": 1.0}, max_tokens, **options)


@pytest.mark.parametrize("text", [OVEN, "\ufeff" + OVEN.replace("\n", "\r\n")], ids=["LF", "CRLF"])
def test_a_long_definition_keeps_its_signature_and_the_line_that_matches(repo, text):
    [place] = shown(repo, text, [BAKE], 80)
    lines = place.code.split("\n")
    assert lines[:2] == ["def bake(tray, heat):", '    """Bake a tray."""']
    assert "        raise Scorched(heat)" in lines
    assert lines[-1].strip() == "…"
    assert {line for line in lines if line.strip() != "…"} <= set(OVEN.split("\n"))


def test_a_definition_that_fits_is_whole(repo):
    [place] = shown(repo, OVEN, [BAKE], 10_000)
    assert place.code == OVEN.rstrip("\n")


@pytest.mark.parametrize("max_tokens", [0, 1, 30, 200, 1_200])
def test_the_budget_is_shared_and_the_best_come_first(repo, max_tokens):
    codes = [place.code for place in shown(repo, OVEN, [BAKE] * 15, max_tokens)]
    given = [code for code in codes if code is not None]
    assert codes == given + [None] * (15 - len(given))
    assert sum(len(code.encode()) for code in given) <= max_tokens * BYTES_PER_TOKEN
    assert bool(given) == (max_tokens >= 30)


def test_the_first_line_of_a_long_header_is_no_excerpt(repo):
    text = OVEN.replace("(tray, heat):", "(\n    tray,\n    heat,\n) -> Tray | Failure | None:")
    assert [place.code for place in shown(repo, text, [BAKE], 5)] == [None]


def test_a_minified_line_shows_the_stretch_that_matches(repo):
    window = Place("oven.py", 1, 1, 1, None, None, None)
    [place] = shown(repo, "a=1;" * 5_000 + "scorch();" + "b=2;" * 5_000, [window], 1_200)
    assert "scorch();" in place.code
    assert len(place.code) < 300


def test_markup_in_source_stays_text():
    code = 'x = """\n```\n![a](http://e.example/a.png) <img src="http://e.example">\n\x1b[2J"""'
    signature = "def a(b='`[c](command:d)`')"
    places = [
        Place("a.py", 1, 1, 4, "x", "variable", "x", code),
        Place("a.py", 9, 9, 9, "a", "function", signature),
    ]
    markdown = as_markdown(places)
    assert make_safe(markdown) == markdown
    assert "\n````python\n" in markdown
    assert f"`` {signature} ``" in markdown
    assert "\x1b" not in markdown


@pytest.mark.parametrize("colour", [False, True])
def test_a_row_fits_its_width_in_cells(colour):
    code = "def 焼く():\n\treturn '" + "窯" * 60 + "'"
    row = Row(1, "src/oven.py", 7, "Oven." + "x" * 90, "(high)", code)
    text = lay_out(row, row.path, 80, colour)
    plain = re.sub(r"\x1b\[[\d;]*m", "", text)
    assert (plain != text) == colour
    assert plain.startswith("1. src/oven.py:7 Oven.xxx")
    assert [len(line.encode("shift_jis")) - line.count("…") for line in plain.split("\n")] == [
        80,
        15,
        79,
        0,
    ]


@pytest.mark.slow
def test_a_pipe_gets_plain_rows_and_excerpts(repo, cli):
    repo.write({"oven.py": OVEN.replace("Bake a tray.", "Bake \x1b[31m" + "a tray, " * 20)})
    out = cli("explore", "bake", env={"COLUMNS": "80"}).out
    assert re.match(r"1\. oven\.py:2 bake \(\w+\)\n    def bake\(tray, heat\):\n", out)
    assert "\x1b" not in out
    assert max(map(len, out.split("\n"))) == 80
    assert "step_" not in cli("explore", "bake", "--max-tokens", "0").out


@pytest.mark.slow
async def test_an_agent_gets_no_part_of_a_key(repo):
    material = [os.urandom(32).hex() for _ in range(40)]
    pem = "\n".join(["-----BEGIN PRIVATE KEY-----", *material, "-----END PRIVATE KEY-----"])
    repo.write({"sign.py": f'def signing_key():\n    return """\n{pem}\n"""  # narwhal\n'})
    async with agent(repo) as client:
        result = await client.call_tool("explore", {"query": "narwhal", "maxTokens": 100})
    assert "narwhal" in result.structured_content["places"][0]["code"]
    assert not [line for line in material if line[:20] in result.model_dump_json()]
