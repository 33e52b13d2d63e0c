import pytest
import yaml

from tests.rules.conftest import RULE


@pytest.fixture(autouse=True)
def sources(repo):
    repo.write(dict.fromkeys(["src/x/a.py", "docs/a.md", "app/[...all]/a.ts"], ""))


@pytest.mark.parametrize(
    ("frontmatter", "marked", "says", "fixed"),
    [
        ("globs: src/**", "globs", "only `paths:`", {"paths": "src/**"}),
        ("Paths: src/**", "Paths", "only `paths:`", {"paths": "src/**"}),
        ("paths: **/*.py", "paths: **/*.py", "not valid YAML", {"paths": ["**/*.py"]}),
        ("paths:src/**", "paths:src/**", "not valid YAML", {"paths": ["src/**"]}),
        ("paths: [src/**/*.{py,c}]", None, "not valid YAML", {"paths": ["src/**/*.{py,c}"]}),
        ("paths:\n\t- *.py # c\n\t- '*.md'", None, "not valid YAML", {"paths": ["*.py", "*.md"]}),
        ("paths: '*.py', '*.md'", None, "not valid YAML", {"paths": ["*.py", "*.md"]}),
        ("about: It's: so", None, "not valid YAML", {"about": "It's: so"}),
        ("paths:\n- src/**\n- !a/b", "!a/b", "tag", {"paths": ["src/**", "!a/b"]}),
        ("paths: 'src/**, *.{md}'", None, "`*.{md}` matches no", {"paths": "src/**, *.md"}),
        ("paths: src/*.py", None, "matches no file", {"paths": "src/**/*.py"}),
        ("paths: '*.{py}'", None, "matches no file", {"paths": "*.py"}),
        ("paths: .py", None, "matches no file", {"paths": "*.py"}),
        ("paths: app/[...all]/*", None, "matches no file", {"paths": r"app/\[...all\]/*"}),
        ("paths: [lib/**]", "lib/**", "matches no file", None),
        ("paths: []", "paths", "is empty", None),
        ("paths: '{1..5000}'", "'{1..5000}'", "1,000 patterns", None),
        ("paths: ['{a,{1..900}}*', '{1..900}']", "'{1..900}'", "1,000 patterns", None),
        ("check:\n- forbid: a", "check", "`checks:`", {"checks": [{"forbid": "a"}]}),
        ("lint:\n- forbid: a", "lint", "`checks:`", {"checks": [{"forbid": "a"}]}),
        ("checks:\n- forbid: a\n  paths: []", "paths", "is empty", None),
        ("forbid: a", "forbid", "`checks:`", None),
        ("checks:\n- forbid: print(", "print(", "missing )", {"checks": [{"forbid": r"print\("}]}),
        ("checks:\n- forbid: a(?!b)", "a(?!b)", "no lookaround", None),
        ("checks:\n- forbid: (a{999}){999}", None, "regex is invalid", None),
        ('checks:\n- forbid: "\\ba"', None, "backspace", {"checks": [{"forbid": r"\ba"}]}),
        ('checks:\n- forbid: "a\\("', None, "not valid YAML", {"checks": [{"forbid": r"a\("}]}),
        ("checks:\n- forbid: ‘\\ba’", "‘\\ba’", "curly", {"checks": [{"forbid": r"\ba"}]}),
        ("checks:\n- forbid: [ab]", "[ab]", "one text", {"checks": [{"forbid": "[ab]"}]}),
        ("checks:\n- forbids: a", "forbids", "no key", {"checks": [{"forbid": "a"}]}),
        ("checks:\n- message: a", "message: a", "needs one of", None),
        ("checks:\n- forbid: a\n  require: b", "require", "one kind", None),
        ("checks:\n- forbid:", "forbid", "must have 1 to", None),
        ("checks:\n- max-lines: many", "many", "whole number", None),
        ("checks:\n- forbid: a\n  in: prose", "prose", "`in` must be", None),
        ("checks:\n- forbid: a\n  replace: \\1", "\\1", "no group", None),
        (
            "checks:\n- forbid: a\n  severity: eror",
            "eror",
            "must be one of",
            {"checks": [{"forbid": "a", "severity": "error"}]},
        ),
        ("checks:\n" + "- forbid: a\n" * 201, "forbid: a", "200 checks", None),
        ("paths: '*.py'\nchecks:\n- query: (nope) @a", "(nope) @a", "python", None),
        ("paths: src/**\nchecks:\n- query: (call @a", "(call @a", "python", None),
        ("""paths: '*.py'\nchecks:\n- query: (call) @a (#eq? @a "b")""", None, "alone", None),
        ("checks:\n- query: (call)", "(call)", "captures nothing", None),
        ("""checks:\n- query: '((call) @a (#match? @a "(?=b)"))'""", None, "lookaround", None),
        ("""checks:\n- query: '((call) @a (#lua-match? @a "b"))'""", None, "not known", None),
    ],
    ids=lambda value: ascii(value)[:40],
)
def test_problem_and_fix(rules, frontmatter, marked, says, fixed):
    rules.write(frontmatter)
    [problem] = rules.problems()
    assert says in problem.finding.message
    assert marked is None or rules.repo.read(RULE)[slice(*problem.finding.span)] == marked
    assert (problem.fix is None) == (fixed is None)
    if fixed:
        rules.fix(problem)
        assert yaml.safe_load(rules.repo.read(RULE).split("---")[1]) == fixed
        assert rules.problems() == []


@pytest.mark.parametrize(
    "text",
    [
        "---\npaths:\n  - src/**\n\n# Title\n",
        "---\npaths:\n  - src/**\n--\n\n# Title\n",
        "--\npaths:\n  - src/**\n---\n\n# Title\n",
        "paths:\n  - src/**\n\n# Title\n",
        "---\n---\npaths:\n  - src/**\n---\n\n# Title\n",
    ],
)
def test_missing_fences_are_put_in(rules, text):
    rules.repo.write({RULE: text})
    [problem] = rules.problems()
    rules.fix(problem)
    assert rules.repo.read(RULE) == "---\npaths:\n  - src/**\n---\n\n# Title\n"


@pytest.mark.parametrize(
    ("path", "frontmatter"),
    [
        (RULE, "paths: ['src/**', '!nothing/**']\ndescription: Fine"),
        (RULE, "paths: [docs/, src/x]"),
        (RULE, "paths: [src/**, lib/**, '*.yaml', .eslintrc]"),
        (RULE, "paths: ../sibling/src/**"),
        (RULE, "paths: neighbour/src/**"),
        (RULE, "paths: dist/**/*.js"),
        (RULE, "paths: .env.local"),
        ("src/.cursor/rules/a.mdc", "globs: **/src/**/*.py"),
        ("src/.claude/rules/a.md", "paths: src/**/*.py"),
        (RULE, "paths: '*.{py,md}'\nchecks:\n- query: (call) @a"),
        (".cursor/rules/a.mdc", "description: A: b\nglobs: *.py,*.md\nalwaysApply: false"),
        (".github/instructions/a.instructions.md", "applyTo: '**/*.py'"),
        ("src/.claude/rules/a.md", "paths: x/*.py"),
    ],
)
def test_sound_rules_have_no_problems(rules, path, frontmatter):
    (rules.repo.root.parent / "neighbour/.git").mkdir(parents=True)
    rules.repo.write({path: f"---\n{frontmatter}\n---\n", ".gitignore": "dist/\n"})
    assert rules.problems(path) == []


def test_a_folder_is_no_glob_for_cursor(rules):
    rules.repo.write({".cursor/rules/a.mdc": "---\nglobs: src/**, docs/\n---\n"})
    [problem] = rules.problems(".cursor/rules/a.mdc")
    assert problem.finding.message == "`docs/` matches no file. Did you mean `docs/**`?"
