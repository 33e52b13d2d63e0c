"""MCP, and how it and the CLI attach to the editor's server."""

import asyncio
import os
import signal
import stat
from contextlib import asynccontextmanager

from mcp import Client, StdioServerParameters

from tests.support.editor import eventually
from tests.support.services import call, calls, held, says


@asynccontextmanager
async def agent(repo, env=None):
    bare = {name: os.environ[name] for name in ("HOME", "PATH")}
    server = StdioServerParameters(
        command="pi-lsp", args=["mcp"], cwd=repo.root, env=bare | (env or {})
    )
    async with Client(server) as client:
        yield client


async def editor_with_unsaved_text(editor, home):
    session = await editor()
    session.open("store/cache.py", "\ndef narwhal():\n    return 1\n")
    await session.run("pi.status")
    (link,) = await eventually(lambda: list(home.glob(".local/state/pi-lsp/editors/*/*")))
    return session, link


async def test_tools_have_schemas_and_hints(repo):
    async with agent(repo) as client:
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
    assert {"explore", "librarian", "edit", "rules_list", "wiki_search", "todo_add"} <= tools.keys()
    assert not {"web_search", "web_fetch", "context7_docs", "plan_stop"} & tools.keys()
    assert tools["explore"].input_schema["required"] == ["query"]
    assert tools["explore"].annotations.read_only_hint
    assert not tools["edit"].annotations.read_only_hint
    assert tools["edit"].input_schema["properties"]["edits"]["items"]["required"] == ["old", "new"]


async def test_alone_it_works_from_disk_and_sees_each_write(repo):
    async with agent(repo) as client:
        edit = {"path": "store/cache.py", "old": "evict_oldest", "new": "narwhal"}
        assert not (await client.call_tool("edit", edit)).is_error
        assert "def narwhal" in repo.read("store/cache.py")
        result = await client.call_tool("explore", {"query": "narwhal"})
        assert "store/cache.py:4" in result.content[0].text
        assert result.structured_content["files"][0]["line"] == 4

        refused = await client.call_tool("explore", {"query": "x", "limit": "all"})
        assert refused.is_error
        assert "`limit`" in refused.content[0].text
        assert (await client.call_tool("web_search", {"query": "x"})).is_error


async def test_progress_names_the_tool_call(repo, services):
    services.chat(calls(call("read", path="net/retry.py")), says("Done."))
    messages = []

    async def on_progress(progress, total, message):
        messages.append(message)

    async with agent(repo, services.env()) as client:
        await client.call_tool("explore", {"query": "retry"}, progress_callback=on_progress)
    assert any("net/retry.py" in message for message in messages)


async def test_an_agent_searches_and_edits_the_editors_buffers(editor, repo, home):
    session, _ = await editor_with_unsaved_text(editor, home)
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


async def test_an_attached_agent_finds_what_it_has_just_written(editor, repo, home):
    await editor_with_unsaved_text(editor, home)
    async with agent(repo) as client:
        for name in ("walrus", "beluga", "orca"):
            repo.write({f"{name}/new.py": f"def {name}(): pass\n"})
            found = await client.call_tool("explore", {"query": name})
            assert f"{name}/new.py:1" in found.content[0].text


async def test_an_agent_cannot_read_a_secret_through_an_edit(editor, repo, home):
    repo.write({".env": "TOKEN=canary\n"})
    probe = {"path": ".env", "old": "TOKEN=", "new": "T=", "dryRun": True}
    async with agent(repo) as client:
        alone = await client.call_tool("edit", probe)
        await editor_with_unsaved_text(editor, home)
        attached = await client.call_tool("edit", probe)
    for result in (alone, attached):
        assert result.is_error
        assert "canary" not in result.content[0].text


async def test_an_agent_gets_no_ignored_rule_and_no_token(repo):
    token = "ghp_" + "a1B2" * 9
    repo.write(
        {
            ".gitignore": "*.local.*\n",
            ".claude/rules/mine.local.md": "The canary is ours.",
            ".claude/rules/team.md": f"---\nchecks:\n  - forbid: canary\n---\nLog in with {token}.",
            "notes.local.txt": "canary\n",
        }
    )
    async with agent(repo) as client:
        listed = await client.call_tool("rules_list", {"path": "a.py"})
        checked = await client.call_tool("rules_check", {"paths": ["notes.local.txt"]})
    assert [rule["name"] for rule in listed.structured_content["rules"]] == ["team"]
    assert "mine.local.md" in listed.content[0].text
    assert "canary is ours" not in listed.model_dump_json()
    assert token not in listed.model_dump_json()
    assert checked.structured_content["findings"] == []


async def test_an_attached_call_finds_a_long_tmpdir_and_a_relative_wiki(editor, cli, home):
    (long := home / ("t" * 120)).mkdir()
    (home / "vault").mkdir()
    (home / "vault/Tusks.md").write_text("# Tusks\n")
    session = await editor(env={"TMPDIR": str(long)})
    await eventually(lambda: list(home.glob(".local/state/pi-lsp/editors/*/*")))
    arguments = ("wiki", "search", "tusks", "--root", session.root)
    found = await asyncio.to_thread(cli.json, *arguments, cwd=home, env={"PI_LSP_WIKI": "vault"})
    assert [page["path"] for page in found["pages"]] == ["Tusks.md"]


async def test_only_the_user_can_open_the_socket_and_it_goes_with_the_server(editor, home):
    session, link = await editor_with_unsaved_text(editor, home)
    socket = link.readlink()
    assert stat.S_IMODE(socket.stat().st_mode) == 0o600
    assert stat.S_IMODE(socket.parent.stat().st_mode) == 0o700
    await session.stop()
    assert not link.is_symlink()
    assert not socket.parent.exists()


async def test_the_cli_falls_back_to_disk_when_the_server_is_stopped_or_dead(editor, cli, home):
    session, link = await editor_with_unsaved_text(editor, home)

    async def hits():
        return (await asyncio.to_thread(cli.json, "explore", "narwhal"))["files"]

    assert await hits()
    session.process.send_signal(signal.SIGSTOP)
    assert not await hits()
    session.process.kill()
    await session.process.wait()
    assert not await hits()
    assert not link.is_symlink()


async def test_an_attached_call_has_its_own_settings_and_ctrl_c_stops_it(
    editor, cli, home, services
):
    await editor_with_unsaved_text(editor, home)
    services.chat(held())
    with cli.start("explore", "narwhal", env=services.env()) as process:
        request = await asyncio.to_thread(services.wait_for, 1)
        assert "narwhal" in request.prompt
        process.send_signal(signal.SIGINT)
        assert await asyncio.to_thread(request.hung_up.wait, 30)
        assert process.wait(30) == 130
