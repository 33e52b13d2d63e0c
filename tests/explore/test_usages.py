import re
from contextlib import nullcontext

import pytest

from pi_lsp.index.build.pool import WorkerPool
from pi_lsp.syntax import Worker
from tests.support.asking import Asker
from tests.support.repo import parse_files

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
    parse("a")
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


@pytest.fixture(scope="module")
def worker():
    with Worker() as worker:
        yield worker


@pytest.fixture
def asker(repo, worker, monkeypatch):
    """`asker(files)`. One worker serves every test, since starting one is most of their time."""
    monkeypatch.setattr(WorkerPool, "worker", lambda _: nullcontext(worker))
    return lambda files: Asker.of(repo, files)


@pytest.fixture
def ask(asker):
    return asker(APP)


def test_callers_come_first_then_the_definition_then_files_further_off(ask):
    hits = ask("who uses parse_token").hits
    assert [(hit.path, hit.tier, ask.line(hit)) for hit in hits] == [
        ("app/renamed.py", "high", 'parse("a")'),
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
    assert hits[1].why == ["uses parse_token"]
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


@pytest.mark.slow
@pytest.mark.parametrize("language", LANGUAGES)
def test_the_caller_is_first_at_its_call(asker, language):
    ask = asker(LANGUAGES[language])
    first, second, *_ = ask("who calls Verify").hits
    assert "caller" in first.path
    assert "login" in ask.line(first)
    assert (first.tier, second.tier, second.why) == ("high", "probable", ["defines Verify"])


# After `«` stands each name that a line is a place of: with `?` if it is uncertain, with `=` if it
# is a definition or an import. No other line is a place.
MARKED = {
    "python": """
        -- shop/__init__.py --
        from .oven import *
        -- shop/oven.py --
        __all__ = ["bake", "Oven"] « =bake
        def bake(): « =bake
            "Call bake() to bake."
        class Oven:
            def heat(self): ... « =Oven.heat
            def run(self):
                self.heat() « Oven.heat
            warm = heat « Oven.heat
        def make() -> "Oven": ...
        class Gas(Oven):
            def light(self):
                return self.heat() « Oven.heat
        class Fan(Oven):
            def heat(self): « =Oven.heat
                super().heat() « Oven.heat
        class Pan:
            def heat(self): ...
            def fry(self):
                self.heat()
        -- app.py --
        import shop, os
        from shop import oven, make, Pan
        from shop.oven import bake as cook « =bake
        class Home:
            def __init__(self):
                self.stove = oven.Gas()
            def dine(self, pan: Pan, thing):
                self.stove.heat() « Oven.heat
                pan.heat()
                thing.heat() « ?Oven.heat
                made = make()
                made.heat() « Oven.heat
                (made
                    .heat()) « Oven.heat
                os.bake(bake=1)
                print(f"{cook()}", "bake") « bake
                return shop.bake() « bake
        def shadowed(bake):
            bake()  # and bake again
        def rebound(things):
            one = Pan()
            for one in things:
                one.heat() « ?Oven.heat
            with oven.Gas() as one:
                one.heat() « Oven.heat
        -- other.py --
        def bake(): ...
        bake()
    """,
    "typescript": """
        -- lib/oven.ts --
        export default function bake() {} « =bake
        export class Oven {
          heat() { return `${bake()} bake` } « bake =Oven.heat
        }
        export class Pan { heat() {} }
        -- lib/index.ts --
        export * from './oven'
        -- app.ts --
        import cook from './lib/oven' « =bake
        import * as lib from './lib'
        import { Oven, Pan } from './lib'
        cook(/bake/, { bake: 1 }) « bake
        function dine(oven: Oven, pans: Pan[], thing) {
          oven?.heat() « Oven.heat
          new lib.Oven().heat() « Oven.heat
          const pan = new Pan()
          pan.heat()
          thing.heat() « ?Oven.heat
          const bake = 1
          return bake
        }
        -- Page.vue --
        <template><!-- bake -->
        <p @click="bake()" /></template> « bake
        <script setup>
        import bake from './lib/oven' « =bake
        // bake
        </script>
    """,
    "go": """
        -- go.mod --
        module m.test/m
        -- shop/oven.go --
        package shop
        type Oven struct{}
        type Pan struct{}
        func NewOven() *Oven { return nil }
        func bake() {} « =bake
        func (p *Pan) heat() {}
        -- shop/heat.go --
        package shop
        func (o *Oven) heat() {} « =Oven.heat
        func (o *Oven) run(p *Pan) {
            o.heat() « Oven.heat
            p.heat()
            made := NewOven()
            made.heat() « Oven.heat
            bake() « bake
        }
    """,
    "java": """
        -- p/Oven.java --
        package p;
        class Oven {
          void heat() {} « =Oven.heat
          void run(Pan pan, Oven other) {
            heat(); « Oven.heat
            pan.heat();
            other.heat(); /* heat */ « Oven.heat
          }
        }
        -- p/Pan.java --
        package p;
        class Pan { void heat() {} }
    """,
    "rust": """
        -- src/lib.rs --
        mod oven;
        use crate::oven::{bake, Oven, Pan}; « =bake
        fn dine(pan: &Pan) {
            let made = Oven::new();
            made.heat(); « Oven.heat
            pan.heat();
            oven::bake(); « bake
            println!("bake {}", bake()); « bake
        }
        -- src/oven.rs --
        pub struct Oven;
        pub struct Pan;
        pub fn bake() {} « =bake
        impl Oven {
            pub fn new() -> Self { Oven }
            pub fn heat(&self) {} « =Oven.heat
        }
        impl Pan { pub fn heat(&self) {} }
    """,
}


@pytest.mark.parametrize(
    "ending", ["\n", pytest.param("\r\n", marks=pytest.mark.slow)], ids=["lf", "crlf"]
)
@pytest.mark.parametrize("language", MARKED)
def test_each_use_is_a_place_and_nothing_else_is(asker, language, ending):
    files = parse_files(MARKED[language])
    ask = asker({path: re.sub(r"(?: «.*)?\n", ending, text) for path, text in files.items()})
    marks = {
        (path, number, mark)
        for path, text in files.items()
        for number, line in enumerate(text.split("\n"), 1)
        for mark in line.partition(" « ")[2].split()
    }
    signs = {0.9: "", 0.68: "", 0.55: "?", 0.28: "?"}
    assert marks == {
        (place.path, place.line, signs.get(place.relevance, "=") + name)
        for name in ("bake", "Oven.heat")
        for place in ask(f"who uses {'oven.' if name == 'bake' else ''}{name}", limit=50).places
        if language != "java" or name != "bake"
    }


def test_a_place_has_the_definition_around_it_and_doubt_is_told(asker):
    ask = asker(re.sub(" «.*", "", MARKED["python"]))
    ranking = ask("callers of shop/oven.py:5", limit=2)
    assert [(it.symbol, it.first, it.line, it.last) for it in ranking.places] == [
        ("Home.dine", 7, 8, 17),
        ("Home.dine", 7, 12, 17),
    ]
    assert ranking.warnings[0].startswith("Uncertain: 2 lines may mean another heat")
    assert ranking.warnings[1] == "Only 2 of 12 places are listed. Raise `limit` for more."
    assert "heat has 3 definitions" in ask("who calls heat").warnings[0]


def test_a_name_that_a_reexport_changes_is_followed(asker):
    ask = asker(
        """
        -- shop/oven.py --
        def bake(): ...
        -- shop/__init__.py --
        from .oven import bake as cook
        -- app.py --
        import shop
        shop.cook()
        -- other.py --
        def cook(): ...
        cook()
        -- lib/pan.ts --
        export function fry() {}
        -- lib/index.ts --
        export { fry as sear } from './pan'
        -- door.ts --
        import { sear } from './lib'
        export { sear as brown }
        -- app.ts --
        import { brown } from './door'
        brown()
        """
    )
    for name, use in {"bake": ("app.py", 2), "fry": ("app.ts", 2)}.items():
        places = ask(f"who uses {name}").places
        assert [(it.path, it.line) for it in places if it.tier == "high"] == [use]


def test_files_past_the_last_place_are_listed_without_being_parsed(asker):
    files = {
        "oven.py": "def bake(): ...\nbake()\n",
        "busy.py": "from oven import bake\n" + "bake()\n" * 40,
        "calm.py": "from oven import bake\nbake()\n",
        "talk.py": "# bake\n",
    }
    ask = asker(files)
    ranking = ask("who uses bake", limit=5)
    assert [(it.path, it.line, it.tier) for it in ranking.hits[:3]] == [
        ("busy.py", 2, "high"),
        ("calm.py", 2, "probable"),
        ("oven.py", 1, "probable"),
    ]
    assert ranking.warnings == ["Only 5 of the places are listed. Raise `limit` for more."]
    everything = ask("who uses bake", limit=50)
    assert [it.path for it in everything.hits if it.tier == "high"] == [
        "busy.py",
        "calm.py",
        "oven.py",
    ]
    assert sum(it.tier == "high" for it in everything.places) == 42


def test_a_name_of_one_letter_is_followed_through_a_package(asker):
    files = {"db/q.py": "class Q: ...\n", "db/__init__.py": "from .q import Q\n"}
    ask = asker(files | {"app.py": "import db\ndb.Q()\n"})
    assert ask.place("who uses Q") == ("app.py", "db.Q()")


def test_a_constructor_is_used_by_its_types_name(asker):
    ask = asker(
        {"a.ts": "class A {\n  constructor() {}\n  init() {}\n}\nlet a = new A()\na.init()\n"}
    )
    assert ask.place("who calls A.constructor") == ("a.ts", "let a = new A()")
    assert ask.place("who calls A.init") == ("a.ts", "a.init()")


def test_a_change_reaches_the_callers_callers_and_their_tests(asker):
    ask = asker(
        {
            "core.py": "def parse(): ...\ndef load():\n" + "    parse()\n" * 20,
            "views.py": "from core import load\ndef show():\n    load()\ndef idle(): ...\n",
            "tests/test_views.py": "import views\ndef test_show():\n    views.show()\n"
            "def test_idle():\n    views.idle()\n",
        }
    )
    for query in ("what breaks if I change parse?", "impact of renaming `parse`"):
        ranking = ask(query, limit=4)
        assert [it.symbol for it in ranking.places] == ["load", "load", "show", "test_show"]
        assert ranking.hits[-1].why == ["uses show, which uses load, which uses parse"]


TYPES = """
    -- base.py --
    class Store:
        def save(self): ...
    class Lonely: ...
    -- disk.py --
    from base import Store as Base
    class Disk(Base): ...
    class Fast(Disk):
        def save(self): ...
    def make() -> Base: ...
    -- other.py --
    from library import Store
    class Remote(Store):
        def save(self): ...
    -- io.go --
    package io
    type Closer interface { Close() }
    type File struct{}
    func (f File) Close() {}
    type Pipe struct{}
    -- lib.rs --
    trait Draw {}
    struct Dot;
    impl Draw for Dot {}
    -- shape.ts --
    interface Shape {}
    class Box implements Shape {}
    class Bag extends Array<Shape> {}
"""


def test_subtypes_and_overrides_are_listed(asker):
    ask = asker(TYPES)
    for query, expected in {
        "subclasses of Store": ["disk.py:2", "disk.py:3"],
        "which classes inherit from Disk?": ["disk.py:3"],
        "overrides of Store.save": ["disk.py:4"],
        "implementations of Closer": ["io.go:3"],
        "who implements Draw": ["lib.rs:3"],
        "find all implementations of the Shape interface": ["shape.ts:2"],
        "subclasses of Array": ["shape.ts:3"],
    }.items():
        assert [f"{it.path}:{it.line}" for it in ask(query).places] == expected, query
    assert ask("subclasses of Lonely").warnings == ["No type in the workspace derives from Lonely."]


@pytest.mark.slow
def test_a_file_that_crashes_its_grammar_costs_only_its_own_certainty(asker):
    deep = "".join(f"{' ' * depth}if x:\n" for depth in range(600)) + " " * 600 + "bake('a')\n"
    ask = asker({"a.py": "def bake(): ...\nbake()\n", "deep.py": deep})
    tiers = [(it.path, it.line, it.tier) for it in ask("who calls bake").places]
    assert tiers == [("a.py", 2, "high"), ("a.py", 1, "probable"), ("deep.py", 601, "mentioned")]


@pytest.mark.slow
async def test_unsaved_uses_are_listed_with_their_lines(repo, editor):
    repo.write({"a.py": "def bake(): ...\n"})
    session = await editor()
    session.open("b.py", "from a import bake\ndef dine():\n    bake(1)\n")
    first = (await session.run("pi.explore", "who calls bake"))["places"][0]
    assert (first["path"], first["line"], first["symbol"]) == ("b.py", 3, "dine")
    assert first["code"].strip() == "bake(1)"


def test_an_odd_subject_or_a_cycle_is_answered(asker):
    ask = asker(
        {
            "a.py": "from b import *\nclass Loop(Knot):\n    def x(self): self.y = self.y.x()\n",
            "b.py": "from a import *\nclass Knot(Loop): ...\nbake = bake.x\n",
        }
    )
    for subject in ("a.py:0", "a.py:" + "9" * 40, "`", "(.*)", "x", "bake.", "é.ñ", "Loop.x"):
        for cue in ("who uses", "subclasses of", "what breaks if I change"):
            assert all(it.first <= it.line <= it.last for it in ask(f"{cue} {subject}").places)
    assert [it.symbol for it in ask("subclasses of Loop").places] == ["Knot", "Loop"]


def test_a_field_that_is_named_as_its_table_is(asker):
    ask = asker({"a.lua": "local M = {}\nM.M = function() end\nM.on = function() end\nM.on()\n"})
    assert ask("who uses M.on").places[0].line == 4


def test_the_search_for_sure_uses_is_bounded_and_a_higher_limit_reads_further(asker):
    files = {f"app/vague_{n}.py": "thing.heat()\n" * 20 for n in range(8)}
    files["app/oven.py"] = "class Oven:\n    def heat(self): ...\n"
    files["tests/test_oven.py"] = "from app.oven import Oven\nOven().heat()\n"
    ask = asker(files)

    def sure(ranking):
        return [place.path for place in ranking.places if place.tier == "high"]

    bounded = ask("who uses Oven.heat")
    assert (sure(bounded), "Raise `limit`" in bounded.warnings[-1]) == ([], True)
    assert sure(ask("who uses Oven.heat", limit=40)) == ["tests/test_oven.py"]
