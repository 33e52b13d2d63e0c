"""Where a write goes: to a buffer or to the disk, by who asks and by the state of the file."""

import asyncio
import json

import pytest
from pygls.exceptions import JsonRpcException

from pi_lsp.system import state_dir
from tests.support.editor import eventually

pytestmark = pytest.mark.slow

MOVE = (
    "*** Begin Patch\n*** Update File: run.sh\n*** Move to: go.sh\n@@\n-one\n+two\n*** End Patch\n"
)


def block(path, old, new):
    return f"{path}\n<<<<<<< SEARCH\n{old}=======\n{new}>>>>>>> REPLACE\n"


@pytest.fixture
async def session(editor):
    session = await editor("vscode")
    await eventually(lambda: list(state_dir().glob("editors/*/*")))
    return session


@pytest.fixture
def shell(session, cli):
    async def edit(patch):
        await session.run("pi.status")  # the server has now read all that the editor sent
        return await asyncio.to_thread(cli, "edit", stdin=patch)

    return edit


async def hits(session, query):
    return [hit["path"] for hit in (await session.run("pi.explore", query))["files"]]


async def test_a_shell_writes_the_disk_but_for_unsaved_files_and_all_or_nothing(
    session, shell, repo
):
    repo.write({"closed.py": "a\n", "clean.py": b"\xef\xbb\xbfa\r\nz", "dirty.py": "saved\n"})
    session.open("clean.py", "a\r\nz\r\n")  # as Neovim loads it
    session.open("dirty.py", "a\n")
    patch = "".join(block(f"{name}.py", "a\n", "b\n") for name in ("closed", "clean", "dirty"))
    patch += block("new.py", "", "b\n")

    session.refusal = "the buffer is locked"
    assert "the buffer is locked" in (await shell(patch)).err
    assert (repo.read("closed.py"), repo.read("clean.py")) == ("a\n", "\ufeffa\r\nz")
    assert not (repo.root / "new.py").exists()

    session.refusal = None
    outcome = await shell(patch)
    assert outcome.code == 0
    assert "dirty.py. The disk lacks this edit" in outcome.err
    on_disk = [repo.read(f"{name}.py") for name in ("closed", "clean", "dirty", "new")]
    assert on_disk == ["b\n", "\ufeffb\r\nz", "saved\n", "b\n"]
    assert list(session.buffers.values()) == ["a\r\nz\r\n", "b\n"]
    assert (
        "changed closed.py, clean.py, dirty.py and 1 other" in session.client.messages[-1].message
    )


async def test_a_saved_buffer_hides_no_newer_file_and_an_unsaved_one_does(session, shell, repo):
    repo.write({"a.py": "walrus = 1\n"})
    session.open("a.py")
    assert await hits(session, "walrus") == ["a.py"]
    repo.write({"a.py": "beluga = 1\n"})
    assert (await hits(session, "walrus"), await hits(session, "beluga")) == ([], ["a.py"])

    session.change("a.py", "narwhal = 1\n")
    assert (await hits(session, "narwhal"), await hits(session, "beluga")) == (["a.py"], [])
    session.change("a.py", "walrus = 1\n")  # undone
    assert await hits(session, "beluga") == ["a.py"]

    # The editor reloads the first of two writes when the second is already made.
    await shell(block("a.py", "beluga = 1\n", "beluga = 2\n"))
    await shell(block("a.py", "beluga = 2\n", "beluga = 3\n"))
    session.change("a.py", "beluga = 2\n")
    await shell(block("a.py", "beluga = 3\n", "beluga = 4\n"))
    assert repo.read("a.py") == "beluga = 4\n"

    await session.run("pi.edit", "a.py", {"old": "beluga", "new": "orca"})
    assert (session.text("a.py"), repo.read("a.py")) == ("orca = 4\n", "beluga = 4\n")


async def test_a_users_edit_suits_the_line_endings_of_the_buffer(session, repo):
    repo.write({"a.py": "a\r\nb\nc"})
    session.open("a.py", "a\nb\nc\n")
    await session.run("pi.edit", "a.py", {"old": "b", "new": "x"})
    assert session.text("a.py") == "a\nx\nc\n"


async def test_a_file_that_is_not_utf8_is_edited_only_in_its_buffer(session, shell, repo):
    repo.write({"a.py": b"caf\xe9 = 1\n"})
    session.open("a.py", "café = 1\n")
    assert (await shell(block("a.py", "café = 1\n", "café = 2\n"))).code == 0
    assert (repo.root / "a.py").read_bytes() == b"caf\xe9 = 1\n"
    assert session.text("a.py") == "café = 2\n"


async def test_a_new_file_stays_though_the_editor_will_not_load_it(session, repo):
    session.refusal = "nothing to change"
    await session.run("pi.edit", {"patch": block("new.py", "", "a\n")})
    assert repo.read("new.py") == "a\n"


@pytest.mark.posix
async def test_a_moved_file_is_never_only_in_a_buffer(session, shell, repo):
    repo.write({"run.sh": "one\n"})
    (repo.root / "run.sh").chmod(0o755)
    session.open("run.sh", "unsaved\none\n")
    assert "run.sh has unsaved changes" in (await shell(MOVE)).err

    session.refusal = "no"
    with pytest.raises(JsonRpcException, match="refused"):
        await session.run("pi.edit", {"patch": MOVE})
    assert (repo.read("run.sh"), (repo.root / "go.sh").exists()) == ("one\n", False)

    session.refusal = None
    await session.run("pi.edit", {"patch": MOVE})
    assert (repo.read("go.sh"), (repo.root / "run.sh").exists()) == ("unsaved\ntwo\n", False)
    assert (repo.root / "go.sh").stat().st_mode & 0o777 == 0o755


def fail_then_answer(server, arguments, applied, meanwhile=lambda: None):
    """Cancels an edit that the editor has been sent, which then answers."""
    server.start("pi.edit", arguments)
    asked = server.response("workspace/applyEdit")
    server.notify("$/cancelRequest", {"id": 1})
    assert server.response()["error"]
    meanwhile()
    reply = {"jsonrpc": "2.0", "id": asked["id"], "result": {"applied": applied}}
    server.write(json.dumps(reply).encode())


def test_an_edit_that_lands_after_its_command_has_failed_is_taken_back(server, repo):
    server.open(repo.root / "a.py", "a = 1\n")
    fail_then_answer(server, {"path": "a.py", "old": "1", "new": "2"}, applied=True)
    document = {"uri": (repo.root / "a.py").as_uri(), "version": 2}
    change = {"textDocument": document, "contentChanges": [{"text": "a = 2\n"}]}
    server.notify("textDocument/didChange", change)
    [[undo]] = server.reply("workspace/applyEdit", result={"applied": True})["edit"][
        "changes"
    ].values()
    assert undo["newText"] == "1"


@pytest.mark.posix
@pytest.mark.parametrize("applied", [True, False])
async def test_a_move_that_is_answered_late_is_taken_back(channel, repo, applied):
    repo.write({"run.sh": "\ufeffone\r\n"})
    (script := repo.root / "run.sh").chmod(0o755)
    deletes = {"applyEdit": True, "workspaceEdit": {"resourceOperations": ["delete"]}}
    channel.initialize(repo.root, capabilities={"workspace": deletes})
    channel.open(script, "one\r\n")

    def meanwhile():
        assert "two" in repo.read("go.sh")
        if applied:
            script.unlink()
            channel.notify("textDocument/didClose", {"textDocument": {"uri": script.as_uri()}})

    fail_then_answer(channel, {"patch": MOVE}, applied, meanwhile)
    await eventually(lambda: not (repo.root / "go.sh").exists())
    await eventually(lambda: script.stat().st_mode & 0o777 == 0o755)
    assert repo.read("run.sh") == "\ufeffone\r\n"


def test_no_positions_are_sent_for_a_buffer_that_the_editor_keeps_to_itself(server, repo):
    server.start("pi.edit", {"path": "README.md", "old": "Fetches", "new": "Gets"})
    loading = server.reply("workspace/applyEdit", result={"applied": True})
    assert list(loading["edit"]["changes"].values()) == [[]]
    assert "went to the disk" in server.response()["result"]["warnings"][0]
    assert repo.read("README.md") == "# Crawler\n\nGets pages.\n"


def test_an_edit_is_placed_in_the_text_that_the_editor_reports_once_it_loads_it(server, repo):
    server.start("pi.edit", {"path": "README.md", "old": "Fetches", "new": "Gets"})
    server.reply("workspace/applyEdit", result={"applied": True})
    server.open(repo.root / "README.md", "Unsaved.\n" + repo.read("README.md"))
    sent = server.reply("workspace/applyEdit", result={"applied": True})
    [[edit]] = sent["edit"]["changes"].values()
    assert edit["range"]["start"] == {"line": 3, "character": 0}


async def test_parallel_shell_edits_to_an_unsaved_buffer_all_land(session, cli, repo):
    session.open("a.py", "".join(f"line_{n} = 0\n" for n in range(6)))
    await session.run("pi.status")
    pairs = [("--old", f"line_{n} = 0", "--new", f"line_{n} = 1") for n in range(6)]
    await asyncio.gather(*(asyncio.to_thread(cli, "edit", "a.py", *pair) for pair in pairs))
    assert session.text("a.py") == "".join(f"line_{n} = 1\n" for n in range(6))
