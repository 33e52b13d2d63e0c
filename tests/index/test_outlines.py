import re
import time
from pathlib import Path

import pytest
from hypothesis import given, settings, strategies as st

from pi_lsp.index.outline.symbols import DESCRIPTION_CHARS, Outline
from pi_lsp.index.outline.worker.skeleton import python_skeleton
from pi_lsp.syntax import LANGUAGES, ParseTimeout, language_of
from tests.support.repo import parse_files

SAMPLES = parse_files(Path(__file__).with_name("samples.txt").read_text(encoding="utf-8"))


def source(path):
    return re.sub(r"(?m) «.*|^».*\n", "", SAMPLES[path])


def stated(path, field):
    return "".join(re.findall(rf"(?m)^» {field} (.*)", SAMPLES[path]))


@pytest.mark.parametrize("path", SAMPLES)
def test_a_sample_has_the_outline_written_in_it(outline, path):
    found = outline(path, source(path))
    expected = [
        (number, symbol)
        for number, line in enumerate(SAMPLES[path].split("\n"), 1)
        for symbol in line.partition(" « ")[2].split(", ")
        if symbol
    ]
    assert expected == [
        (line, f"{kind} {container}.{name}" if container else f"{kind} {name}")
        for name, kind, line, _, container, *_ in found.symbols
    ]
    assert sorted(found.exports) == sorted(stated(path, "exports").split())
    assert list(found.imports) == stated(path, "imports").split()
    assert found.description == stated(path, "description")


def test_every_language_with_a_query_has_a_sample():
    sampled = {language_of(path, text).name for path, text in SAMPLES.items()} | {"cpp"}  # shape.h
    assert {name for name, language in LANGUAGES.items() if language.outline} <= sampled


@pytest.mark.parametrize("path", SAMPLES)
def test_a_file_reads_the_same_however_it_was_saved(outline, path):
    text = source(path)
    stem, dot, extension = path.partition(".")
    clean = outline(path, text)
    assert outline(path, "\ufeff" + text.replace("\n", "\r\n")) == clean
    assert outline(path, text.replace("\n", "\r")) == clean
    assert outline(path, text.rstrip("\n")) == clean
    assert outline(path, text + "\n\n") == clean
    assert outline(stem + dot + extension.upper(), text) == clean


def test_only_editors_line_endings_count(outline):
    text = "# \f \v \x85 \u2028 \udce9\ndef late(): pass\n".encode(errors="surrogateescape")
    assert [(symbol.name, symbol.line) for symbol in outline("a.py", text).symbols] == [("late", 2)]


@pytest.mark.parametrize(
    ("path", "text", "extents"),
    [
        ("a.py", "def a():\n    x\n\n    y\n\n\nb = 1\n", [("a", 1, 4), ("b", 7, 7)]),
        ("a.py", 'def a():\n    """\ndef no():\n    x\n"""\nb = 1\n', [("a", 1, 5), ("b", 6, 6)]),
        ("a.py", "def a():\n    x = [\n1]\n    y\nb = 1\n", [("a", 1, 4), ("b", 5, 5)]),
        ("a.py", "def a():\n    x = \\\n1\n# c\n    y\nb = 1\n", [("a", 1, 5), ("b", 6, 6)]),
        ("a.py", "def a():\n    call(\n\ndef b():\n    pass\n", [("a", 1, 2), ("b", 4, 5)]),
        ("a.c", "int a()\n{\n\tx;\n}\n#define B 1\n\n", [("a", 1, 4), ("B", 5, 5)]),
        ("a.c", "int a() {\n  #define B 1\n}\n", [("a", 1, 3), ("B", 2, 2)]),
        ("a.c", "int a() {\n  }\n  int b() {\n  x;\n}\n", [("a", 1, 2), ("b", 3, 5)]),
        ("a.c", "int a() {\n#if X\n  each(i) {\n  }\n#endif\n}\n", [("a", 1, 6)]),
        ("a.c", "int a[] = {\n#if X\n  1,\n#endif\n};\nint b;\n", [("a", 1, 5), ("b", 6, 6)]),
        ("a.py", "a = f(\n    ')',\n\n    2,\n)\nb = 1\n", [("a", 1, 5), ("b", 6, 6)]),
        ("a.cpp", "struct A : decltype(b) {\n  void c();\n};\n", [("A", 1, 3), ("c", 2, 2)]),
        ("a.py", "a = '''\nx = [\n '''\nb = '''\n]\n'''\n", [("a", 1, 3), ("b", 4, 6)]),
        ("a.md", "# a\n## b\nx\n# c\n", [("a", 1, 3), ("b", 2, 3), ("c", 4, 4)]),
    ],
)
def test_a_symbol_ends_where_its_body_does(outline, path, text, extents):
    symbols = outline(path, text).symbols
    assert [(symbol.name, symbol.line, symbol.end_line) for symbol in symbols] == extents


def test_python_values_that_never_close_take_linear_time():
    data = b"\nx = [\n \\" * 20_000
    started = time.process_time()
    assert python_skeleton(data) == data
    assert time.process_time() - started < 3


def test_markdown_that_crashes_its_grammar_still_has_headings(outline):
    lists = "".join("  " * level + "- x\n" for level in range(300))
    symbols = outline("a.md", ">" * 300 + f"\n{lists}\n# After\n").symbols
    assert [symbol.name for symbol in symbols] == ["After"]


def test_a_comment_ends_a_markdown_paragraph(outline):
    found = outline("a.md", "Intro.\n<!-- a\nb -->\nTitle\n=====\nText.\n<!-- c -->\n---\n")
    assert [(symbol.name, symbol.line) for symbol in found.symbols] == [("Title", 4)]
    assert found.description == "Intro."


@pytest.mark.slow
def test_a_file_that_takes_too_long_is_given_up(outline):
    with pytest.raises(ParseTimeout):
        outline("a.py", "class Slow:\n    x\n" + "    # comment\n" * 60_000)


@pytest.mark.parametrize("path", ["notes.txt", "package-lock.json", "pnpm-lock.yaml"])
def test_other_files_have_no_outline(outline, path):
    assert outline(path, "# Title\ndef a(): pass\n") == Outline()


@pytest.mark.slow
@pytest.mark.parametrize("path", SAMPLES)
@settings(max_examples=25)
@given(st.integers(0, 900), st.integers(0, 60), st.binary(max_size=4))
def test_a_mangled_file_gives_a_sound_outline(outline, path, start, length, noise):
    data = source(path).encode()
    data = data[:start] + noise + data[start + length :]
    found = outline(path, data)
    last = len(re.split(rb"\r\n|\r|\n", data))
    for it in found.symbols:
        lines = [1, it.first_line, it.decorated_line, it.start_line, it.line, it.end_line, last]
        assert lines == sorted(lines)
        assert not re.search(r"[\t\n\0]", it.signature + it.comment)
    names = [*(symbol.name for symbol in found.symbols), *found.exports, *found.imports]
    assert all(names)
    assert not re.search(r"[\t\n\0]", "".join([*names, found.description]))
    assert len(found.description) <= DESCRIPTION_CHARS


def test_a_file_of_data_gives_few_keys_or_none(outline):
    lines = [f"key{n}:\n  inner: 1\n" for n in range(4_000)]
    assert [it.container for it in outline("a.yaml", "".join(lines[:600])).symbols] == [""] * 500
    assert outline("a.yaml", "".join(lines)) == Outline()
