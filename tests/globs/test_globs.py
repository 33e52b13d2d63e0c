"""`cases/globs.jsonl` holds picomatch 4.0.7's answers, with `dot: true`, to model-made globs."""

import fnmatch
import json
from pathlib import Path

import pytest
from hypothesis import given, strategies as st

from pi_lsp.globs import BadGlob, Glob, Subject, TooCostly, split_negation

CASES = Path(__file__).parent / "cases/globs.jsonl"
AGAINST_THE_AUTHOR = {
    ("{**/*.go,go.mod}", "a.go"),
    ("**/[!_]*.scss", "x/main.scss"),
    ("**/[!_]*.scss", "x/_vars.scss"),
    ("steps/{01..12}.md", "steps/01.md"),
    ("steps/{01..12}.md", "steps/07.md"),
    ("app/(shop)/**", "app/(shop)/page.tsx"),
    ("app/(shop)/**", "app/shop/page.tsx"),
    ("!(vendor)/**/*.go", "vendored/a.go"),
}


def matches(pattern, path):
    negated, rest = split_negation(pattern)
    glob = Glob(rest)
    matched = glob.matches(Subject(path))
    assert list(glob.select([path])) == ([path] if matched else [])
    return matched != negated


def test_globs_follow_picomatch_except_where_it_defeats_the_author():
    rows = [json.loads(line) for line in CASES.read_text("utf-8").splitlines()]
    differing = {
        (r["glob"], r["path"]) for r in rows if matches(r["glob"], r["path"]) != r["match"]
    }
    assert differing == AGAINST_THE_AUTHOR


@pytest.mark.parametrize(
    ("pattern", "yes", "no"),
    [
        ("packages/*/**", "packages/ui/a.ts", "packages/README.md"),
        ("v[0-9]+/*", "v10/a", "v/a"),
        ("!(test)*.py", "contest.py", "test_a.py"),
        ("app/(.)photo/**", "app/(.)photo/a", "app/.photo/a"),
        ("app/[[]id]/*", "app/[id]/a", "app/i/a"),
        ("a/{b,c/**}/d", "a/c/x/y/d", "a/x/d"),
        ("a/{b,c/**}/d", "a/c/d", "a/cd"),
        ("*.{ts,tsx}", "a.tsx", "a.js"),
        ("a\\.{b,c}", "a.c", "a.d"),
        ("a\\{b,c}", "a{b,c}", "ab"),
        ("{a,b", "{a,b", "a"),
        ("[z-a]", "[z-a]", "m"),
        ("[é-ü].md", "ö.md", "o.md"),
        ("*.py", "\udcff.py", "\udcff.pyc"),
    ],
)
def test_corners(pattern, yes, no):
    assert matches(pattern, yes)
    assert not matches(pattern, no)


@pytest.mark.parametrize(
    "pattern",
    ["*a" * 200 + "b", "**/" * 200 + "b", "+(a|aa|+(a))" * 3 + "b", "{a,*}" * 9 + "b"],
)
def test_globs_that_make_a_regex_backtrack_end(pattern):
    assert not matches(pattern, "a" * 100 + "/a" * 50)


def test_a_glob_may_match_a_folder_above_the_path():
    assert Glob("src/a*").matches_folder_of(Subject("src/api/v1/users.py"))
    assert not Glob("src/a*").matches_folder_of(Subject("src/api.py"))
    assert not Glob("src/ap").matches_folder_of(Subject("src/api/users.py"))


def test_nested_negation_runs_out_of_fuel():
    with pytest.raises(TooCostly):
        Glob("!(*a" * 9 + ")" * 9).matches(Subject("a" * 200))


@pytest.mark.parametrize(
    ("pattern", "reason"),
    [
        ("{a,b}" * 100, "1,000 patterns"),
        ("{1..999999999}", "1,000 patterns"),
        ("{1..1001}", "1,000 patterns"),
        ("{a," * 500 + "}" * 500, "10 deep"),
        ("a" * 4001, "4,000"),
    ],
)
def test_limits(pattern, reason):
    with pytest.raises(BadGlob, match=reason):
        Glob(pattern)


def test_a_glob_at_the_brace_limit_works():
    assert matches("{1..1000}.md", "1000.md")


@given(st.lists(st.sampled_from(["a", "b", "*", "?", "[a-b]", "[!a]"])), st.text("abc", min_size=1))
def test_one_name_matches_as_fnmatch_does(parts, name):
    assert matches("".join(parts), name) == fnmatch.fnmatchcase(name, "".join(parts))


@given(st.text("ab/*?!+@()[]{}|,.\\-^:1", max_size=25), st.text("ab/.(", max_size=12))
def test_any_glob_is_matched_or_refused(pattern, path):
    try:
        assert matches(pattern, path) != matches(f"!{pattern}", path) or pattern.startswith("(")
    except BadGlob as error:
        assert "limit" in str(error)
