"""What real replies get wrong: each must land as it was meant, or be refused."""

import pytest

from pi_lsp.edit import Pair
from pi_lsp.edit.formats import parse
from pi_lsp.edit.matching import match_pairs
from pi_lsp.errors import Refusal
from pi_lsp.text import File
from tests.support.edits.scoring import REPORTED


def block(old, new, path="f"):
    return f"{path}\n<<<<<<< SEARCH\n{old}=======\n{new}>>>>>>> REPLACE\n"


def envelope(hunks, path="f"):
    return f"*** Begin Patch\n*** Update File: {path}\n{hunks}*** End Patch\n"


def texts(patch):
    return {edit.path: edit.after for edit in patch.edits}


MARKED = [case for case in REPORTED if "patch" not in case or parse(case["patch"])]


@pytest.mark.parametrize("case", MARKED, ids=lambda case: case["kind"])
def test_a_reported_case(read, case):
    try:
        if "patch" in case:
            patch = read(case["patch"], case["files"])
        else:
            file = File(case["path"], case["files"][case["path"]])
            patch = match_pairs(file, [Pair(case["old"], case["new"])], infer=True)
    except Refusal:
        assert case["expect"] is None or case.get("mayRefuse")
    else:
        assert texts(patch) == case["expect"]
        assert bool(patch.inferences) == case.get("infer", False)


TWO = "def a():\n    x = 1\n\n\ndef b():\n    x = 1\n"
GUIDE = "Run:\n\n```sh\nmake one\n```\n\n- wait\n- rest\n"

LANDS = {
    "an extra blank line": ("a\nb\nc\n", block("a\n\nb\n", "a\n\nx\n"), "a\nx\nc\n"),
    "a blank line that the edit did not see": (
        "a\n\nb\n",
        block("a\nb\n", "a\nx\nb\n"),
        "a\nx\n\nb\n",
    ),
    "the same block twice": ("a\nb\n", block("a\n", "x\n") * 2, "x\nb\n"),
    "a block that is applied at each of its places": (
        "a\nx\nb\na\nx\n",
        block("x\n", "a\nx\n") + block("b\n", "c\n"),
        "a\nx\nc\na\nx\n",
    ),
    "an empty SEARCH with a definition that is there": (
        TWO,
        block("", "def a():\n    x = 1\n") + block("def b():\n", "def c():\n"),
        TWO.replace("b()", "c()"),
    ),
    "as many blocks as places": (
        TWO,
        block("    x = 1\n", "    x = 2\n") + block("    x = 1\n", "    x = 3\n"),
        TWO.replace("1", "2", 1).replace("1", "3"),
    ),
    "the place that another block leaves": (
        TWO,
        block("def a():\n    x = 1\n", "def a():\n    x = 2\n") + block("    x = 1\n", "    y\n"),
        "def a():\n    x = 2\n\n\ndef b():\n    y\n",
    ),
    "a line that another block takes away": (
        "start()\nready = 1\nrun()\n",
        block("run()\n", "ready = 1\nrun()\n") + block("start()\nready = 1\n", "start()\n"),
        "start()\nready = 1\nrun()\n",
    ),
    "an applied hunk": (
        "a = 2\nb = 1\n",
        "f\n@@\n-a = 1\n+a = 2\n@@\n-b = 1\n+b = 2\n",
        "a = 2\nb = 2\n",
    ),
    "a new definition after an empty SEARCH": (
        "def a():\n    pass\n",
        block("", "\n\ndef b():\n    pass\n"),
        "def a():\n    pass\n\n\ndef b():\n    pass\n",
    ),
    "Roo's line without its rule": (
        TWO,
        block(":start_line:6\n    x = 1\n", "    y\n"),
        TWO[:-6] + "y\n",
    ),
    "an escaped marker in the new text alone": ("a\n", block("a\n", "\\=======\n"), "=======\n"),
    "a backslash that the file has": (
        "\\=======\na\n",
        block("\\=======\na\n", "\\=======\nb\n"),
        "\\=======\nb\n",
    ),
    "a longer underline in the old text": (
        "Usage guide\n===========\nold\n",
        block("Usage guide\n===========\nold\n", "Usage guide\n===========\nnew\n"),
        "Usage guide\n===========\nnew\n",
    ),
    "a new heading": ("a\n", block("a\n", "Install\n=======\n\na\n"), "Install\n=======\n\na\n"),
    "a heading renamed above its underline": (
        "Install\n=======\n",
        block("Install\n", "Upgrade\n"),
        "Upgrade\n=======\n",
    ),
    "an anchor with another signature": (
        TWO,
        envelope("@@ def b(self):\n-    x = 1\n+    y\n"),
        TWO[:-6] + "y\n",
    ),
    "an anchor in a unified diff": (
        TWO,
        "f\n@@ ... @@ def b():\n-    x = 1\n+    y\n",
        TWO[:-6] + "y\n",
    ),
    "a remark on a changed line": ("a\n", block("a\n", "b  # unchanged\n"), "b  # unchanged\n"),
    "dots in a string": ("a\n", block("a\n", "s = 'f() { ... }'\n"), "s = 'f() { ... }'\n"),
    "a remark after @@": ("a\n", "f\n@@ change the letter @@\n-a\n+b\n", "b\n"),
    "a bare fence in a fence as long": (
        GUIDE,
        "f\n```diff\n@@\n```sh\n-make one\n+make two\n```\n\n-- wait\n+- hurry\n```\n",
        GUIDE.replace("one", "two").replace("wait", "hurry"),
    ),
    "a removed item after a bare fence": (
        GUIDE,
        "f\n````diff\n@@\n-make one\n+make two\n```\n\n-- wait\n````\n",
        GUIDE.replace("one", "two").replace("- wait\n", ""),
    ),
    "a diff that sums up a block": (
        "a\nc\n",
        block("a\n", "b = 1\n") + "So:\n```diff\n-a\n+b\n```\n",
        "b = 1\nc\n",
    ),
    "context that follows and lost its spaces": ("a\n", "f\n```diff\n@@\n+x\na\n```\n", "x\na\n"),
    "a sample diff beside a block": (
        "a\n",
        block("a\n", "b\n") + "So:\n```diff\n-before\n+after\n```\n",
        "b\n",
    ),
}


@pytest.mark.parametrize("name", LANDS)
def test_lands(read, name):
    text, reply, expected = LANDS[name]
    patch = read(reply, {"f": text})
    assert (texts(patch), patch.inferences) == ({"f": expected}, [])


BODY = "def f(a):\n    x = 1\n    y = 2\n    return x\n"

REFUSED = {
    "a divider amid the new text": (
        BODY,
        block("    x = 1\n", "}\n=======\ny\n"),
        "holds the marker",
    ),
    "a conflict's marker": (BODY, block("    x = 1\n", "y\n>>>>>>> UPDATED\n"), "holds the marker"),
    "a stray divider in a new file": (
        BODY,
        block("", "x\n=======\n", "new.py"),
        "holds the marker",
    ),
    "the file's underline as the divider": (
        "Install\n=======\n\nRun it.\n",
        block("Install\n", "\nRun it twice.\n"),
        "own underline",
    ),
    "a placeholder": (BODY, block(BODY, "def f(b):\n    // ... existing code ...\n"), "be deleted"),
    "dots among statements": (BODY, block(BODY, "def f(a):\n    x = 2\n    ...\n"), "be deleted"),
    "a placeholder after code": (
        BODY,
        block(BODY, "def f(b):  # ... rest unchanged\n"),
        "be deleted",
    ),
    "a placeholder within a line": (BODY, block(BODY, "f(b) { /* ... */ }\n"), "be deleted"),
    "dots in braces": (BODY, block(BODY, "f(b) { ... }\n"), "be deleted"),
    "a placeholder in a hunk": (BODY, "f\n@@\n-    y = 2\n+    # rest of the code\n", "be deleted"),
    "an anchor over another function": (
        TWO.replace("x = 1", "z = 0", 1),
        envelope("@@ def a():\n-    x = 1\n+    y\n"),
        "not under `def a",
    ),
    "an absent anchor in a unified diff": (
        BODY,
        "f\n@@ def g():\n-    x = 1\n+    y\n",
        "is not in f",
    ),
    "fewer blocks than places": (TWO * 2, block("    x = 1\n", "    y\n") * 2, "ambiguous"),
    "a rewrite after an empty SEARCH": (BODY, block("", "def f(b):\n    pass\n"), "is empty"),
    "nothing but applied blocks": ("b\n", block("b\n", "b\n") * 2, "nothing changes"),
    "a miss whose new text is commonplace": (
        "def f():\n    pass\nwait(30, 1)\nz = 0\n",
        block("wait(60, 1)\n", "pass\n") + block("z = 0\n", "z = 1\n"),
        "closest place",
    ),
}


@pytest.mark.parametrize("name", REFUSED)
def test_is_refused(read, name):
    text, reply, reason = REFUSED[name]
    with pytest.raises(Refusal, match=reason):
        read(reply, {"f": text})


def test_a_stub_is_code_and_an_idle_placeholder_is_reported(read):
    stub = read(block(BODY, "def f(a):\n    ...\n", "a.py"), {"a.py": BODY})
    assert (texts(stub), stub.warnings) == ({"a.py": "def f(a):\n    ...\n"}, [])
    idle = read(
        block("    x = 1\n", "    x = 1\n    # ... more code ...\n", "a.py"), {"a.py": BODY}
    )
    assert "written as it is" in idle.warnings[0]


def test_blank_lines_in_a_string_are_content(read):
    with pytest.raises(Refusal, match="old text is not in"):
        match_pairs(File("a.py", 's = """\na\n\nb\n"""\n'), [Pair("a\nb\n", "a\nc\n")])


def test_a_skipped_block_is_reported(read):
    patch = read(block("a\n", "a\n") + block("b\n", "c\n"), {"f": "a\nb\n"})
    assert "line 2 of the patch was skipped" in patch.warnings[0]


def test_prose_places_a_block_only_if_it_says_where(read):
    reply = block("    x = 1\n", "    x = 2\n")
    patch = read("Fix it in `b()`:\n" + reply, {"f": TWO})
    assert texts(patch) == {"f": TWO.removesuffix("1\n") + "2\n"}
    assert "Line 6 was taken" in patch.warnings[0]
    for prose in ("Do as in `b`:", "Call `b` first:", "In `b`, unlike `a`:"):
        with pytest.raises(Refusal, match="ambiguous"):
            read(f"{prose}\n{reply}", {"f": TWO})


def test_a_base_name_must_be_unique(read):
    files = {"src/app.py": "a\n", "src/util.py": "a\n", "lib/util.py": "b\n"}
    assert texts(read(block("a\n", "c\n", "app.py"), files)) == {"src/app.py": "c\n"}
    with pytest.raises(Refusal, match=r"any of 2 files.* is in src/app\.py, src/util\.py"):
        read(block("a\n", "c\n", "util.py"), files)


def test_a_miss_names_the_file_that_has_the_text(read):
    with pytest.raises(Refusal, match=r"not in a\.py\. The old text is in b\.py"):
        read(block("two()\n", "x\n", "a.py"), {"a.py": "one()\n", "b.py": "two()\n"})


@pytest.mark.parametrize(
    ("name", "path"),
    [
        ("new\\deep\\b.py", "new/deep/b.py"),
        ("pkg/\\_\\_init\\_\\_.py", "pkg/__init__.py"),
        ("my\\_file.py", "my_file.py"),
    ],
)
def test_no_file_is_made_with_a_backslash(read, name, path):
    assert texts(read(block("", "x\n", name), {})) == {path: "x\n"}


NEAR = {
    "elided with a comment, in the block of its first line": (
        "a.js",
        "function f() {\n  a();\n  b();\n  return 1;\n}\nfunction g() {\n  return 1;\n}\n",
        ("function f() {\n  // ...\n  return 1;\n", "function f() {\n  // ...\n  return 2;\n"),
        "function f() {\n  a();\n  b();\n  return 2;\n}\nfunction g() {\n  return 1;\n}\n",
    ),
    "wrapped by a formatter, and dedented": (
        "a.py",
        'def f():\n    g(\n        "a",\n        b,\n    )\n    return 1\n',
        ("g('a', b)\nreturn 1\n", "g('a', b)\nreturn 2\n"),
        'def f():\n    g(\n        "a",\n        b,\n    )\n    return 2\n',
    ),
    "without semicolons": (
        "a.ts",
        "const a = 'x'\nrun(a)\n",
        ('const a = "x";\nrun(a);\n', 'const a = "x";\nstop(a)\n'),
        "const a = 'x'\nstop(a)\n",
    ),
}


@pytest.mark.parametrize("name", NEAR)
def test_a_near_miss_is_an_inference(read, name):
    path, text, pair, expected = NEAR[name]
    patch = read(block(*pair, path), {path: text})
    assert (texts(patch), len(patch.inferences)) == ({path: expected}, 1)


def test_an_elision_with_two_ends_is_refused(read):
    text = "def f():\n    if a:\n        g()\n    h()\n    if b:\n        g()\n"
    with pytest.raises(Refusal, match="lines 1 to 3, or 1 to 6"):
        read(
            block("def f():\n    ...\n        g()\n", "def f():\n    ...\n        k()\n", "a.py"),
            {"a.py": text},
        )
