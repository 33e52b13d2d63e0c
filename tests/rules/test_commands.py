import json
from random import Random

import pytest

LOGGING = """\
---
paths: src/**/*.py
checks:
  - forbid: '\\bprint\\('
    message: Use the logger
  - max-lines: 2
    severity: hint
---
Log, never print.
"""


@pytest.fixture(autouse=True)
def files(repo):
    repo.write(
        {
            ".claude/rules/logging.md": LOGGING,
            ".claude/rules/kind.md": "Be kind.",
            "src/bad.py": "# print(\nx = '😀'; print(x)\n",
            "src/long.py": "a\nb\nc\n",
            "src/binary.py": b"print(\0",
            "tools/free.py": "print(1)\n",
        }
    )


def places(result):
    return [(found["path"], found["line"], found["rule"]) for found in result["findings"]]


@pytest.mark.slow
def test_list_names_the_glob_that_matched_a_file_that_need_not_exist(cli):
    result = cli.json("rules", "list", "src/new.py")
    assert [(it["name"], it["file"], it["text"], it["glob"]) for it in result["rules"]] == [
        ("kind", ".claude/rules/kind.md", "Be kind.", None),
        ("logging", ".claude/rules/logging.md", "Log, never print.", "src/**/*.py"),
    ]
    assert "logging" not in cli("rules", "list", "tools/free.py").out


def test_list_says_why_a_rule_does_not_apply(cli, repo):
    repo.write(
        {
            ".claude/rules/not-tools.md": "---\npaths: ['*.py', '!tools/**']\n---\n",
            ".claude/rules/broken.md": "---\npaths = tools/**\n---\n",
            ".claude/rules/wide.md": "Saved by Notepad.".encode("utf-16"),
        }
    )
    result = cli.json("rules", "list", "tools/free.py", "--all")
    assert {other["name"]: other["why"] for other in result["others"]} == {
        "broken": "has no usable glob, so it governs nothing",
        "logging": "governs only `src/**/*.py`",
        "not-tools": "`!tools/**` excludes it",
    }
    assert "Save it as UTF-8" in result["warnings"][0]
    assert result["warnings"][1].startswith(".claude/rules/broken.md:2: ")


@pytest.mark.slow
def test_list_without_a_path_has_nested_rules_too(cli, repo):
    repo.write({"tools/.claude/rules/tools.md": "Keep them small."})
    assert [it["name"] for it in cli.json("rules", "list")["rules"]] == ["kind", "logging", "tools"]


def test_check_covers_the_repository(cli):
    result = cli.json("rules", "check", code=1)
    assert result["findings"][0] == {
        "path": "src/bad.py",
        "line": 2,
        "column": 10,
        "endLine": 2,
        "endColumn": 16,
        "rule": "logging",
        "severity": "warning",
        "message": "Use the logger",
    }
    assert places(result)[1:] == [("src/long.py", 3, "logging")]
    assert (result["checked"], result["warnings"]) == (2, [])


@pytest.mark.slow
def test_check_takes_paths_and_passes_on_mere_hints(cli, repo):
    assert places(cli.json("rules", "check", "src/long.py", "tools")) == [
        ("src/long.py", 3, "logging")
    ]
    failed = cli("rules", "check", "bad.py", cwd=repo.root / "src")
    assert failed.code == 1
    assert "- bad.py:2: warning: Use the logger [logging]" in failed.out


@pytest.mark.slow
@pytest.mark.parametrize(("path", "says"), [("gone.py", "does not exist"), ("..", "outside")])
def test_check_refuses_a_path_that_it_cannot_check(cli, path, says):
    outcome = cli("rules", "check", path)
    assert outcome.code == 1
    assert says in outcome.err


@pytest.mark.slow
def test_a_check_that_cannot_run_fails_the_repository_but_lesser_faults_only_warn(cli, repo):
    repo.write(
        {"src/bad.py": "", "src/long.py": "", ".claude/rules/a.md": "---\nglobs: src/**\n---"}
    )
    assert ".claude/rules/a.md:2: Claude Code" in cli.json("rules", "check")["warnings"][0]
    named = cli.json("rules", "check", ".claude/rules/a.md", code=1)
    assert places(named) == [(".claude/rules/a.md", 2, "a")]

    repo.write({".claude/rules/a.md": "---\nchecks:\n- forbid: (\n---"})
    assert places(cli.json("rules", "check", code=1)) == [(".claude/rules/a.md", 3, "a")]
    assert "regex is invalid" in cli.json("rules", "check", "tools")["warnings"][0]


@pytest.mark.slow
def test_github_annotations_keep_names_and_messages_as_text(cli, repo):
    repo.write(
        {
            ".claude/rules/a,b.md": '---\npaths: "*.txt"\nchecks:\n- forbid: xy\n'
            '  message: "100%\\n::error::no"\n  severity: error\n---',
            "a,b:c\n::stop.txt": " xy",
        }
    )
    outcome = cli("rules", "check", "--format", "github")
    assert outcome.code == 1
    assert outcome.out.splitlines() == [
        "::error file=a%2Cb%3Ac%0A%3A%3Astop.txt,line=1,endLine=1,col=2,endColumn=3,title=a%2Cb"
        "::100%25 ::error::no",
        "::warning file=src/bad.py,line=2,endLine=2,col=10,endColumn=15,title=logging"
        "::Use the logger",
        "::notice file=src/long.py,line=3,endLine=3,col=1,endColumn=1,title=logging"
        "::The file has more than 2 lines",
        "3 findings; 3 files checked.",
    ]


@pytest.mark.slow
def test_sarif_has_each_finding_and_each_warning(cli, repo):
    repo.write({"src/a b#.py": "print(1)\n", "src/bad.py": "", ".cursor/rules/stray.md": "Text."})
    outcome = cli("rules", "check", "--format", "sarif")
    log = json.loads(outcome.out)
    [run] = log["runs"]
    assert (outcome.code, log["version"]) == (1, "2.1.0")
    assert run["tool"]["driver"]["rules"] == [{"id": "logging"}]
    assert [result["level"] for result in run["results"]] == ["warning", "note"]
    assert run["results"][0]["message"] == {"text": "Use the logger"}
    assert run["results"][0]["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "src/a%20b%23.py", "uriBaseId": "%SRCROOT%"},
        "region": {"startLine": 1, "startColumn": 1, "endLine": 1, "endColumn": 7},
    }
    [notification] = run["invocations"][0]["toolExecutionNotifications"]
    assert "stray.md" in notification["message"]["text"]


@pytest.mark.slow
def test_list_says_when_a_rule_is_on_request_or_manual(cli, repo):
    repo.write(
        {
            ".cursor/rules/ledger.mdc": "---\ndescription: For the ledger\nglobs:\n---\nPence.",
            ".cursor/rules/release.mdc": "---\ndescription:\nalwaysApply: false\n---\nTag it.",
        }
    )
    why = {it["name"]: it["why"] for it in cli.json("rules", "list", "a", "--all")["others"]}
    assert why["ledger"] == "is on request: Cursor attaches it when its description fits"
    assert why["release"].startswith("is manual")


@pytest.mark.slow
def test_past_the_rule_limit_comes_a_refusal(cli, repo):
    repo.write({f".claude/rules/many/{n}.md": "Text." for n in range(998)})
    assert len(cli.json("rules", "list", "src/a.py")["rules"]) == 1000
    repo.write({".cursor/rules/one-more.mdc": "Text."})
    outcome = cli("rules", "check")
    assert outcome.code == 1
    assert "more than 1,000 rules" in outcome.err


@pytest.mark.slow
def test_a_crawling_regex_costs_only_its_own_check(cli, repo):
    crawling = "a[ab]{999}[ab]{999}[ab]{999}[ab]{999}[cd]"
    checks = [{"forbid": crawling}, {"forbid": "end", "message": "Found"}]
    noise = "".join(Random(0).choices("ab", k=300_000))
    repo.write(
        {
            ".claude/rules/slow.md": f"---\npaths: '*.txt'\nchecks: {json.dumps(checks)}\n---",
            "one.txt": f"{noise}\nend",
            "two.txt": f"{noise}\nend",
        }
    )
    messages = [
        it["message"] for it in cli.json("rules", "check", "one.txt", "two.txt", code=1)["findings"]
    ]
    assert ["slow is too slow" in message for message in messages] == [True, False] * 2
    assert messages[1::2] == ["Found", "Found"]
