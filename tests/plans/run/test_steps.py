import asyncio
import os
import re
import threading
from pathlib import Path

import pytest
from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException

from pi_lsp.providers import MASK
from tests.support.services import call, calls, fails, held, says

pytestmark = pytest.mark.slow

PLAN = ".pi/plans/retry.md"
RETRY = call("edit", path="net.py", old="return send(data)", new="return retry(send, data)")
NEW_FILE = call("write", path="lib/retry.py", text="def retry(): ...\n")
DONE = says("Added retry.")


def on_disk(repo):
    files = (path for path in repo.root.rglob("*") if path.is_file())
    return {path: path.read_bytes() for path in files}


def test_a_step_edits_an_overlay_and_lands_with_its_tick(cli, project, model):
    project.write(
        {"net.py": "\ufeffdef upload(data):\r\n\treturn send(data)\r\n", "a.txt": "a\r\n"}
    )
    before = on_disk(project)

    def looks(request):
        assert on_disk(project) == before
        return calls(call("grep", pattern="retry\\("), call("search", query="retry"))

    model.chat(calls(RETRY, NEW_FILE, call("write", path="a.txt", text="a\nb\n")), looks, DONE)
    cli("plan", "start")
    result = cli.json("plan", "execute")

    assert (result["step"], result["done"], result["usage"]["turns"]) == (1, True, 3)
    assert [file["path"] for file in result["files"]] == ["net.py", "lib/retry.py", "a.txt"]
    assert project.read("net.py") == "\ufeffdef upload(data):\r\n\treturn retry(send, data)\r\n"
    assert project.read("a.txt") == "a\r\nb\r\n"
    assert "1. [x] Retry in net.py\n2. [ ] Document it" in project.read(PLAN)
    grepped, searched = model.chats[2].tool_results[-2:]
    assert "net.py:2" in grepped and "lib/retry.py" in grepped and "lib/retry.py" in searched
    assert not cli.json("plan", "show")["planMode"]


def test_a_dry_run_shows_the_diff_and_changes_nothing(cli, project, model):
    model.chat(calls(RETRY, NEW_FILE), DONE)
    cli("plan", "start")
    before = on_disk(project)
    assert "+    return retry(send, data)" in cli("plan", "execute", "--dry-run").out
    assert on_disk(project) == before
    assert cli.json("plan", "show")["planMode"]
    assert cli.json("kickoff", "list")["tree"] == []


def test_the_model_hears_of_rules_refusals_and_the_checks_that_it_broke(cli, project, model):
    project.write({"net.py": "print('old')\nsend(1)\nsend(1)\n"})
    ambiguous = call("edit", path="net.py", old="send(1)", new="send(2)")
    noisy = call("edit", path="net.py", old="print('old')", new="print('new')\nprint('old')")
    model.chat(calls(ambiguous, noisy), DONE)
    result = cli.json("plan", "execute")
    refused, changed = model.chats[1].tool_results
    assert "Log through the logger." in model.chats[0].prompt
    assert refused.startswith("Error") and "2" in refused and "3" in refused
    assert result["warnings"] == ["net.py:1 breaks the rule logging: Use the logger."]
    assert result["warnings"][0] in changed


def test_reading_a_file_brings_its_rules_once(cli, project, model):
    model.chat(calls(call("read", path="net.py")), calls(RETRY), DONE)
    cli("plan", "execute", 2)
    assert "Log through" not in model.chats[0].prompt
    assert "Log through" in model.chats[1].prompt
    assert model.chats[2].prompt.count("Log through") == 1


@pytest.mark.posix
def test_the_write_tools_stay_inside_and_away_from_secrets(cli, project, model, tmp_path):
    project.write({".env": "A=canary\n", "build/out.py": "canary\n", "../outside.py": "canary\n"})
    os.symlink(".env", project.root / "settings")
    os.symlink(tmp_path, project.root / "up")
    paths = [
        *("../outside.py", str(tmp_path / "new.py"), "up/new.py", ".git/config", ".GIT/hooks/x"),
        *(".env", "settings", "a/.env.local", "id_rsa", "build/out.py", "build/new.py", PLAN),
        *("", ".claude", "net.py/inner", "a\0b", "a\nb", "x" * 300),
    ]
    writes = [call("write", path=path, text="x") for path in paths]
    edits = [call("edit", path=path, old="canar", new="x") for path in paths]
    masked = call("write", path="net.py", text=f"KEY = '{MASK}'")
    model.chat(calls(*writes, *edits, masked), DONE)
    before = on_disk(project)
    result = cli.json("plan", "execute")
    for told in model.chats[1].tool_results:
        assert told.startswith("Error") and "unexpectedly" not in told
    assert (result["files"], result["done"]) == ([], False) and "stays open" in result["warnings"][
        0
    ]
    assert on_disk(project) == before and project.read("../outside.py") == "canary\n"
    assert not (tmp_path / "new.py").exists() and "canary" not in model.received


def test_the_agent_that_writes_has_no_shell_and_no_way_to_the_web(cli, project, model):
    model.chat(calls(call("web_fetch", urls=[model.url]), call("librarian", query="a")), DONE)
    cli("plan", "execute", env={"EXA_API_KEY": "key"})
    reading = {"read", "definition", "grep", "find", "ls", "search", "git_log", "git_blame"}
    assert set(model.chats[0].tools) == reading | {"edit", "write"}
    assert model.requests == model.chats and len(model.chats) == 2


def test_the_changes_of_a_step_that_failed_can_be_applied_by_hand(cli, project, model):
    model.chat(calls(RETRY, NEW_FILE), fails(402))
    patch = re.search(r"are in (.+), which", cli("plan", "execute").err)[1]
    assert cli("edit", stdin=Path(patch).read_bytes()).code == 0
    assert "retry(send" in project.read("net.py") and "def retry" in project.read("lib/retry.py")


def test_a_step_that_changed_nothing_gives_the_models_reason(cli, project, model):
    model.chat(says("It retries already."))
    result = cli.json("plan", "execute")
    assert not result["done"] and result["warnings"][0].endswith("said: It retries already.")


async def test_a_run_that_fails_applies_nothing(editor, project, model):
    session, before = await editor(), on_disk(project)
    endings = {
        "500": fails(500),
        "limit on its length": says("I was about to", finish_reason="length"),
        "loop": calls(call("ls", path=".")),
    }
    for cause, ending in endings.items():
        model.chat(calls(RETRY, NEW_FILE), ending)
        with pytest.raises(JsonRpcException, match=cause):
            await session.run("pi.plan.execute")
    assert session.applied == [] and on_disk(project) == before


@pytest.mark.parametrize(
    ("path", "turn"), [("net.py", 0), ("net.py", 1), ("lib/retry.py", 0), (PLAN, 1)]
)
def test_a_file_saved_meanwhile_stops_the_whole_step(cli, project, model, path, turn):
    script = [calls(call("write", path="net.py", text="new\n"), NEW_FILE), DONE]
    reply, expected = script[turn], {}

    def saves(request):
        project.write({path: "1. [ ] typed by the user\n"})
        expected.update(on_disk(project))
        return reply

    script[turn] = saves
    model.chat(*script)
    outcome = cli("plan", "execute")
    assert outcome.code == 1 and f"{path} changed meanwhile" in outcome.err
    assert on_disk(project) == expected
    assert cli.json("kickoff", "list")["tree"] == []


async def test_the_action_on_a_step_sends_one_versioned_edit(editor, project, model, profile):
    model.chat(calls(RETRY, NEW_FILE), DONE)
    session = await editor(profile)
    session.open("net.py", "# 😀 unsaved\ndef upload(data):\n    return send(data)\n")
    session.open(PLAN, "1. [ ] First\n2. [ ] Typed just now\n", "markdown")
    await session.choose((await session.actions(PLAN, 2))["Run step 2"])

    [edit] = session.applied
    edited = [c.text_document for c in edit.document_changes if isinstance(c, lsp.TextDocumentEdit)]
    assert {document.uri: document.version for document in edited} == {
        session.uri("net.py"): 1,
        session.uri(PLAN): 1,
        session.uri("lib/retry.py"): None,
    }
    assert session.text("net.py").startswith("# 😀 unsaved\n") and "retry(" in session.text(
        "net.py"
    )
    assert session.text(PLAN) == "1. [ ] First\n2. [x] Typed just now\n"
    assert list(await session.actions(PLAN, 2)) == ["Mark step 2 as not done"]


@pytest.mark.parametrize("meanwhile", ["typing", "cancel", "plan mode"])
async def test_an_interrupted_step_applies_nothing(editor, project, model, meanwhile):
    release = threading.Event()
    model.chat(calls(RETRY, NEW_FILE), held(DONE, release))
    session = await editor()
    session.open("net.py")
    before = on_disk(project)
    running = asyncio.ensure_future(session.run("pi.plan.execute", request_id="step"))
    request = await asyncio.to_thread(model.wait_for, 2)
    if meanwhile == "typing":
        session.change("net.py", session.text("net.py") + "# typed\n")
    elif meanwhile == "cancel":
        session.client.cancel_request(lsp.CancelParams("step"))
        assert await asyncio.to_thread(request.hung_up.wait, 30)
    await session.run("pi.plan.start" if meanwhile == "plan mode" else "pi.plan.show")
    release.set()
    with pytest.raises(JsonRpcException, match=r"(?i)changed meanwhile|cancel|plan mode is on"):
        await running
    # The editor may have been asked to load the plan, with an edit that changes nothing.
    assert not any(change.edits for edit in session.applied for change in edit.document_changes)
    assert on_disk(project) == before


def test_test_first_is_two_edits_and_only_the_second_ticks(cli, project, model):
    test = call("write", path="test_net.py", text="assert retry\n")
    model.chat(calls(test), says("test_retry expects three tries."), calls(RETRY), DONE)
    first = cli.json("plan", "execute", "--test-first")
    assert (first["phase"], first["done"]) == ("test", False)
    assert [file["path"] for file in first["files"]] == ["test_net.py"]
    assert "1. [ ] Retry in net.py *(test written)*\n" in project.read(PLAN)
    second = cli.json("plan", "execute")
    assert (second["step"], second["phase"], second["done"]) == (1, "code", True)
    assert "test_retry expects three tries." in model.chats[2].prompt
    assert "1. [x] Retry in net.py\n" in project.read(PLAN)


@pytest.mark.parametrize(
    ("plan", "step", "cause"),
    [
        ("1. [x] A\n", (), "Every step"),
        ("1. [x] A\n", (1,), "Clear its box"),
        ("2. [ ] A\n4. [ ] B\n", (3,), "Its steps are 2, 4"),
        ("# Notes\n", (), "has no steps"),
    ],
)
def test_a_step_that_cannot_run_costs_nothing(cli, repo, model, plan, step, cause):
    repo.write({PLAN: plan})
    cli("plan", "start")
    assert cause in cli("plan", "execute", *step).err
    assert model.requests == [] and cli.json("plan", "show")["planMode"]


def test_the_model_and_the_user_hear_of_broken_syntax(cli, project, model):
    model.chat(calls(call("edit", path="net.py", old="send(data)", new="send(data")), DONE)
    [warning] = cli.json("plan", "execute")["warnings"]
    assert "syntax error at net.py:2" in warning
    assert warning in model.chats[1].tool_results[0]
