import pytest

from pi_lsp.explore.query.parse import MAX_PASTED_WORDS, parse_query
from pi_lsp.explore.roles import Role, role_of


@pytest.mark.parametrize(
    ("query", "intent"),
    [
        ("fix the callers in the request flow", "change"),
        ("rename parse_header", "change"),
        ("who calls the request flow", "use"),
        ("how does retry work", "use"),
        ("who calls update", "use"),
        ("usage of the cache", "use"),
        ("architecture of the scheduler", "arch"),
        ("request flow", "arch"),
        ("where is the session cookie signed", "define"),
        ("where is `remove` defined", "define"),
        ("address prefix in the user's caller_id", "define"),
    ],
)
def test_the_first_intent_that_applies_wins(query, intent):
    assert parse_query(query).intent == intent


@pytest.mark.parametrize(
    ("query", "subject"),
    [
        ("who uses parse_header?", "parse_header"),
        ("Who calls Queue.push", "Queue.push"),
        ("who is using the cache", "the cache"),
        ("what depends on db.py", "db.py"),
        ("which files import src/db", "src/db"),
        ("where is parse_header used", "parse_header"),
        ("where is parse_header() called from", "parse_header()"),
        ("where do we call retry", "retry"),
        ("find all callers of retry", "retry"),
        ("references to Token", "Token"),
        ("Token usages", "Token"),
        ("parse_token usage", "parse_token"),
        ("allow users to log in", None),
        ("how does the router use the cache", None),
        ("how to use the cache", None),
        ("memory usage", None),
    ],
)
def test_questions_about_users_give_their_subject(query, subject):
    assert parse_query(query).subject == subject


def test_entities_scopes_and_patterns():
    parsed = parse_query('why isn\'t "bad token" raised by Lexer::next_token() in src/parse/ *.rs')
    assert parsed.entities[:2] == ["bad token", "Lexer::next_token"]
    assert list(parsed.names) == [("Lexer", "next_token")]
    assert (parsed.phrases, parsed.paths, parsed.patterns) == (
        ["bad token"],
        ["src/parse"],
        ["*.rs"],
    )
    assert "why" not in parsed.words


def test_a_long_paste_keeps_its_names():
    parsed = parse_query(" ".join(f"word{n}" for n in range(300)) + " the_real_name")
    assert len(parsed.words) == MAX_PASTED_WORDS
    assert "the_real_name" in parsed.words


ROLES = {
    Role.CODE: """
        src/app.py lib/contest.rb src/latest.ts src/Manifest.java bin/deploy src/testing.py
        src/main/java/com/example/demo/App.java src/main/kotlin/org/spec/Parser.kt
        shop/test/client.py
        src/db.config.ts
        src/optimizer/deps/scan.ts pkg/type_spec.go Sources/App/Request.swift src/install.rs
    """,
    Role.TEST: """
        tests/helpers.py app/test_views.py app/tests.py conftest.py pkg/tree_test.go a/b.test.tsx
        web/__tests__/a.js a/b.spec.ts spec/user_spec.rb src/test/java/a/Util.java t/basic.pl
        App.Tests/Helper.cs App.UnitTests/Helper.cs Tests/AppTests/Util.swift src/ParserTest.php
        lib/src/commonTest/kotlin/Util.kt app/src/androidTest/Util.kt base/url_unittest.cc
        cypress/e2e/login.cy.ts test/app_test.exs packages/a/test/util.ts testing/util.py
        src/test/util.py shop/test/test_client.py
    """,
    Role.EXAMPLE: "examples/a.py Samples/App/Program.cs benches/map.rs docs/conf.py demo-app/a.js",
    Role.DOCS: "README README.md docs/guide.rst LICENSE INSTALL docs/topics/install.txt",
    Role.HISTORY: "CHANGELOG.md CHANGES/123.bugfix.rst docs/releases/1.2.txt",
    Role.CONFIG: """
        .github/workflows/ci.yml Makefile Dockerfile package.json CMakeLists.txt vite.config.ts
        build.gradle.kts App/App.csproj .editorconfig requirements-dev.txt .eslintrc.js
    """,
    Role.FOREIGN: """
        vendor/a/b.go third_party/zlib/inflate.c deps/lua/lapi.c dist/app.js web/app.min.js
        package-lock.json Cargo.lock api/user.pb.go Form.Designer.cs tests/data/user.json
        pkg/testdata/a.go locale/de/app.po Pods/A/a.swift
    """,
}


@pytest.mark.parametrize("role", ROLES)
def test_roles_follow_each_ecosystems_conventions(role):
    paths = ROLES[role].split()
    assert {path: role_of(path) for path in paths} == dict.fromkeys(paths, role)
