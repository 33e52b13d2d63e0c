"""Patches, through the function that `pi.edit` calls."""

import difflib
import random

import pytest
from hypothesis import given, settings, strategies as st

from pi_lsp.edit.files import PatchFiles
from pi_lsp.edit.paste import Pastes
from pi_lsp.edit.patch import read_patch
from pi_lsp.edit.reply import read_reply
from pi_lsp.errors import Refusal
from pi_lsp.text import File, split_lines
from pi_lsp.workspace import Buffers, Workspace
from tests.support.edits.scoring import BOM, TABLE, files_of

APP = "def run():\n\tsetup()\n\n\treturn 1\n"
CHANGED = {"src/app.py": APP.replace("1", "2")}
BLOCK = "<<<<<<< SEARCH\n    return 1\n=======\n    return 2\n>>>>>>> REPLACE\n"
HUNK = "     setup()\n\n-    return 1\n+    return 2\n"
HEADER = "--- a/src/app.py\n+++ b/src/app.py\n"


@pytest.fixture
def apply(tmp_path):
    def run(patch, texts=None, path=None):
        files = files_of(tmp_path, texts or {"src/app.py": APP, "other.py": "return 1\n"})
        edits = read_patch(files, patch, path).edits
        return {edit.path: None if edit.delete else edit.after for edit in edits}

    return run


SPELLINGS = {
    "aider": f"Here you go.\n\nsrc/app.py\n```python\n{BLOCK}```\n\nDone - enjoy.\n",
    "aider, path in the fence": f"```python\nsrc/app.py\n{BLOCK}```\n",
    "no fence": f"src/app.py\n{BLOCK}",
    "a heading": f"### `src/app.py`\n\n```\n{BLOCK}```\n",
    "a bold label": f"**File:** `./src/app.py`\n{BLOCK}",
    "a sentence": f"In `src/app.py`, change the result:\n\n```py\n{BLOCK}```\n",
    "on the fence": f"```python:src/app.py\n{BLOCK}```\n",
    "Windows separators": f"src\\app.py\n{BLOCK}",
    "in a list item": "1. Edit:\n\n   src/app.py\n"
    + "".join("   " + x for x in split_lines(BLOCK)),
    "Cline": "<replace_in_file>\n<path>src/app.py</path>\n<diff>\n------- SEARCH\n    return 1\n"
    "=======\n    return 2\n+++++++ REPLACE\n</diff>\n</replace_in_file>\n",
    "Roo": "src/app.py\n" + BLOCK.replace("SEARCH\n", "SEARCH\n:start_line:4\n-------\n"),
    "lower case": "src/app.py\n" + BLOCK.lower(),
    "git": f"diff --git a/src/app.py b/src/app.py\nindex 1..2 100644\n"
    f"{HEADER}@@ -2,3 +2,3 @@\n{HUNK}",
    "wrong numbers": f"{HEADER}@@ -90,1 +95,17 @@ def run():\n{HUNK}",
    "no numbers": f"```diff\n{HEADER}@@ ... @@\n{HUNK}```\n- It returns 2 now.\n",
    "no hunk header": HEADER + HUNK,
    "prose after a diff": f"{HEADER}@@\n{HUNK}\n- It returns 2 now.\n\n---\nThanks!\n",
    "a mail's signature": f"{HEADER}@@ -2,3 +2,3 @@\n{HUNK}-- \n2.43.0\n",
    "context without its space": f"{HEADER}@@\ndef run():\n{HUNK}",
    "diff -u": f"--- src/app.py.orig\t2026-01-02\n+++ src/app.py\t2026-01-03\n@@\n{HUNK}",
    "a hunk under a path": f"src/app.py\n```diff\n@@ -1 +1 @@\n{HUNK}```\n",
    "envelope": f"*** Begin Patch\n*** Update File: src/app.py\n@@ def run():\n"
    f"{HUNK}*** End Patch\n",
    "a space after each sign": f"{HEADER}@@\n- def run():\n+ def run():\n  \tsetup()\n\n"
    "- \treturn 1\n+ \treturn 2\n",
    "a hushed envelope": f"*** begin patch\n\n*** update file: src/app.py\n{HUNK}\n*** end patch",
}


@pytest.mark.parametrize("name", SPELLINGS)
def test_each_spelling_however_it_is_saved(apply, name):
    patch = SPELLINGS[name]
    for saved in (
        patch,
        BOM + patch,
        patch.replace("\n", "\r\n"),
        f"\n\n{patch}\n\n",
        patch.rstrip(),
    ):
        assert apply(saved) == CHANGED


def as_block(case):
    old, new = (text.removesuffix("\n") + "\n" * bool(text) for text in (case["old"], case["new"]))
    return f"{case['path']}\n<<<<<<< SEARCH\n{old}=======\n{new}>>>>>>> REPLACE\n"


def as_hunk(case):
    old, new = (
        split_lines(case[side].replace("\r", "").removesuffix("\n")) for side in ("old", "new")
    )
    old, new = ([line.rstrip("\n") for line in lines] for lines in (old, new))
    return "".join(f"{x}\n" for x in list(difflib.unified_diff(old, new, n=99, lineterm=""))[3:])


def as_diff(case):
    return f"--- a/{case['path']}\n+++ b/{case['path']}\n@@ -99,1 +99,1 @@\n{as_hunk(case)}"


def as_envelope(case):
    return f"*** Begin Patch\n*** Update File: {case['path']}\n@@\n{as_hunk(case)}*** End Patch\n"


@pytest.mark.parametrize("form", [as_block, as_diff, as_envelope])
def test_the_case_table_in_each_format(apply, form):
    wrong = []
    for case in (case for case in TABLE if case["old"] and case["kind"] != "fragment"):
        try:
            [result] = apply(form(case), {case["path"]: case["text"].removeprefix(BOM)}).values()
        except Refusal:
            result = None
        if result != (case["expect"] and case["expect"].removeprefix(BOM)):
            wrong.append((case["id"], result))
    assert wrong == []


def test_a_block_takes_the_path_above_it_or_the_argument(apply):
    second = "<<<<<<< SEARCH\nsetup()\n=======\nstart()\n>>>>>>> REPLACE\n"
    expected = {"src/app.py": "def run():\n\tstart()\n\n\treturn 2\n"}
    assert apply(f"src/app.py\n{BLOCK}\nAnd then:\n{second}") == expected
    assert apply(BLOCK + second, path="src/app.py") == expected
    assert apply(f"app.py\n{BLOCK}", path="src/app.py") == CHANGED


def test_a_block_without_a_path_needs_exactly_one_file(apply):
    assert apply(BLOCK, {"src/app.py": APP, "reply.md": BLOCK, "b.py": "return 3\n"}) == CHANGED
    with pytest.raises(Refusal, match=r"matches 2: other\.py, src/app\.py"):
        apply(BLOCK)


def test_files_are_made_moved_and_deleted(apply):
    envelope = (
        "*** Begin Patch\n*** Add File: new/a.py\n+x = 1\n+\n+y = 2\n*** Delete File: other.py\n"
        f"*** Update File: src/app.py\n*** Move to: main.py\n{HUNK}*** End Patch\n"
    )
    assert apply(envelope) == {
        "new/a.py": "x = 1\n\ny = 2\n",
        "other.py": None,
        "main.py": CHANGED["src/app.py"],
        "src/app.py": None,
    }
    assert apply("Justfile\n<<<<<<< SEARCH\n=======\nall:\n>>>>>>> REPLACE\n") == {
        "Justfile": "all:\n"
    }


def test_headers_settle_a_repeated_hunk(apply):
    text = "def a():\n    return 1\n\ndef b():\n    return 1\n"
    expected = {"f.py": text[:-2] + "2\n"}
    change = "-    return 1\n+    return 2\n"
    for hunk in (f"@@ def b():\n{change}", f"@@\n{change}*** End of File\n"):
        assert (
            apply(f"*** Begin Patch\n*** Update File: f.py\n{hunk}*** End Patch", {"f.py": text})
            == expected
        )
    assert apply(f"@@ -5 +5 @@\n{change}", {"f.py": text}, "f.py") == expected
    with pytest.raises(Refusal, match="lines 2, 5"):
        apply(f"@@ -4 +4 @@\n{change}", {"f.py": text}, "f.py")


def test_hunks_may_share_context(apply):
    patch = "@@\n-a\n+x\n b\n@@\n b\n-c\n+y\n"
    assert apply(patch, {"f": "a\nb\nc\n"}, "f") == {"f": "x\nb\ny\n"}


def test_a_block_may_hold_dividers(apply):
    text = "Title\n=======\nOld words.\n"
    patch = f"<<<<<<< SEARCH\n{text}=======\nName\n=======\nNew words.\n>>>>>>> REPLACE\n"
    assert apply(patch, {"a.rst": text}, "a.rst") == {"a.rst": "Name\n=======\nNew words.\n"}
    with pytest.raises(Refusal, match="several ======="):
        apply(patch.replace("Old", "Odd"), {"a.rst": text}, "a.rst")
    conflict = "<<<<<<< HEAD\na\n=======\nb\n>>>>>>> topic\n"
    patch = f"<<<<<<< SEARCH\n{conflict}=======\nb\n>>>>>>> REPLACE\n"
    assert apply(patch, {"f": f"x\n{conflict}"}, "f") == {"f": "x\nb\n"}


REFUSED = {
    "holds no edit": "Sorry, I cannot help with that.\n",
    "no >>>>>>> REPLACE": f"src/app.py\n{BLOCK}\n<<<<<<< SEARCH\nsetup()\n=======\nsta",
    "no <<<<<<< SEARCH": f"setup()\n=======\nx\n>>>>>>> REPLACE\nsrc/app.py\n{BLOCK}",
    "needs one =======": "src/app.py\n<<<<<<< SEARCH\nsetup()\n>>>>>>> REPLACE\n",
    "no \\*\\*\\* End Patch": f"*** Begin Patch\n*** Update File: src/app.py\n{HUNK}",
    "gone.py does not exist": f"gone.py\n{BLOCK}",
    "old text is empty": "src/app.py\n<<<<<<< SEARCH\n=======\nx\n>>>>>>> REPLACE\n",
    "Quote the lines": f"{HEADER}@@ -2,0 +3 @@\n+x = 1\n",
    "exists, so it is not created": "--- /dev/null\n+++ b/other.py\n@@ -0,0 +1 @@\n+x\n",
    "not what the patch deletes": "--- a/other.py\n+++ /dev/null\n@@ -1 +0,0 @@\n-return 2\n",
    "overlap": f"src/app.py\n{BLOCK}{BLOCK.replace('2', '3')}",
    "Hunk 2 of 2: The old text is not": f"{HEADER}@@\n{HUNK}@@\n-absent()\n+x\n",
    "git apply": "diff --git a/x.png b/x.png\nBinary files a/x.png and b/x.png differ\n",
}


@pytest.mark.parametrize("reason", REFUSED)
def test_refusals_name_their_cause(apply, reason):
    with pytest.raises(Refusal, match=reason):
        apply(REFUSED[reason])


def test_a_model_is_shown_no_secret_or_ignored_file(repo):
    repo.write({".env": "KEY=hush\n", ".gitignore": "*.log\n", "a.log": "KEY=hush\n"})
    files = PatchFiles(Workspace(repo.root, Buffers()).snapshot(), lambda _: (), public_only=True)
    for path in (".env", "a.log"):
        with pytest.raises(Refusal, match="ignored, secret"):
            read_patch(files, "@@\n-KEY=guess\n+KEY=\n", path)


def test_what_git_writes_is_applied_as_git_would(repo):
    rng = random.Random(0)
    words = ["a", "b", "-- c", "++ d", "", "  e", "- f", "@@", "```", "\tg"]
    before = {f"é {n}.txt": rng.choices(words, k=rng.randint(1, 40)) for n in range(60)}
    repo.write(
        {
            path: "\n".join(lines) + "\nend" + rng.choice(["", "\n"])
            for path, lines in before.items()
        }
    )
    repo.write({"gone.txt": "bye\n", "old.txt": "moved\n" * 9})
    repo.commit()
    for path, lines in before.items():
        lines[rng.randrange(len(lines)) :][:1] = []
        lines.insert(rng.randrange(len(lines)), f"new {path}")
        repo.write({path: "\n".join(lines[rng.randint(0, 1) :]) + "\nend" + rng.choice(["", "\n"])})
    repo.git("rm", "gone.txt")
    repo.git("mv", "old.txt", "new.txt")
    repo.write({"empty.txt": "", "made.txt": "no ending"})
    repo.commit()
    expected = {path.name: repo.read(path) for path in repo.root.glob("*.txt")}
    patch = repo.git("format-patch", "-1", "--stdout")
    repo.git("checkout", "-q", "HEAD~")
    files = PatchFiles(Workspace(repo.root, Buffers()).snapshot(), lambda _: ())
    edits = read_patch(files, patch).edits
    assert {edit.path for edit in edits if edit.delete} == {"gone.txt", "old.txt"}
    assert {edit.path: edit.after for edit in edits if not edit.delete}.items() <= expected.items()
    assert len(edits) == len(repo.git("diff", "--no-renames", "--name-only", "main").splitlines())


LINES = sorted(
    {
        line
        for patch in (*SPELLINGS.values(), *list(REFUSED.values())[:-1])
        for line in split_lines(patch)
    }
)


@pytest.mark.slow
@settings(max_examples=400)
@given(
    st.sampled_from(list(SPELLINGS.values())),
    st.lists(
        st.tuples(
            st.integers(0, 15), st.integers(0, 2), st.sampled_from(LINES) | st.text(max_size=5)
        ),
        max_size=5,
    ),
    st.booleans(),
)
def test_a_mangled_patch_is_applied_or_refused(tmp_path_factory, patch, changes, scratch):
    lines = split_lines(patch)
    for at, count, text in changes:
        lines[at : at + count] = [text]
    files = files_of(tmp_path_factory.getbasetemp() / "absent", {"src/app.py": APP})
    document = File("notes.md" if scratch else "a.py", APP + "".join(lines), 1)
    pastes = Pastes(document, files, lambda _: [], scratch=scratch, inside=True)
    edits = [e for paste in pastes.all() for one in paste.choices for e in pastes.apply(paste, one)]
    try:
        edits += read_patch(files, "".join(lines)).edits
    except Refusal as refusal:
        assert str(refusal)
    for edit in edits:
        bounds = [
            0,
            *(at for change in sorted(edit.changes) for at in change.span),
            len(edit.before),
        ]
        assert bounds == sorted(bounds)


def test_a_reply_past_the_limit_is_refused_unread(tmp_path):
    with pytest.raises(Refusal, match="the limit is 4,000,000"):
        read_reply(None, files_of(tmp_path, {}), BLOCK + " " * 4_000_000, None, infer=False)
