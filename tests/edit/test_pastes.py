"""Pasted edits and `pi.edit`, through the protocol."""

import pytest
from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException

pytestmark = pytest.mark.slow

APP = "def run():\n\tsetup()\n\treturn 1\n\ndef stop():\n\treturn 0\n"
AFTER = APP.replace("return 1", "return 2")
HUNK = "     setup()\n-    return 1\n+    return 2\n"
WARNING = lsp.DiagnosticSeverity.Warning


def block(old="    return 1\n", new="    return 2\n"):
    return f"<<<<<<< SEARCH\n{old}=======\n{new}>>>>>>> REPLACE\n"


def pasted(paste, line, text=APP):
    lines = text.splitlines(keepends=True)
    return "".join([*lines[: line - 1], paste, *lines[line - 1 :]])


async def shown(ed, path, text):
    ed.change(path, text) if ed.uri(path) in ed.buffers else ed.open(path, text)
    return [found for found in await ed.diagnostics(path) if found.code == "edit"]


async def choose(ed, path, diagnostic, title="Apply edit"):
    await ed.choose((await ed.actions(path, diagnostic.range.start.line + 1))[title])


async def test_a_pasted_block_lands_in_one_versioned_minimal_edit(repo, editor, profile):
    repo.write({"app.py": APP})
    ed = await editor(profile)
    [found] = await shown(ed, "app.py", block() + APP)
    assert found.message == "This edit will land at line 8."
    assert ed.marked("app.py", found.range) == block().rstrip()
    await choose(ed, "app.py", found)
    assert ed.text("app.py") == AFTER
    [change] = ed.applied[0].document_changes
    assert change.text_document.version == 1
    assert [edit.new_text for edit in change.edits] == ["", "2"]


PASTES = [
    block("setup()\nreturn 1\n", "setup()\nreturn 2\n"),
    f"app.py\n```python\n{block()}```\n",
    f"```\nsrc/app.py\n{block()}```\n",
    f"```py\n# src/app.py\n{block()}```\n",
    f"--- a/src/app.py\n+++ b/src/app.py\n@@ -2,2 +2,2 @@\n{HUNK}",
    f"```diff\n@@ ... @@\n{HUNK}```\n",
    f"@@ -9,9 +9,9 @@\n{HUNK}",
    f"```\n*** Begin Patch\n*** Update File: src/app.py\n@@\n{HUNK}*** End Patch\n```\n",
]


async def test_any_paste_anywhere_in_its_file_leaves_no_trace(repo, editor):
    repo.write({"src/app.py": APP})
    ed = await editor()
    for indent, ending in (("\t", "\n"), ("    ", "\r\n")):
        for paste in PASTES:
            for line in (1, 3, 4, 7):
                text = pasted(paste, line).replace("\t", indent).replace("\n", ending)
                [found] = await shown(ed, "src/app.py", text)
                await choose(ed, "src/app.py", found)
                expected = AFTER.replace("\t", indent).replace("\n", ending)
                assert ed.text("src/app.py") == expected, text


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
async def test_a_paste_made_before_the_buffer_was_reported_leaves_no_trace(repo, editor, ending):
    repo.write({"app.py": APP.replace("\n", ending)})
    ed = await editor()
    text = APP.replace("setup()", f"setup()app.py\n```py\n{block()}```")
    [found] = await shown(ed, "app.py", text.replace("\n", ending))
    await choose(ed, "app.py", found)
    assert ed.text("app.py") == AFTER.replace("\n", ending)


async def test_the_code_above_a_paste_is_not_taken_for_its_path(repo, editor):
    repo.write({"app.py": "", "other.py": "return 1\n"})
    ed = await editor()
    for line in ("self.run\n", "# app.py\n", "# see other.py\n", "pass\n"):
        [found] = await shown(ed, "app.py", APP + line + block())
        await choose(ed, "app.py", found)
        assert ed.text("app.py") == AFTER + line


async def test_apply_one_or_all(editor):
    ed = await editor()
    second = block("return 0\n", "return -1\n")
    first, _ = await shown(ed, "app.py", f"{APP}{block()}\n{second}")
    await choose(ed, "app.py", first)
    assert ed.text("app.py") == f"{AFTER}\n{second}"
    first, _ = await shown(ed, "app.py", f"{APP}```\n{block()}\n{second}```\n")
    await choose(ed, "app.py", first, "Apply all")
    assert ed.text("app.py") == AFTER.replace("0", "-1")


async def test_apply_all_gives_equal_blocks_their_places_in_order(editor):
    ed = await editor()
    blocks = block("x = 1\n", "x = 2\n") + block("x = 1\n", "x = 3\n")
    first, _ = await shown(ed, "app.py", f"x = 1\ny = 0\nx = 1\n{blocks}")
    await choose(ed, "app.py", first, "Apply all")
    assert ed.text("app.py") == "x = 2\ny = 0\nx = 3\n"


async def test_a_miss_says_why_and_offers_the_closest_place(editor):
    ed = await editor()
    good, bad = await shown(
        ed,
        "app.py",
        block() + block("def stop():\n  return 9\n", "def stop():\n  return 2\n") + APP,
    )
    assert bad.severity == WARNING
    assert "closest place is line 17, which differs at line 18" in bad.message
    assert "+\treturn 0" in bad.related_information[0].message
    assert "-\treturn 0\n+\treturn 2\n" in bad.related_information[1].message
    assert list(await ed.actions("app.py", good.range.start.line + 1)) == ["Apply edit"]
    await choose(ed, "app.py", bad, "Apply at the closest place")
    assert ed.text("app.py") == block() + APP.replace("return 0", "return 2")


async def test_an_ambiguous_block_offers_each_candidate(editor):
    ed = await editor()
    text = APP.replace("0", "1")
    [found] = await shown(ed, "app.py", block() + text)
    assert "lines 8, 11" in found.message
    assert list(await ed.actions("app.py", 1)) == ["Apply edit at line 8", "Apply edit at line 11"]
    await choose(ed, "app.py", found, "Apply edit at line 11")
    assert ed.text("app.py") == APP.replace("0", "2")


async def test_a_reply_edits_and_creates_the_files_that_it_names(repo, editor, profile):
    repo.write({"app.py": APP.replace("\n", "\r\n"), "kept.py": "x = 1\n"})
    ed = await editor(profile)
    reply = (
        f"Try this.\n\napp.py\n```py\n{block()}```\n\nlib/new.py\n```py\n{block('', 'y = 2')}```\n"
    )
    reply = reply.replace("y = 2", "y = 2\n")
    first, second = await shown(ed, "reply.md", reply)
    assert first.message == "This edit will land at line 3 of app.py."
    assert second.message == "This edit will create lib/new.py."
    await choose(ed, "reply.md", first, "Apply all")
    assert ed.text("app.py") == AFTER.replace("\n", "\r\n")
    assert ed.text("lib/new.py") == "y = 2\n"
    assert await shown(ed, "reply.md", ed.text("reply.md")) == []

    [found] = await shown(ed, "reply.md", "kept.py\n" + block("", "y = 2\n"))
    assert found.severity == WARNING
    assert await ed.actions("reply.md", 2) == {}


async def test_the_index_finds_the_one_file_that_matches(repo, editor):
    repo.write({"a/app.py": APP, "b.py": "def stop():\n    return 0\n", "c.py": "setup()\n"})
    ed = await editor()
    [found] = await shown(ed, "untitled:1", block("def stop():\n  return 0\n"))
    assert "matches 2: a/app.py, b.py" in found.message
    [found] = await shown(ed, "untitled:1", block("setup()\nreturn 1\n", "setup()\nreturn 2\n"))
    await choose(ed, "untitled:1", found)
    assert ed.text("a/app.py") == AFTER


async def test_a_markdown_file_can_be_the_target(editor):
    ed = await editor()
    [found] = await shown(ed, "a.md", "- one\n@@ -1 +1 @@\n-- one\n+- 1\n- two\n")
    await choose(ed, "a.md", found)
    assert ed.text("a.md") == "- 1\n- two\n"


async def test_what_is_no_paste_raises_no_warning(repo, editor):
    repo.write({"app.py": APP})
    ed = await editor()
    diff = f"--- a/app.py\n+++ b/app.py\n@@ -2,2 +2,2 @@\n{HUNK}"
    for path, text in {
        "merge.py": "<<<<<<< HEAD\na\n=======\nb\n>>>>>>> replace\n",
        "branch.py": "<<<<<<< search\na\n=======\nb\n>>>>>>> main\n",
        "stale.patch": diff.replace("setup", "absent"),
        "sample.py": f'SAMPLE = """\n{block()}"""\n',
        "counter.rb": "@@count = 0\n-1\n",
        "fix.diff": diff,
    }.items():
        assert await shown(ed, path, text) == [], path
    [found] = await shown(ed, "done.py", AFTER + block())
    assert (found.severity, "already applied" in found.message) == (
        lsp.DiagnosticSeverity.Hint,
        True,
    )
    await ed.choose((await ed.actions("fix.diff", 4))["Apply edit"])
    assert (ed.text("app.py"), ed.text("fix.diff")) == (AFTER, diff)


async def test_the_command_edits_the_buffer_and_reports_a_refusal(repo, editor):
    repo.write({"app.py": "saved\n"})
    ed = await editor()
    ed.open("app.py", APP)
    arguments = {"path": "app.py", "old": "    return 1", "new": "    return 2"}
    preview = await ed.run("pi.edit", arguments | {"dryRun": True})
    assert "+\treturn 2\n" in preview["files"][0]["diff"]
    ed.refusal = "the buffer is locked"
    with pytest.raises(JsonRpcException, match="the buffer is locked"):
        await ed.run("pi.edit", arguments)
    ed.refusal = None
    assert (await ed.run("pi.edit", arguments))["files"] == preview["files"]
    assert (ed.text("app.py"), repo.read("app.py"), len(ed.applied)) == (AFTER, "saved\n", 1)


async def test_a_paste_that_breaks_the_syntax_says_so(editor):
    ed = await editor()
    [found] = await shown(ed, "app.py", APP + block(new="    return (2\n"))
    assert (found.severity, "syntax error at app.py:3" in found.message) == (WARNING, True)
    await choose(ed, "app.py", found)
    assert ed.text("app.py") == APP.replace("return 1", "return (2")


async def test_apply_restores_the_text_from_before_the_paste(repo, editor):
    repo.write({"src/app.py": APP})
    ed = await editor()
    places = {
        "on a blank line": (APP.index("\n\n") + 1,) * 2,
        "after an indent": (APP.index("setup"),) * 2,
        "at a line's end": (APP.index("()\n\treturn 1") + 2,) * 2,
        "over a selection": (APP.index("\treturn 1"), APP.index("\n\ndef")),
    }
    with_prose = f"Change this:\n\napp.py\n```py\n{block()}```\n\nThat is all."
    for number, (start, end) in enumerate(places.values()):
        prose = [with_prose] if start == end else []
        for paste in (PASTES[1], PASTES[number + 2].rstrip(), PASTES[4].rstrip(), *prose):
            await shown(ed, "src/app.py", APP)
            [found] = await shown(ed, "src/app.py", APP[:start] + paste + APP[end:])
            await choose(ed, "src/app.py", found)
            assert ed.text("src/app.py") == AFTER, (start, paste)


async def test_a_paste_is_followed_through_typing_and_undo(editor):
    ed = await editor()
    await shown(ed, "app.py", APP)
    text = APP.replace("setup()", "setup()" + block("    return 7\n").rstrip())
    await shown(ed, "app.py", text)
    text = "# note\n" + text
    await shown(ed, "app.py", text)
    await shown(ed, "app.py", text.removeprefix("# note\n"))
    text = text.removeprefix("# note\n").replace("return 7", "return 1")
    for _ in ("apply", "undo and apply again"):
        [found] = await shown(ed, "app.py", text)
        await choose(ed, "app.py", found)
        assert ed.text("app.py") == AFTER


async def test_a_near_miss_says_what_it_infers(editor):
    ed = await editor()
    elided = block("def run():\n\t...\n\treturn 1\n", "def run():\n\t...\n\treturn 2\n")
    [found] = await shown(ed, "app.py", APP + elided)
    assert "+\treturn 2" in found.related_information[0].message
    title = "Apply edit: Fill in the lines that were left out, at line 3 of app.py"
    await choose(ed, "app.py", found, title)
    assert ed.text("app.py") == AFTER
