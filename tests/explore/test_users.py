import pytest

from tests.support.asking import Asker

APP = '''
    -- app/tokens.py --
    def parse_token(text):
        """parse_token splits a token. See parse_token."""
        return text.split()


    def other():
        pass
    -- app/session.py --
    from app.tokens import (
        other,
        parse_token,
    )


    def resume(cookie):
        """Resume a session.

        It goes through parse_token first.
        """
        return parse_token(cookie)
    -- app/renamed.py --
    from app.tokens import parse_token as parse
    -- app/views.py --
    import os
    from app.session import resume
    -- app/bystander.py --
    from app.tokens import other
    -- app/gossip.py --
    # parse_token is not used here, and neither is parse_token.
    print("parse_token", 'parse_token')  # parse_token
    -- app/unrelated.py --
    def parse_tokens():
        pass
    -- tests/test_tokens.py --
    from app.tokens import parse_token

    assert parse_token("a") and parse_token("b")
'''


@pytest.fixture
def ask(repo):
    return Asker.of(repo, APP)


def test_callers_come_first_then_the_definition_then_files_further_off(ask):
    hits = ask("who uses parse_token").hits
    assert [(hit.path, hit.tier, ask.line(hit)) for hit in hits] == [
        ("app/renamed.py", "high", "from app.tokens import parse_token as parse"),
        ("app/session.py", "high", "return parse_token(cookie)"),
        ("tests/test_tokens.py", "probable", 'assert parse_token("a") and parse_token("b")'),
        ("app/tokens.py", "probable", "def parse_token(text):"),
        ("app/bystander.py", "mentioned", "from app.tokens import other"),
        ("app/views.py", "mentioned", "from app.session import resume"),
        (
            "app/gossip.py",
            "mentioned",
            "# parse_token is not used here, and neither is parse_token.",
        ),
    ]
    assert hits[1].symbols == ["parse_token", "resume"]
    assert hits[1].why == ["uses parse_token", "imports app/tokens.py"]
    assert hits[5].why == ["imports app/session.py, which uses parse_token"]


def test_the_subject_may_be_a_file_a_module_or_a_description(ask):
    for subject in (
        "session.py",
        "app/session",
        "app.session",
        "session",
        "the resume cookie code",
    ):
        assert ask.paths(f"who uses {subject}")[:2] == ["app/views.py", "app/session.py"], subject


def test_words_around_the_name_change_nothing(ask):
    plain = ask("who uses resume").hits
    assert plain[0].why == ["defines resume"]
    for subject in ("the resume function", "`resume`", "resume()"):
        assert ask(f"who calls {subject}?").hits == plain


def test_options_narrow_and_reorder_the_users(ask):
    assert ask.paths("which tests call parse_token")[0] == "tests/test_tokens.py"
    assert ask.paths("who uses parse_token", directory="tests") == ["tests/test_tokens.py"]
    assert ask.paths("who uses parse_token", files=["app/views.py"], limit=1) == ["app/session.py"]


def test_a_name_from_a_library_has_users_too(ask):
    assert ask.place("who calls print") == (
        "app/gossip.py",
        "print(\"parse_token\", 'parse_token')  # parse_token",
    )


def test_an_unknown_subject_is_named_and_earns_no_tier(ask):
    ranking = ask("who uses launch_rocket")
    assert (ranking.intent, ranking.hits) == ("use", [])
    assert ranking.warnings == ["No file has launch_rocket."]


LANGUAGES = {
    "go": """
        -- go.mod --
        module example.com/m
        -- auth/a.go --
        package auth
        func Verify() {}
        -- auth/caller.go --
        package auth
        func login() { Verify() }
    """,
    "java": """
        -- src/main/java/p/A.java --
        package p;
        class A { static void Verify() {} }
        -- src/main/java/p/caller.java --
        package p;
        class B { void login() { A.Verify(); } }
    """,
    "c": """
        -- a.h --
        void Verify(void);
        -- a.c --
        #include "a.h"
        void Verify(void) {}
        -- caller.c --
        #include "a.h"
        void login(void) { Verify(); }
    """,
    "typescript through an index file": """
        -- lib/a.ts --
        export function Verify() {}
        -- lib/index.ts --
        export {
          Verify,
        } from './a'
        -- caller.ts --
        import { Verify } from './lib'
        export const login = () => `it's ${Verify()}`
    """,
    "rust": """
        -- src/lib.rs --
        mod a;
        mod caller;
        pub use a::Verify;
        -- src/a.rs --
        pub struct Verify;
        -- src/caller.rs --
        use crate::a::Verify;
        fn login<'a>(name: &'a str) -> Verify { todo!() }
    """,
    "kotlin": """
        -- a/A.kt --
        fun Verify() = true
        -- a/caller.kt --
        fun check() {
            configure(Verify = false)
            require(Verify() && login)
        }
    """,
    "c#": """
        -- Core/A.cs --
        namespace Core { class A { public static void Verify() {} } }
        -- Web/caller.cs --
        using Core;
        class B { void login() { A.Verify(); } }
    """,
}


@pytest.mark.parametrize("language", LANGUAGES)
def test_the_caller_is_first_at_its_call(repo, language):
    ask = Asker.of(repo, LANGUAGES[language])
    first, second, *_ = ask("who calls Verify").hits
    assert "caller" in first.path
    assert "login" in ask.line(first)
    assert (first.tier, second.tier, second.why) == ("high", "probable", ["defines Verify"])
