"""A definition's span, signature and comment, for any text."""
# ruff: noqa: E501

import pytest

from pi_lsp.errors import Refusal
from pi_lsp.text import File

OVEN = """\
class Oven(Base):  # why
    "Bakes."
    # Warms up.
    @cached(
        1,
    )
    # second thoughts

    @logged
    async def preheat(
        self,  # it
        mark="a # b",
    ) -> None:
        x = 1

    class Meta:
        def order(self):
            \'\'\'Sorts
            things.\'\'\'
"""

# The last symbol's first, decorated, start, name and end lines; its signature; its comment.
CASES = [
    ("a.py", OVEN.partition("\n\n    class")[0], "3 4 10 10 14",
     'async def preheat(self, mark="a # b") -> None', "Warms up. second thoughts"),
    ("a.py", OVEN, "17 17 17 17 19", "def order(self)", "Sorts things."),
    ("a.py", "#!/bin/python\nLIMIT = [\n  1]\n", "2 2 2 2 3", "LIMIT = [", ""),
    ("a.py", "# Copyright 2020 A\ndef f(): return 1\n", "2 2 2 2 2", "def f()", ""),
    ("a.ts", "/**\n * Adds {@link A}.\n */\nexport const add = (\n  a: A,\n): A => {\n};", "1 4 4 4 7",
     "export const add = (a: A): A", "Adds A."),
    ("a.ts", "// Shown.\n@View({\n})\nexport class Page {}", "1 2 4 4 4", "export class Page", "Shown."),
    ("a.ts", "class A {\n  @Input() a = 1;\n  @Get()\n  b(): void {}\n}", "3 3 4 4 4", "b(): void", ""),
    ("a.js", "// Of g.\ng(); function f() {}", "2 2 2 2 2", "function f()", ""),
    ("a.js", "g(); /* of g\n*/\nfunction f() {}", "3 3 3 3 3", "function f()", ""),
    ("A.java", "class A {\n/** Reads. */\n@A @B(1)\n// c\npublic int\nf()\n throws E {}}", "2 3 5 6 7",
     "public int f() throws E", "Reads. c"),
    ("a.kt", "/** Gets. */\n@Test\nfun get(): Int {\n}", "1 2 3 3 4", "fun get(): Int", "Gets."),
    ("a.cs", "class A {\n/// <summary>Sends.</summary>\n[Old]\nvoid Send() {}\n}", "2 3 4 4 4",
     "void Send()", "Sends."),
    ("a.swift", "/// Moves.\n@objc\nfunc move() {}", "1 2 3 3 3", "func move()", "Moves."),
    ("a.php", "<?php\n/** Finds. */\n#[Pure]\nfunction find() {}", "2 3 4 4 4", "function find()", "Finds."),
    ("a.rs", "//! File.\n/// Runs.\n#[inline]\npub fn run<T>(t: T)\nwhere T: A {}", "2 3 4 4 5",
     "pub fn run<T>(t: T) where T: A", "Runs."),
    ("a.go", "package a\n\n// Push adds.\nfunc (s *S) Push(\n\tx int,\n) {\n}", "3 4 4 4 7",
     "func (s *S) Push(x int)", "Push adds."),
    ("a.go", "package a\n// S piles.\ntype S struct {\n}", "2 3 3 3 4", "type S struct", "S piles."),
    ("a.c", "\n/* Sets up. */\nstatic int\nsetup(void)\n{\n\tx;\n}\n", "2 3 3 4 7",
     "static int setup(void)", "Sets up."),
    ("a.c", "int run(int a,\n        int b);", "1 1 1 1 2", "int run(int a, int b)", ""),
    ("a.cc", "// Gets.\ntemplate <class T>\nT get() {}", "1 2 3 3 3", "T get()", "Gets."),
    ("a.rb", "# Slows.\ndef slow(a,\n  b)\nend", "1 2 2 2 4", "def slow(a, b)", "Slows."),
    ("a.lua", "--[[ Of x. ]]\nx = t[k[1]]\nfunction f()\nend", "3 3 3 3 4", "function f()", ""),
    ("a.lua", "--[[ Finds\nit. ]]\nfunction P:find(a)\n  x()\nend", "1 3 3 3 5", "function P:find(a)",
     "Finds it."),
    ("a.md", "# A\n## Set up\n\nRun it.\n\nMore.", "2 2 2 2 6", "## Set up", "Run it."),
    ("a.ex", '@doc """\nBoils.\n"""\n@spec boil() :: any\ndef boil do\n  1\nend', "1 4 5 5 7", "def boil", "Boils."),
    ("a.hs", "-- | Pushes.\npush :: a\npush 0 = 1\npush x = y\n  where y = 1\n\n-- | Next.\n", "1 2 2 2 5",
     "push :: a", "Pushes."),
    ("a.ml", "(** Takes. *)\nlet take q =\n  q\n", "1 2 2 2 3", "let take q", "Takes."),
    ("a.dart", "/// Runs.\n@pure\nvoid run() {\n}", "1 2 3 3 4", "void run()", "Runs."),
    ("a.jl", '"""\nArea.\n"""\nfunction area(s)\n  1\nend', "1 4 4 4 6", "function area(s)", "Area."),
    ("a.R", "#' Draws.\ndraw <- function(x) {\n}", "1 2 2 2 3", "draw <- function(x)", "Draws."),
    ("a.zig", "/// Runs.\npub fn run() void {\n}", "1 2 2 2 3", "pub fn run() void", "Runs."),
    ("a.scala", "@main\ndef run() =\n  1\n\n// Next.\n", "1 1 2 2 3", "def run()", ""),
    ("a.tf", 'variable "a" {\n  description = "Names it"\n}', "1 1 1 1 3", 'variable "a"', "Names it"),
    ("a.sql", "-- Pays.\nCREATE PROCEDURE pay(a int) IS\n  x int;\nBEGIN\n  IF a THEN y; END IF;\nEND;\nSELECT 1;",
     "1 2 2 2 6", "CREATE PROCEDURE pay(a int)", "Pays."),
    ("a.sql", "DELIMITER $$\nCREATE FUNCTION f() RETURNS INT\nBEGIN\n  RETURN 1;\nEND $$\n", "2 2 2 2 5",
     "CREATE FUNCTION f() RETURNS INT", ""),
    ("a.toml", "# Lints.\n[tool.ruff]\n\n# Next.\n", "1 2 2 2 2", "[tool.ruff]", "Lints."),
    ("a.rst", "===\nTop\n===\n\nText.", "1 1 1 2 5", "# Top", "Text."),
]  # fmt: skip


@pytest.mark.parametrize(("path", "text", "lines", "signature", "comment"), CASES)
def test_a_definition_has_its_span_signature_and_comment(
    outline, path, text, lines, signature, comment
):
    it = outline(path, text).symbols[-1]
    span = f"{it.first_line} {it.decorated_line} {it.start_line} {it.line} {it.end_line}"
    assert (span, it.signature, it.comment) == (lines, signature, comment)


def test_definitions_are_found_by_line_and_by_name(outline):
    oven = outline("a.py", OVEN)
    assert [symbol.qualified for symbol in oven.around(3)] == ["Oven", "Oven.preheat"]
    assert oven.named("Oven")[0].comment == "Bakes."
    for name in ("order", "Meta.order", "Oven::Meta#order"):
        assert [symbol.line for symbol in oven.named(name)] == [17]
    assert oven.named("Oven.order") == oven.named("") == []


def test_a_key_is_found_by_its_dotted_path(outline):
    settings = outline("a.toml", "[tool.ruff]\nline-length = 100\n")
    for name in ("line-length", "ruff.line-length", "tool.ruff.line-length"):
        assert [symbol.line for symbol in settings.named(name)] == [2]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.py", "class A(m.B[T], C, metaclass=M): ..."),
        ("a.js", "class A extends m.B {}; class A extends C {}"),
        ("a.ts", "class A extends m.B<T> implements C {}"),
        ("a.ts", "interface A extends m.B<T>, C {}"),
        ("a.java", "class A extends m.B<T> implements C {}"),
        ("a.kt", "class A : m.B<T>(), C"),
        ("a.cs", "class A : m.B<T>, C {}"),
        ("a.swift", "extension A: m.B, C {}"),
        ("a.php", "<?php class A extends \\m\\B implements C {}"),
        ("a.cc", "class A : public m::B<T>, C {};"),
        ("a.rb", "class A < M::B\n  include C\nend"),
        ("a.rs", "impl<T> m::B<T> for A<T> {} trait A: C {}"),
        ("a.go", "package p\ntype A struct { *m.B; C; d D }"),
        ("a.scala", "class A extends m.B[T] with C"),
    ],
)
def test_a_type_has_its_supertypes(outline, path, text):
    pairs = [f"{it.name}<{it.base}".lower() for it in outline(path, text).supertypes]
    assert pairs == ["a<m.b", "a<c"]


def test_a_given_text_has_the_outline_of_the_indexed_file(repo, start):
    repo.write({"a.py": OVEN})
    process = start()
    assert process.index.outline(File("new.py", OVEN)) == process.view().outline(0)


@pytest.mark.slow
def test_a_text_that_stalls_its_grammar_is_refused(start):
    with pytest.raises(Refusal, match="could not be outlined"):
        start().index.outline(File("a.py", "class Slow:\n    x\n" + "    # comment\n" * 60_000))
