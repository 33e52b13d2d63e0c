"""Which links are broken. The cases are model-made, after Obsidian's documented behaviour."""

import json
from pathlib import Path

import pytest
from hypothesis import given, settings, strategies as st

from pi_lsp.markdown import split_frontmatter
from pi_lsp.markdown.safe import make_safe
from pi_lsp.text import File
from pi_lsp.wiki import Wiki
from pi_lsp.wiki.vault.links import parse_page
from pi_lsp.wiki.vault.lint import lint_vault
from pi_lsp.wiki.vault.titles import titles_of
from pi_lsp.workspace import Buffers

CASES = [
    json.loads(line) for line in (Path(__file__).parent / "links.jsonl").read_text().splitlines()
]
FERN = "# Fern\n\n## Watering\n\nOnce a week. ^weekly\n\n### Winter\n\nLess often.\n"


def broken(vault, files):
    vault.write(files)
    findings, _ = lint_vault(Wiki(vault.root, Buffers(), watch=False).vault(), ["broken-links"])
    return findings


@pytest.mark.parametrize("ending", ["\n", "\r\n"], ids=["lf", "crlf"])
@pytest.mark.parametrize("case", CASES, ids=[case["id"] for case in CASES])
def test_case(vault, case, ending):
    files = {path: text.replace("\n", ending) for path, text in case["files"].items()}
    assert [[it.path, it.target] for it in broken(vault, files)] == case["broken"]


@pytest.mark.parametrize(
    ("text", "targets"),
    [
        ("| a | b |\n|-|-|\n| [[Fern\\|x]] | ![[Moss.png\\|90]] |", ["Moss.png"]),
        ("![[leaf.png|100x40]] [[ Fern ]] [[Fern # Watering | x]] [[Fern#]] [[]] [[#]]", []),
        ("[[../Fern]] [[./Near]] [[/Fern]] [[./Fern]] [[../../Fern]]", ["./Fern", "../../Fern"]),
        ('[a](../Fern.md "t") [b](Near.md#Title) [c](/Fern.md) [d](x/Near.md)', ["x/Near.md"]),
        (
            "[a](Moss%20bed.md) [b](<Moss bed.md>) [c](#Top)",
            ["Moss%20bed.md", "Moss bed.md", "#Top"],
        ),
        ("[a][one] [b][two]\n\n[one]: Fern.md\n[two]: Moss.md\n[TODO]: later", ["Moss.md"]),
        ("[![a](Moss.png)](https://x.test) [[1]](https://x.test) [b](//x.test)", ["Moss.png"]),
        ("Text[^1]\n\n[^1]: [[Moss]]", ["Moss"]),
        ("[[Fern#Winter#Watering]] [[Fern#Fern#Winter]]", ["Fern#Winter#Watering"]),
        ("[[Near#Title]] [[Near#Bold code]] [[Near#`code`]] [[Near#^ID]]", []),
        (
            "[[Near#Hidden]] [[Near#^code]] [[Near#key: 1]]",
            ["Near#Hidden", "Near#^code", "Near#key: 1"],
        ),
        ("It costs $5, [[Moss]] costs $6, and [[Ivy]] $7.", ["Moss", "Ivy"]),
        ("`%%` [[Moss]] `%%` and `$` [[Ivy]] `$`", ["Moss", "Ivy"]),
        ("100%% sure: [[Moss]]", ["Moss"]),
        ("$$\n[[a]]\n\n[[b]]\n$$\n\n[[Moss]]", ["Moss"]),
        ("a <!-- [[Ivy]] --> [[Moss]]\n\n<!--\n\n[[Oak]]\n-->", ["Moss"]),
        ("`a\n[[Ivy]]` [[Moss]]\n- `\n- [[Oak]] `", ["Moss", "Oak"]),
        ("```\n[[Moss]]", []),
        ("[[{{date}}]] [[<% tp.file.title %>]]", []),
        ("---\n# up: '[[Ivy]]'\ngrid: [[1, 2]]\nsee: ['[[Moss|m]]']\n---\n", ["Moss"]),
        ("---\n[[Moss]]\n", ["Moss"]),
        ("[[private/Diary#Day]] [[Talk.key]] [[private/Diary#Night]]", ["private/Diary#Night"]),
    ],
)
def test_more_forms(vault, text, targets):
    near = (
        "---\nkey: 1\n---\nTitle\n=====\n\n## **Bold** `code` ##\n\n## `code`\n\n> Quote ^id\n\n"
        "%%\n# Hidden\n%%\n\n```\na ^code\n```\n"
    )
    others = {".gitignore": "private/\n", "private/Diary.md": "# Day\n", "Talk.key": ""}
    files = {"a/Home.md": text, "a/Near.md": near, "Fern.md": FERN, "img/leaf.png": "", **others}
    assert [finding.target for finding in broken(vault, files)] == targets


SLUGGED = """\
## Second rise
## What's _new_ in `v2.0`? 🎉
## Second rise
## [Crème](https://x.test) &amp; snake_case
## Oven {#baking}
<a name="notes"></a>

[a](#second-rise) [[#second-rise-1]] [b](#whats-new-in-v20-) [c](Bread.md#cr%C3%A8me--snake_case)
[d](#baking) [e](#notes) [f](#second-rise-2) [g](#third-rise)
"""


def test_githubs_slugs_match_in_a_vault_that_is_not_obsidians(vault):
    assert [it.target for it in broken(vault, {"Bread.md": SLUGGED})] == [
        "#second-rise-2",
        "#third-rise",
    ]


@pytest.mark.parametrize("folder", ["", "wiki/"])
def test_in_obsidians_vault_a_slug_is_told_its_heading(vault, folder):
    findings = broken(vault, {f"{folder}Bread.md": SLUGGED, ".obsidian/app.json": "{}"})
    assert len(findings) == 8
    assert findings[0].message.endswith('needs the heading as it is written: "Second rise".')


@pytest.mark.parametrize(
    ("untitled", "titled", "empty", "reported"),
    [(22, 0, 4, 0), (34, 4, 0, 0), (10, 10, 30, 0), (12, 13, 0, 12), (9, 0, 0, 9)],
)
def test_missing_h1_is_left_out_where_it_is_the_habit(vault, untitled, titled, empty, reported):
    texts = ["A stone."] * untitled + ["# Stone"] * titled + [""] * empty
    vault.write({f"{number}.md": text for number, text in enumerate(texts)})
    findings, warnings = lint_vault(Wiki(vault.root, Buffers(), watch=False).vault(), [])
    assert sum(finding.check == "missing-h1" for finding in findings) == reported
    assert bool(warnings) == (not reported)


@pytest.mark.parametrize("start", ["", "\ufeff"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_each_occurrence_has_its_line(vault, start, ending):
    text = '\n---\nup: "[[A]]"\n---\n😀\f\u2028 [[B]]\n\n> - a\n>   [c](C.md) [[B]]\n'
    findings = broken(vault, {"Home.MD": start + text.replace("\n", ending)})
    assert [(it.target, it.line) for it in findings] == [("A", 3), ("B", 5), ("C.md", 8), ("B", 8)]


PIECES = [
    *"[]()<>`\\|#^$!\"' \t\n\r\0\f-:=*&{😀",
    *("[[", "]]", "%%", "$$", "---\n", "```", "> ", "- ", "    ", "\r\n", "<!--", "-->", "|-|\n"),
    *("Fern", "title: ", "aliases:\n", "[r]: x\n", "[r]", "[^1]: ", "# ", "\ufeff", "%ff", "\\U"),
]


@settings(max_examples=600)
@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join), st.booleans())
@pytest.mark.slow
def test_any_text_parses_to_spans_within_it(text, in_frontmatter):
    text = f"---\ntitle: {text}\n---\n" if in_frontmatter else text
    parts = split_frontmatter(text)
    assert 0 <= parts.body_start <= titles_of(File("a.md", text)).content_start <= len(text)
    if parts.frontmatter:
        assert parts.frontmatter.start <= parts.frontmatter.end < parts.body_start
    for link in parse_page(text).links:
        written = text[link.span.start : link.span.end]
        assert written.startswith(("[", "![")) and written.endswith(("]", ")"))


@pytest.mark.timeout(60)
@pytest.mark.parametrize(
    "unit", ["[", "[[", "[[a", "[a](", "![", "\\``", "$a ", "a<!--", "> ", "- ", "^", " ", "'[["]
)
@pytest.mark.slow
def test_a_long_run_of_openers_does_not_hang(unit):
    run = unit * (40_000 // len(unit))
    text = f"---\naliases: {run}\n---\n[[Moss]]\n\n{run}a"
    assert parse_page(text).links[0].target == "Moss"
    assert titles_of(File("a.md", text)).title == "a"
    assert "x.test" not in make_safe(f"![a](https://x.test)\n\n{run[:1_500]}")
