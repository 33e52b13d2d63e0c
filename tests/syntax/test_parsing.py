"""The known traps of tree-sitter and its grammars."""

import os

import psutil
import pytest

from pi_lsp.syntax import BadQuery, ParseTimeout, WorkerCrashed
from tests.syntax import jobs

QUADRATIC = b"class Slow:\n    x\n" + b"    # comment\n" * 30_000
NAMES = "(identifier) @name"


def nested(line, depth):
    return "".join(" " * level + line for level in range(depth)).encode()


@pytest.mark.parametrize(
    ("language", "data"),
    [
        ("markdown", b">" * 300 + b" x\n"),
        ("yaml", nested("a:\n", 300)),
        ("python", nested("if x:\n", 600) + b" " * 600 + b'"text"\n'),
    ],
    ids=["markdown", "yaml", "python"],
)
def test_a_crashing_grammar_costs_one_call(worker, language, data):
    with pytest.raises(WorkerCrashed):
        worker.call(jobs.root_type, language, data)
    assert worker.call(jobs.captured, "python", b"sound = 1", NAMES) == ["sound"]


@pytest.mark.slow
def test_a_cancelled_parse_leaves_nothing_for_the_next(worker):
    pid = worker.call(os.getpid)
    with pytest.raises(ParseTimeout):
        worker.call(jobs.root_type, "python", QUADRATIC, 0.05)
    assert worker.call(jobs.captured, "python", b"fresh = 1", NAMES) == ["fresh"]
    assert worker.call(os.getpid) == pid


def test_cancelling_amid_wide_characters_does_not_crash(worker):
    assert worker.call(jobs.cancellations, "漢字 = '😀'\n".encode() * 50_000, 100) == 100


def test_a_character_may_straddle_two_reads(worker):
    for padding in range(4088, 4097):
        data = ("#" * padding + "\n漢字 = 1").encode()
        assert worker.call(jobs.captured, "python", data, NAMES) == ["漢字"]


def test_a_quadratic_query_is_stopped(worker):
    with pytest.raises(ParseTimeout, match="query"):
        worker.call(jobs.captured, "python", b"(" * 80_000, NAMES, 10, 0.05)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("language", "data", "root"),
    [
        ("python", b"x = " + b"(" * 10_000 + b"1" + b")" * 10_000, "module"),
        ("javascript", b"function a(b){return b+1};" * 40_000, "program"),
    ],
    ids=["deep", "minified"],
)
def test_deep_and_minified_files_parse(worker, language, data, root):
    assert worker.call(jobs.root_type, language, data, 20) == root


@pytest.mark.slow
def test_trees_are_not_kept(worker):
    data = b"def f(a):\n    return [a, 1]\n" * 1_000
    process = psutil.Process(worker.call(os.getpid))
    sizes = []
    for _ in range(40):
        worker.call(jobs.captured, "python", data, NAMES)
        sizes.append(process.memory_info().rss)
    assert sizes[-1] - sizes[5] < 10_000_000  # each tree takes over a megabyte


def test_a_bad_query_says_what_is_wrong(worker):
    with pytest.raises(BadQuery, match="no_such_node"):
        worker.call(jobs.captured, "python", b"x", "(no_such_node) @x")
