import pytest
from lsprotocol.types import DiagnosticSeverity

from tests.rules.conftest import RULE
from tests.support.editor import path_of

pytestmark = pytest.mark.slow

STYLE = """\
---
paths: "*.py"
checks:
  - forbid: '\\bprint\\('
    message: Use the logger
    replace: log(
---
Log, never print.
"""


@pytest.fixture(autouse=True)
def files(repo):
    repo.write({RULE: STYLE, ".claude/rules/global.md": "Be kind.", "a.py": "x = 1\n"})


def saying(*messages):
    return lambda diagnostics: [it.message for it in diagnostics] == list(messages)


async def test_one_quiet_notice_names_and_opens_the_scoped_rules(editor, repo, profile):
    repo.write(
        {
            ".cursor/rules/typed.mdc": "---\nglobs: *.py\n---\nAnnotate.",
            ".cursor/rules/all.mdc": "---\nglobs: **/*\n---\nBe brief.",
            "AGENTS.md": "Test first.",
        }
    )
    session = await editor(profile)
    session.open("a.py")
    session.open("notes.txt", "print(1)\n")
    [notice] = await session.diagnostics("a.py", saying("Rules: style, typed"))
    assert notice.severity == DiagnosticSeverity.Hint
    assert [path_of(link.location.uri).name for link in notice.related_information] == [
        "style.md",
        "typed.mdc",
    ]
    assert await session.diagnostics("notes.txt") == []

    await session.choose((await session.actions("a.py", 1))["Open rule style"])
    assert path_of(session.client.shown_documents[-1].uri) == repo.root / RULE


@pytest.mark.parametrize(
    ("option", "severities"), [("off", []), ("information", [DiagnosticSeverity.Information])]
)
async def test_the_notice_follows_its_option(editor, option, severities):
    session = await editor(rulesNotice=option)
    session.open("a.py", "\nprint(1)\n")
    *notices, finding = await session.diagnostics("a.py")
    assert [notice.severity for notice in notices] == severities
    assert finding.message == "Use the logger"


async def test_findings_follow_typing_have_fixes_and_clear_on_closing(editor, profile):
    session = await editor(profile, rulesNotice="off")
    session.open("a.py")
    session.change("a.py", "s = '😀 print('; print(s)\r\nif s:\r\n    print(2)\r\n")
    found = await session.diagnostics("a.py", saying("Use the logger", "Use the logger"))
    assert [(session.marked("a.py", it.range), it.code) for it in found] == [
        ("print(", "style")
    ] * 2
    assert found[0].related_information[0].location.range.start.line == 3

    await session.choose((await session.actions("a.py", 3))["Silence style on this line"])
    await session.diagnostics("a.py", saying("Use the logger"))
    await session.choose((await session.actions("a.py", 1))["Replace with `log(` (style)"])
    assert await session.diagnostics("a.py") == []
    assert session.text("a.py") == (
        "s = '😀 print('; log(s)\r\nif s:\r\n    # pi-lsp: ignore style\r\n    print(2)\r\n"
    )

    session.change("a.py", "print(3)")
    await session.diagnostics("a.py", saying("Use the logger"))
    session.close("a.py")
    assert await session.diagnostics("a.py") == []


@pytest.mark.parametrize("place", ["tracked", "ignored", "nested", "home"])
async def test_rules_reload_from_disk_and_from_unsaved_buffers(editor, repo, home, place):
    repo.write({".gitignore": ".claude/\n" * (place == "ignored"), "web/a.txt": "old new\n"})
    base = {"home": home, "nested": repo.root / "web"}.get(place, repo.root)
    location = base / ".claude/rules/deep/words.md"
    rule = "---\nchecks:\n- {{forbid: {0}, message: {0}}}\n---\n".format
    session = await editor(rulesNotice="off")
    session.open("web/a.txt")
    assert await session.diagnostics("web/a.txt") == []

    location.parent.mkdir(parents=True)
    location.write_text(rule("old"))
    await session.diagnostics("web/a.txt", saying("old"))
    session.open(location, rule("new"))
    await session.diagnostics("web/a.txt", saying("new"))
    session.close(location)
    await session.diagnostics("web/a.txt", saying("old"))
    location.unlink()
    await session.diagnostics("web/a.txt", saying())
    session.open(location, rule("new"))
    await session.diagnostics("web/a.txt", saying("new"))


async def test_a_rule_file_is_diagnosed_and_mended(editor, repo):
    session = await editor()
    session.open(RULE, "---\nglobs: *.c\n---\n")
    assert len(await session.diagnostics(RULE)) == 3
    await session.choose((await session.actions(RULE, 2))["Rename `globs` to `paths`"])
    await session.choose((await session.actions(RULE, 2))["Rewrite the frontmatter as valid YAML"])
    assert session.text(RULE) == "---\npaths: ['*.c']\n---\n"
    await session.diagnostics(RULE, saying("`*.c` matches no file."))
    repo.write({"lib/b.c": ""})
    await session.diagnostics(RULE, saying())


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("deep.md", ">" * 1000 + " bad\n"),
        ("deep.yml", "".join(" " * n + "a:\n" for n in range(300)) + "bad: 1\n"),
        ("deep.py", "".join(" " * n + "if a:\n" for n in range(600)) + " " * 600 + "bad('a')\n"),
        ("slow.py", "if a:\n    bad\n" + "    # a\n" * 20_000),
        ("large.py", "bad\n" + "#" * 1_100_000),
    ],
    ids=lambda value: value[:8],
)
async def test_a_buffer_that_defeats_its_grammar_costs_only_its_parse(editor, repo, path, text):
    repo.write({RULE: "---\nchecks:\n- {forbid: bad, message: Bad}\n---\n"})
    session = await editor()
    session.open(path, text)
    messages = [it.message for it in await session.diagnostics(path)]
    assert "Bad" in messages
    assert any("counts as code" in message for message in messages)
    session.open("a.py", "bad  # bad\n")
    await session.diagnostics("a.py", saying("Bad"))


async def test_a_stale_path_is_marked_and_follows_its_file(editor, repo):
    repo.write({"AGENTS.md": "Start at `old/rack.py`.\n", "new/rack.py": ""})
    session = await editor()
    session.open("AGENTS.md")
    [stale] = await session.diagnostics("AGENTS.md")
    assert session.marked("AGENTS.md", stale.range) == "old/rack.py"
    await session.choose((await session.actions("AGENTS.md", 1))["Change to `new/rack.py`"])
    assert session.text("AGENTS.md") == "Start at `new/rack.py`.\n"
    await session.diagnostics("AGENTS.md", saying())
