import json

import pytest
import yaml

from pi_lsp.errors import Refusal
from pi_lsp.rules.review import drafts
from tests.rules.conftest import RULE
from tests.support.services import says

PROSE = "Never call print in the library. Keep files under 300 lines. Prefer small modules.\n"
PRINT = {
    "sentence": "Never call print in the library.",
    "kind": "forbid",
    "value": r"\bprint\(",
    "paths": ["src/**/*.py"],
    "zone": "code",
    "message": "Don't print",
    "file": "src/x.py",
    "bad": "print(1)",
    "good": "blueprint(1)  # print(",
}
SHORT = PRINT | {
    "sentence": "Keep files under 300 lines.",
    "kind": "max-lines",
    "value": 300,
    "message": "Split it",
    "bad": "301",
    "good": "300",
}
DRAFT = drafts.RuleDraft(
    "- forbid: 'new'\n  message: 'No'", PRINT["sentence"], "forbid", "new", "No"
)


@pytest.fixture(autouse=True)
def files(repo):
    repo.write({"AGENTS.md": PROSE, "src/a.py": "x = 1\nprint(x)\nprint(2)\n", "b.py": "print(3)"})


def proposes(*checks):
    return says(json.dumps({"checks": checks}))


@pytest.mark.slow
def test_only_proven_checks_are_shown_and_only_accepted_ones_written(cli, repo, services):
    disproven = {
        "no sentence": {"sentence": "Never call eval."},
        "does not compile": {"value": "(?<!blue)print"},
        "misses its own bad": {"value": "eval"},
        "reports its own good": {"value": "print"},
        "match no file": {"paths": ["*.go"]},
        "does not say 20": SHORT | {"value": 20},
        "its kind": {"kind": "forbid: a\npaths"},
        "no good example": {"good": None},
    }
    services.chat(proposes(PRINT, PRINT, SHORT, *(PRINT | it for it in disproven.values())))
    result = cli.json("rules", "draft", "AGENTS.md", env=services.env())
    assert result["checks"][0] == {
        "yaml": "- forbid: '\\bprint\\('\n  paths: ['src/**/*.py']\n  message: 'Don''t print'",
        "sentence": PRINT["sentence"],
        "hits": 2,
        "samples": [
            {"path": "src/a.py", "line": 2, "code": "print(x)"},
            {"path": "src/a.py", "line": 3, "code": "print(2)"},
        ],
    }
    assert [check["hits"] for check in result["checks"]] == [2, 0]
    assert all(it in warning for it, warning in zip(disproven, result["warnings"], strict=True))
    assert "misses its own bad example" in services.chats[1].prompt
    assert not (repo.root / ".claude").exists()

    assert "These are: 1, 2" in cli("rules", "accept", "AGENTS.md", "--only", "3").err
    cli.json("plan", "start")
    assert "Plan mode" in cli("rules", "accept", "AGENTS.md").err
    cli.json("plan", "stop")
    assert cli.json("rules", "accept", "AGENTS.md", "--only", "1")["added"] == 1
    assert cli.json("rules", "accept", "AGENTS.md")["added"] == 1
    written = yaml.safe_load(repo.read(".claude/rules/agents-checks.md").split("---")[1])
    assert [check["message"] for check in written["checks"]] == ["Don't print", "Split it"]
    assert repo.read("AGENTS.md") == PROSE
    assert len(cli.json("rules", "check", code=1)["findings"]) == 2
    assert len(services.chats) == 2


@pytest.mark.slow
def test_an_unknown_or_ignored_rule_is_refused_before_any_request(cli, repo, services):
    repo.write({"CLAUDE.local.md": PROSE, ".gitignore": "*.local.md\n"})
    assert "The rules are AGENTS.md" in cli("rules", "draft", "agent", env=services.env()).err
    assert "git ignores" in cli("rules", "draft", "CLAUDE.local.md", env=services.env()).err
    assert services.requests == []


@pytest.mark.slow
async def test_an_editor_drafts_and_accepts_by_code_actions(editor, repo, home, services):
    repo.write({RULE: PROSE})
    services.chat(proposes(PRINT, SHORT))
    session = await editor(env=services.env(), rulesNotice="off")
    session.open(RULE)
    session.open("src/a.py")
    await session.choose((await session.actions(RULE, 1))["Draft checks for this rule"])
    [report] = home.rglob("*rules-draft*.md")
    session.open(report)
    assert "Accept all 2 drafted checks" in await session.actions(report, 1)
    assert session.text(RULE) == PROSE

    await session.choose((await session.actions(RULE, 1))["Accept drafted check 1: Don't print"])
    assert session.text(RULE).startswith("---\nchecks:\n  - forbid:")
    await session.diagnostics("src/a.py", lambda diagnostics: len(diagnostics) == 2)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("frontmatter", "checks"),
    [
        ("", []),
        ("---\n---\n", []),
        ("---\npaths:\n- src/**\n---\n", []),
        ("---\nchecks:\npaths: [src/**]\n---\n", []),
        ("---\nchecks: []\n---\n", []),
        ("---\nchecks: [{forbid: old}]\n---\n", ["old"]),
        ("---\nchecks:\n- forbid: old\n---\n", ["old"]),
        ("---\nchecks:\n    - forbid: old  # why\n\n# Scope\npaths: [src/**]\n---\n", ["old"]),
    ],
)
def test_accepting_adds_to_any_frontmatter(rules, frontmatter, checks, newline):
    rules.repo.write({RULE: (frontmatter + PROSE).replace("\n", newline)})
    rule_set = rules.rule_set
    after = drafts.accepting(rule_set.snapshot, rule_set.named("style"), [DRAFT]).after
    assert [it["forbid"] for it in yaml.safe_load(after.split("---")[1])["checks"]] == [
        *checks,
        "new",
    ]
    assert after.endswith(PROSE.replace("\n", newline))
    assert after.count("\n") == after.count(newline)


def test_an_edit_that_would_change_the_rules_scope_is_refused(rules):
    rules.repo.write({RULE: f"paths: 'src/**'\n\n{PROSE}"})
    rule_set = rules.rule_set
    with pytest.raises(Refusal, match="nothing was changed"):
        drafts.accepting(rule_set.snapshot, rule_set.named("style"), [DRAFT])


@pytest.mark.parametrize(
    ("file", "frontmatter", "destination"),
    [
        ("src/AGENTS.md", "", "src/.claude/rules/agents-checks.md"),
        (".cursorrules", "", ".claude/rules/cursorrules-checks.md"),
        (".cursor/rules/a.mdc", "---\ndescription: Logs\n---\n", ".claude/rules/a-checks.md"),
        (".cursor/rules/a.mdc", "---\nglobs: *.py\n---\n", ".cursor/rules/a.mdc"),
    ],
)
def test_accepted_checks_go_where_they_will_run(rules, file, frontmatter, destination):
    rules.repo.write({file: frontmatter + PROSE})
    rule_set = rules.rule_set
    edit = drafts.accepting(rule_set.snapshot, rule_set.named(file), [DRAFT])
    rules.repo.write({edit.path: edit.after})
    assert edit.path == destination
    assert rules.marked("src/a.py", "new") == ["new"]
