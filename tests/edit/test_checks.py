"""What an edit is held to once its text is known: syntax, rule checks and secrets."""

import pytest

from pi_lsp.app import Project
from pi_lsp.edit import Pair
from pi_lsp.edit.checks import check_patch, check_syntax
from pi_lsp.edit.matching import Patch, match_pairs
from pi_lsp.errors import Refusal
from pi_lsp.text import File, FileEdit
from pi_lsp.workspace import Buffers
from tests.support.mcp import agent


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("checks"), Buffers())
    yield project
    project.close()


def warnings_of(project, path, text, old, new):
    patch = match_pairs(File(path, text), [Pair(old, new)])
    return check_syntax(project, patch.edits, patch.as_given)


BREAKS = {
    "a.py": ("def f():\n    a = 1\n    return a\n", "a = 1", "a = g(1", 2),
    "indent.py": ("def f():\n    a = 1\n", "    a = 1\n", "    a = 1\n      b = 2\n", 3),
    "dedented.py": ("def f():\n    a = 1\n    b = 2\n", "a = 1\nb = 2\n", "a = 1\nb = = 2\n", 3),
    "newer.py": ("type A = int\ntype B[T] = T\nx = 1\n", "x = 1", "x = (1 2", 3),
    "a.go": ("package a\n\nfunc f() {\n\tg(1)\n}\n", "g(1)", "g(1 +)", 4),
    "a.ts": ("const a = 1;\nconst b = [2];\n", "[2]", "[2", 2),
    "a.json": ('{\n  "a": 1,\n  "b": 2\n}\n', '"a": 1,', '"a": 1', 2),
    "a.yaml": ("a: 1\nb: 2\n", "b: 2", "b: [2", 2),
    "block.yaml": ("a:\n  b: |\n    text\n", "  b: |\n", "  c:\n      b: |\n", 4),
}


@pytest.mark.parametrize("path", BREAKS)
def test_the_request_s_own_fault_is_written_with_a_warning(project, path):
    text, old, new, line = BREAKS[path]
    [warning] = warnings_of(project, path, text, old, new)
    assert f"syntax error at {path}:{line} " in warning


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.py", "x = 1\n"),
        ("a.py", "def f(:\n    pass\n\n\nx = 1\n"),
        ("a.c", "FOO(int a,,) bar }\nint x = 1;\n"),
        ("a.md", "x = 1 (\n"),
    ],
)
def test_a_sound_edit_or_an_earlier_fault_raises_no_warning(project, path, text):
    assert warnings_of(project, path, text, "x = 1", "x = 2") == []


@pytest.mark.parametrize(
    ("path", "before", "after", "given"),
    [
        ("a.py", "a = 1\n", "a = 1\n  b = 2\n", "a = 1\nb = 2\n"),
        ("a.yaml", "a: 1\n", "a: 1\n  b: 2\n", "a: 1\nb: 2\n"),
    ],
)
def test_a_fault_that_re_indenting_made_is_refused(project, path, before, after, given):
    edits = [FileEdit.rewrite(File(path, before), after)]
    with pytest.raises(Refusal, match="Re-indenting the new text would leave a syntax error"):
        check_syntax(project, edits, {path: given})
    with pytest.raises(Refusal, match="inferred edit would leave a syntax error"):
        check_syntax(project, edits, inferred=True)


def test_a_macro_that_the_grammar_cannot_read_stops_no_inference(project):
    before = File("a.c", "int f(void) {\n  return 0;\n}\n")
    macro, broken = (
        [FileEdit.rewrite(before, before.text.replace("return", f"{line}\n  return"))]
        for line in ("FOR_EACH(struct a*, b) g();", "FOR_EACH(a) {")
    )
    assert "unless that is a macro" in check_syntax(project, macro, inferred=True)[0]
    with pytest.raises(Refusal, match="would leave a syntax error"):
        check_syntax(project, broken, inferred=True)


def test_both_branches_of_an_ifdef_may_open_one_block(project):
    before = File("a.c", "void f(void) {\n  if (a) {\n    g();\n  }\n}\n")
    branches = "#ifdef B\n  if (b) {\n#else\n  if (a) {\n#endif\n"
    edit = FileEdit.rewrite(before, before.text.replace("  if (a) {\n", branches))
    assert "unless that is a macro" in check_syntax(project, [edit], inferred=True)[0]


def test_an_inference_writes_no_placeholder_over_code(project):
    before = File("a.py", "def f():\n    a()\n    b()\n")
    edit = FileEdit.rewrite(before, "def f():\n    pass  # keep the existing body\n")
    with pytest.raises(Refusal, match="would be deleted"):
        check_patch(project, project.workspace.snapshot(), Patch([edit], [], {}, ["Replace `f`"]))


def test_a_file_that_crashes_the_parser_is_still_edited(project):
    deep = "".join(f"{' ' * n}k:\n" for n in range(300))
    template = File("a.yaml", f"{deep}@a\n")  # only the grammar is asked about such a file
    [warning] = check_syntax(project, [FileEdit.rewrite(template, f"{deep}@b\n")])
    assert "a.yaml" in warning


RULE = "---\nchecks:\n  - forbid: 'print\\('\n    message: Use the logger\n---\n"


def test_only_a_newly_broken_rule_check_is_named(repo):
    repo.write({".claude/rules/logging.md": RULE, "a.py": "print(0)\nx = 1\n"})
    project = Project(repo.root, Buffers())
    snapshot = project.workspace.snapshot()
    edit = FileEdit.rewrite(snapshot.read("a.py"), "y = 0\nprint(0)\nprint(1)\n")
    try:
        [warning] = check_patch(project, snapshot, Patch([edit], []))
    finally:
        project.close()
    assert warning.startswith("a.py:3 breaks the rule") and "Use the logger" in warning


@pytest.mark.slow
async def test_a_model_sees_no_line_of_a_key_and_writes_no_mask(repo):
    material = [f"{letter}Qk7" * 16 for letter in "abcdefgh"] + ["zzQk7w=="]
    key = "\n".join(["-----BEGIN RSA PRIVATE KEY-----", *material, "-----END RSA PRIVATE KEY-----"])
    text = f'KEY = """{key}"""\nsize = 1\n'
    repo.write({"a.py": text})
    async with agent(repo) as client:
        masked, missed, landed = [
            await client.call_tool("edit", {"path": "a.py", "old": old, "new": new})
            for old, new in (
                ("size = 1", 'size = "[masked secret]"'),
                ("size = 3", "size = 2"),
                ("size = 1", "size = 2"),
            )
        ]
    assert masked.is_error and "must stay" in masked.content[0].text
    assert "+size = 1" in missed.content[0].text and "+size = 2" in landed.content[0].text
    assert "Qk7" not in f"{missed} {landed}"
    assert repo.read("a.py") == text.replace("size = 1", "size = 2")
