"""An odd file costs at most itself, on disk and in a buffer."""

import codecs
import getpass
import os

import pytest

from pi_lsp import limits

pytestmark = pytest.mark.slow

ORDINARY = {"ordinary.py": "def plain_function():\n    pass\n"}
HOSTILE = {
    "quotes.md": ">" * 300 + " quoted\n",
    "lists.md": "".join(f"{'  ' * depth}- listed\n" for depth in range(300)),
    "levels.yaml": "".join(f"{' ' * depth}level:\n" for depth in range(300)),
    "indents.py": "".join(f"{' ' * depth}if indented:\n" for depth in range(600))
    + " " * 600
    + "'text'\n",
    "comments.py": "def f():\n    x = 1\n" + "    # remarked\n" * 12_000 + "y = 1\n",
    "brackets.js": "unclosed = " + "[" * 40_000,
    "bundle.min.js": "function minified(a){return a+1};" * 20_000,
}
WORDS = ["quoted", "listed", "level", "indented", "remarked", "unclosed", "minified"]


@pytest.mark.parametrize("where", ["disk", "buffer"])
def test_a_file_that_crashes_or_stalls_its_grammar_is_still_searchable(repo, start, where):
    repo.write(ORDINARY)
    process = start()
    for path, text in HOSTILE.items():
        repo.write({path: text}) if where == "disk" else process.type(path, text)
    assert [process.holding(word) for word in WORDS] == [[path] for path in HOSTILE]
    assert len(process.view().defining("plain_function")) == 1
    assert process.view().complete
    if where == "disk":
        assert process.index.status().text_only.keys() == {"parser failed", "parser timed out"}
        process.index.close()
        assert start().build() == 0


@pytest.mark.posix
def test_status_counts_what_was_skipped_and_why(repo, cli):
    repo.write(
        {
            **ORDINARY,
            "empty": "",
            "at the limit.txt": "x" * limits.INDEXED_FILE_BYTES,
            "huge.txt": "x" * (limits.INDEXED_FILE_BYTES + 1),
            "image.png": b"\x89PNG\0\0",
            "wide.txt": "wide".encode("utf-16"),
            ".env": "TOKEN=1",
            os.fsdecode(b"caf\xe9.py"): "",
        }
    )
    (repo.root / "loop").symlink_to("loop")
    os.mkfifo(repo.root / "pipe")
    assert not cli.json("status")["index"]["complete"]
    assert cli("index").code == 0
    index = cli.json("status")["index"]
    assert (index["files"], index["complete"]) == (3, True)
    assert index["skipped"] == {
        "binary": 2,
        "name is not UTF-8": 1,
        "secret": 1,
        "symbolic link": 1,
        "too large": 1,
    }


@pytest.mark.posix
@pytest.mark.skipif(getpass.getuser() == "root", reason="root may read anything")
def test_an_unreadable_file_is_counted_until_it_can_be_read(repo, start):
    repo.write(ORDINARY)
    (repo.root / "ordinary.py").chmod(0)
    assert start().index.build().skipped == {"unreadable": 1}
    (repo.root / "ordinary.py").chmod(0o644)
    assert start().holding("plain") == ["ordinary.py"]


def test_a_file_gives_the_same_entry_however_it_was_saved(repo, start):
    text = '"""Caf\u00e9 menu."""\n' + "\n" * 40 + "def late_order():\n    pass\n"
    variants = {
        "clean.py": text.encode(),
        "bom.py": codecs.BOM_UTF8 + text.encode(),
        "crlf.py": text.replace("\n", "\r\n").encode(),
        "cr.py": text.replace("\n", "\r").encode(),
        "latin.py": text.encode("latin-1"),
        "unfinished.py": text.rstrip().encode(),
        "UPPER.PY": text.encode(),
    }
    repo.write(variants)
    view = start().view()
    passages = view.passages.matches("body", ["order"]).passages
    assert view.passages.records(passages)["line"].tolist() == [42] * len(variants)
    for doc in range(len(variants)):
        assert view.window_lines(doc, 1) == range(26, 44)
        assert [(s.name, s.line) for s in view.outline(doc).symbols] == [("late_order", 42)]
        assert view.outline(doc).description.endswith(" menu.")


def test_secret_ignored_and_oversized_buffers_stay_out(repo, start):
    repo.write({**ORDINARY, ".gitignore": "*.log\n", "old.log": ""})
    process = start()
    for path in (".env", "keys/server.pem", "old.log", "new.log", "draft.py"):
        process.type(path, "hunter = 2 \ud800")
    process.type("ordinary.py", "hunter plain " * limits.INDEXED_FILE_BYTES)
    assert process.holding("hunter") == ["draft.py"]
    assert process.holding("plain") == []


def test_an_empty_repository_has_an_empty_and_complete_index(cli):
    result = cli.json("explore", "anything")
    assert (result["files"], result["index"]) == ([], {"files": 0, "complete": True})
