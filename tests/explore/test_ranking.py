import asyncio

import pytest
from hypothesis import HealthCheck, given, settings, strategies as st

from pi_lsp.explore import tier_of
from pi_lsp.explore.ranking.gather import MOST_HITS
from tests.support.asking import Asker

SHOP = '''
    -- shop/auth.py --
    """Signing in."""
    import hmac


    def hash_password(password):
        return hmac.digest(b"", password, "sha256")


    def check_token(token):
        if not token:
            raise ValueError("the pass has run out")
    -- shop/retry.py --
    import time

    LIMIT = 3


    def with_backoff(request):
        for attempt in range(LIMIT):
            time.sleep(2**attempt)
    -- shop/billing/invoice.py --
    from shop.retry import with_backoff


    class Invoice:
        def send(self):
            return with_backoff(self)
    -- shop/mail.py --
    # It has run out of things to pass on.
    class Letter:
        def send(self):
            pass
    -- tests/test_retry.py --
    from shop.retry import with_backoff


    def make_flaky_request():
        pass


    def test_backoff_doubles():
        assert with_backoff(with_backoff(with_backoff))
    -- examples/retry.py --
    def retry_with_backoff_forever():
        pass
    -- vendor/retry/retry.py --
    def with_backoff(request):
        pass
    -- README.md --
    # Shop

    It signs in, and retries with backoff.

    ## Installation

    pip install shop
    -- CHANGELOG.md --
    - Retry with backoff. Fix the backoff of a retry. Install faster.
    -- .github/workflows/publish.yml --
    name: Publish
    on:
      release:
    -- pyproject.toml --
    [project]
    dependencies = ["httpx"]
'''


@pytest.fixture
def ask(repo):
    return Asker.of(repo, SHOP)


def test_the_first_hit_is_the_answer_at_its_line(ask):
    expected = {
        "check_token": ("shop/auth.py", "def check_token(token):"),
        "checkToken": ("shop/auth.py", "def check_token(token):"),
        "where is the hash_password function defined": (
            "shop/auth.py",
            "def hash_password(password):",
        ),
        "where are tokens checked": ("shop/auth.py", "def check_token(token):"),
        "authentication": ("shop/auth.py", '"""Signing in."""'),
        "how does retry backoff work": ("shop/retry.py", "def with_backoff(request):"),
        "with_backoff": ("shop/retry.py", "def with_backoff(request):"),
        "sleep between attempts": ("shop/retry.py", "time.sleep(2**attempt)"),
        "Invoice.send": ("shop/billing/invoice.py", "def send(self):"),
        "Letter::send": ("shop/mail.py", "def send(self):"),
        '"pass has run out"': ("shop/auth.py", 'raise ValueError("the pass has run out")'),
        "make_flaky_request": ("tests/test_retry.py", "def make_flaky_request():"),
        "tests for backoff doubling": ("tests/test_retry.py", "def test_backoff_doubles():"),
        "example of retry": ("examples/retry.py", "def retry_with_backoff_forever():"),
        "how do I install": ("README.md", "## Installation"),
        "CI workflow for releases": (".github/workflows/publish.yml", "release:"),
        "dependencies": ("pyproject.toml", 'dependencies = ["httpx"]'),
    }
    assert {query: ask.place(query) for query in expected} == expected
    assert {query: ask(query).hits[0].tier for query in expected} == dict.fromkeys(expected, "high")


def test_a_hit_says_which_symbols_match_and_why(ask):
    hit = ask("invoice billing send").hits[0]
    assert hit.symbols == ["send", "Invoice"]
    assert hit.why == ["name matches invoice", "folder matches billing", "symbols match send"]
    assert ask("check_token").hits[0].why[0] == "defines check_token"


def test_nonsense_earns_no_tier_and_its_words_are_named(ask):
    ranking = ask("purple elephant smoothie time")
    assert ranking.hits
    assert {hit.tier for hit in ranking.hits} == {None}
    assert ranking.warnings == ["No file has purple, elephant, smoothie."]
    assert ask("xyzzy").hits == []
    assert ask("???").warnings == ["Nothing in the workspace matches the question."]


def test_one_unknown_word_does_not_lose_the_answer(ask):
    ranking = ask("exponential retry backoff")
    assert (ranking.hits[0].path, ranking.hits[0].tier) == ("shop/retry.py", "high")
    assert ranking.warnings == ["No file has exponential."]


def test_the_parts_of_a_missing_name_are_only_a_mention(ask):
    ranking = ask("check_password")
    assert (ranking.hits[0].path, ranking.hits[0].tier) == ("shop/auth.py", "mentioned")
    assert ranking.warnings == ["No file has check_password."]


def test_the_question_can_point_at_places(ask):
    assert ask.paths("send in shop/billing")[0] == "shop/billing/invoice.py"
    assert ask.paths("send in mail.py")[0] == "shop/mail.py"
    assert ask.paths("backoff *.md")[0].endswith(".md")
    assert ask.paths("backoff vendor/**/*.py")[0] == "vendor/retry/retry.py"
    assert ask.paths("*.toml") == ["pyproject.toml"]
    assert ask.paths("pyproject.toml")[0] == "pyproject.toml"


def test_directory_and_limit(ask):
    assert ask.paths("backoff", directory="tests") == ["tests/test_retry.py"]
    assert ask("backoff", directory="tests").hits[0].tier == "high"
    assert ask.paths("backoff", directory="sho") == []
    assert ask("backoff", limit=2).hits == ask("backoff").hits[:2]


def test_a_seeds_neighbours_rise_and_ties_go_by_path(repo):
    files = {f"{name}.py": "def load():\n    pass\n" for name in "cab"}
    ask = Asker.of(repo, files | {"main.py": "import c\n"})
    assert ask.paths("load") == ["a.py", "b.py", "c.py"]
    hits = ask("load", files=["main.py"]).hits
    assert [hit.path for hit in hits[:3]] == ["c.py", "a.py", "b.py"]
    assert hits[0].why[0] == "imported by main.py"


def test_a_seed_that_matches_nothing_comes_last(ask):
    hits = ask("flaky", files=["shop/mail.py"]).hits
    assert [(hit.path, hit.tier) for hit in hits] == [
        ("tests/test_retry.py", "high"),
        ("shop/mail.py", None),
    ]


def test_a_dotted_word_is_a_method_or_a_file_whichever_exists(repo):
    reply = "class Reply:\n    def json(self):\n        pass\n"
    ask = Asker.of(repo, {"http.py": reply, "package.json": "{}"})
    assert ask.place("Reply.json") == ("http.py", "def json(self):")
    assert ask.paths("package.json")[0] == "package.json"


def test_british_spelling_finds_american_code(repo):
    names = {"colours": "color", "serialised": "serialize", "centred": "center"}
    ask = Asker.of(
        repo, {f"{name}.py": f"def {name}(cell):\n    pass\n" for name in names.values()}
    )
    for word, name in names.items():
        ranking = ask(f"cell {word}")
        assert (ranking.places[0].symbol, ranking.warnings) == (name, [])


def test_questions_in_other_scripts(repo):
    ask = Asker.of(repo, {"a.txt": "用户登录验证", "b.txt": "किताब खोजें", "c.txt": "Überprüfung"})
    for query, path in {
        "用户登录验证在哪": "a.txt",
        "किताब": "b.txt",
        "uberprufung": "c.txt",
    }.items():
        ranking = ask(query)
        assert [(hit.path, hit.tier) for hit in ranking.hits] == [(path, "high")]
        assert ranking.warnings == []


@pytest.mark.posix  # Windows refuses so long a path
def test_a_file_in_hundreds_of_nested_folders(repo):
    path = "d/" * 450 + "deep.py"
    assert Asker.of(repo, {path: "needle = 1\n"}).paths("needle") == [path]


def test_a_huge_limit_is_capped_with_a_warning(repo):
    ask = Asker.of(repo, {f"notes/{n}.txt": "needle" for n in range(MOST_HITS + 1)})
    ranking = ask("needle", limit=10**9)
    assert len(ranking.hits) == MOST_HITS
    assert f"best {MOST_HITS} files" in ranking.warnings[0]


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_lines_are_counted_as_editors_count_them(repo, ending):
    lines = ["\ufeffintro \x0c \u2028", *["filler"] * 2_000, "the größe of 日本語", "end"]
    ask = Asker.of(repo, {"notes.txt": ending.join(lines), "other.txt": "other"})
    assert [ask(query).hits[0].line for query in ("größe", "日本語")] == [2_002, 2_002]


def test_a_file_that_has_gone_since_it_was_indexed_is_still_a_hit(ask, repo):
    (repo.root / "shop/retry.py").unlink()
    assert ask.paths("sleep between attempts") == ["shop/retry.py"]


PIECES = "who uses retry with_backoff Invoice.send tests for *.py a/b . :: ` \" ' ( [ \\ * _ é 語 x"


@settings(max_examples=50, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sampled_from([*PIECES.split(), *" " * 12]) | st.text(max_size=3)).map("".join))
def test_any_question_gets_a_well_formed_ranking(ask, query):
    hits = ask(query).hits
    relevances = [hit.relevance for hit in hits]
    assert relevances == sorted(relevances, reverse=True)
    for hit in hits:
        assert 0 <= hit.relevance <= 1
        assert hit.tier == tier_of(hit.relevance)
        assert 1 <= hit.line <= len(ask.snapshot.read(hit.path).lines)
        assert hit.why


@pytest.mark.slow
async def test_unsaved_text_ranks_as_it_will_once_saved(repo, editor, cli):
    repo.write(SHOP)
    typed = repo.read("shop/mail.py") + "\n\ndef fold_envelope():\n    return with_backoff(1)\n"
    queries = ("fold_envelope", "how are envelopes folded", "who uses with_backoff")
    session = await editor()
    session.open("shop/mail.py", typed)
    while not (await session.run("pi.status"))["index"]["complete"]:
        await asyncio.sleep(0.05)
    unsaved = [(await session.run("pi.explore", query))["files"] for query in queries]
    assert [(hits[0]["path"], hits[0]["line"], hits[0]["tier"]) for hits in unsaved[:2]] == [
        ("shop/mail.py", 7, "high")
    ] * 2

    session.close("shop/mail.py")
    assert (await session.run("pi.explore", "fold_envelope"))["files"] == []
    repo.write({"shop/mail.py": typed})
    await session.stop()
    saved = [(await asyncio.to_thread(cli.json, "explore", query))["files"] for query in queries]
    assert saved == unsaved


def test_places_are_definitions_and_a_file_may_have_several(ask):
    ranking = ask("hash the password and check the token")
    assert {(it.path, it.symbol, it.first, it.last, it.signature) for it in ranking.places[:2]} == {
        ("shop/auth.py", "hash_password", 5, 6, "def hash_password(password)"),
        ("shop/auth.py", "check_token", 9, 11, "def check_token(token)"),
    }
    assert ranking.hits[0].line == ranking.places[0].line
    assert ask("Invoice.send").places[0].symbol == "Invoice.send"


def test_a_type_stub_comes_after_its_implementation(repo):
    stub, code = (
        "export function addWeeks(weeks: number): Day\n",
        "export function addWeeks(n) {}\n",
    )
    ask = Asker.of(repo, {"types/week.d.ts": stub, "src/plugins/week/index.js": code})
    assert ask.paths("adding weeks") == ["src/plugins/week/index.js", "types/week.d.ts"]


def test_a_commonjs_copy_comes_after_its_module(repo):
    code = "function addWeeks(n) {}\n"
    assert Asker.of(repo, {"week.cjs": code, "week.js": code}).paths("adding weeks")[0] == "week.js"


def test_a_partial_index_is_never_sure_and_calls_no_word_missing(ask):
    query = "exponential retry backoff"
    assert ask(query).hits[0].tier == ask("check_token").places[0].tier == "high"
    ask.view.complete = False
    for ranking in map(ask, (query, "check_token", "xyzzy")):
        assert "high" not in {it.tier for it in (*ranking.hits, *ranking.places)}
        assert ranking.warnings == []


def test_a_package_that_ships_only_its_build_has_that_for_its_source(repo):
    built = {f"dist/{name}.js": f"function {name}Request() {{}}\n" for name in ("retry", "send")}
    ask = Asker.of(repo, built | {"README.md": "# Client\n\nIt will retry a request.\n"})
    assert ask.paths("where is a request retried")[0] == "dist/retry.js"


def test_a_term_too_common_to_find_candidates_by_still_ranks_them(repo, monkeypatch):
    monkeypatch.setattr("pi_lsp.explore.query.terms._POSTINGS_BUDGET", 5)
    common = "".join(f"-- other{n}.py --\ndef use{n}():\n    return lock\n" for n in range(6))
    rare = (
        "-- a.py --\ndef one():\n    return oven\n-- b.py --\ndef two():\n    return oven, lock\n"
    )
    ranking = Asker.of(repo, common + rare)("oven lock")
    assert [hit.path for hit in ranking.hits] == ["b.py", "a.py"]
    assert ranking.hits[0].why == ["text has oven, lock"]
    assert ranking.warnings == []
