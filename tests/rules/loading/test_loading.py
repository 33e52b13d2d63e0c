"""`cases/rules.jsonl` holds model-made rule files, each with what its author plainly meant."""

import json
import os
from pathlib import Path

import pytest
from hypothesis import given, settings, strategies as st

from pi_lsp.globs import Subject
from pi_lsp.rules.loading.formats import CLAUDE_RULES
from pi_lsp.rules.loading.reader import read_rule
from pi_lsp.rules.records import RuleSource
from pi_lsp.text import File, FileEdit

CASES = Path(__file__).parent / "cases/rules.jsonl"
ROWS = [json.loads(line) for line in CASES.read_text("utf-8").splitlines()]
SAVED_AS = {
    "as written": lambda text: text,
    "BOM and CRLF": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "lone CR": lambda text: text.replace("\n", "\r"),
    "blank lines": lambda text: "\n\n" + text.replace("\n", "\n\n"),
    "trailing blanks": lambda text: text.replace("\n", " \t\n"),
    "letter case": lambda text: text.replace("paths:", "Paths:").replace("globs:", "GLOBS:"),
}


def read(text):
    return read_rule(
        RuleSource("style", "style.md", Path("/style.md"), CLAUDE_RULES), File("style.md", text)
    )


@pytest.mark.parametrize("row", ROWS, ids=[row["id"] for row in ROWS])
def test_a_rule_governs_what_its_author_meant_however_it_is_saved(rules, row):
    for how, save in SAVED_AS.items():
        plain = (
            row["text"] if how == "as written" else row["text"].replace("\r", "").lstrip("\ufeff")
        )
        rules.repo.write({row["file"]: save(plain)})
        governed = [path for path in row["applies"] + row["not"] if rules.governing(path)]
        assert governed == row["applies"], how


@pytest.mark.parametrize(
    "text",
    [
        "---\npaths:src/**\n---\n",
        "---\n  paths:\n    - src/**\n---\n",
        '---\n"paths": ["src/**"]\n---\n',
        '---\n{"paths": ["src/**"]}\n---\n',
        "---\npaths: [\n  src/*.{py,pyi},  # code\n  'lib/**',\n]\n---\n",
        "---\npaths: |\n  src/**\n  lib/**\n---\n",
        "---\npaths: >-\n  src/**,\n  lib/**\n---\n",
        "---\npaths: {src,lib}/**/*.py\n---\n",
        "---\npaths: [s]rc/*.p[y]\n---\n",
        "---\npaths: [sS]rc/**\n---\n",
        "---\npaths:\n  - *.py\n  - !docs/**\n---\n",
        '---\npaths:\n  - "!docs/**"\n  - "**"\n---\n',
        '---\npaths: "!docs/**"\n---\n',
        "---\npaths:\nsrc/**\nlib/**\n---\n",
        '---\npaths: "src/**\n---\n',
        '---\npaths: ["src/**", "lib/**"\n---\n',
        "---\npaths: “src/**”\n---\n",
        '---\npaths: "\\u0073rc/**"\n---\n',
        "---\nshared: &code [src/**]\npaths: *code\n---\n",
        "---\npath: src/**\n---\n",
        "---\napplyTo: src/**\n---\n",
        "---\nglobs: lib/**\npaths: src/**\n---\n",
        '---\npaths: ["{a,b}{1..999}", "src/**"]\n---\n',
        "---\npaths: src/**\n\n# Never closed\n",
        "---\npaths: src/**\n--\nText\n",
        '--\npaths: "src/**"\n---\nText\n',
        "paths:\n  - src/**\n\nNo fences.\n",
    ],
)
def test_other_spellings(rules, text):
    rules.repo.write({".claude/rules/style.md": text})
    assert rules.governing("src/a.py") == ["style"]
    assert rules.governing("docs/a.md") == []


@pytest.mark.parametrize(
    "text",
    [
        "---\npaths = src/**\n---\n",
        "---\n- src/**\n---\n",
        "---\npaths src/**\n---\n",
        "---\npaths:\n---\n",
        "---\npaths: []\n---\n",
        "---\npaths: [\n---\n",
        "---\npaths src/**\n",
        "---\n" + "[" * 50_000 + "\n---\n",
        "---\npaths: '**'\n" + "# padding\n" * 7_000 + "---\n",
        '---\npaths: ["{a,b}{1..999}", "!docs/**"]\n---\n',
    ],
    ids=lambda text: text[:30],
)
def test_a_parse_failure_never_makes_a_rule_global(rules, text):
    rules.repo.write({".claude/rules/style.md": text})
    assert rules.governing("README.md") == []
    assert rules.problems()


def test_invalid_yaml_without_any_scope_is_still_a_global_rule(rules):
    rules.write("description: Note: be brief")
    assert rules.governing("a.py") == ["style"]


def test_cursor_and_copilot_rules(rules):
    rules.repo.write("""
        -- .cursor/rules/typed.mdc --
        ---
        description:
        globs: *.ts,src/**/*.{py,pyi}
        alwaysApply: false
        ---
        -- .cursor/rules/always.mdc --
        ---
        globs:
        alwaysApply: true
        ---
        -- .cursor/rules/on-request.mdc --
        ---
        description: Releasing
        ---
        -- .github/instructions/python.instructions.md --
        ---
        applyTo: "**/*.py,**/*.pyi"
        ---
        -- .github/instructions/manual.instructions.md --
        Attached by hand.
        -- .github/instructions/README.md --
        Not a rule.
    """)
    assert rules.governing("src/a.py") == ["always", "typed", "python"]
    assert rules.governing("README.md") == ["always"]


def test_home_rules_come_first_and_nested_ones_govern_their_subtree(rules, home):
    (home / ".claude/rules").mkdir(parents=True)
    (home / ".claude/rules/mine.MD").write_text("---\npaths: '*.ts'\n---\n")
    rules.repo.write(
        {
            ".gitignore": ".claude/\n",
            ".claude/rules/team/all.md": "Be kind.",
            "web/.claude/rules/web.md": "Everything here.",
            "web/.claude/rules/relative.md": "---\npaths: src/**\n---\n",
            "web/.claude/rules/spelt-out.md": "---\npaths: web/src/**\n---\n",
        }
    )
    assert rules.governing("web/src/a.ts") == ["mine", "team/all", "relative", "spelt-out", "web"]
    assert rules.governing("web/a.css") == ["team/all", "web"]
    assert rules.governing("src/a.css") == ["team/all"]


@pytest.mark.posix
def test_links_are_followed_but_never_to_secrets_or_out_of_the_workspace(rules, tmp_path, home):
    root = rules.repo.root
    rules.repo.write(
        {
            ".gitignore": "private/\n",
            ".env": "CANARY",
            "private/notes.md": "CANARY",
            "docs/shared/a.md": "Shared.",
            ".claude/rules/plain.md": "Plain.",
        }
    )
    (tmp_path / "outside.md").write_text("CANARY")
    folder = root / ".claude/rules"
    for name, target in {
        "shared": root / "docs/shared",
        "loop": folder,
        "self.md": folder / "self.md",
        "secret.md": root / ".env",
        "ignored.md": root / "private/notes.md",
        "outside.md": tmp_path / "outside.md",
        "above": tmp_path,
        "config.md": root / ".git/config",
    }.items():
        (folder / name).symlink_to(target)
    os.mkfifo(folder / "pipe.md")
    (tmp_path / "dotfiles.md").write_text("Mine.")
    (home / ".claude/rules").mkdir(parents=True)
    (home / ".claude/rules/mine.md").symlink_to(tmp_path / "dotfiles.md")

    rule_set = rules.rule_set
    assert [rule.text for rule, _ in rule_set.governing("a.py")] == ["Mine.", "Plain.", "Shared."]
    assert len(rule_set.not_loaded) == 7


@pytest.mark.posix
def test_a_rules_folder_that_links_out_is_not_read(rules, tmp_path):
    (tmp_path / "elsewhere/rules").mkdir(parents=True)
    (tmp_path / "elsewhere/rules/a.md").write_text("CANARY")
    (rules.repo.root / ".claude").symlink_to(tmp_path / "elsewhere")
    assert rules.governing("a.py") == []


def test_a_model_is_briefed_on_governing_rules_but_not_on_ignored_ones(rules):
    rules.repo.write(
        {
            ".gitignore": "*.local.md\n",
            ".claude/rules/python.md": "---\npaths: '*.py'\nchecks:\n- forbid: eval\n---\nType.",
            ".claude/rules/go.md": "---\npaths: '*.go'\n---\nWrap errors.",
            ".claude/rules/me.local.md": "CANARY",
            ".claude/rules/huge.md": "word " * 20_000,
        }
    )
    text, warnings = rules.project.rules.briefing(rules.rule_set.snapshot, ["a.py", "b.py"])
    assert text == (
        "## Rule python (for *.py)\n\nType.\n\n- Checked (forbid: `eval`): Forbidden: eval"
    )
    assert [warning.rpartition(": ")[2] for warning in warnings] == ["me.local.", "huge."]


def test_aliases_do_not_multiply_the_work():
    levels = "".join(f"l{n + 1}: &l{n + 1} [{f'*l{n},' * 9}]\n" for n in range(30))
    checks = "checks: [&a {forbid: x}, " + "*a," * 5000 + "]"
    rule = read(f"---\nl0: &l0 x\n{levels}{checks}\n---\n")
    assert [check.argument for check in rule.checks] == ["x"]


PIECES = [
    *("paths:", "globs: ", "checks:", "forbid: ", "query: ", "max-lines: ", "message: ", "in: "),
    *("replace: ", "severity: ", "\n", "\n", "\r\n", "\r", "\n  - ", "\n    ", "\n\t- ", "\n---\n"),
    *(
        "**/*.py",
        "src",
        "&a ",
        "*a",
        "? ",
        "\\U9",
        "\\ud83d",
        "\x00",
        "\x0c",
        "\x85",
        "\u2028",
        "😀",
    ),
    *" -:,#'\"[]{}()|>!%\\",
]


@pytest.mark.slow
@settings(max_examples=600)
@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join), st.booleans())
def test_any_frontmatter_is_read_and_its_fixes_apply(noise, closed):
    text = f"---\npaths: lib/a\n{noise}" + "\n---\nProse." * closed
    rule = read(text)
    assert not rule.scope.everything
    rule.scope.match(Subject("src/a.py"))
    for problem in rule.problems:
        assert 0 <= problem.finding.span.start <= problem.finding.span.end <= len(text)
        assert problem.finding.message.isprintable()
        if problem.fix:
            assert FileEdit.change(rule.content, *problem.fix.changes).after != text
