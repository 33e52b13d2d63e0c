"""The event loop touches no disk, and keeps no failure to itself."""

import subprocess
import sys
import time

import pytest

from pi_lsp.system import state_dir
from tests.lsp.channel import Channel

pytestmark = pytest.mark.slow

# Prints each disk call that a handler, or a function that it calls directly, makes on the loop.
SPY = """
import asyncio, builtins, io, os, sys

def spy(module, name):
    real = getattr(module, name)

    def spied(*arguments, **options):
        frame = sys._getframe(1) if asyncio._get_running_loop() else None
        while frame and not frame.f_code.co_flags & 0x80:  # up to the coroutine
            frame = frame.f_back
        module = frame.f_globals["__name__"] if frame else ""
        if module.startswith(("pi_lsp.lsp", "pi_lsp.attach")):
            print("ON THE LOOP", name, arguments, module, frame.f_lineno, file=sys.stderr)
        return real(*arguments, **options)

    setattr(module, name, spied)

for name in "stat lstat open scandir listdir mkdir readlink symlink unlink chmod".split():
    spy(os, name)
spy(io, "open")
spy(builtins, "open")
"""

FAILING = """
from pi_lsp.lsp.documents import Documents

async def add(*_):
    raise RuntimeError("the effect") from KeyError("the cause")

Documents.add = add
"""


def serve(repo, prelude):
    program = f"{prelude}\nfrom pi_lsp.cli import main\nmain()"
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    return subprocess.Popen([sys.executable, "-P", "-c", program, "serve"], cwd=repo.root, **pipes)


def log_of(process):
    return process.communicate()[1].decode()


def test_no_handler_touches_the_disk(repo, cli):
    with serve(repo, SPY) as process:
        server = Channel(process)
        server.initialize(repo.root)
        readme = repo.root / "README.md"
        document = {"textDocument": {"uri": readme.as_uri(), "version": 2}}
        server.open(readme, readme.read_text())
        server.notify("textDocument/didSave", document)
        server.notify(
            "workspace/didChangeWatchedFiles", {"changes": [{"uri": "file:///a", "type": 1}]}
        )
        place = {"uri": (repo.root / "net").as_uri()}
        report = repo.root / server.command("pi.explore", "retry", place)["result"]["report"]
        server.open(report, report.read_text())
        at = {"line": 0, "character": 0}
        in_report = {"textDocument": {"uri": report.as_uri()}, "position": at}
        assert server.request("textDocument/documentLink", params=in_report)["result"]
        assert "error" not in server.request("textDocument/definition", params=in_report)
        assert server.request("workspace/symbol", params={"query": "? retry"})["result"]
        assert server.command("pi.status", {"root": str(repo.root / "net")})["result"]

        while not list(state_dir().glob("editors/repo-*/*")):
            time.sleep(0.02)
        assert cli("edit", "README.md", "--old", "Fetches", "--new", "Gets").code == 0
        assert "changed README.md" in server.response("window/showMessage")["params"]["message"]
        pasted = "a\n<<<<<<< SEARCH\na\n=======\nb\n>>>>>>> REPLACE\n"
        server.notify("textDocument/didChange", document | {"contentChanges": [{"text": pasted}]})
        asked = {"range": {"start": at | {"line": 1}, "end": at | {"line": 1}}}
        asked |= document | {"context": {"diagnostics": []}}
        action = server.request("textDocument/codeAction", params=asked)["result"][0]
        server.start(action["command"], *action["arguments"])
        server.reply("workspace/applyEdit", result={"applied": False})
        server.response()

        server.notify("textDocument/didClose", document)
        event = {
            "added": [place | {"name": ""}],
            "removed": [{"uri": repo.root.as_uri(), "name": ""}],
        }
        server.notify("workspace/didChangeWorkspaceFolders", {"event": event})
        assert server.command("pi.status")["result"]
        assert log_of(process) == ""


def test_a_failure_that_has_a_cause_is_logged_and_a_refusal_is_not(repo):
    with serve(repo, FAILING) as process:
        server = Channel(process)
        server.initialize(repo.root)
        server.open(repo.root / "a.py", "")
        assert "no report yet" in server.command("pi.report")["error"]["message"]
        log = log_of(process)
    assert "RuntimeError: the effect" in log
    assert "KeyError: 'the cause'" in log
    assert "no report yet" not in log
