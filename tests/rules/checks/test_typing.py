"""A query that walks only what a keystroke changed finds what a whole walk of that tree finds."""

from random import Random

import pytest

from pi_lsp.rules.checks.worker.queries import run_queries
from pi_lsp.rules.checks.worker.trees import parse_again
from pi_lsp.syntax import LANGUAGES

pytestmark = pytest.mark.slow

PYTHON = LANGUAGES["python"]
CODE = b'''\
class lower(Base):
    """Doc."""
    def one(self, a=[]):
        x = eval("a")  # note
        return lambda: f(x, 1)

    def two(self):
        try:
            g(2)
        finally:
            del y
'''
KEYS = [b"", b"", b"x", b"(", b")", b'"', b'"""', b"#", b"\n", b"    ", b":", b"eval(1)", b"def f"]


@pytest.mark.parametrize(
    "query",
    [
        '(call function: (identifier) @it (#eq? @it "eval")) (lambda) @it ; two patterns',
        '(class_definition name: (identifier) @it (#match? @it "^[a-z]"))',
        "(class_definition body: (block (function_definition name: (_) @it) .))",
        '((function_definition name: (_) @it) @_all (#not-match? @_all "return"))',
        "[(integer) (string)] @it",
        "name: (identifier) @it",
        "(comment)+ @it",
        "((function_definition) . (function_definition) @it)",
        "(_ (identifier) @it)",
        "(primary_expression/call (argument_list) @it)",
        "(call (argument_list (expression) @it))",
    ],
)
def test_after_any_keystroke(query):
    chance, data, seen = Random(0), CODE * 3, 0
    for turn in range(300):
        at = chance.randrange(len(data))
        data = data[:at] + chance.choice(KEYS) + data[at + chance.choice([0, 0, 1, 9]) :]
        data = CODE * 3 if turn % 6 == 0 else data
        parsed = parse_again(query, PYTHON, data)
        found = run_queries(PYTHON, parsed, [query])
        assert found == run_queries(PYTHON, parsed._replace(follows=None), [query]), data.decode()
        seen += len(found[query])
    assert seen
