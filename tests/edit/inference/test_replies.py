"""What chat replies come to, from the table in `replies.txt` and in every language."""

import re
from contextlib import closing
from pathlib import Path

import pytest

from pi_lsp.app import App
from pi_lsp.edit.checks import check_patch
from pi_lsp.edit.files import PatchFiles
from pi_lsp.edit.reply import read_reply
from pi_lsp.errors import Refusal
from tests.support.repo import parse_files

_, *_PARTS = re.split(r"\n== (.+) ==\n", Path(__file__).with_name("replies.txt").read_text("utf-8"))
CASES = dict(zip(_PARTS[::2], map(parse_files, _PARTS[1::2]), strict=True))
QUICK = ("a method, dedented", "a lazy snippet in several parts", "an anchor that stands twice")


@pytest.fixture
def infer(repo):
    """`infer(reply)` is the titles, and the new text of each file that changes."""
    with closing(App()) as app:

        def run(reply, path=None):
            project = app.project(repo.root)
            snapshot = project.workspace.snapshot()
            files = PatchFiles.of(project, snapshot)
            patch = read_reply(project, files, reply, path, infer=True)
            check_patch(project, snapshot, patch)
            return patch.inferences, {edit.path: edit.after for edit in patch.edits}

        yield run


@pytest.mark.parametrize(
    "name", [it if it in QUICK else pytest.param(it, marks=pytest.mark.slow) for it in CASES]
)
def test_the_table(repo, infer, name):
    case = dict(CASES[name])
    reply, title, refused, path = (
        case.pop(key, "") for key in ("reply", "title", "refused", "path")
    )
    repo.write({key: text for key, text in case.items() if not key.startswith("=> ")})
    if refused:
        with pytest.raises(Refusal, match=re.escape(refused.strip())):
            infer(reply, path.strip() or None)
        return
    titles, texts = infer(reply, path.strip() or None)
    assert texts == {key[3:]: text for key, text in case.items() if key.startswith("=> ")}
    assert not title or titles == [title.strip()]


@pytest.mark.slow
@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.removesuffix("\n"),
        lambda text: text.replace("    ", "\t"),
    ],
    ids=["CRLF", "no final newline", "tabs"],
)
@pytest.mark.parametrize("name", QUICK[:2])
def test_a_file_keeps_the_way_that_it_was_saved(repo, infer, name, saved):
    case = CASES[name]
    path = next(iter(case))
    repo.write({path: saved(case[path])})
    reply = "\ufeff" + case["reply"].replace("\n", "\r\n")
    assert infer(reply)[1] == {path: saved(case[f"=> {path}"])}


@pytest.mark.slow
def test_trailing_spaces_change_no_line_that_stays(repo, infer):
    repo.write({"a.py": "def f():\n    return 1\n"})
    reply = "In a.py:  \n```python \ndef f():  \n    return 2\n``` \n"
    assert infer(reply)[1] == {"a.py": "def f():\n    return 2\n"}


# What stands above, the definition with a hole for its value, and what stands below.
LANGUAGES = {
    "a.tsx": (
        "export const one = 1;\n\n",
        "export const App = () => {\n  return <p>{%s}</p>;\n};\n",
        "",
    ),
    "a.js": ("export default {\n  one: 1,\n", "  two() {\n    return %s;\n  },\n", "};\n"),
    "a.vue": (
        "<template><p/></template>\n<script>\n",
        "function two() {\n  return %s;\n}\n",
        "</script>\n",
    ),
    "a.cpp": ("class A {\n public:\n", "  int two() const {\n    return %s;\n  }\n", "};\n"),
    "a.cs": (
        "class A\n{\n    [Pure]\n",
        "    public int Two()\n    {\n        return %s;\n    }\n",
        "}\n",
    ),
    "a.kt": ("class A {\n", "    fun two(): Int {\n        return %s\n    }\n", "}\n"),
    "a.swift": ("struct A {\n", "    func two() -> Int {\n        return %s\n    }\n", "}\n"),
    "a.php": (
        "<?php\nclass A\n{\n",
        "    public function two()\n    {\n        return %s;\n    }\n",
        "}\n",
    ),
    "a.sh": ("set -e\n\n", "two() {\n  echo %s\n}\n", "\ntwo\n"),
    "a.lua": ("return {\n  one = 1,\n", "  two = function()\n    return %s\n  end,\n", "}\n"),
    "a.zig": ("const A = struct {\n", "    fn two() u8 {\n        return %s;\n    }\n", "};\n"),
    "a.ex": ("defmodule A do\n  @doc false\n", "  def two do\n    %s\n  end\n", "end\n"),
    "a.nix": ("{\n  one = 1;\n", "  two = x:\n    x + %s;\n", "}\n"),
    "a.tf": ('variable "one" {}\n\n', 'variable "two" {\n  default = %s\n}\n', ""),
    "a.hs": ("one = 1\n\n", "two :: Int -> Int\ntwo x = x + %s\n", "\nthree = 3\n"),
    "a.ml": ("let one = 1\n\n", "let two x =\n  x + %s\n", "\nlet three = 3\n"),
    "a.scala": ("object A {\n", "  def two(): Int = {\n    %s\n  }\n", "}\n"),
    "a.dart": ("class A {\n  @override\n", "  int two() {\n    return %s;\n  }\n", "}\n"),
    "a.jl": ("one() = 1\n\n", "function two(x)\n    x + %s\nend\n", "\nthree() = 3\n"),
    "a.r": ("one <- 1\n\n", "two <- function(x) {\n  x + %s\n}\n", "\nthree <- 3\n"),
    "a.proto": ("message One {}\n\n", "message Two {\n  int32 id = %s;\n}\n", ""),
    "a.sql": ("CREATE TABLE one (id INT);\n\n", "CREATE VIEW two AS\n  SELECT %s;\n", ""),
    "a.toml": ("[one]\nsize = 1\n\n", "[two]\nport = %s\n", 'host = "a"\n'),
    "a.yaml": ("one: 1\n", "two:\n  port: %s\n", "  host: a\n"),
    "a.md": ("# One\n\nText.\n\n", "## Two\n\nIt is %s.\n", "\n## Three\n\nText.\n"),
}


@pytest.mark.slow
@pytest.mark.parametrize("path", LANGUAGES)
def test_a_dedented_definition_in_each_language(repo, infer, path):
    above, definition, below = LANGUAGES[path]
    repo.write({path: above + definition % 2 + below})
    indent = re.match(" *", definition)[0]
    dedented = re.sub(f"(?m)^{indent}", "", definition % 22)
    reply = f"Change it in `{path}`:\n```\n{dedented}```\n"
    assert infer(reply)[1] == {path: above + definition % 22 + below}
