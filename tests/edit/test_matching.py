import re

import pytest
from hypothesis import given, strategies as st

from pi_lsp.edit import Pair, edit_file
from pi_lsp.errors import Refusal
from pi_lsp.text import File
from tests.support.edits.faults import cases
from tests.support.edits.scoring import TABLE, outcome


def edited(text, old, new, path="a.py"):
    return edit_file(File(path, text), [Pair(old, new)]).after


def refusal(text, *pairs, path="a.py"):
    with pytest.raises(Refusal) as raised:
        edit_file(File(path, text), [Pair(*pair) for pair in pairs])
    return str(raised.value)


def test_the_case_table():
    assert len(TABLE) == 200
    assert [case["id"] for case in TABLE if outcome(case) != case["expect"]] == []


@pytest.mark.parametrize(
    ("size", "tries"),
    [(1, 30), *(pytest.param(*more, marks=pytest.mark.slow) for more in ((2, 6), (3, 1)))],
)
def test_faults_combine(size, tries):
    made = list(cases(size, tries, seed=0))
    assert len(made) > 500
    missed = [(case, result) for case in made if (result := outcome(case)) != case["expect"]]
    assert [case for case, result in missed if result is not None] == []
    assert len(missed) <= len(made) / 200  # a few can be read in two ways, and are refused


LANDS = {
    "a fragment with other spacing": ("y = f(a,  b) + 1\n", "f(a, b)", "g(a)", "y = g(a) + 1\n"),
    "spaces around operators": ("x=f(a,b)\n", "x = f(a, b)\n", "x = 1\n", "x = 1\n"),
    "a fragment in NFD": ("s = 'cafe\u0301 noir'\n", "café", "thé", "s = 'thé noir'\n"),
    "a fragment with a curly quote": ("# it’s on\n", "it's", "it is", "# it is on\n"),
    "a fragment of CJK text": ("# 今日は晴れです\n", "晴れ", "雨", "# 今日は雨です\n"),
    "a whole word before a longer one": ("n = 10\nn = 1\n", "n = 1", "n = 2", "n = 10\nn = 2\n"),
    "from the middle of a line, in spaces": (
        "def f():\n\tx = g(1,\n\t\t2)\n",
        "g(1,\n        2)",
        "g(1,\n        3,\n        4)",
        "def f():\n\tx = g(1,\n\t\t3,\n\t\t4)\n",
    ),
    "to the middle of a line, in spaces": (
        "if a:\n\tb()\n\tc(1) + d\n",
        "    b()\n    c(1)",
        "    e()\n    c(2)",
        "if a:\n\te()\n\tc(2) + d\n",
    ),
    "unchanged lines keep their bytes": (
        "a  = 1 \r\n# “q”\nb = 2\n",
        'a = 1\n# "q"\nb = 2\n',
        'a = 1\n# "q"\nb = 3\n',
        "a  = 1 \r\n# “q”\nb = 3\n",
    ),
    "a CR that is text": ("# 50%\r100%\nx\n", "50%\r100%", "60%\r90%", "# 60%\r90%\nx\n"),
    "a new CR that is text": ("a\nb\n", "a\n", "x\ry\nz\n", "x\ry\nz\nb\n"),
    "a lone CR": ("a\rb\rc\r", "b\nc\n", "b\nx\ny\n", "a\rb\rx\ry\r"),
    "new text without its line ending": ("a\nb\nc\n", "b\n", "x", "a\nx\nc\n"),
    "no blank line is added": ("if a:\n\tb\nc\n", "  b", "  x\n", "if a:\n\tx\nc\n"),
    "no blank line is left": ("if a:\n\tb\n\tc\n", "  b", "", "if a:\n\tc\n"),
    "blank lines that the file lacks": ("a\nb\nc\n", "\n\nb\n\n", "\n\nx\n\n", "a\nx\nc\n"),
    "a line with the ending before it": ("a\nb\nc\n", "\nb", "", "a\nc\n"),
    "a change of spacing alone": ("if a:\n\tb\n", "\tb\n", "  b\n", "if a:\n  b\n"),
    "a trailing space alone": ("a \nb\n", "a \n", "a\n", "a\nb\n"),
    "a final newline alone": ("a\nb", "b", "b\n", "a\nb\n"),
    "old text in tabs, new in spaces": (
        "if a:\n\tif b:\n\t\tc\n",
        "\t\tc\n",
        "        if d:\n            e\n",
        "if a:\n\tif b:\n\t\tif d:\n\t\t\te\n",
    ),
    "a definition after the block": (
        "def f():\n    return 1\n",
        "return 1",
        "return 2\n\n\ndef g():\n    pass",
        "def f():\n    return 2\n\n\ndef g():\n    pass\n",
    ),
    "an exact edit keeps its alignment": (
        "if a:\n  f(b)\n",
        "  f(b)\n",
        "  f(\n      b,\n      c)\n  long(d,\n       e)\n",
        "if a:\n  f(\n      b,\n      c)\n  long(d,\n       e)\n",
    ),
    "an exact edit keeps the depth under a YAML item": (
        "a:\n  b:\n    c: 1\n",
        "  b:\n",
        "  z:\n    - key:\n        deep: 1\n  b:\n",
        "a:\n  z:\n    - key:\n        deep: 1\n  b:\n    c: 1\n",
    ),
    "a dedented edit leaves two levels at once": (
        "a:\n  b:\n    c:\n      - x\n",
        "    - x\n",
        "    - x\n    - y\nd:\n  e: 1\n",
        "a:\n  b:\n    c:\n      - x\n      - y\n  d:\n    e: 1\n",
    ),
    "a string at the margin stays there": (
        'def f():\n\ts = """\nkey:\n  one\n"""\n\treturn s\n',
        '    s = """\nkey:\n  one\n"""\n    return s\n',
        '    s = """\nkey:\n  two\n    three\n"""\n    return s + t\n',
        'def f():\n\ts = """\nkey:\n  two\n    three\n"""\n\treturn s + t\n',
    ),
    "a docstring moves with its code": (
        'class A:\n    """One.\n\n    Two.\n    """\n',
        '"""One.\n\nTwo.\n"""\n',
        '"""One.\n\nThree.\n"""\n',
        'class A:\n    """One.\n\n    Three.\n    """\n',
    ),
    "numbers that are the file's own": ("1: a\n2: b\n", "1: a\n2: b", "1: a\n2: c", "1: a\n2: c\n"),
    "a BOM in the request": ("a\nb\n", "\ufeffa\n", "\ufeffx\n", "x\nb\n"),
    "an empty file is filled": ("", "", "a\n", "a\n"),
    "Neovim's empty buffer is filled": ("\n", "", "a\n", "a\n"),
}


@pytest.mark.parametrize("name", LANDS)
def test_lands(name):
    text, old, new, expected = LANDS[name]
    assert edited(text, old, new) == expected


MISSES = {
    "the start of a number": ("wait = 300\n", "wait = 30", "a.py"),
    "the whole part of a decimal": ("wait = 3.5\n", "wait = 3", "a.py"),
    "the end of a name": ("max_count = 1\n", "count = 1", "a.py"),
    "half an operator": ("if a >= b:\n", "if a >", "a.py"),
    "a word split in two": ("notable = 1\n", "not able = 1", "a.py"),
    "an operator split in two": ("a = b--c\n", "a = b- -c", "a.c"),
    "a space that a shell heeds": ("rm -r ./build\n", "rm -r ./ build", "a.sh"),
    "spaces in part of a string": ('f("one two three")\n', "two  three", "a.py"),
    "spaces in a single-quoted string": ("f('a  b')\n", "f('a b')", "a.py"),
    "spaces after an escaped quote": ('f("a\\"  b")\n', 'f("a\\" b")', "a.py"),
    "spaces in a multi-line string": ('s = """\na  b\n"""\n', "a b\n", "a.py"),
    "a key that looks like a line number": ("443: http\n", "80: http", "a.yaml"),
    "a level that was skipped": ("a:\n  b:\n    c: 1\nd: 2\n", "    c: 1\n  d: 2", "a.yaml"),
    "letter case": ("Total = 1\n", "total = 1", "a.py"),
}


@pytest.mark.parametrize("name", MISSES)
def test_content_is_not_forgiven(name):
    text, old, path = MISSES[name]
    assert refusal(text, (old, "changed"), path=path).startswith("The old text is not in")


def test_a_miss_shows_the_closest_place():
    text = "".join(f"def f{n}():\n\tx = {n}\n\treturn x\n" for n in range(50))
    message = refusal(text, ("def f20():\n    x = 21\n    return x\n", "pass\n"))
    assert "closest place is line 61, which differs at line 62" in message
    assert message.endswith(" def f20():\n-    x = 21\n+\tx = 20\n \treturn x")


def test_an_ambiguous_match_names_each_line():
    assert "3 places in a.py, at lines 1, 3, 4." in refusal(
        "f()\nx\n\tf()\ny = f()\n", ("f()", "g")
    )


def test_countless_matches_are_refused_too():
    assert "ambiguous" in refusal("x = 1\n" * 10_000, ("x  = 1\n" * 5_000, "y\n"))


def test_an_insertion_is_not_applied_twice():
    once = edited("import a\nx\n", "import a\n", "import a\nimport b\n")
    assert "already applied" in refusal(once, ("import a\n", "import a\nimport b\n"))


def test_a_misquoted_deletion_is_not_taken_for_applied():
    assert "closest" in refusal("keep()\ndrop()\n", ("keep()\ndrop()\nextra()\n", "keep()\n"))


def test_several_edits_are_matched_against_the_original():
    assert edit_file(File("a", "a\nb\n"), [Pair("b", "a"), Pair("a", "b")]).after == "b\na\n"
    assert refusal("a\n", ("a", "b"), ("b", "c")).startswith("Edit 2 of 2: The old text is not")
    assert "overlap" in refusal("a\nb\nc\n", ("a\nb\n", "a\nx\n"), ("b\nc\n", "y\nc\n"))


@st.composite
def programs(draw):
    """Depths of lines in which each deeper line follows one that opens a block."""
    depths = [0]
    for _ in range(draw(st.integers(3, 14))):
        depths.append(draw(st.integers(max(0, depths[-1] - 1), depths[-1] + 1)))
    follows = [*depths[1:], 0]
    lines = [
        (depth, f"if v{n} > {n}:" if deeper > depth else f"v{n} = f({n})")
        for n, (depth, deeper) in enumerate(zip(depths, follows, strict=True))
    ]
    start = draw(st.integers(0, len(lines) - 1))
    return (
        [(0, "if a:"), (1, "b = 0"), *lines],
        start + 2,
        draw(st.integers(start + 1, len(lines))) + 2,
    )


def written(lines, unit, shift=0, margin=""):
    return "".join(f"{margin}{unit * (depth + shift)}{text}\n" for depth, text in lines)


UNITS = st.sampled_from(["\t", *(" " * n for n in (2, 3, 4, 8))])


@given(programs(), UNITS, UNITS, st.integers(-3, 3))
def test_any_reindentation_of_a_unique_block_applies(program, unit, asked_unit, shift):
    lines, start, stop = program
    old = lines[start:stop]
    shift = max(shift, -min(depth for depth, _ in old))
    depth = old[0][0]
    new = [(depth, "if ready:"), (depth + 1, "go()"), *old]
    try:
        result = edited(written(lines, unit), *(written(x, asked_unit, shift) for x in (old, new)))
    except Refusal as refused:
        assert "two ways" in str(refused) and len({depth for depth, _ in old}) == 1
    else:
        assert result == written(lines[:start] + new + lines[stop:], unit)


@given(programs(), UNITS, st.data())
def test_a_changed_token_never_applies(program, asked_unit, data):
    lines, start, stop = program
    old = written(lines[start:stop], asked_unit)
    token = data.draw(st.sampled_from(list(re.finditer(r"\w+|\S", old))))
    other = data.draw(st.sampled_from(["q", "99", "+", token[0] * 2, token[0] + "_"]))
    old = old[: token.start()] + other + old[token.end() :]
    assert "old text is not in" in refusal(written(lines, "\t"), (old, "changed()\n"))


TEXT = st.text("ab \t\n\r:{}\"'`1é\u0301\xa0", max_size=30)


@given(TEXT, TEXT, TEXT, TEXT)
def test_any_request_lands_or_is_refused(before, old, after, new):
    text = before + old + after
    try:
        edit = edit_file(File("a.py", text), [Pair(old, new)])
    except Refusal:
        return
    assert all(0 <= start <= end <= len(text) for start, end in (c.span for c in edit.changes))
    # Whatever became of the blanks, the other characters grew as the request did.
    size = [len("".join(x.split())) for x in (edit.after, text, new, old)]
    assert size[0] - size[1] == size[2] - size[3] or not text.isascii() or "1" in old


@pytest.mark.parametrize("new", ["g(8)", "g(\n  8)"])
def test_a_minified_line_takes_the_new_text_as_given(new):
    text = "  " + "".join(f"function f{n}(){{return g({n})}};" for n in range(1_000)) + "\n"
    edit = edit_file(File("a.min.js", text), [Pair("g(7)", new)])
    assert edit.after == text.replace("g(7)", new)
