"""Each tool's rules are found, and scoped as that tool scopes them."""

import itertools
import os

import pytest

from pi_lsp.text import File


@pytest.mark.parametrize(
    "file",
    [
        "AGENTS.md",
        "CLAUDE.md",
        ".claude/CLAUDE.md",
        "CLAUDE.local.md",
        "GEMINI.md",
        ".github/copilot-instructions.md",
        ".cursorrules",
        ".windsurfrules",
        ".clinerules",
    ],
)
def test_a_single_file_governs_its_subtree(rules, file):
    rules.repo.write({file: "---\nWeigh flour.\n---\nIn grams.", f"oven/{file}": "Use Celsius."})
    assert rules.governing("oven/deep/heat.py") == [file, f"oven/{file}"]
    assert rules.governing("a.py") == [file]
    assert "Weigh flour." in rules.project.rules.briefing(rules.rule_set.snapshot, ["a.py"]).text
    assert rules.problems(file) == []


PATHS = ["a.py", "src/a.py", "src/api/v1/a.py", "lib/src/api/a.py", "src/apiary.py", "lib/src"]


@pytest.mark.parametrize(
    ("file", "frontmatter", "governed"),
    [
        (".claude/rules/r.md", "paths: src/", [1, 2, 3, 4]),
        (".claude/rules/r.md", "paths: src/api", [2]),
        (".claude/rules/r.md", "paths: src/*", [1, 2, 4]),
        (".claude/rules/r.md", "paths: [/src, '!api']", [1, 4]),
        (".github/instructions/r.instructions.md", "applyTo: src/api/**", [2, 3]),
        (".github/instructions/r.instructions.md", "applyTo: /src/api/**", [2]),
        (".cursor/rules/r.mdc", "globs: src/api/**", [2]),
        (".cursor/rules/r/RULE.md", "globs: a.py", [0, 1, 2, 3]),
        (".windsurf/rules/r.md", "trigger: glob\nglobs: src/*.py", [1, 4]),
        (".windsurf/rules/r.md", "trigger: always_on\nglobs: src/*.py", [0, 1, 2, 3, 4, 5]),
        (".windsurf/rules/r.md", "trigger: model_decision\nglobs: src/*.py", []),
        (".windsurf/rules/r.md", "trigger: manual", []),
        (".clinerules/r.md", "paths: ['*.py']", [0]),
        (".clinerules/r.txt", "", [0, 1, 2, 3, 4, 5]),
    ],
)
def test_a_rule_is_scoped_as_its_tool_does_it(rules, file, frontmatter, governed):
    rules.repo.write({file: f"---\n{frontmatter}\n---\nText."})
    assert [at for at, path in enumerate(PATHS) if rules.governing(path) == ["r"]] == governed


def test_claude_config_dir_moves_the_users_rules(rules, home, tmp_path, monkeypatch):
    for folder, name in ((home / ".claude", "old"), (tmp_path / "moved", "new")):
        (folder / "rules").mkdir(parents=True)
        (folder / f"rules/{name}.md").write_text("Text.")
    (tmp_path / "moved/CLAUDE.md").write_text("Mine.")
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "moved"))
    assert rules.governing("a.py") == ["~/.claude/CLAUDE.md", "new"]


@pytest.mark.parametrize(
    "pointer",
    [
        "@AGENTS.md\n",
        "AGENTS.md",
        "# CLAUDE.md\r\n\r\nSee [AGENTS.md](./AGENTS.md) for the project's guidelines.\r\n",
        "# Notes\n\nThis file provides guidance to Claude Code (claude.ai/code).\n\n@./AGENTS.md",
    ],
)
def test_a_file_that_only_points_to_another_does_not_count(rules, pointer):
    rules.repo.write({"AGENTS.md": "Weigh flour.", "CLAUDE.md": pointer})
    assert rules.governing("a.py") == ["AGENTS.md"]


@pytest.mark.posix
def test_a_linked_file_counts_once_under_its_own_name(rules):
    rules.repo.write({"CLAUDE.md": "Weigh flour.", "oven/a.py": ""})
    (rules.repo.root / "AGENTS.md").symlink_to("CLAUDE.md")
    (rules.repo.root / "oven/GEMINI.md").symlink_to("../CLAUDE.md")
    assert rules.governing("oven/a.py") == ["CLAUDE.md"]
    assert [rule.name for rule in rules.rule_set.load_all()] == ["CLAUDE.md"]


def test_imports_load_once_and_keep_their_own_scope(rules):
    rules.repo.write(
        {
            "AGENTS.md": "Weigh flour.",
            "CLAUDE.md": "@AGENTS.md\nSee @docs/sieve.md, @.claude/rules/go.md and `@docs/no.md`."
            "\n```\n@docs/no.md\n```\n@private/notes.md @../outside.md",
            "docs/sieve.md": "Shake. @../CLAUDE.md @mesh.md",
            "docs/mesh.md": "Fine.",
            "docs/no.md": "CANARY",
            ".claude/rules/go.md": "---\npaths: '*.go'\n---\nWrap errors.",
            ".gitignore": "private/\n",
            "private/notes.md": "CANARY",
        }
    )
    (rules.repo.root.parent / "outside.md").write_text("CANARY")
    assert rules.governing("a.py") == ["AGENTS.md", "CLAUDE.md", "docs/sieve.md", "docs/mesh.md"]
    assert sorted(rules.project.rules.summary(rules.rule_set.snapshot).warnings) == [
        "Not loaded: @../outside.md in CLAUDE.md links out of the workspace.",
        "Not loaded: private/notes.md is secret or ignored.",
    ]


def test_a_model_gets_one_of_several_copies(rules):
    rules.repo.write({"AGENTS.md": "Weigh flour.", "CLAUDE.md": "Weigh flour.\n"})
    text, _ = rules.project.rules.briefing(rules.rule_set.snapshot, ["a.py"])
    assert text.count("Weigh flour.") == 1


def test_a_file_in_a_rules_folder_that_is_not_loaded_is_named(rules):
    silent = [".clinerules/workflows/go.md", ".cursor/rules/.gitkeep", ".cursor/rules/oars/row.sh"]
    named = [".cursor/rules/kiln.md", ".cursor/rules/a.ts", ".cursor/rules/README.md"]
    rules.repo.write(dict.fromkeys([*silent, *named, ".cursor/rules/oars/RULE.md"], "Text."))
    rules.repo.write({".github/instructions/kiln.instruction.md": "Text."})
    audit = rules.check()
    cursor = "since Cursor reads only `*.mdc` and `*/RULE.md` there."
    assert audit.findings == []
    assert audit.warnings[:-1] == [
        f"Not loaded: .cursor/rules/kiln.md, {cursor} If it is a rule, rename it to kiln.mdc.",
        f"Not loaded: .cursor/rules/README.md, a.ts, {cursor}",
        "Not loaded: .github/instructions/kiln.instruction.md, since Copilot reads only"
        " `*.instructions.md` there. If it is a rule, rename it to kiln.instructions.md.",
    ]


def test_a_run_without_any_check_says_so(rules):
    assert rules.check().warnings[0].startswith("No rules were found")
    rules.repo.write({"AGENTS.md": "Never use `eval`."})
    [warning] = rules.check().warnings
    assert warning.startswith("Loaded 1 rule, but no rule has checks")
    assert "pi.rules.draft" in warning
    rules.write("checks:\n- forbid: nowhere\n  paths: '*.py'")
    assert rules.check().warnings == []


@pytest.mark.parametrize(
    ("file", "text"),
    [
        (".windsurf/rules/a.md", "---\ntrigger: glob\nglobs: nowhere/**\n---\n"),
        (".clinerules/a.md", "---\npaths = src/**\n---\n"),
        (".claude/rules/a.md", "---\ncheck:\n- forbid: a\n---\n"),
        (".claude/rules/a.md", "See [it](gone.md)."),
    ],
)
def test_these_faults_warn_and_fail_nothing_even_when_the_file_is_named(rules, file, text):
    rules.repo.write({file: text})
    audit = rules.check(file)
    assert audit.findings == []
    assert audit.warnings[0].startswith(f"{file}:")


def test_rules_that_are_kept_between_snapshots_follow_every_change(rules, monkeypatch):
    monkeypatch.setattr("pi_lsp.rules.loading.files.strict_stamp_of", lambda it: it.st_mtime_ns)
    root, buffers = rules.repo.root, rules.project.workspace.buffers

    def texts():
        for entry in (root, *root.rglob("*")):  # as if the last change were long ago
            if entry.stat().st_mtime > 1e9:
                os.utime(entry, (0, next(seconds)))
        return [rule.text for rule, _ in rules.rule_set.governing("web/a.py")]

    seconds = itertools.count(1)
    rules.repo.write({"web/a.py": "", ".claude/settings.json": "", "docs/a.txt": ""})
    assert texts() == []
    for path, text, expected in [
        ("web/AGENTS.md", "one @../docs/b.md", ["one @../docs/b.md"]),
        ("docs/b.md", "two", ["one @../docs/b.md", "two"]),
        ("web/AGENTS.md", "three", ["three"]),
        (".claude/rules/deep/a.md", "four", ["four", "three"]),
        (".claude/rules/deep/b.md", "five", ["four", "five", "three"]),
        (".claude/rules/deep/b.md", "nine", ["four", "nine", "three"]),
    ]:
        rules.repo.write({path: text})
        assert texts() == expected
    buffers.put(root / "GEMINI.md", File("GEMINI.md", "unsaved", 1))
    assert texts() == ["unsaved", "four", "nine", "three"]
    buffers.drop(root / "GEMINI.md")
    (root / ".claude/rules/deep/a.md").unlink()
    assert texts() == ["nine", "three"]
