"""How MCP and the CLI attach to the editor's server."""

import asyncio
import signal
import stat

import pytest

from pi_lsp.system import state_dir
from tests.support.editor import eventually
from tests.support.mcp import agent
from tests.support.services import held

pytestmark = pytest.mark.slow


def notices():
    return list(state_dir().glob("editors/*/*"))


async def editor_with_unsaved_text(editor):
    session = await editor()
    session.open("store/cache.py", "\ndef narwhal():\n    return 1\n")
    await session.run("pi.status")
    (link,) = await eventually(notices)
    return session, link


async def test_an_agent_searches_and_edits_the_editors_buffers(editor, repo):
    session, _ = await editor_with_unsaved_text(editor)
    on_disk = repo.read("store/cache.py")
    async with agent(repo) as client:
        found = await client.call_tool("explore", {"query": "narwhal"})
        assert "store/cache.py:2" in found.content[0].text
        edit = {"path": "store/cache.py", "old": "return 1", "new": "return 2"}
        assert "not saved" in (await client.call_tool("edit", edit)).content[0].text
        assert session.text("store/cache.py") == "\ndef narwhal():\n    return 2\n"
        assert repo.read("store/cache.py") == on_disk

        session.refusal = "the buffer is locked"
        refused = await client.call_tool("edit", edit | {"old": "narwhal"})
        assert refused.is_error
        assert "the buffer is locked" in refused.content[0].text


async def test_an_attached_agent_finds_what_it_has_just_written(editor, repo):
    await editor_with_unsaved_text(editor)
    async with agent(repo) as client:
        for name in ("walrus", "beluga", "orca"):
            repo.write({f"{name}/new.py": f"def {name}(): pass\n"})
            found = await client.call_tool("explore", {"query": name})
            assert f"{name}/new.py:1" in found.content[0].text


async def test_an_agent_cannot_read_a_secret_through_an_edit(editor, repo):
    repo.write({".env": "TOKEN=canary\n"})
    probe = {"path": ".env", "old": "TOKEN=", "new": "T=", "dryRun": True}
    async with agent(repo) as client:
        alone = await client.call_tool("edit", probe)
        await editor_with_unsaved_text(editor)
        attached = await client.call_tool("edit", probe)
    for result in (alone, attached):
        assert result.is_error
        assert "canary" not in result.content[0].text


async def test_an_attached_call_finds_a_long_tmpdir_and_a_relative_wiki(editor, cli, home):
    (long := home / ("t" * 120)).mkdir()
    (home / "vault").mkdir()
    (home / "vault/Tusks.md").write_text("# Tusks\n")
    session = await editor(env={"TMPDIR": str(long)})
    await eventually(notices)
    arguments = ("wiki", "search", "tusks", "--root", session.root)
    found = await asyncio.to_thread(cli.json, *arguments, cwd=home, env={"PI_LSP_WIKI": "vault"})
    assert [page["path"] for page in found["pages"]] == ["Tusks.md"]


@pytest.mark.posix
async def test_only_the_user_can_open_the_socket_and_it_goes_with_the_server(editor, home):
    session, link = await editor_with_unsaved_text(editor)
    socket = link.readlink()
    assert stat.S_IMODE(socket.stat().st_mode) == 0o600
    assert stat.S_IMODE(socket.parent.stat().st_mode) == 0o700
    await session.stop()
    assert not link.is_symlink()
    assert not socket.parent.exists()


@pytest.mark.posix
async def test_the_cli_falls_back_to_disk_when_the_server_is_stopped_or_dead(editor, cli, home):
    session, link = await editor_with_unsaved_text(editor)

    async def hits():
        return (await asyncio.to_thread(cli.json, "explore", "narwhal"))["files"]

    assert await hits()
    session.process.send_signal(signal.SIGSTOP)
    assert not await hits()
    session.process.kill()
    await session.process.wait()
    assert not await hits()
    assert not link.is_symlink()


@pytest.mark.posix
async def test_an_attached_call_has_its_own_settings_and_ctrl_c_stops_it(
    editor, cli, home, services
):
    await editor_with_unsaved_text(editor)
    services.chat(held())
    with cli.start("explore", "narwhal", env=services.env()) as process:
        request = await asyncio.to_thread(services.wait_for, 1)
        assert "narwhal" in request.prompt
        process.send_signal(signal.SIGINT)
        assert await asyncio.to_thread(request.hung_up.wait, 30)
        assert process.wait(30) == 130


async def test_of_two_editors_the_one_typed_in_last_is_asked(editor, cli, home):
    first, link = await editor_with_unsaved_text(editor)
    await editor()
    await eventually(lambda: len(list(link.parent.iterdir())) == 2)

    async def finds_unsaved_text():
        first.change("store/cache.py", "def beluga(): pass\n")
        return (await asyncio.to_thread(cli.json, "explore", "beluga"))["files"]

    await eventually(finds_unsaved_text)
