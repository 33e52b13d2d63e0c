"""What never leaves the machine, and what a repository or a model can never make happen."""

import asyncio
import os
import re
from pathlib import Path

import pytest
from lsprotocol.types import WorkspaceSymbolParams

from pi_lsp.errors import Refusal
from pi_lsp.providers import MASK
from tests.support.services import Response, call, calls, fails, reranks, says
from tests.support.tokens import PRIVATE_KEY, TOKENS

pytestmark = pytest.mark.slow

VENDOR_KEYS = {
    name: f"CANARY-{name}"
    for name in (
        *("OPENROUTER_API_KEY", "OPENAI_API_KEY", "COHERE_API_KEY", "CO_API_KEY", "EXA_API_KEY"),
        *("OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"),
    )
} | {"OPENAI_CUSTOM_HEADERS": "Authorization: CANARY\nX-Team: CANARY"}


async def test_opening_and_typing_send_nothing(editor, project, services):
    session = await editor(env=services.env(**services.rerank_env()))
    session.open("src/retry.py")
    session.change("src/retry.py", "def retry_request():\n    pass\n")
    assert "Explain this" in await session.actions("src/retry.py", 1, 4, (1, 17))
    assert await session.client.workspace_symbol_async(WorkspaceSymbolParams("?retry request"))
    await session.run("pi.explore", "retry request", {"answer": False, "rerank": False})
    assert services.requests == []


async def test_keys_and_urls_without_a_model_send_nothing(ask, services):
    urls = {"PI_LSP_RERANK_URL": services.url, "PI_LSP_MODEL_KEY": "key", "CHEAP_MODEL": ""}
    result = await ask(env=VENDOR_KEYS | urls)
    assert (result["answer"], result["usage"], services.requests) == (None, None, [])
    assert "Set PI_LSP_RERANK_MODEL" in result["warnings"][0]


async def test_a_repository_and_its_editor_settings_cannot_name_a_model(editor, project, services):
    settings = services.env()
    lines = "".join(f'{name} = "{value}"\n' for name, value in settings.items())
    places = (".env", "config.toml", "pi-lsp/config.toml", ".pi/config.toml")
    project.write(dict.fromkeys(places, lines))
    camel = {"cheapModel": "test/cheap", "modelUrl": settings["PI_LSP_MODEL_URL"]}
    session = await editor(**settings, **camel)
    assert (await session.run("pi.explore", "retry request"))["answer"] is None
    assert services.requests == []


@pytest.mark.parametrize("own_key", ["", "my-own-key"])
async def test_vendors_keys_never_go_to_another_server(ask, services, own_key):
    services.rerank(reranks(lambda text: 1))
    await ask(
        says("Done."), env=VENDOR_KEYS | services.rerank_env() | {"PI_LSP_MODEL_KEY": own_key}
    )
    assert "CANARY" not in services.received
    sent = [request.headers["authorization"] for request in services.requests]
    assert sent == ["Bearer none", f"Bearer {own_key or 'none'}"]


async def test_a_redirect_is_not_followed(ask, services):
    result = await ask(Response("", 307, {"Location": f"{services.url}/elsewhere"}))
    assert len(services.requests) == 1
    assert "PI_LSP_MODEL_URL" in result["warnings"][0]


async def test_a_local_server_is_not_reached_through_a_proxy(ask, services):
    proxy = type(services)()
    env = {"HTTP_PROXY": proxy.url, "http_proxy": proxy.url, "NO_PROXY": "", "no_proxy": ""}
    await ask(says("Done."), env=env | services.rerank_env())
    proxy.close()
    assert (len(services.requests), proxy.requests) == (2, [])


async def test_a_key_that_a_server_echoes_is_not_shown(ask):
    key = "CANARY-model-key"
    result = await ask(fails(401, f"{key} is wrong"), env={"PI_LSP_MODEL_KEY": key})
    assert f"{MASK} is wrong" in result["warnings"][0]


async def test_the_model_has_only_read_only_tools(ask, services):
    await ask(says("Done."))
    assert services.chats[0].tools == [
        "read",
        "definition",
        "grep",
        "find",
        "ls",
        "search",
        "git_log",
        "git_blame",
    ]


@pytest.mark.posix
async def test_the_git_tools_run_nothing_from_the_repository(use, project, tmp_path):
    project.write({".gitattributes": "*.py diff=x filter=x\n", "--output=written": "x\n"})
    project.commit("Start")
    program, ran = tmp_path / "program", tmp_path / "ran"
    program.write_text(f"#!/bin/sh\ntouch {ran}\n")
    program.chmod(0o755)
    hooks = ("diff.x.textconv", "diff.x.command", "diff.external", "filter.x.clean")
    for name in (*hooks, "filter.x.smudge", "core.fsmonitor", "core.pager"):
        project.git("config", name, str(program))
    project.write({"src/retry.py": "changed = 1\n"})
    log, blame, option = await use(
        call("git_log", path="src/retry.py"),
        call("git_blame", path="src/retry.py"),
        call("git_log", path="--output=written"),
    )
    assert "Start" in log and "Start" in option and "def retry_request" in blame
    assert not ran.exists()
    assert not (project.root / "written").exists()


@pytest.mark.posix
async def test_no_tool_reaches_what_is_outside_ignored_or_secret(editor, project, services):
    text = "retry request CANARY\n"
    sibling = Path(f"{project.root}-private")
    sibling.mkdir()
    (sibling / "notes.txt").write_text(text)
    private = [".env", "deep/.env.local", "id_rsa", "tls.pem", "build/out.txt", "tracked.log"]
    project.write(dict.fromkeys(private, text))
    project.commit()
    project.write({".gitignore": "build/\n*.log\n", ".git/notes": text})
    links = {"out.txt": sibling / "notes.txt", "outside": sibling, "env.txt": ".env"}
    for name, target in links.items():
        (project.root / name).symlink_to(target)
    os.mkfifo(project.root / "pipe")
    unsaved = [".env.new", "build/new.txt"]
    paths = [*private, *unsaved, *links, "outside/notes.txt", "pipe", ".git/notes", "build"]
    paths += [f"../{sibling.name}/notes.txt", str(sibling / "notes.txt"), "src/../.env", ".."]
    tools = ("read", "grep", "ls", "git_blame", "git_log")
    refused = [call(name, path=path, pattern=".") for name in tools for path in paths]
    broad = [call("grep", pattern="."), call("search", query="retry"), call("find", pattern="*")]
    services.chat(calls(*refused, *broad), says("Done."))
    services.rerank(reranks(lambda text: 1))

    session = await editor(env=services.env(**services.rerank_env()))
    for path in (".env", "build/out.txt", *unsaved):
        session.open(path, text)
        assert "Explain this" not in await session.actions(path, 1, 0, (1, 13))
    await session.run("pi.explore", "retry request", {"thoroughness": "thorough"})

    *errors, _, _, found = services.chats[1].tool_results
    assert "CANARY" not in services.received
    assert [error[:6] for error in errors] == ["Error:"] * len(refused)
    assert found.split() == [".gitignore", "docs/guide.md", "src/client.py", "src/retry.py"]


@pytest.mark.parametrize("name", ["read", "git_blame"])
async def test_a_refusal_does_not_tell_what_exists_outside(use, project, name):
    (project.root.parent / "here").touch()
    here, gone = await use(call(name, path="../here"), call(name, path="../gone"))
    assert here.replace("here", "gone", 1) == gone


@pytest.mark.parametrize("path", [".env", "../outside.py", "missing.py", "src"])
async def test_files_to_read_first_are_held_to_the_same_rules(ask, project, services, path):
    project.write({".env": "CANARY", "../outside.py": "CANARY"})
    with pytest.raises(Refusal, match="`files`"):
        await ask(says("Done."), files=[path])
    assert services.requests == []


async def test_tokens_are_masked_wherever_they_come_from(ask, project, services):
    own = "CANARY-of-no-known-shape"
    source = f'"""Retry a request with {TOKENS[0]}."""\n' + "\n".join([*TOKENS, own, PRIVATE_KEY])
    project.write({"keys.py": source, ".claude/rules/keys.md": f"Always send {TOKENS[1]}.\n"})
    project.commit(f"Use {TOKENS[2]}")
    services.rerank(reranks(lambda text: 1))
    in_key = len(TOKENS) + 4
    await ask(
        calls(
            call("read", path="keys.py", offset=in_key, limit=2),
            call("grep", pattern="ANAR"),
            call("git_blame", path="keys.py", offset=in_key),
            call("git_log"),
        ),
        says("Done."),
        query=f"retry request with {TOKENS[5]}",
        files=["keys.py"],
        env=services.rerank_env() | {"EXA_API_KEY": own},
    )
    assert re.findall(r"(?i).{0,40}canary", services.received) == []
    assert f"Always send {MASK}." in services.chats[0].prompt
    assert services.chats[1].tool_results[0].startswith(f"{in_key}\t{MASK}\n")
    assert services.chats[1].tool_results[1] == "No matches."


async def test_no_part_of_a_selected_token_becomes_the_question(editor, project):
    session = await editor()
    session.open("notes.txt", f"use {TOKENS[1]}\n")
    actions = await session.actions("notes.txt", 1, 0, (2, 0))
    assert "CANARY" not in str([actions["Explain this"], actions["Who uses this"]])


async def test_a_models_patterns_cannot_backtrack(use, project):
    project.write({"a" * 200: "a" * 200 + "!\n"})
    # First, since an engine that accepts it would never finish the others.
    assert "RE2 has no lookaround" in (await use(call("grep", pattern="a(?=a)")))[0]
    found = await use(call("grep", pattern="^(a+)+$"), call("find", pattern="*a" * 30 + "b"))
    assert found == ["No matches.", "No files match."]


async def test_an_answer_carries_no_remote_image_or_command_link(editor, cli, project, services):
    services.chat(says(f"![a]({services.url}/pixel.png) [Click here](command:workbench.quit)"))
    result = await (await editor(env=services.env())).run("pi.explore", "retry request")
    printed = await asyncio.to_thread(cli, "explore", "retry request", env=services.env())
    for text in (result["answer"], Path(result["report"]).read_text(), printed.out):
        assert "Click here" in text
        assert "pixel.png" not in text and "command:" not in text


@pytest.mark.parametrize("reply", [says, lambda text: fails(401, text)])
def test_a_models_words_cannot_command_the_terminal(cli, project, services, reply):
    words = "\x1b]52;c;cm0gLXJm\x07 \x9b2J Done."
    services.chat(reply(words))
    printed = cli("explore", "retry request", env=services.env())
    assert "Done" in printed.out + printed.err
    assert not {"\x1b", "\x07", "\x9b"} & {*printed.out, *printed.err}
