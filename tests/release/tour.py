"""A user's day with the real program and a model on loopback: what it answers and stores."""

import json
import os
import sys
import zlib

from tests.release.contract import result_facts, tool_facts
from tests.support.mcp import agent
from tests.support.server import Server
from tests.support.services import call, calls, says

PROJECT = r"""
    -- .claude/rules/logging.md --
    ---
    paths: "*.py"
    checks:
      - forbid: 'print\('
        message: Use the logger.
    ---
    Log through the logger.
    -- .claude/rules/go.md --
    ---
    paths: "*.go"
    ---
    Wrap errors.
    -- requirements.txt --
    httpx==0.27.0
    -- app.py --
    def upload(data):
        print(data)
        return send(data)
    """

WIKI = "Documents/wiki"
PLAN = "make-uploads-robust"

_JITTER = "# Jitter\n\nRetries in httpx need jitter. See [[nowhere]].\n"
_QUESTIONS = [
    {"text": "How often?", "options": ["Three times", "For ever"]},
    {"text": "Log it?", "options": ["Yes", "No"]},
]
_STEPS = "Uploads are in app.py.\n\nPlan:\n1. Retry in app.py\n   - thrice\n2. Test it\n3. Say so"
_FINDING = {
    "rule": "logging",
    "sentence": "Log through the logger.",
    "line": 2,
    "code": "print(data)",
    "message": "It prints.",
}
_DISTILLED = "# Café backoff\n\nWait longer each time, with [[jitter]].\n\n"
_ADDITION = "> [!todo] Add to [[jitter]]\n> Cap the wait.\n"

READINGS = [
    "plan show",
    "plan show other",
    "todo list",
    "kickoff list",
    "wiki read café-backoff",
]
"""The commands that open what the day stored."""


def state_folder(home, root):
    """Spelled out here: under any other name, what the release stored would be lost."""
    raw = os.fsencode(root)
    key = f"{root.name}-{zlib.crc32(raw):08x}{zlib.crc32(raw[::-1]):08x}"
    places = {"darwin": "Library/Application Support/pi-lsp", "win32": "AppData/Local/pi-lsp/state"}
    return home / places.get(sys.platform, ".local/state/pi-lsp") / key


def lay_out(repo, home):
    repo.write(PROJECT)
    (home / WIKI).mkdir(parents=True)
    (home / WIKI / "jitter.md").write_text(_JITTER)


def tour_facts(cli, repo, services):
    """Runs each command that needs no download, and gives the shape of its result."""
    facts = []

    def run(name, *arguments, model=(), code=0):
        services.chat(*model or [says("Unasked.")])
        env = services.env() if model else {}
        result = cli.json(*name.split(), *arguments, env=env, code=code)
        facts.extend(result_facts(f"pi-lsp {name}", result))

    run("index")
    read = calls(call("read", path="app.py"))
    run("explore", "where is upload", model=[read, says("Uploading is in app.py:1.")])
    run("report")
    run("kickoff set", "explored")
    run("librarian", "why do retries need jitter", "--library", "httpx")
    run("rules list", "app.py", "--all")
    run("rules check", code=1)
    run("rules review", "app.py", model=[says(json.dumps({"findings": [_FINDING]}))], code=1)
    run("edit", "app.py", "--old", "send(", "--new", "post(")
    run("wiki stash", "Double the wait.\n\n    sleep(2 ** n)", model=[says(_DISTILLED + _ADDITION)])
    run("wiki search", "jitter")
    run("wiki read", "jitter")
    run("wiki lint", code=1)
    for text in ("Dropped", "Retry on 503", "Ship it", "Cleared"):
        run("todo add", text)
    run("todo toggle", "4")
    run("todo clear", "--done")
    run("todo remove", "1")
    run("todo edit", "2", "--text", "Ship the café 😀")
    run("todo toggle", "1", "--done")
    run("todo list")
    run("plan start", "Other", model=[says("Plan:\n1. Something else")])
    run("plan stop")
    run("clarify", "Make uploads robust", model=[says(json.dumps({"questions": _QUESTIONS}))])
    plan = f".pi/plans/{PLAN}.md"
    repo.write({plan: repo.read(plan).replace("[ ] Three", "[x] Three")})
    run("plan start", "--plan", PLAN, model=[read, says(_STEPS)])
    edit = calls(call("edit", path="app.py", old="post(data)", new="retry(data)"))
    run("plan execute", model=[edit, says("It retries now.")])
    test = calls(call("write", path="test_app.py", text="assert False\n"))
    run("plan execute", "--test-first", model=[test, says("The test fails.")])
    run("kickoff set", "dropped", "--at", "1")
    run("kickoff remove", "dropped")
    run("kickoff go", "explored")
    run("kickoff list")
    run("plan start")
    run("plan show")
    run("status")
    run("doctor")
    return facts


def lsp_facts(root):
    """The commands that a server advertises, and what LSP adds to a result."""
    with Server(root) as server:
        capabilities = server.initialized["capabilities"]
        result = server.command("pi.explore", {"query": "upload"})
    yield from (("LSP", f"offers {name}") for name in capabilities)
    yield from (("LSP", f"runs {it}") for it in capabilities["executeCommandProvider"]["commands"])
    yield from result_facts("pi.explore", result)


async def mcp_facts(repo):
    async with agent(repo) as client:
        tools = (await client.list_tools()).tools
        result = await client.call_tool("explore", {"query": "upload"})
    listed = tool_facts(tool.model_dump(by_alias=True) for tool in tools)
    return [*listed, *result_facts("explore", result.structured_content)]
