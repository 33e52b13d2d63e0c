"""The MCP server by itself, with no editor to attach to."""

from pathlib import Path

import pytest
from mcp import types

from tests.support.mcp import agent
from tests.support.repo import Repo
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
        repo.write({"sea/walrus.py": "def walrus(): ...\n"})
        result = await client.call_tool("read", {"target": "walrus"})
        assert result.structured_content["places"][0]["path"] == "sea/walrus.py"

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


@pytest.mark.slow
async def test_the_fields_are_whole_but_repeat_no_long_paste(repo):
    method = "    def preheat(self, degrees):\n        return degrees"
    repo.write({"oven.py": f"class Oven:\n{method}\n\n\ndef bake(oven):\n    oven.preheat(9)\n"})

    async with agent(repo) as client:
        uses = await client.call_tool("explore", {"query": "who uses preheat"})
        pasted = await client.call_tool("explore", {"query": "preheat fails\n" + "log\n" * 20_000})
        read = await client.call_tool("read", {"target": "Oven.preheat"})
    use = uses.structured_content["places"][0]
    assert (use["signature"], use["code"]) == ("def bake(oven)", "    oven.preheat(9)")
    assert uses.structured_content["query"] == "who uses preheat"
    assert pasted.structured_content["query"].startswith("preheat fails log")
    assert size_of(pasted) < 10_000
    [place] = read.structured_content["places"]
    assert (place["signature"], place["code"]) == ("def preheat(self, degrees)", method)


@pytest.mark.slow
async def test_the_three_main_tools_are_listed_in_under_800_tokens(repo):
    async with agent(repo, flags=["--tools", "explore", "read", "edit"]) as client:
        listed = await client.list_tools()
    assert len(listed.model_dump_json(by_alias=True, exclude_none=True)) < 800 * 3


def size_of(result):
    return len(result.model_dump_json(by_alias=True))


@pytest.mark.slow
async def test_only_the_named_groups_are_offered(repo, cli):
    async with agent(repo, flags=["--tools", "explore", "todo"]) as client:
        names = {tool.name.partition("_")[0] for tool in (await client.list_tools()).tools}
        assert (await client.call_tool("edit", {"path": "a", "old": "a", "new": "b"})).is_error
    assert names == {"explore", "todo"}
    refused = cli("mcp", "--tools", "explore", "plan")
    assert refused.code == 2
    assert "plan is not a group of tools. Give some of: explore" in refused.err


@pytest.mark.slow
async def test_an_edit_to_a_minified_file_shows_the_change_and_little_else(repo):
    token = "ghp_" + "a1B2" * 9
    line = "var a=1;" * 60_000 + "var limit=3;" + "var b=2;" * 60_000 + token
    repo.write({"app.min.js": line})
    async with agent(repo) as client:
        edit = {"path": "app.min.js", "old": "limit=3", "new": "limit=4"}
        result = await client.call_tool("edit", edit)
        missed = await client.call_tool("edit", edit | {"old": "var limit=5;var b=2;"})
    assert repo.read("app.min.js") == line.replace("limit=3", "limit=4")
    assert size_of(result) < 5_000
    assert missed.is_error
    assert size_of(missed) < 50_000
    note = result.structured_content["warnings"][-1]
    for form in (result.content[0].text, result.structured_content["files"][0]["diff"]):
        assert "limit=3" in form
        assert "limit=4" in form
    assert note in result.content[0].text
    whole = Path(note.rpartition(" in ")[2].rstrip(".")).read_text()
    assert line.removesuffix(token) in whole
    assert token not in whole


@pytest.mark.slow
async def test_a_long_list_is_cut_and_says_how_much_is_left(repo):
    repo.write({".pi/todo.md": "".join(f'- [ ] "task" {n}\n' for n in range(3_000))})
    async with agent(repo) as client:
        result = await client.call_tool("todo_list", {})
    todos = result.structured_content["todos"]
    assert 20_000 < size_of(result) < 50_000
    assert [todo["text"] for todo in todos] == [f'"task" {n}' for n in range(len(todos))]
    assert f"`todos` has {len(todos)} of 3,000 items" in result.content[0].text
    assert result.content[0].text.startswith("0 of 3000 done")


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*deprecated")
@pytest.mark.parametrize("mode", ["legacy", "auto"])
async def test_the_clients_roots_choose_the_repository(repo, tmp_path, mode):
    other = Repo.create(tmp_path / "other repo")
    other.write({"zoo.py": "def narwhal():\n    pass\n"})
    offered = [other.root]

    async def list_roots(_):
        return types.ListRootsResult(roots=[types.Root(uri=it.as_uri()) for it in offered])

    async def files(client, query):
        result = await client.call_tool("explore", {"query": query})
        return [hit["path"] for hit in result.structured_content["files"]]

    async with agent(repo, cwd=tmp_path, list_roots_callback=list_roots, mode=mode) as client:
        assert await files(client, "narwhal") == ["zoo.py"]
        offered.insert(0, repo.root)
        assert await files(client, "narwhal") == []
        edit = {"path": str(other.root / "zoo.py"), "old": "pass", "new": "return 1"}
        assert not (await client.call_tool("edit", edit)).is_error
    assert "return 1" in other.read("zoo.py")
    flags = ["--root", str(other.root)]
    async with agent(repo, flags=flags, list_roots_callback=list_roots, mode=mode) as client:
        assert await files(client, "narwhal") == ["zoo.py"]
