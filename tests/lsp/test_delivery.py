"""Reports, messages and focus, for editors that discard a command's result."""

import asyncio
import shutil
import threading

import pytest
from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException

from tests.support.editor import eventually, path_of
from tests.support.mcp import agent
from tests.support.services import call, calls, held, says

pytestmark = pytest.mark.slow


async def shown(session, count):
    documents = session.client.shown_documents
    await eventually(lambda: len(documents) >= count)
    return path_of(documents[count - 1].uri)


async def told(session, words):
    messages = session.client.messages
    return await eventually(lambda: next((m for m in messages if words in m.message), None))


async def report_on(session, query):
    """Explores, and opens the report, however long it took."""
    report = (await session.run("pi.explore", query, {"delivery": "result"}))["report"]
    session.open(report, language="markdown")
    return report


@pytest.mark.slow
async def test_each_report_is_a_new_file_outside_the_repository(editor, repo, profile):
    session = await editor(profile, delivery="report")
    await report_on(session, "warm up")
    await session.run("pi.explore", "retry_with_backoff")
    await session.run("pi.explore", "evict_oldest")
    first, second = await shown(session, 1), await shown(session, 2)
    assert "net/retry.py:4" in first.read_text()
    assert "store/cache.py:4" in second.read_text()
    assert not first.is_relative_to(repo.root)
    await session.run("pi.report")
    assert await shown(session, 3) == second


@pytest.mark.slow
async def test_no_unsaved_text_reaches_the_cache_through_a_report(editor, home):
    session = await editor()
    session.open("new.py", "def narwhal_tusk(): pass\n")
    assert "narwhal_tusk" in session.text(await report_on(session, "narwhal"))
    await session.stop()
    cached = [file.read_bytes() for file in home.glob(".cache/**/*") if file.is_file()]
    assert not any(b"narwhal" in data for data in cached)


@pytest.mark.slow
async def test_a_report_that_cannot_be_saved_is_said_to_be(editor, home):
    shutil.rmtree(home / ".local")
    (home / ".local").write_text("not a folder")
    session = await editor("helix", delivery="report")
    assert (await session.run("pi.explore", "evict_oldest"))["files"]
    await told(session, "could not be saved")


@pytest.mark.slow
async def test_a_picker_can_ask_without_replacing_the_last_report(editor):
    session = await editor()
    kept = (await session.run("pi.explore", "retry"))["report"]
    assert "report" not in await session.run("pi.explore", "evi", {"report": False})
    assert (await session.run("pi.report"))["path"] == kept


async def test_an_edit_says_what_it_did(editor):
    session = await editor("helix", delivery="report")
    await session.run("pi.edit", "README.md", {"old": "Fetches", "new": "Gets", "dryRun": True})
    await told(session, "would change README.md")
    await session.run("pi.edit", "README.md", {"old": "Fetches", "new": "Gets"})
    await told(session, "Edited README.md")


@pytest.mark.slow
async def test_result_delivery_shows_nothing(editor):
    session = await editor()
    await session.run("pi.explore", "retry")
    with pytest.raises(JsonRpcException):
        await session.run("pi.explore")
    await session.run("pi.status")
    assert not session.client.shown_documents
    assert not session.client.messages


@pytest.mark.slow
async def test_an_error_is_also_a_message_of_one_line(editor):
    session = await editor("helix", delivery="report")
    with pytest.raises(JsonRpcException, match="no report yet"):
        await session.run("pi.report")
    with pytest.raises(JsonRpcException, match="README"):
        await session.run("pi.edit", "README.md", {"old": "Fetches cages.", "new": "x"})
    message = await told(session, "README.md")
    assert message.type == lsp.MessageType.Error
    assert "\n" not in message.message


@pytest.mark.slow
async def test_an_answer_that_comes_while_typing_is_announced_not_opened(editor, services):
    answered = threading.Event()
    services.chat(held(says("## Summary\nIt backs off."), answered))
    session = await editor("helix", env=services.env(), delivery="report")
    session.open("README.md")
    running = asyncio.ensure_future(session.run("pi.explore", "retry"))
    await asyncio.to_thread(services.wait_for, 1)
    session.change("README.md", "# Typing\n")
    await session.run("pi.status")
    before = len(session.client.shown_documents)
    answered.set()
    await running
    await told(session, "Explore is ready in pi.report: It backs off.")
    assert len(session.client.shown_documents) == before
    await session.run("pi.report")
    assert "It backs off." in (await shown(session, before + 1)).read_text()


@pytest.mark.slow
async def test_a_late_step_says_what_it_changed_and_a_skipped_question_warns_once(
    editor, repo, services
):
    plan = (
        "# Tidy\n\n## Questions\n\n- **Why?**\n  - [ ] Yes\n\n## Steps\n\n1. [ ] One\n2. [ ] Two\n"
    )
    repo.write({".pi/plans/tidy.md": plan})
    answered = threading.Event()
    steps = [calls(call("write", path=f"{name}.py", text="x = 1\n")) for name in ("one", "two")]
    services.chat(steps[0], held(says("Done."), answered), steps[1], says("Done."))
    session = await editor("vscode", env=services.env(), delivery="report", opensBeside=True)
    session.open("README.md")
    running = asyncio.ensure_future(session.run("pi.plan.execute"))
    await asyncio.to_thread(services.wait_for, 2)
    session.change("README.md", "# Typing\n")
    await session.run("pi.status")
    answered.set()
    await running
    await told(session, "Step 1 is done: changed one.py.")
    assert "unanswered question" in (await shown(session, 1)).read_text()
    assert session.client.shown_documents[0].take_focus is False
    assert (await session.run("pi.plan.execute", {"delivery": "result"}))["warnings"] == []


async def test_showing_the_todos_leaves_the_last_report(editor, repo):
    repo.write({".pi/todo.md": "- [ ] One\n"})
    session = await editor("helix", delivery="report")
    kept = (await session.run("pi.explore", "retry", {"delivery": "result"}))["report"]
    await session.run("pi.todo.list")
    assert (await session.run("pi.report"))["path"] == kept


async def test_a_todo_with_no_project_open_says_where_it_went(editor, home):
    session = await editor(folders=[])
    assert "~/.pi/todo.md" in (await session.run("pi.todo.add", "One"))["warnings"][0]
    assert "One" in (home / ".pi/todo.md").read_text()


async def test_each_front_end_names_its_own_commands(editor, cli, repo):
    cli("plan", "start")
    edit = {"path": "README.md", "old": "Fetches", "new": "Gets"}
    refused = cli("edit", "README.md", "--old", "Fetches", "--new", "Gets")
    assert "Leave it with `pi-lsp plan stop`, or" in refused.err
    async with agent(repo) as client:
        assert "`pi-lsp plan stop`" in (await client.call_tool("edit", edit)).content[0].text

    session = await editor("vscode")
    session.open("a.py", "a\n<<<<<<< SEARCH\na\n=======\nb\n>>>>>>> REPLACE\n")
    with pytest.raises(JsonRpcException):
        await session.choose((await session.actions("a.py", 2))["Apply edit"])
    await told(session, "Plan mode is on")  # since VS Code shows no error of a code action


async def test_a_reports_locations_can_be_followed(editor, repo, profile):
    repo.write({"my notes/a#b.py": "\ndef narwhal(): pass\n"})
    session = await editor(profile)
    report = await report_on(session, "narwhal")
    lines = session.text(report).split("\n")
    row = next(n for n, line in enumerate(lines) if "a#b.py:2" in line)
    target = await session.client.text_document_definition_async(
        lsp.DefinitionParams(session.identifier(report), lsp.Position(row, 0))
    )
    assert (target.uri, target.range.start.line) == (session.uri("my notes/a#b.py"), 1)
    (link,) = await session.client.text_document_document_link_async(
        lsp.DocumentLinkParams(session.identifier(report))
    )
    assert link.target == session.uri("my notes/a#b.py") + "#L2"
    assert session.marked(report, link.range) == "my notes/a#b.py:2"


@pytest.mark.slow
async def test_definition_is_left_to_other_servers_outside_reports(editor):
    session = await editor()
    session.open("notes.md", "net/retry.py:4\n")
    params = lsp.DefinitionParams(session.identifier("notes.md"), lsp.Position(0, 2))
    assert await session.client.text_document_definition_async(params) is None


@pytest.mark.slow
async def test_a_report_loads_nothing_and_leads_nowhere_outside(editor, services, tmp_path):
    (tmp_path / "outside.txt").write_text("x\n")
    answer = "![a](https://example.invalid/p.png) [b](command:workbench.do) ../outside.txt:1 Done."
    services.chat(says(answer))
    session = await editor(env=services.env())
    report = await report_on(session, "evict_oldest")
    assert "Done." in session.text(report)
    assert "example.invalid" not in session.text(report)
    assert "command:" not in session.text(report)
    links = await session.client.text_document_document_link_async(
        lsp.DocumentLinkParams(session.identifier(report))
    )
    assert links
    assert not any("outside" in link.target for link in links)


@pytest.mark.slow
async def test_an_answer_about_a_package_leads_into_that_package(editor, services, repo):
    package = {"package.json": '{"name": "pad", "version": "1.0.0"}', "README.md": "# Pads\n"}
    package["index.js"] = "function padLeft(text) {}\n"
    repo.write({f"node_modules/pad/{name}": text for name, text in package.items()})
    services.chat(says("See README.md:1."))
    session = await editor(env=services.env())
    report = (await session.run("pi.explore", "padLeft", {"library": "pad"}))["report"]
    session.open(report)
    params = lsp.DocumentLinkParams(session.identifier(report))
    links = await session.client.text_document_document_link_async(params)
    assert links[0].target == session.uri("node_modules/pad/README.md") + "#L1"


@pytest.mark.slow
async def test_a_rules_text_loads_nothing_in_its_report(editor, repo):
    text = "Be kind. ![a](https://example.invalid/p.png) [b](command:workbench.do)"
    repo.write({".claude/rules/kind.md": text})
    session = await editor()
    session.open(report := (await session.run("pi.rules.list", "a.py"))["report"])
    assert "Be kind." in session.text(report)
    assert "example.invalid" not in session.text(report)
    assert "command:" not in session.text(report)


@pytest.mark.slow
async def test_a_bad_option_is_named_and_the_others_hold(editor):
    session = await editor(rulesNotice="loud")
    await told(session, "`rulesNotice` must be one of")
    await session.run("pi.explore", "retry")
    assert not session.client.shown_documents


@pytest.mark.slow
async def test_editor_options_cannot_name_a_model(editor, services):
    settings = services.env() | {"model": "x", "modelUrl": services.url}
    session = await editor(**settings)
    session.client.workspace_did_change_configuration(
        lsp.DidChangeConfigurationParams({"piLsp": settings})
    )
    assert (await session.run("pi.explore", "retry"))["answer"] is None
    assert not services.requests
