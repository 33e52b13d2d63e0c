"""Untrusted Markdown loses what a preview would fetch or run, and nothing else."""

from html.parser import HTMLParser

import pytest
from hypothesis import given, settings, strategies as st
from markdown_it import MarkdownIt

from pi_lsp.markdown.safe import make_safe


@pytest.mark.parametrize(
    ("text", "safe"),
    [
        ("See ![a chart](https://x.test/a.png?q=1).", "See a chart."),
        ('![a](<HTTP://x.test/a b.png> "title")', "a"),
        ("![a](//x.test/a.png)", "a"),
        ("![a](&#104;ttps://x.test/a.png)", "a"),
        ("![a [b] `]`](https://x.test/a_(1).png)", "a [b] `]`"),
        ("[![badge](https://x.test/b.svg)](https://x.test)", "[badge](https://x.test)"),
        ("![a][Pic]\r\n\r\n[pic]: https://x.test/a.png\r\n", "a\r\n\r\n"),
        ("![pic] [pic]\n\n[pic]: https://x.test/a\n", "pic [pic]\n\n[pic]: https://x.test/a\n"),
        ('a <IMG\nalt=">" SRC=https://x.test/a.png> b', "a  b"),
        ('<div>\n`<img src="https://x.test/a.png">`\n</div>', "<div>\n``\n</div>"),
        ('<p style="background:url(//x.test/a)">a</p>', "a</p>"),
        ("<style>@import 'https://x.test/a.css';</style>\n\na", "\n\na"),
        ("[Run](command:workbench.action.terminal.new?%5B%5D) it", "Run it"),
        ("[Run][go]\n\n[go]: COMMAND:pi.edit\n", "Run\n\n"),
        ("<command:pi.edit>", "command:pi.edit"),
        ('<a href="comm&#97;nd:pi.edit">Run</a>', "Run</a>"),
        ("!![[a](command:x)](https://x.test/a)(https://x.test/b)", "!a(https://x.test/b)"),
        (
            "`a` <div\n\n<div>\n<img/src=//x.test/a>",
            "`a` &lt;div\n\n&lt;div>\n&lt;img/src=//x.test/a>",
        ),
        ("`![a](http://x.test)` ![b](http://x.test)", "`![a](http://x.test)` b"),
    ],
)
def test_what_loads_or_runs_is_dropped(text, safe):
    assert make_safe(text) == safe


@pytest.mark.parametrize(
    "text",
    [
        "[docs](https://x.test/a?b=1) <https://x.test> ![leaf](img/leaf.png) ![[leaf.png]]",
        '<a href="https://x.test">docs</a>, List<String>, a < b, <img src="leaf.png" width="9">',
        '```html\n<img src="https://x.test/a.png">\n![a](https://x.test/a.png)\n```\n',
        "- item\n\n      [Run](command:pi.edit)\n\nand `[Run](command:pi.edit)`",
        r"\![a](https://x.test/a.png) and the command: ls",
    ],
)
def test_code_and_harmless_markup_stay(text):
    assert make_safe(text) == text
    assert make_safe(f"![a](https://x.test/a.png)\n\n{text}") == f"a\n\n{text}"


def test_brackets_that_would_stall_the_renderer_are_escaped_outside_code():
    deep, image = "[" * 100, "![a](https://x.test/a)"
    safe = make_safe(f"{deep}\n\n`{deep}` {image}")
    assert safe == "[" * 12 + r"\[" * 88 + f"\n\n`{deep}` a"


@pytest.mark.parametrize("above", [" ```\n", "````\n```\n", "<div>\n", "```a\n ```\n"])
def test_what_only_looks_like_a_code_block_is_no_hiding_place(above):
    closer = "`" * (4 if above.startswith("````") else 3)
    below = "" if above.startswith("```a") else f"{closer}\n"
    assert "x.test" not in make_safe(f'{above}{below}<img src="https://x.test/a">\n{closer}\n')


class Hazards(HTMLParser):
    def handle_starttag(self, tag, attrs):
        attributes = {name: value or "" for name, value in attrs}
        assert not attributes.get("src", "").startswith("https:")
        assert not attributes.get("href", "").startswith("command:")


PIECES = [
    *"![]()<>`\\|\"' \n",
    *("\n\n", "> ", "- ", "    ", "```\n", "|-|-|\n", "<div>", "<!--", "-->", "[r]", "![r]"),
    *("![a](https://x.test/a)", "[a](command:x)", "\n\n[r]: https://x.test/a\n", "<command:x>"),
    *("<img ", "src=https://x.test/a", '<img src="https://x.test/a">', "(https://x.test/a)"),
    "[" * 12,
]


@settings(max_examples=400, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=16).map("".join))
@pytest.mark.slow
def test_no_mixture_of_markup_gets_through(text):
    rendered = MarkdownIt("js-default", {"html": True}).render(make_safe(text))
    Hazards().feed(rendered.replace("<![", "<! ["))  # html.parser raises on a stray `<![`
