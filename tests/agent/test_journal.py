import json
import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from pi_lsp.agent.journal import Journal, RunRecord
from tests.support.kills import kill_a_writer

VERSION_1 = """\
{"version": 1, "op": "run", "id": 1, "kind": "explore", "summary": "where", "messages": [{"role": "user", "content": "where"}]}
{"version": 1, "op": "set", "label": "explored", "id": 1}
{"version": 1, "op": "run", "id": 2, "kind": "plan", "parent": 1, "summary": "Retry", "plan": ".pi/plans/retry.md", "kickoff": "retry", "messages": [{"role": "user", "content": "plan"}]}
{"version": 1, "op": "run", "id": 3, "kind": "test", "parent": 2, "summary": "A test", "plan": ".pi/plans/retry.md", "step": "Count", "kickoff": "retry", "messages": []}
{"version": 1, "op": "run", "id": 4, "kind": "step", "parent": 2, "summary": "The code", "plan": ".pi/plans/retry.md", "step": "Count", "kickoff": "retry", "messages": []}
{"version": 1, "op": "set", "label": "spare", "id": 4}
{"version": 1, "op": "remove", "label": "spare"}
{"version": 1, "op": "go", "label": "retry"}
"""  # noqa: E501


@pytest.fixture
def journal(repo):
    journal = Journal(repo.root)
    journal.location.parent.mkdir(parents=True)
    journal.location.write_text(VERSION_1)
    return journal


def labels(result):
    return {label: point["id"] for point in result["tree"] for label in point["labels"]}


@pytest.mark.slow
def test_format_1_is_read_and_drawn(cli, journal):
    assert cli("kickoff", "list").out.split("```")[1].splitlines()[1:] == [
        "1 [explored] explore: where",
        "└─ 2 [retry] plan: Retry ← current",
        "   ├─ 3 test: A test",
        "   └─ 4 step: The code",
    ]
    tree = journal.read()
    assert [message["content"] for message in journal.context(tree, 4)] == ["where", "plan"]
    assert tree.summaries(".pi/plans/retry.md", "step") == {"Count": "The code"}


@pytest.mark.slow
def test_labels_are_set_moved_and_removed_by_appending(cli, journal):
    assert labels(cli.json("kickoff", "set", "explored")) == {"explored": 2, "retry": 2}
    assert labels(cli.json("kickoff", "set", "explored", "--at", 4)) == {"explored": 4, "retry": 2}
    assert cli.json("kickoff", "go", "retry")["current"] == 2
    assert cli.json("kickoff", "go")["current"] == 4
    assert labels(cli.json("kickoff", "remove", "retry")) == {"explored": 4}
    assert "The labels are explored" in cli("kickoff", "go", "retry").err
    assert "no point 9" in cli("kickoff", "set", "x", "--at", 9).err
    assert journal.location.read_text().startswith(VERSION_1)


@pytest.mark.slow
def test_an_empty_tree_says_what_to_set(cli):
    assert cli.json("kickoff", "list") == {"tree": [], "current": None, "warnings": []}
    outcome = cli("kickoff", "set", "here")
    assert outcome.code == 1 and "CHEAP_MODEL" in outcome.err


def test_a_journal_cut_anywhere_keeps_all_before_the_cut_and_takes_more(journal):
    whole = VERSION_1.encode()
    ends = [at for at, byte in enumerate(whole) if byte == ord("\n")]
    for cut in sorted({*range(0, len(whole), 13), *ends}):
        journal.location.write_bytes(whole[:cut])
        lines = whole.splitlines()[: sum(end <= cut for end in ends)]
        kept = [record["summary"] for record in map(json.loads, lines) if "summary" in record]
        assert journal.add(RunRecord("explore", None, "after", [])) == []
        assert [node.summary for node in journal.read().nodes.values()] == [*kept, "after"]


def test_a_damaged_record_costs_only_itself(journal):
    lines = VERSION_1.encode().splitlines(keepends=True)
    journal.location.write_bytes(
        b"".join([b"\xff\0" + lines[0], b"[" * 99_999 + b"\n", *lines[1:]])
    )
    tree = journal.read()
    assert {node.id: node.parent for node in tree.nodes.values()} == {2: None, 3: 2, 4: 2}
    assert tree.labels == {"retry": 2}


@pytest.mark.slow
def test_a_newer_format_is_named_and_left_alone(cli, journal):
    journal.location.write_text(VERSION_1 + '{"version": 2, "op": "run", "id": 5}\n')
    journal.add(RunRecord("explore", None, "after", []))
    result = cli.json("kickoff", "list")
    assert [point["id"] for point in result["tree"]] == [1, 2, 3, 4, 6]
    assert "newer format" in result["warnings"][0]


@pytest.mark.posix
def test_concurrent_writers_get_ids_of_their_own(repo):
    def add(number):
        Journal(repo.root).add(RunRecord("explore", None, str(number), []))

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(add, range(40)))
    journal = Journal(repo.root)
    assert sorted(int(node.summary) for node in journal.read().nodes.values()) == list(range(40))
    assert journal.location.stat().st_mode & 0o077 == 0


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.slow
def test_a_killed_writer_loses_nothing_that_it_had_finished(repo, seed):
    assert kill_a_writer(repo.root, random.Random(seed)).faults == []


def test_old_conversations_are_not_read_again_until_the_journal_is_replaced(journal, monkeypatch):
    long = [{"role": "user", "content": "x" * 300_000}]
    journal.add(RunRecord("explore", 2, "long", long))
    whole = journal.read()
    decoded = []
    monkeypatch.setattr(
        json, "loads", lambda data, read=json.loads: decoded.append(data) or read(data)
    )
    assert journal.read() == whole
    journal.add(RunRecord("explore", None, "short", []))
    assert list(journal.read().nodes) == [1, 2, 3, 4, 5, 6]
    assert max(map(len, decoded)) < 2000
    assert journal.context(journal.read(), 5)[-1:] == long

    other = journal.location.read_bytes().replace(b'"where"', b'"there"')
    for content, first in ((other, "there"), (VERSION_1.encode(), "where")):
        journal.location.write_bytes(content)
        assert journal.read().nodes[1].summary == first
    assert journal.read().last_id == 4
