import pytest
from hypothesis import HealthCheck, given, settings, strategies as st

from pi_lsp.errors import Refusal
from pi_lsp.syntax import language_of
from pi_lsp.text import File, FileEdit

FORBID = "checks:\n  - forbid: 'bad\\d'"


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.py", '"""bad0"""\nx = f"bad0 {bad1}"  # bad0\nbad2("bad0")\n'),
        ("a.js", "/* bad0 */ x = `bad0 ${bad1 + 'bad0'}`; /bad0/.test(bad2) // bad0\n"),
        ("a.ts", "let a: string = bad1; // bad0\nconst b = 'bad0' + bad2;\n"),
        ("a.go", 'package a\n// bad0\nvar a = bad1 + `bad0` + "bad0" + bad2\n'),
        ("a.rs", '/// bad0\nfn bad1() { bad2(r#"bad0"#, "bad0"); /* bad0 */ }\n'),
        ("a.c", '#include <bad1.h>\n/* bad0 */ char *bad2 = "bad0";\n'),
        ("A.java", '/** bad0 */ class A { String bad1 = "bad0" + bad2; } // bad0\n'),
        ("a.rb", 'x = "bad0 #{bad1}" # bad0\ny = <<~T\n  bad0\nT\nbad2\n'),
        ("a.lua", "bad1([[bad0]], 'bad0') -- bad0\nbad2()\n"),
        ("a.sh", "bad1 'bad0' \"bad0 $(bad2)\" # bad0\n"),
        ("a.php", "<?php bad1('bad0', \"bad0\"); // bad0\nbad2();\n"),
        ("a.kt", 'val a = "bad0 ${bad1}" + bad2 // bad0\n'),
        ("a.cs", 'class A { string a = $"bad0 {bad1}" + @"bad0" + bad2; } // bad0\n'),
        ("a.yml", "bad1: bad2 # bad0\nb: 'bad0'\n"),
        ("a.md", "# bad1\n\n'bad2'\n"),
        ("a.unknown", "# bad1 'bad2'\n"),
        ("script", "#!/usr/bin/env python3\nbad1 = bad2  # bad0\n"),
        ("a.py", "s = '😀é\ud800 bad0'; bad1\r\n\x0c\r\nt = '\u2028'\rbad2\r\n"),
        ("a.py", "def half_typed(bad1:\n    # bad0\n    bad2(\n"),
    ],
    ids=ascii,
)
def test_forbid_skips_comments_and_strings(rules, path, text):
    rules.write(FORBID)
    assert rules.marked(path, text) == ["bad1", "bad2"]


@pytest.mark.parametrize(
    ("where", "found"),
    [
        ("all", ["bad1", "bad2", "bad3"]),
        ("comments", ["bad3"]),
        ("[code, strings]", ["bad1", "bad2"]),
        ("String, comment", ["bad2", "bad3"]),
    ],
)
def test_in_says_where_to_look(rules, where, found):
    rules.write(f"{FORBID}\n    in: {where}")
    assert rules.marked("a.py", "bad1('bad2')  # bad3\n") == found


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("check", "text", "found"),
    [
        (r"forbid: 'print\(.*\)'", "a = 'print('; print(1)\n", ["print(1)"]),
        (r"forbid: 'import .os.'", "import 'os'\n", ["import 'os'"]),
        (r"forbid: ' +$'", "a  \nb\n", ["  "]),
        (r"forbid: '^\s*#'", "a\n  # b\n", []),
        (r"forbid: '^$'", "é\n\nb\n", [""]),
        (r"forbid: '(?i)é.'", "É😀\n", ["É😀"]),
        (r"forbid: '(a+)+$'", "a" * 5000 + "!\n", []),
        (r"require: '^# Licence$'", "# Licence\na\n", []),
        (r"require: '^# Licence$'", "a\nb\n", ["a"]),
        ("require: Licence", "", [""]),
        ("require: Licence\n    in: code", "# Licence\n", ["# Licence"]),
        ("max-lines: 2", "a\nb\n", []),
        ("max-lines: 2", "a\nb\nc", ["c"]),
        ("max-line-length: 3", "a😀c\n😀bcde\n", ["de"]),
        ("maxLineLength: 3", "abcd\n", ["d"]),
        ("query: (assert_statement) @it", "assert é\n# assert\n", ["assert é"]),
        ("""query: '((identifier) @it (#eq? @it "b"))'""", "a = b\n", ["b"]),
        (r"""query: '((identifier) @it (#match? @it "^\\pL\\d$"))'""", "é1 = b\n", ["é1"]),
        ("""query: '((identifier) @it (#not-match? @it "^a"))'""", "a = b\n", ["b"]),
        ("""query: '((identifier) @it (#match? @it "(a+)+$"))'""", "a" * 99 + "b\n", []),
        ("""query: '((identifier) @it (.match? @it "(a+)+$"))'""", "a" * 99 + "b\n", []),
        (
            'query: |\n      ; "why\n      (call (_) @_f (argument_list) @it (#eq? @_f "f"))',
            "f(1)\ng(2)\n",
            ["(1)"],
        ),
        ("query: (jsx_element) @it", "a\n", []),
    ],
    ids=lambda value: ascii(value)[:40],
)
def test_kinds(rules, check, text, found, newline):
    rules.write(f"checks:\n  - {check}")
    assert rules.marked("a.py", text.replace("\n", newline)) == found


def test_each_query_reports_its_own_message(rules):
    rules.write(
        "checks:\n- {query: '(integer) @a (float) @a', message: number}\n"
        "- {query: '(string) @a', message: text, severity: Error}"
    )
    found = [it.finding for it in rules.violations("a.py", "1, '', 2.0\n")]
    assert [(it.message, it.severity) for it in found] == [
        ("number", "warning"),
        ("text", "error"),
        ("number", "warning"),
    ]


@pytest.mark.parametrize(
    "frontmatter",
    [
        "paths: **/*.py\nchecks:\n  - forbid: '\\bprint\\('\n    message: 'Note: log it'",
        "checks:\n  - forbid: \\bprint\\(\n    message: Note: log it\npaths: *.py",
        'checks:\n  - forbid: "\\bprint\\("  # quoted\n    message: "Note: log it"',
        'checks:\n  - forbid: "\\bprint[(]"\n    message: "Note: log it"',
        "checks:\n\t- forbid: print\\(\n\t\tmessage: Note: log it",
        "Checks:\n-   Forbid: print\\(\n\n    MESSAGE: >\n      Note:\n      log it",
        "checks:\n  forbid: print\\(\n  message: Note: log it",
        "checks:\n  - forbid: '('\n  - [oops\n  - forbid: print\\(\n    message: Note: log it",
    ],
)
def test_checks_survive_invalid_yaml(rules, frontmatter):
    rules.write(frontmatter)
    [violation] = rules.violations("a.py", "print(1)\n")
    assert (violation.finding.span, violation.finding.message) == ((0, 6), "Note: log it")


def test_a_check_may_have_paths_of_its_own(rules):
    rules.write("checks:\n- {forbid: a, paths: [src/, '!*.md']}\n- forbid: b")
    assert rules.marked("src/x.txt", "ab") == ["a", "b"]
    assert rules.marked("src/x.md", "ab") == rules.marked("x.txt", "ab") == ["b"]


def test_nothing_is_guessed_from_prose(rules):
    rules.repo.write({".claude/rules/a.md": "Never use `print(`.\n\nchecks:\n- forbid: print\n"})
    assert rules.violations("a.py", "print(1)\n") == []


@pytest.mark.parametrize(
    ("template", "after"),
    [
        (r"'\2 | \g<first> é'", "b | a é\r\n"),
        (r"'\0\n\\1'", "U[a, b]\r\n\\1\r\n"),
        ("''", "\r\n"),
    ],
)
def test_replace(rules, template, after):
    rules.write(f"checks:\n- forbid: 'U\\[(?P<first>\\w), (\\w)\\]'\n  replace: {template}")
    [violation] = rules.violations("a.py", "U[a, b]\r\n")
    assert FileEdit.change(File("a.py", "U[a, b]\r\n"), *violation.fix.changes).after == after


def test_a_comment_silences_one_rule_on_one_line(rules):
    rules.write(FORBID)
    text = (
        "bad0  # pi-lsp: ignore style\n"
        "bad1\n"
        "# pi-lsp: ignore other, style because of this\n"
        "# pi-lsp: ignore third\n"
        "bad0\n"
        "bad2  # pi-lsp: ignore styles\n"
    )
    assert rules.marked("a.py", text) == ["bad1", "bad2"]


@pytest.mark.parametrize(
    ("path", "text", "line", "after"),
    [
        ("a.py", "if a:\r\n\tbad1\r\n", 2, "if a:\r\n\t# pi-lsp: ignore style\r\n\tbad1\r\n"),
        ("a.py", "a = \\\n  bad1\n", 2, "a = \\\n  bad1  # pi-lsp: ignore style\n"),
        ("a.py", 'a = """\n""" + bad1\n', 2, 'a = """\n""" + bad1  # pi-lsp: ignore style\n'),
        ("a.py", "bad1  # pi-lsp: ignore a\n", 1, "bad1  # pi-lsp: ignore a, style\n"),
        ("a.css", "a { b: bad1 }\n", 1, "/* pi-lsp: ignore style */\na { b: bad1 }\n"),
        ("a.jsx", "<a>\n {bad1}\n</a>", 2, "<a>\n {/* pi-lsp: ignore style */}\n {bad1}\n</a>"),
        (
            "a.vue",
            "<script>\nbad1\n</script>",
            2,
            "<script>\n// pi-lsp: ignore style\nbad1\n</script>",
        ),
    ],
)
def test_the_inserted_comment_fits_its_place(rules, checker, path, text, line, after):
    rules.write(FORBID)
    file = File(path, text)
    comment = checker.silencing(file, language_of(path), line, "style")
    assert rules.marked(path, text) == ["bad1"]
    assert FileEdit.change(file, comment).after == after
    assert rules.marked(path, after) == []


def test_no_comment_is_put_inside_a_string(checker):
    with pytest.raises(Refusal, match="would change the code"):
        checker.silencing(File("a.py", 'a = """\nbad1\n"""\n'), language_of("a.py"), 2, "style")


def test_the_cap_keeps_errors_and_every_check(rules):
    rules.write("checks:\n- forbid: a\n- forbid: b\n- {forbid: c, severity: error}")
    found = rules.marked("a.txt", "\n" + "a\n" * 5000 + "b\n" + "c\n" * 60)
    assert (found.count("a"), found.count("b"), found.count("c")) == (39, 1, 60)
    assert "Only 100" in rules.violations("a.txt", "\n" + "a\n" * 101)[0].finding.message


LINES = ["bad1\n", "x = 'bad0'\n", "# bad0 😀\n", "\n", 's = """\nbad0\n"""\n']


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.lists(st.sampled_from(LINES), max_size=6).map("".join), max_size=5))
def test_findings_follow_any_series_of_edits(rules, versions):
    rules.write(FORBID)
    for text in versions:
        assert rules.marked("a.py", text) == ["bad1"] * text.count("bad1")
