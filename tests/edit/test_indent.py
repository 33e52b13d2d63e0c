"""Indentation that decides what an edit means."""

import argparse
import random
from collections import Counter
from pathlib import Path

import pytest

from pi_lsp.edit import Pair, edit_file
from pi_lsp.edit.indent import scan
from pi_lsp.errors import Refusal
from pi_lsp.text import File
from tests.support.edits.cuts import cuts, verdict

LANDS = {
    "a method after a bare line": (
        "a.py",
        "class A:\n    def f(self):\n        return 1\n",
        ("return 1", "return 1\n\n    def g(self):\n        return 2"),
        "class A:\n    def f(self):\n        return 1\n\n    def g(self):\n        return 2\n",
    ),
    "a class after a bare field": (
        "a.py",
        "class A:\n    x = 1\n",
        ("x = 1", "x = 1\n\n\nclass B:\n    y = 2"),
        "class A:\n    x = 1\n\n\nclass B:\n    y = 2\n",
    ),
    "a dedented return, which cannot leave its function": (
        "a.py",
        "def f():\n    x = 1\n",
        ("x = 1", "x = 1\nreturn x"),
        "def f():\n    x = 1\n    return x\n",
    ),
    "only the old text lost its indentation": (
        "a.py",
        "def f():\n    a()\n    b()\n",
        ("a()\nb()\n", "    a()\n    c()\n"),
        "def f():\n    a()\n    c()\n",
    ),
    "a changed continuation line": (
        "a.py",
        "def f():\n    if (a or\n            b):\n        go()\n",
        ("if (a or\n    b):\n    go()", "if (a or\n    c):\n    go()"),
        "def f():\n    if (a or\n            c):\n        go()\n",
    ),
    "keys after a dash, in a wider file": (
        "a.yaml",
        "steps:\n    - name: a\n",
        ("steps:\n  - name: a", "steps:\n  - name: a\n    run: b"),
        "steps:\n    - name: a\n      run: b\n",
    ),
    "a bare line of a script": (
        "a.yaml",
        "a:\n  - run: |\n      one\n",
        ("one", "one\n      two\n  - run: three"),
        "a:\n  - run: |\n      one\n      two\n  - run: three\n",
    ),
    "a closing brace after a bare line": (
        "a.go",
        "func f() {\n\tif a {\n\t\tg()\n\t}\n}\n",
        ("g()", "g()\n\t}\n\tif b {\n\t\th()"),
        "func f() {\n\tif a {\n\t\tg()\n\t}\n\tif b {\n\t\th()\n\t}\n}\n",
    ),
    "a here-document at the margin": (
        "a.sh",
        "f() {\n\tone\n}\n",
        ("  one\n", "  cat <<END\ntext\nEND\n"),
        "f() {\n\tcat <<END\ntext\nEND\n}\n",
    ),
    "a list item after a bare one": (
        "a.md",
        "- a\n  - b\n",
        ("- b", "- b\n  - c"),
        "- a\n  - b\n  - c\n",
    ),
    "in or after the block": ("a.py", "if a:\n    f()\n", ("f()", "f()\ng()"), None),
    "a loop's variable just after the loop": (
        "a.py",
        "def f():\n    for x in xs:\n        x.load()\n",
        ("x.load()", "x.load()\n    x.run()"),
        None,
    ),
    "a key or a sibling": ("a.yaml", "on:\n  call:\n", ("call:", "call:\n  push:"), None),
    "a block whose header fixes its margin": (
        "a.yaml",
        "a:\n  b:\n    c: 1\n",
        ("        c: 1\n", "        c: |2\n            ok\n"),
        None,
    ),
    "a depth and a width that cancel out": (
        "a.yaml",
        "a:\n  b:\n    c: 1\n",
        ("    c: 1\n", "    c:\n        d: 1\ne:\n    f: 1\n"),
        None,
    ),
    "a string that ends where two units are as likely": (
        "a.ts",
        "f(() => {\n  g(`\n    h(() => {\n      one\n    x\n  `)\n})\n",
        ("            one", "            one\n        })\n        two\n    `)\n    g(`"),
        None,
    ),
    "a string that may have been rescaled": (
        "a.py",
        "def f():\n    g()\n",
        ("  g()\n", '  g("""\n    a\n      b\n  """)\n'),
        None,
    ),
}


@pytest.mark.parametrize("name", LANDS)
def test_it_lands_as_it_was_meant_or_shows_both_ways(name):
    path, text, pair, expected = LANDS[name]
    if expected is None:
        with pytest.raises(Refusal, match=r"(?s)two ways.*:\n\|.*:\n\|"):
            edit_file(File(path, text), [Pair(*pair)])
    else:
        assert edit_file(File(path, text), [Pair(*pair)]).after == expected


def test_yaml_is_not_re_indented_into_a_fault():
    pair = Pair("    b: 1\n", "    b: 1\n        c: 2\n")
    with pytest.raises(Refusal, match="No re-indenting makes the new text valid"):
        edit_file(File("a.yaml", "a:\n  b: 1\n"), [pair])


STRINGS = {
    "python": 'a = "\'\'\'"  # """\nb = """\nIN\nIN"""\nc = 1',
    "typescript": "a = /[`']/; // `\nb = `${f(`x`)}\nIN\nIN`\nc = 1",
    "go": "a := '`' // `\nb := `\\\nIN\nIN\\`\nc := 1",
    "rust": 'fn f<\'a>() {} // "\nlet b = r#"\nIN "\nIN"#;\nc',
    "bash": "echo ${#a} # <<X\ncat <<'END'\nIN\nEND\nc",
    "yaml": "a: 'x | y'\nb: |\n  IN\n   IN\nc: 1",
}


@pytest.mark.parametrize("language", STRINGS)
def test_the_lines_of_a_string_are_known(language):
    rows = scan(language, STRINGS[language].split("\n"))
    assert [row.is_data for row in rows] == [False, False, True, True, False]


@pytest.mark.slow
def test_cuts_from_real_code_keep_their_meaning():
    text = Path(argparse.__file__).read_text("utf-8")
    verdicts = Counter(map(verdict, cuts("argparse.py", text, random.Random(0), tries=200)))
    assert verdicts.keys() <= {"right", "refused"}
    assert verdicts["right"] >= 0.95 * verdicts.total() > 50
