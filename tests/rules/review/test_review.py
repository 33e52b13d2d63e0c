import json

import pytest

from tests.rules.conftest import RULE
from tests.support.services import fails, says

pytestmark = pytest.mark.slow

PROSE = """\
---
paths: "*.py"
---
# Errors

Be brief. **Never** swallow an
exception silently.

- Use `pathlib` for paths
"""
CODE = """\
def load(name):
    try:
        return open(name)
    except OSError:
        pass
"""
SWALLOWED = {
    "rule": "style",
    "sentence": "Never swallow an exception silently.",
    "line": 4,
    "code": "except OSError:\n  pass",
    "message": "The error is lost.",
}


@pytest.fixture(autouse=True)
def files(repo):
    repo.write({RULE: PROSE, ".claude/rules/go.md": "---\npaths: '*.go'\n---\nWRAP", "a.py": CODE})


def finds(*claims):
    return says(json.dumps({"findings": claims}))


def test_only_findings_that_quote_truly_are_kept(cli, services):
    services.chat(
        finds(
            SWALLOWED | {"line": 99, "rule": "misnamed"},
            SWALLOWED,
            {"sentence": "use pathlib for paths.", "code": "3|         return open(name)"},
            SWALLOWED | {"sentence": "Always swallow an exception silently."},
            SWALLOWED | {"sentence": "exception"},
            SWALLOWED | {"sentence": "Errors"},
            SWALLOWED | {"sentence": 'paths: "*.py"'},
            SWALLOWED | {"sentence": ""},
            SWALLOWED | {"code": "except ValueError:"},
            SWALLOWED | {"code": " "},
            SWALLOWED | {"code": None},
            "prose",
        )
    )
    result = cli.json("rules", "review", "a.py", env=services.env(), code=1)
    assert [(it["line"], it["endLine"], it["rule"]) for it in result["findings"]] == [
        (3, 3, "style"),
        (4, 5, "style"),
    ]
    assert result["findings"][1]["message"].startswith("Model-made: The error is lost.")
    assert "dropped 9" in result["warnings"][0]
    assert result["usage"]["turns"] == 1
    assert "swallow" in services.chats[0].prompt
    assert "WRAP" not in services.received


def test_without_a_model_it_says_what_to_set(cli):
    outcome = cli("rules", "review", "a.py")
    assert outcome.code == 1
    assert "CHEAP_MODEL" in outcome.err


@pytest.mark.parametrize("reply", [fails(401), says("Looks fine!"), says('{"verdict": "fine"}')])
def test_a_failed_review_is_never_a_clean_one(cli, services, reply):
    services.chat(reply)
    outcome = cli("rules", "review", "a.py", env=services.env())
    assert outcome.code == 1
    assert "findings;" not in outcome.out


@pytest.mark.posix
def test_secrets_ignored_files_and_ungoverned_files_are_not_sent(cli, repo, services):
    token = "ghp_" + "a1B2" * 9
    repo.write(
        {
            RULE: "Name things well.",
            ".gitignore": "ignored.py\n",
            "ignored.py": "CANARY",
            ".env": "CANARY",
            "a.py": f"key = '{token}'\n",
        }
    )
    (repo.root / "link.py").symlink_to(".env")
    services.chat(finds())
    paths = ("a.py", "ignored.py", ".env", "link.py")
    result = cli.json("rules", "review", *paths, env=services.env())
    assert (result["checked"], len(result["warnings"]), len(services.chats)) == (1, 2, 1)
    assert "CANARY" not in services.received
    assert token not in services.received


def test_no_model_is_asked_where_no_rule_governs(cli, repo, services):
    repo.write({"a.txt": "text"})
    result = cli.json("rules", "review", "a.txt", env=services.env())
    assert (result["usage"], services.requests) == (None, [])
    assert "No rule" in result["warnings"][0]


def test_a_long_file_goes_in_parts_and_too_many_files_are_refused(cli, repo, services):
    repo.write({"a.py": "value = 12345678\n" * 3000 + CODE})
    services.chat(lambda request: finds(*[SWALLOWED] * ("OSError" in request.prompt)))
    result = cli.json("rules", "review", "a.py", env=services.env(), code=1)
    assert ([it["line"] for it in result["findings"]], len(services.chats)) == ([3004], 2)

    repo.write({f"many/{n}.py": CODE for n in range(51)})
    assert "50 files at most" in cli("rules", "review", "many", env=services.env()).err
    assert len(services.chats) == 2


def test_a_staged_review_sends_the_changed_definitions_alone(cli, repo, services):
    untouched = "def other():\n    return 'UNTOUCHED'\n"
    repo.write({"a.py": f"{untouched}\n{CODE.replace('pass', 'raise')}", "b.py": "UNTOUCHED\n"})
    repo.commit()
    repo.write({"a.py": f"{untouched}\n{CODE}"})
    repo.git("add", "a.py")
    repo.write({"a.py": "UNSTAGED\n"})
    old_line = {"sentence": "Use pathlib for paths", "code": "return open(name)"}
    services.chat(finds(SWALLOWED, old_line))
    result = cli.json("rules", "review", "--staged", env=services.env(), code=1)
    assert [(it["line"], it["endLine"]) for it in result["findings"]] == [(7, 8)]
    assert "4| def load(name):" in services.chats[0].prompt
    assert "UNTOUCHED" not in services.received
    assert "UNSTAGED" not in services.received


def test_a_review_needs_paths_or_changes(cli):
    assert "`paths` is missing" in cli("rules", "review").err


async def test_a_finding_shows_until_its_code_or_its_sentence_changes(editor, services):
    services.chat(finds(SWALLOWED))
    session = await editor(env=services.env(), rulesNotice="off")
    unsaved = CODE + "\n" + CODE.replace("load", "again")
    session.open("a.py", unsaved)
    assert await session.diagnostics("a.py") == []
    assert services.requests == []

    await session.choose((await session.actions("a.py", 1))["Review this file against its rules"])
    [found] = await session.diagnostics("a.py", bool)
    assert (found.range.start.line, found.code) == (3, "style")
    assert found.related_information[0].location.range.start.line == 5

    session.change("a.py", "import os\n" + unsaved)
    [moved] = await session.diagnostics("a.py")
    assert moved.range.start.line == 4
    session.change("a.py", unsaved.replace("pass", "raise", 1))
    assert await session.diagnostics("a.py") == []

    session.change("a.py", unsaved)
    await session.diagnostics("a.py", bool)
    session.open(RULE, PROSE.replace("swallow", "log"))
    await session.diagnostics("a.py", lambda diagnostics: not diagnostics)
    assert len(services.requests) == 1
