"""An answer as the shell and the editors get it."""

import asyncio
import os
import signal
import subprocess
import threading
from pathlib import Path

import pytest
from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException

from tests.support.editor import eventually, path_of
from tests.support.services import call, calls, chunk, fails, held, says, streams

pytestmark = pytest.mark.slow

QUERY = "where is a request retried"
READ = calls(call("read", path="src/retry.py"))
RETRIES = {"SUBAGENT_MAX_RETRIES": "3", "FALLBACK_MODEL": "test/fallback"}


async def test_the_model_starts_from_the_tiers_and_their_rules(ask, project, services):
    project.write("""
        -- .claude/rules/python.md --
        ---
        paths: src/**/*.py
        ---
        Never sleep in a loop.
        -- .claude/rules/css.md --
        ---
        paths: "**/*.css"
        ---
        Use no ids.
    """)
    await ask(says("Done."), query="retry_request")
    prompt = services.chats[0].prompt
    assert "relevant\n- src/retry.py:3 (retry_request)" in prompt
    assert "Never sleep in a loop." in prompt
    assert "Use no ids." not in prompt
    assert "5\t        send(attempt)  # body_only_marker" in prompt


def test_ranking_alone_runs_and_loads_no_model(cli, project, services):
    env = services.env(PYTHONPROFILEIMPORTTIME="1")
    keyless = cli("explore", QUERY, env=env | {"CHEAP_MODEL": ""})
    assert "pi_lsp.explore." in keyless.err
    assert not any(f"pi_lsp.{it}." in keyless.err for it in ("providers", "agent", "rules"))
    assert cli.json("explore", QUERY, "--no-answer", env=services.env())["usage"] is None
    assert services.requests == []


def test_the_shell_gets_the_ranking_first_and_the_marked_answer_later(cli, project, services):
    finish = threading.Event()
    services.chat(READ, held(says("See src/retry.py:4 and src/client.py:9."), finish))
    with cli.start("explore", QUERY, env=services.env()) as process:
        assert process.stdout.readline().startswith(b"1. src/retry.py:")
        finish.set()
        assert b"See src/retry.py:4 and src/client.py:9 (unverified)." in process.stdout.read()
    assert process.returncode == 0


@pytest.mark.parametrize("attached", [False, True])
async def test_a_screen_shows_the_answer_as_it_is_written(editor, project, services, attached):
    gates = [threading.Event(), threading.Event()]
    note = streams("Let me look. ", gates[0], chunk(tool_calls=[call("ls")]))
    services.chat(note, streams("## Summary\nSee no.py:1 ", gates[1], "and so on."))
    if attached:
        session = await editor()
        await session.run("pi.status")
    leader, follower = os.openpty()
    env = os.environ | services.env(NO_COLOR="1")
    process = subprocess.Popen(
        ["pi-lsp", "explore", QUERY], cwd=project.root, env=env, stdout=follower, stderr=follower
    )
    screen = b""
    for gate, words in zip([*gates, None], ["look.", "(unverified)", "Warning"], strict=True):
        while words.encode() not in screen:
            screen += await asyncio.to_thread(os.read, leader, 4096)
        gate and gate.set()
    assert process.wait() == 0
    os.close(leader)
    os.close(follower)
    _, erased, rest = screen.decode().partition("Let me look.\r\x1b[1A\x1b[J")
    assert erased and rest.count("Summary") == 1
    assert "See no.py:1 (unverified) and so on.\r\n\r\nUsage: 2 turns" in rest
    assert not attached or (await session.run("pi.status"))["usage"]["turns"] == 2


async def test_helix_gets_the_last_words_as_progress(editor, project, services):
    finish = threading.Event()
    services.chat(streams("It is retried ", finish, "thrice."))
    session = await editor("helix", env=services.env())
    running = asyncio.create_task(session.run("pi.explore", QUERY, token="t"))
    await asyncio.to_thread(services.wait_for, 1)
    await eventually(lambda: "Writing: It is retried" in progress_of(session, "t"))
    finish.set()
    assert (await running)["answer"] == "It is retried thrice."


def test_ctrl_c_hangs_up_and_sends_no_more(cli, project, services):
    services.chat(held())
    process = cli.start("explore", QUERY, env=services.env(**RETRIES))
    request = services.wait_for(1)
    process.send_signal(signal.SIGINT)
    assert b"Traceback" not in process.communicate()[1]
    assert request.hung_up.wait(30)
    assert (process.returncode, len(services.requests)) == (130, 1)


def progress_of(session, token):
    return [getattr(it, "message", None) or "" for it in session.client.progress_reports[token]]


async def test_a_cancel_stops_the_spending_and_status_keeps_the_total(editor, project, services):
    session = await editor(env=services.env(**RETRIES))
    protocol = session.client.protocol

    async def cancelled(name, step, notification, params):
        services.chat(READ, step)
        running = asyncio.create_task(session.run("pi.explore", QUERY, token=name, request_id=name))
        request = await asyncio.to_thread(services.wait_for, len(services.chats) + 2)
        await eventually(lambda: "read src/retry.py" in progress_of(session, name))
        if not step.until:
            await eventually(lambda: "Retrying" in " ".join(progress_of(session, name)))
        protocol.notify(notification, params)
        with pytest.raises(JsonRpcException):
            await running
        assert not step.until or await asyncio.to_thread(request.hung_up.wait, 30)

    await cancelled("a", held(), lsp.CANCEL_REQUEST, lsp.CancelParams("a"))
    by_token = lsp.WorkDoneProgressCancelParams("b")
    await cancelled("b", held(), lsp.WINDOW_WORK_DONE_PROGRESS_CANCEL, by_token)
    waiting = fails(429, headers={"Retry-After": "200"})
    await cancelled("c", waiting, lsp.CANCEL_REQUEST, lsp.CancelParams("c"))
    assert (await session.run("pi.status"))["usage"]["inputTokens"] == 300
    assert len(services.requests) == 6


async def test_four_explores_wait_side_by_side_while_diagnostics_flow(editor, project, services):
    project.write(
        {".claude/rules/print.md": "---\npaths: '**/*.py'\nchecks:\n- forbid: print\n---\nLog.\n"}
    )
    finish = threading.Event()
    services.chat(held(says("Done."), finish))
    session = await editor(env=services.env(), previews=True)
    running = asyncio.gather(*(session.run("pi.explore", QUERY) for _ in range(4)))
    await asyncio.to_thread(services.wait_for, 4)
    session.open("new.py", "print(1)\n", "python")
    await session.diagnostics("new.py", lambda found: any(it.severity <= 2 for it in found))
    assert len(session.previews) == 4
    finish.set()
    assert [result["answer"] for result in await running] == ["Done."] * 4


async def test_a_selection_is_explained_from_unsaved_text(editor, project, services, profile):
    services.chat(calls(call("grep", pattern="brand_new")), says("It is at src/new.py:2."))
    session = await editor(profile, env=services.env())
    session.open("src/new.py", "def brand_new():\n    return 'unsaved'\n", "python")
    assert "Explain this" not in await session.actions("src/new.py", 1, 4, (1, 5))
    actions = await session.actions("src/new.py", 1, 0, (3, 0))
    result = await session.choose(actions["Explain this"])
    assert "2\t    return 'unsaved'" in services.chats[0].prompt
    assert services.chats[1].tool_results == ["src/new.py:1: def brand_new():"]
    assert result["citations"] == [{"path": "src/new.py", "line": 2, "verified": True}]

    report = Path(result["report"])
    session.open(report, language="markdown")
    line = session.text(report).split("\n").index("It is at src/new.py:2.")
    place = lsp.DefinitionParams(session.identifier(report), lsp.Position(line, 12))
    target = await session.client.text_document_definition_async(place)
    assert (path_of(target.uri), target.range.start.line) == (project.root / "src/new.py", 1)


async def test_without_a_model_the_actions_still_rank(editor, project):
    session = await editor()
    session.open("src/retry.py")
    actions = await session.actions("src/retry.py", 3, 0, (6, 0))
    users = await session.choose(actions["Who uses this"])
    assert (users["intent"], users["files"][0]["path"]) == ("use", "src/client.py")
    assert "Set CHEAP_MODEL" in (await session.choose(actions["Explain this"]))["warnings"][-1]
