"""Which locations count as citations, and which of them hold."""

import pytest
from hypothesis import given, strategies as st

from pi_lsp.explore.answer.citations import UNVERIFIED, Evidence, check_citations
from tests.support.services import call, calls, fails, says

SEEN = {"src/a.py": {1, 2, 3}, "app/(shop)/my page.tsx": {7}, "Makefile": {1}, "src/b.py": {1}}
EVIDENCE = Evidence("/repo", {*SEEN, "src/unread.py", "b.py", "a.py.bak"}, SEEN)


@pytest.mark.parametrize(
    ("answer", "marked", "cited"),
    [
        ("In src/a.py:2.", None, [("src/a.py", 2, True)]),
        ("`src/a.py:1-3`, **Makefile:1**", None, [("src/a.py", 1, True), ("Makefile", 1, True)]),
        ("src/a.py:2 and src/a.py:2", None, [("src/a.py", 2, True)]),
        ("`see src/a.py:2`", None, [("src/a.py", 2, True)]),
        ("In src/a.py:4.", "In src/a.py:4!.", [("src/a.py", 4, False)]),
        ("src/a.py:0", "src/a.py:0!", [("src/a.py", 0, False)]),
        ("`src/a.py:2-999999999` x", "`src/a.py:2-999999999`! x", [("src/a.py", 2, False)]),
        ("src/a.py:3-1", "src/a.py:3-1!", [("src/a.py", 3, False)]),
        ("src/unread.py:1:5 x", "src/unread.py:1:5! x", [("src/unread.py", 1, False)]),
        ("(made/up.rs:9)", "(made/up.rs:9!)", [("made/up.rs", 9, False)]),
        ("other/src/a.py:1", "other/src/a.py:1!", [("other/src/a.py", 1, False)]),
        ("../a.py:1", "../a.py:1!", [("../a.py", 1, False)]),
        ("/etc/hosts:1", "/etc/hosts:1!", [("/etc/hosts", 1, False)]),
        (".env:1", ".env:1!", [(".env", 1, False)]),
        ("b.py:1", "b.py:1!", [("b.py", 1, False)]),
        ("a.py:1", "src/a.py:1", [("src/a.py", 1, True)]),
        ("./src/a.py:1 /repo/src/a.py:1", "src/a.py:1 src/a.py:1", [("src/a.py", 1, True)]),
        ("`src/a.py` (lines 2-9)", "`src/a.py:2-9`!", [("src/a.py", 2, False)]),
        ("src/a.py#L2-L3", "src/a.py:2-3", [("src/a.py", 2, True)]),
        ("From https://example.com/blob/main/a.py#L2.", None, []),
        (
            "In app/(shop)/my page.tsx:7.",
            "In `app/(shop)/my page.tsx:7`.",
            [("app/(shop)/my page.tsx", 7, True)],
        ),
        (
            "```\n# no.py:1\nx[self.n:2]\n```",
            "```\n# no.py:1!\nx[self.n:2]\n```",
            [("no.py", 1, False)],
        ),
        ("At 12:30, localhost:80, 10.0.0.1:80, example.com:443, http://a.b:1, `{a:1}`", None, []),
    ],
)
def test_citations(answer, marked, cited):
    text, citations = check_citations(answer, EVIDENCE)
    assert text.replace(UNVERIFIED, "!") == (marked or answer)
    assert [(it.path, it.line, it.verified) for it in citations] == cited


@given(st.lists(st.sampled_from([*SEEN, *"`:-/ \n(1.", "a.py", ":1", ":9", "```"])).map("".join))
def test_only_what_was_seen_is_ever_verified(answer):
    text, citations = check_citations(answer, EVIDENCE)
    assert all(it.line in SEEN[it.path] for it in citations if it.verified)
    assert (UNVERIFIED in text) == any(not it.verified for it in citations)


@pytest.mark.slow
async def test_only_lines_whose_text_was_shown_are_verified(ask, project):
    project.write({"a.txt": "one\ntwo\n", "b.txt": "three\nfour\n", "c.txt": "five\n"})
    result = await ask(
        calls(
            call("read", path="a.txt", offset=2, limit=1),
            call("grep", pattern="three"),
            call("search", query="five"),
        ),
        says("a.txt:2 b.txt:1 a.txt:1 b.txt:2 c.txt:1"),
    )
    assert [it["verified"] for it in result["citations"]] == [True, True, False, False, False]
    assert result["answer"].count(UNVERIFIED) == 3
    assert result["warnings"][0].startswith("3 of 5 citations")


@pytest.mark.slow
async def test_lines_that_never_fitted_the_context_were_not_read(ask, project):
    project.write({"old.txt": "old text\n" * 400, "new.txt": "new text\n" * 500})
    result = await ask(
        calls(call("read", path="old.txt")),
        calls(call("read", path="new.txt")),
        fails(400, type="exceed_context_size_error"),
        says("old.txt:400 new.txt:1 new.txt:500"),
    )
    assert [it["verified"] for it in result["citations"]] == [True, True, False]


@pytest.mark.slow
async def test_files_are_read_first_around_the_lines_asked_about(ask, project, services):
    project.write({"long.py": "".join(f"value_{n} = 0\n" for n in range(1, 900))})
    result = await ask(
        says("long.py:700 long.py:1 src/client.py:4"),
        query="Explain long.py:700-701",
        files=["long.py", "src/client.py"],
    )
    assert "700\tvalue_700 = 0" in services.chats[0].prompt
    assert [it["verified"] for it in result["citations"]] == [True, False, True]
