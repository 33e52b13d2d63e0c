"""The traps of pygls, on the raw channel, where a test client would hide them."""

import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

from tests.lsp.channel import Channel

pytestmark = pytest.mark.slow


def test_advertises_little_and_always_utf16(channel, repo):
    capabilities = channel.initialize(repo.root)["result"]["capabilities"]
    assert capabilities["positionEncoding"] == "utf-16"
    assert capabilities["textDocumentSync"]["change"] == 1
    assert not {"hoverProvider", "diagnosticProvider", "renameProvider"} & capabilities.keys()


@pytest.mark.slow
def test_a_request_before_initialize_is_answered(channel):
    assert channel.command("pi.status")["error"]["code"] == -32002


@pytest.mark.slow
@pytest.mark.parametrize(
    ("body", "code"),
    [
        (b"{not json", -32700),
        (b'[{"jsonrpc": "2.0", "id": 1, "method": "shutdown"}]', -32600),
        (b'{"id": 1, "method": "shutdown"}', -32600),
        (b'{"jsonrpc": "2.0", "id": 1, "method": "custom/thing"}', -32601),
        (b'{"jsonrpc": "2.0", "id": 1, "method": "workspace/symbol"}', -32602),
        (b'{"jsonrpc": "2.0", "id": 1, "method": "textDocument/codeAction", "params": {}}', -32602),
    ],
)
def test_a_broken_message_is_answered_and_the_server_goes_on(server, body, code):
    server.write(body)
    assert server.response()["error"]["code"] == code
    assert server.command("pi.status")["result"]["planMode"] is False


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ([], "`query`"),
        ([{"query": None}], "`query`"),
        ([{"query": 3}], "`query`"),
        (["  "], "`query`"),
        (["retry", {"answer": "false"}], "`answer`"),
        (["retry", {"limit": True}], "`limit`"),
        (["retry", {"limit": 0}], "`limit`"),
        (["retry", {"files": [1]}], "`files`"),
        (["retry", {"files": {"a": 1}}], "`files`"),
        (["retry", {"thoroughness": "deep"}], "quick, medium, thorough"),
        (["retry", {"jsonrpc": "2.0"}], "`jsonrpc`"),
        (["retry", {"root": "/no/such/folder"}], "`root`"),
        (["how", "does", "retry"], "`query`"),
        (["retry \ud83d"], "`query`"),
        (["retry", {"directory": "a\0b"}], "`directory`"),
    ],
)
def test_a_bad_argument_is_named(server, arguments, named):
    error = server.command("pi.explore", *arguments)["error"]
    assert error["code"] == -32602
    assert named in error["message"]


@pytest.mark.slow
def test_a_cut_message_or_another_spelling_of_the_header_loses_no_later_request(server):
    body = b'{"jsonrpc": "2.0", "id": 1, "method": "custom/thing"}'
    server.process.stdin.write(b"Content-Length: 9\r\n\r\n" + body)
    server.process.stdin.write(b"content-length:%d\r\n\r\n%s" % (len(body), body))
    server.process.stdin.flush()
    assert [server.response()["error"]["code"] for _ in range(2)] == [-32700, -32601]


@pytest.mark.slow
@pytest.mark.parametrize(
    "reply",
    [{"result": None}, {"result": {}}, {}, {"error": {"code": -32601, "message": "No."}}],
)
def test_any_reply_to_an_edit_ends_the_command(server, reply):
    edit = {"path": "README.md", "old": "Fetches", "new": "Gets"}
    server.start("pi.edit", edit)
    server.reply("workspace/applyEdit", **reply)
    assert "The editor refused the edit" in server.response()["error"]["message"]


@pytest.mark.slow
def test_an_unanswered_edit_holds_up_no_other_command_and_can_be_cancelled(server, repo):
    edit = {"path": "README.md", "old": "Fetches", "new": "Gets"}
    server.start("pi.edit", edit)
    server.response("workspace/applyEdit")
    assert server.command("pi.todo.add", "Wait")["result"]["todos"]
    server.notify("$/cancelRequest", {"id": 1})
    assert server.response()["error"]["code"] == -32800
    assert "Fetches" in repo.read("README.md")


@pytest.mark.slow
def test_an_action_that_is_not_ours_resolves_to_itself(server):
    action = {"title": "Other", "data": {"x": 1}}
    assert server.request("codeAction/resolve", params=action)["result"] == action


@pytest.mark.slow
def test_an_unknown_command_lists_the_known(server):
    assert "pi.wiki.search" in server.command("pi.wiki.find")["error"]["message"]


def test_a_ranged_change_keeps_the_rest_of_the_buffer(server, repo):
    uri = (repo.root / "new.py").as_uri()
    text = "# \f \u2028 😀\ndef walrus_tusk(): pass"
    item = {"uri": uri, "languageId": "python", "version": 1, "text": text}
    server.notify("textDocument/didOpen", {"textDocument": item})
    past_the_end = {"line": 1, "character": 99}
    change = {"range": {"start": past_the_end, "end": past_the_end}, "text": "\ndef narwhal(): 1"}
    params = {"textDocument": {"uri": uri, "version": 2}, "contentChanges": [change]}
    server.notify("textDocument/didChange", params)
    for name, line in [("walrus_tusk", 2), ("narwhal", 3)]:
        hit = server.command("pi.explore", name)["result"]["files"][0]
        assert (hit["path"], hit["line"]) == ("new.py", line)


@pytest.mark.slow
def test_exit_codes_tell_whether_shutdown_came_first(server, cli, repo):
    assert server.request("shutdown")["result"] is None
    assert server.command("pi.status")["error"]["code"] == -32600
    server.notify("exit")
    assert server.process.wait(30) == 0
    with cli.start("serve") as process:
        Channel(process).initialize(repo.root)
        Channel(process).notify("exit")
        assert process.wait(30) == 1


@pytest.mark.posix
@pytest.mark.parametrize("ending", ["editor dies", "input ends", "SIGINT", "SIGKILL"])
def test_no_process_outlives_the_editor(channel, repo, ending):
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as parent:
        channel.initialize(repo.root, parent.pid)
        item = {"uri": (repo.root / "a.py").as_uri(), "languageId": "python", "version": 1}
        channel.notify("textDocument/didOpen", {"textDocument": item | {"text": "def f(): pass"}})
        assert channel.command("pi.explore", "retry")["result"]["files"]
        workers = psutil.Process(channel.process.pid).children(recursive=True)
        assert workers
        if ending == "editor dies":
            parent.kill()
        elif ending == "input ends":
            channel.process.stdin.close()
        else:
            os.kill(channel.process.pid, getattr(signal, ending))
        channel.process.wait(30)
        parent.kill()
    deadline = time.monotonic() + 30
    while any(map(is_alive, workers)):
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.mark.slow
def test_an_editor_that_dies_at_once_is_not_outlived(channel, repo):
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as parent:
        channel.initialize(repo.root, parent.pid)
        parent.kill()
    assert channel.process.wait(30) == 1


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
