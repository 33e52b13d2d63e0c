"""The MCP server by itself, with no editor to attach to."""

import pytest

from tests.support.mcp import agent
from tests.support.services import call, calls, says


@pytest.mark.slow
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


@pytest.mark.slow
async def test_progress_names_the_tool_call(repo, services):
    services.chat(calls(call("read", path="net/retry.py")), says("Done."))
    messages = []

    async def on_progress(progress, total, message):
        messages.append(message)

    async with agent(repo, services.env()) as client:
        await client.call_tool("explore", {"query": "retry"}, progress_callback=on_progress)
    assert any("net/retry.py" in message for message in messages)


@pytest.mark.slow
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
