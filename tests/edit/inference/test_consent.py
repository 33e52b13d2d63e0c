"""An inference is never silent: in a shell, over MCP and in an editor."""

import asyncio
import os
import subprocess
import sys
import time
from contextlib import suppress

import pytest

from tests.support.editor import eventually
from tests.support.edits.scoring import REPORTED
from tests.support.mcp import agent

LAMP = (
    "class Lamp:\n    def on(self):\n        self.lit = True\n\n    def off(self):\n        pass\n"
)
AFTER = LAMP.replace("True", "self.has_power")
METHOD = "    def on(self):\n        self.lit = self.has_power\n"
REPLY = "In `lamp.py`:\n```python\ndef on(self):\n    self.lit = self.has_power\n```\n"
TITLE = "Replace `Lamp.on` in lamp.py"


@pytest.fixture(autouse=True)
def lamp(repo):
    repo.write({"lamp.py": LAMP})


def test_a_shell_gets_the_diff_until_it_asks_to_infer(cli, repo):
    refused = cli("edit", stdin=REPLY)
    assert (refused.code, repo.read("lamp.py")) == (1, LAMP)
    assert TITLE in refused.err and "+        self.lit = self.has_power\n" in refused.err
    assert cli.json("edit", "--infer", stdin=REPLY)["inferred"] == [TITLE]
    assert repo.read("lamp.py") == AFTER


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["bare-function", "whole-file", "lazy-snippet"])
def test_a_reported_case(cli, repo, kind):
    case = next(case for case in REPORTED if case["kind"] == kind)
    repo.write(case["files"])
    assert cli("edit", "--infer", stdin=case["patch"]).code == 0
    assert {path: repo.read(path) for path in case["expect"]} == case["expect"]


@pytest.mark.slow
def test_plan_mode_and_the_workspace_bound_it(cli, repo):
    assert "outside" in cli("edit", "--infer", stdin="../new.py\n```\nx = 1\n```\n").err
    cli("plan", "start")
    assert "Plan mode" in cli("edit", "--infer", stdin=REPLY).err
    assert repo.read("lamp.py") == LAMP and not (repo.root.parent / "new.py").exists()


def at_a_terminal(repo, key):
    """What `pi-lsp edit < reply.md` shows at a terminal where `key` answers its question."""
    repo.write({"reply.md": REPLY})
    program = "import pty; pty.spawn(['sh', '-c', 'pi-lsp edit < reply.md'])"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", program], cwd=repo.root, **pipes) as terminal:
        shown = b""
        while b"[y/N]" not in shown:
            shown += (more := os.read(terminal.stdout.fileno(), 4096))
            assert more, shown
        assert repo.read("lamp.py") == LAMP
        # A key that comes before the terminal is raw is dropped, so it is pressed until it counts.
        with suppress(BrokenPipeError):
            while terminal.poll() is None:
                os.write(terminal.stdin.fileno(), key.encode())
                time.sleep(0.2)
        return shown.decode()


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="it has no pseudo-terminal")
async def test_a_terminal_shows_the_diff_and_asks(repo, editor, home):
    shown = await asyncio.to_thread(at_a_terminal, repo, "n")
    assert "+        self.lit = self.has_power" in shown and f"{TITLE}? [y/N]" in shown
    assert repo.read("lamp.py") == LAMP
    await editor()  # and so it does when the command runs in an editor's server
    await eventually(lambda: list(home.glob("**/editors/*/*")))
    await asyncio.to_thread(at_a_terminal, repo, "y")
    assert repo.read("lamp.py") == AFTER


@pytest.mark.slow
async def test_an_agent_must_ask_too_and_sees_no_secret(repo):
    repo.write({".env": "TOKEN=canary\n"})
    async with agent(repo) as client:
        refused = await client.call_tool("edit", {"patch": REPLY})
        assert refused.is_error and "-        self.lit = True" in refused.content[0].text
        probe = await client.call_tool("edit", {"path": ".env", "patch": "```\nTOKEN=x\n```\n"})
        assert probe.is_error and "canary" not in probe.content[0].text
        assert not (await client.call_tool("edit", {"patch": REPLY, "infer": True})).is_error
    assert repo.read("lamp.py") == AFTER


async def messages(session, path):
    return [it.message for it in await session.diagnostics(path) if it.code == "edit"]


@pytest.mark.slow
async def test_a_fence_in_a_reply_offers_its_edit_and_stays(editor, profile):
    session = await editor(profile)
    text = f"{REPLY}Try it:\n```python\nLamp().on()\n```\n"
    session.open("reply.md", text, "markdown")
    assert await messages(session, "reply.md") == []
    assert not any("lamp.py" in title for title in await session.actions("reply.md", 8))
    await session.choose((await session.actions("reply.md", 3))[TITLE])
    assert (session.text("lamp.py"), session.text("reply.md")) == (AFTER, text)


BLOCK = (
    "lamp.py\n<<<<<<< SEARCH\n        pass\n=======\n        self.lit = False\n>>>>>>> REPLACE\n"
)
BOTH = AFTER.replace("pass", "self.lit = False")


@pytest.mark.slow
def test_a_fence_beside_a_block_waits_for_infer(cli, repo):
    [warning] = cli.json("edit", stdin=BLOCK + REPLY)["warnings"]
    assert TITLE in warning and "has_power" not in repo.read("lamp.py")
    assert cli.json("edit", "--infer", stdin=BLOCK + REPLY)["inferred"] == [TITLE]
    assert repo.read("lamp.py") == BOTH


@pytest.mark.slow
async def test_one_action_applies_a_whole_reply(editor):
    session, whole = await editor(), f"Apply the whole reply: {TITLE}"
    session.open("lamp.py", LAMP)
    session.change("lamp.py", LAMP + BLOCK + REPLY)
    await session.choose((await session.actions("lamp.py", 8))[whole])
    assert session.text("lamp.py") == BOTH
    session.change("lamp.py", LAMP)
    session.open("reply.md", f"{REPLY}\nfan.py\n```python\nsize = 1\n```\n", "markdown")
    await session.choose((await session.actions("reply.md", 3))[f"{whole}; Create fan.py"])
    assert (session.text("lamp.py"), session.text("fan.py")) == (AFTER, "size = 1\n")


@pytest.mark.slow
async def test_a_fresh_paste_says_what_it_would_do_or_why_not(editor, repo):
    session = await editor()
    session.open("reply.md", "", "markdown")
    session.change("reply.md", REPLY)
    assert await messages(session, "reply.md") == [f"Inferred: {TITLE}."]
    repo.write({"lamp.py": LAMP + LAMP.replace("Lamp", "Fan")})
    session.open("again.md", "", "markdown")
    session.change("again.md", REPLY)
    assert "`Lamp.on` at line 2 or `Fan.on` at line 8" in (await messages(session, "again.md"))[0]


@pytest.mark.slow
async def test_an_applied_snippet_draws_no_warning(editor, repo):
    # Once it is applied, it may also be read as deleting the steps.
    steps = "".join(f"step{n}()\n" for n in range(9))
    repo.write({"run.py": f"a()\nlock()\nsave(file, size, 1)\nflush()\n{steps}flush()\nend()\n"})
    snippet = "lock()\nsave(file, size, 2)\nflush()\n"
    session = await editor()
    session.open("reply.md", "", "markdown")
    session.change("reply.md", f"run.py\n```python\n# ...\n{snippet}# ...\n```\n")
    title = "Merge the snippet into run.py at line 2"
    assert await messages(session, "reply.md") == [f"Inferred: {title}."]
    await session.choose((await session.actions("reply.md", 3))[title])
    assert snippet in session.text("run.py")
    session.open("again.md", "", "markdown")
    session.change("again.md", session.text("reply.md"))
    assert await messages(session, "again.md") == []


@pytest.mark.slow
async def test_a_paste_after_a_comment_sign_goes_to_the_file_that_it_names(editor):
    session = await editor()
    session.open("fan.py", "# \n# A fan.\n")
    session.change("fan.py", f"# {REPLY}# A fan.\n")
    await session.choose((await session.actions("fan.py", 3))[TITLE])
    assert (session.text("lamp.py"), session.text("fan.py")) == (AFTER, "# \n# A fan.\n")


@pytest.mark.slow
async def test_a_second_copy_offers_to_replace_the_first(editor):
    session = await editor()
    lines = LAMP.splitlines(keepends=True)
    dedented = "def on(self):\n    self.lit = self.has_power\n"
    for row, paste in [
        (6, "\n" + METHOD),
        (4, METHOD + "\n"),
        (1, METHOD + "\n"),
        (4, dedented),
        (6, REPLY),
    ]:
        session.open("lamp.py", LAMP)
        session.change("lamp.py", "".join([*lines[:row], paste, *lines[row:]]))
        assert await messages(session, "lamp.py") == [f"Inferred: {TITLE}."], (row, paste)
        await session.choose((await session.actions("lamp.py", row + 2))[TITLE])
        assert session.text("lamp.py") == AFTER
        session.close("lamp.py")


@pytest.mark.slow
@pytest.mark.parametrize("rest", ["\n" + METHOD, REPLY.partition("\n")[2]])
async def test_it_is_offered_though_the_paste_was_not_seen(editor, rest):
    session = await editor()
    session.open("lamp.py", LAMP + rest)
    await session.choose((await session.actions("lamp.py", 9))[TITLE])
    assert session.text("lamp.py") == AFTER


@pytest.mark.slow
async def test_other_pastes_are_left_alone(editor):
    session = await editor()
    fan = "\n\nclass Fan:\n    size = 1\n"
    for before, paste in [
        (LAMP + fan, "\n" + METHOD),
        (LAMP, "\n    def blink(self):\n        pass\n"),
        (LAMP, "\n    @on.setter\n" + METHOD),
        (LAMP, "\nLamp().on()\n"),
    ]:
        session.open("lamp.py", before)
        session.change("lamp.py", before + paste)
        assert await messages(session, "lamp.py") == [], paste
        actions = await session.actions("lamp.py", (before + paste).count("\n"))
        assert not any("lamp.py" in title for title in actions), paste
        session.close("lamp.py")
