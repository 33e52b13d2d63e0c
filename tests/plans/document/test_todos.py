import asyncio
import os

import pytest
from pygls.exceptions import JsonRpcException

pytestmark = pytest.mark.slow

TODO = ".pi/todo.md"


def listed(result):
    return [(todo["id"], todo["text"], todo["done"]) for todo in result["todos"]]


def test_a_list_from_first_todo_to_last(cli, repo):
    assert cli.json("todo", "list")["todos"] == []
    assert not (repo.root / ".pi").exists()
    for text in ("one", "two\n- [x] still two", "three 😀"):
        cli("todo", "add", text)
    cli("todo", "toggle", 1)
    cli("todo", "toggle", 1, "--done")
    cli("todo", "edit", 3, "--text", "drei")
    assert repo.read(TODO) == "- [x] one\n- [ ] two - [x] still two\n- [ ] drei\n"
    assert listed(cli.json("todo", "remove", 2)) == [(1, "one", True), (2, "drei", False)]
    assert listed(cli.json("todo", "clear", "--done")) == [(1, "drei", False)]
    assert cli.json("todo", "clear")["todos"] == []


def test_other_text_and_the_way_it_was_saved_are_kept(cli, repo):
    def saved(*lines):
        return "\ufeff" + "\r\n".join(lines)

    example = ("```", "- [ ] an example", "```", "- a plain bullet", "The end")
    repo.write({".pi/TODO.md": saved("# Mine", "* [X] a", "\t- [ ] b", "  a note", "", *example)})
    result = cli.json("todo", "add", "c")
    assert listed(result) == [(1, "a", True), (2, "b", False), (3, "c", False)]
    assert repo.read(".pi/TODO.md") == saved(
        "# Mine", "* [X] a", "\t- [ ] b", "  a note", "- [ ] c", "", *example
    )
    cli("todo", "clear")
    assert repo.read(".pi/TODO.md") == saved("# Mine", "  a note", "", *example)


@pytest.mark.parametrize(
    ("content", "arguments", "cause"),
    [
        ("- [ ] a\n", ("toggle", 2), "The ids run from 1 to 1"),
        ("- [ ] a\n", ("remove", 0), "no todo 0"),
        ("- [ ] a\n", ("add", " "), "text"),
        ("- [ ] a\n", ("add", "x" * 4001), "4,000"),
        ("```\n", ("add", "b"), "left open"),
        ("- [ ] café\n".encode("latin-1"), ("add", "b"), "not UTF-8"),
        ("- [ ] a\n".encode("utf-16"), ("list",), "UTF-16"),
        ("- [ ] a\n" * 140_000, ("list",), "the limit is"),
    ],
    ids=range(8),
)
def test_bad_input_is_refused_and_changes_nothing(cli, repo, content, arguments, cause):
    repo.write({TODO: content})
    before = (repo.root / TODO).read_bytes()
    outcome = cli("todo", *arguments)
    assert outcome.code and cause in outcome.err
    assert (repo.root / TODO).read_bytes() == before


@pytest.mark.posix
@pytest.mark.parametrize("target", ["../.env", "../app.py", "../private.md", "../../outside.md"])
def test_a_checkout_cannot_aim_the_list_at_another_file(cli, repo, target):
    repo.write({".gitignore": "private.md\n", ".pi/keep": "", f".pi/{target}": "- [ ] mine\n"})
    os.symlink(target, repo.root / TODO)
    assert cli("todo", "add", "b").code == cli("todo", "list").code == 1
    assert repo.read(TODO) == "- [ ] mine\n"


@pytest.mark.posix
def test_the_list_may_link_to_the_projects_own(cli, repo):
    repo.write({".pi/keep": "", "TODO.md": "- [ ] a\n"})
    os.symlink("../TODO.md", repo.root / TODO)
    cli("todo", "add", "b")
    assert repo.read("TODO.md") == "- [ ] a\n- [ ] b\n"


def test_concurrent_processes_lose_nothing(cli):
    writers = [cli.start("todo", "add", f"todo {number}") for number in range(8)]
    assert [writer.communicate()[1] for writer in writers] == [b""] * 8
    texts = [text for _, text, _ in listed(cli.json("todo", "list"))]
    assert sorted(texts) == [f"todo {number}" for number in range(8)]


async def test_concurrent_commands_keep_each_other_and_unsaved_text(editor, repo):
    repo.write({TODO: "- [ ] saved\n"})
    session = await editor()
    session.open(TODO, "- [ ] saved\n- [ ] typed\n")
    await asyncio.gather(*(session.run("pi.todo.add", str(number)) for number in range(20)))
    texts = [text for _, text, _ in listed(await session.run("pi.todo.list"))]
    assert texts == ["saved", "typed", *map(str, range(20))]
    assert repo.read(TODO) == "- [ ] saved\n"

    session.refusal = "read-only buffer"
    with pytest.raises(JsonRpcException, match="read-only buffer"):
        await session.run("pi.todo.clear")


async def test_each_line_has_its_actions(editor, profile):
    session = await editor(profile)
    session.open(TODO, "# 😀\n- [ ] a\n- [x] b\n- [ ] c\n", "markdown")
    assert "Toggle todo" not in await session.actions(TODO, 1)
    await session.choose((await session.actions(TODO, 2, 7))["Toggle todo"])
    await session.choose((await session.actions(TODO, 3, end=(5, 0)))["Toggle 2 todos"])
    await session.choose((await session.actions(TODO, 3))["Remove todo"])
    assert session.text(TODO) == "# 😀\n- [x] a\n- [x] c\n"
