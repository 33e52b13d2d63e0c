"""The extension in a real VS Code. Starting one is slow, so the tests share a window."""

import json
import os
import re
import signal
import subprocess
import sys
import threading
import time
from contextlib import closing, contextmanager
from dataclasses import fields
from functools import partial
from pathlib import Path

import pytest

from pi_lsp import __version__
from pi_lsp.config import Settings
from pi_lsp.features import all_commands
from tests.editors.conftest import PASTE, PROJECT
from tests.editors.workbench import (
    ALL_LINES,
    CLIENT,
    CURSOR,
    FOCUSED_ROW,
    LINES,
    ROWS,
    STATUS,
    TAB,
    TITLE,
    TOASTS,
    until,
    workbench,
)
from tests.support.repo import Repo
from tests.support.services import Services, call, calls, fails, held, reranks, says, streams

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600), pytest.mark.xdist_group("vscode")]

MANIFEST = json.loads((CLIENT / "package.json").read_text())
PROGRAM = Path(sys.executable).with_name("pi-lsp")
CANCEL = f'{TOASTS} .monaco-button:text("Cancel")'
PROBLEMS = ".markers-panel .monaco-list-row"


@pytest.fixture(scope="module")
def services():
    with closing(Services()) as server:
        yield server


@pytest.fixture(scope="module")
def repo(tmp_path_factory):
    """Its settings name a program of its own as the server, which must never run."""
    repo = Repo.create(tmp_path_factory.mktemp("vscode") / "repo")
    program = repo.root / "bin/pi-lsp"
    repo.write(PROJECT)
    repo.write(
        {
            "greetings.txt": "They greet each other, and then they talk about the weather.\n",
            "dos.py": "def shout(name):\r\n    return name\r\n",
            "long.py": "".join(f"row_{n} = 0\n" for n in range(300)) + "def manatee_tail(): pass\n",
            ".pi/plans/tidy.md": "# Tidy up\n\n1. [ ] Sweep\n",
            "bin/pi-lsp": f"#!/bin/sh\ntouch '{repo.root}/ran'\n",
            ".vscode/settings.json": json.dumps({"piLsp.serverPath": str(program)}),
        }
    )
    program.chmod(0o755)
    return repo


@pytest.fixture(scope="module")
def env(repo, services):
    ours = {setting.metadata["name"] for setting in fields(Settings)}
    kept = {k: v for k, v in os.environ.items() if k not in ours and not k.startswith("XDG_")}
    home = repo.root.with_name("home")
    (home / "Documents/wiki").mkdir(parents=True)
    (home / ".local/bin").mkdir(parents=True)
    launcher = home / ".local/bin/pi-lsp"
    launcher.write_text(f"#!/bin/sh\necho $$ > ~/pid\nexec '{PROGRAM}' \"$@\"\n")
    launcher.chmod(0o755)
    # VS Code takes its PATH from a login shell. This has a relative folder, and lacks pipx's.
    (home / ".profile").write_text("PATH=bin:/usr/bin:/bin\n")
    models = services.env(PI_LSP_CONTEXT7_URL=services.url, **services.rerank_env())
    return kept | models | {"HOME": str(home), "SHELL": "/bin/sh"}


@pytest.fixture(scope="module")
def window(repo, env):
    with workbench(repo.root.parent, repo.root, env) as window:
        window.see(STATUS, "pi-lsp")
        yield window


@pytest.fixture
def code(window, services, tmp_path):
    """The shared window, with no editor open and no request yet made."""
    services.requests.clear()
    services.rerank(reranks(len))
    yield window
    window.call("screenshot", str(tmp_path / "last.png"))
    window.reset()


def explore(code, query, hit):
    code.run("pi-lsp: Explore")
    code.see(TITLE, "Explore")
    code.insert(query)
    code.see(FOCUSED_ROW, hit)


@contextmanager
def restarting(env):
    """Gives the server's process id, and waits for another server to start."""
    file = Path(env["HOME"], "pid")
    before = file.read_text()
    yield int(before)
    until(file.read_text, lambda pid: pid not in ("", before), "another server")


def ask_the_model(code):
    code.press("ArrowUp")
    code.see(FOCUSED_ROW, "Ask the model")
    code.press("Enter")


def test_explore_finds_unsaved_text(code, repo):
    code.open("app.py")
    code.press("Control+End")
    code.insert("def walrus_tusk(): pass")
    code.open("retry.py")
    explore(code, "walrus_tusk", "app.py:4")
    code.see(TAB, "app.py")
    code.press("Enter")
    code.see(CURSOR, "Ln 4, Col 1")
    assert "walrus" not in repo.read("app.py")


def test_explore_previews_hits_in_rank_order_sends_nothing_and_escape_goes_back(code, services):
    code.open("logging.md")
    explore(code, "retry_with_backoff", "net/retry.py:4")
    code.see(LINES, "time.sleep(1)")
    code.press("Control+A")
    code.insert("greet")
    code.see(FOCUSED_ROW, "app.py:1")
    code.see(LINES, "def greet")
    assert code.text(ROWS).startswith("app.py:1")  # though only the next label holds the query
    code.press("ArrowDown")
    code.see(LINES, "They greet")
    code.press("Escape")
    code.see(TAB, "logging.md")
    code.see_only(".tab", "logging.md")
    assert not services.requests


def test_a_quick_enter_opens_a_hit_of_the_new_query(code):
    explore(code, "retry_with_backoff", "net/retry.py:4")
    code.press("Control+A")
    code.insert("greet")
    code.press("Enter")
    code.see(f"{TAB} .monaco-icon-label:not(.italic)", "app.py")
    code.see_only(".tab", "app.py")


def test_escape_leaves_every_tab_as_it_was(code):
    code.open("app.py")
    code.press("Control+End", "Control+K", "Enter")
    code.open("long.py")
    code.press("PageDown", "PageDown", *["Control+ArrowDown"] * 50)
    code.lose(LINES, "row_70 ")
    before = code.text(LINES), code.text(CURSOR)
    explore(code, "manatee_tail", "long.py:301")
    code.see(LINES, "def manatee_tail")
    code.press("Control+A")
    code.insert("greet")
    code.see(LINES, "def greet")
    code.press("Escape")
    code.see_only(LINES, before[0])
    code.see_only(CURSOR, before[1])
    code.see_only(".tab", "app.py\nlong.py")
    code.open("app.py")
    code.see(CURSOR, "Ln 4,")
    code.press("Control+Home")


def test_a_slow_explanation_opens_beside_and_a_stash_names_its_text(code, services, env):
    finish = threading.Event()
    services.chat(held(says("## Summary\nIt says hello."), finish), says("not a page"))
    code.open("app.py")
    code.press("Control+Home", "Shift+End")
    code.act("Explain this")
    services.wait_for(1)
    code.press("End")
    code.insert(" ")
    code.see_only(".tab", "app.py")
    finish.set()
    code.see(ALL_LINES, "It says hello.")
    code.see(TAB, "app.py")

    code.run("pi-lsp: Stash to the Wiki")
    code.see(ROWS, "all of app.py")
    code.choose("the report")
    code.answer("Stash to the wiki: the report", "greeting")
    [page] = until(lambda: list(Path(env["HOME"], "Documents/wiki").rglob("*.md")), bool, "a page")
    assert "It says hello." in page.read_text()
    assert "tokens in" not in page.read_text()


def test_a_quick_explanation_opens_once(code, services):
    services.chat(streams("It says ", "hello."))
    code.open("app.py")
    code.press("Control+Home", "Shift+End")
    code.act("Explain this")
    code.see(ALL_LINES, "Usage:")
    code.see(".tab", "explore-")
    code.lose(".tab", "Answer.md")
    time.sleep(2)  # the focus may still be moving, which would close the palette
    code.run("pi-lsp: Show Last Report")
    code.see(TAB, "explore-")
    assert code.text(".tab").count("explore-") == 1


def test_a_selection_is_named_before_clarify_sends_it(code, services):
    code.open("app.py")
    code.press("Control+Home", "Shift+End")
    code.run("pi-lsp: Clarify and Plan")
    named = '.quick-input-box input[placeholder*="the selection in app.py:1"]'
    until(lambda: code.call("texts", named), bool, "the selection's name")
    assert not services.requests


def test_in_plan_mode_an_edit_says_so_with_a_button_and_keeps_crlf(code, repo, env):
    subprocess.run([PROGRAM, "plan", "start"], cwd=repo.root, env=env, check=True)
    code.open("dos.py")
    code.call("copy", PASTE)
    code.press("Control+End", "Control+V")
    code.see(LINES, "REPLACE")
    code.press("ArrowUp")
    code.act("Apply edit")
    code.see(TOASTS, 'Leave it with "pi-lsp: Leave Plan Mode"')
    code.click(f'{TOASTS} .monaco-button:has-text("Leave Plan Mode")')
    code.lose(STATUS, "plan mode")
    code.click(f"{LINES} >> text=SEARCH")
    code.act("Apply edit")
    code.lose(LINES, "REPLACE")
    code.press("Control+S")
    saved = "def shout(name):\r\n    return name.upper()\r\n"
    until(lambda: repo.read("dos.py"), saved.__eq__, "the saved file")

    edit = [PROGRAM, "edit", "dos.py", "--old", "upper", "--new", "title"]
    subprocess.run(edit, cwd=repo.root, env=env, check=True)
    assert repo.read("dos.py") == saved.replace("upper", "title")
    code.see(LINES, "name.title()")
    code.see(".statusbar", "changed dos.py")


def test_the_reranked_files_show_before_the_model_answers(code, services):
    services.chat(held())
    services.rerank(reranks(lambda document: float("greetings.txt" in document)))
    explore(code, "greet", "app.py:1")
    ranked = code.see(ROWS, "greetings.txt")
    ask_the_model(code)
    request = services.wait_for(1)
    code.see(FOCUSED_ROW, ":1")
    assert code.text(ROWS) != ranked
    assert not request.hung_up.is_set()
    code.press("Escape")
    code.click(CANCEL)
    assert request.hung_up.wait(60)


def test_a_slow_answer_leaves_the_focus_and_its_locations_can_be_followed(code, services):
    finish = threading.Event()
    services.chat(held(says("## Summary\nIt sleeps.\n\nnet/retry.py:5"), finish))
    explore(code, "how does retry work", "net/retry.py")
    ask_the_model(code)
    services.wait_for(1)
    code.see(TAB, "retry.py")
    code.press("Escape")
    code.lose(TAB, "retry.py")
    code.open("app.py")
    code.press("Control+Home")  # the window is shared, and remembers an earlier selection
    finish.set()
    code.see(ALL_LINES, "It sleeps.")
    code.insert("still_here ")
    code.see(LINES, "still_here def greet")
    code.click(f'{ALL_LINES} >> text="net/retry.py:5"')
    code.press("F12")
    code.see(TAB, "retry.py")
    code.see(CURSOR, "Ln 5,")


def test_an_answer_streams_heads_the_list_and_is_followed_up(code, services):
    seen = threading.Event()
    answer = streams("## Summary\nIt is written ", seen, "in app.py:3.")
    services.chat(calls(call("read", path="app.py")), answer, says("No, never."))
    explore(code, "retry with backoff", "net/retry.py")
    ask_the_model(code)
    code.see(ALL_LINES, "It is written")
    seen.set()
    code.see(ALL_LINES, "Usage:")
    code.see(FOCUSED_ROW, "(cited)")
    assert code.text(ROWS).startswith("app.py:3")
    code.lose(".tab", "Answer.md")
    code.press("Escape")
    code.run("pi-lsp: Follow Up on the Answer")
    code.answer("Follow up", "does it expire")
    code.see(ALL_LINES, "No, never.")
    assert "in app.py:3." in services.chats[2].prompt
    code.press("Escape")


def test_a_librarian_report_has_links_and_stays_the_last_report(code, services):
    services.chat(says("## Findings\nPass a timeout.\n\nnet/retry.py:4\n\n## Summary\nOne word."))
    code.run("pi-lsp: Ask the Librarian")
    code.answer("librarian", "how do I set a timeout")
    assert "Pass a timeout." in code.see(ALL_LINES, "EXA_API_KEY")
    assert "how do I set a timeout" in services.chats[0].prompt
    code.call("controlClick", f"{ALL_LINES} .detected-link")
    code.see(TAB, "retry.py")
    code.see(CURSOR, "Ln 4,")
    assert "EXA_API_KEY" not in code.text(TOASTS)  # the report has the warning

    explore(code, "greet", "app.py:1")
    code.press("Enter")
    code.see(f"{TAB} .monaco-icon-label:not(.italic)", "app.py")
    code.run("pi-lsp: Show Last Report")
    code.see(LINES, "Pass a timeout.")


def test_cancel_hangs_up_on_the_model(code, services):
    services.chat(held())
    code.run("pi-lsp: Ask the Librarian")
    code.answer("librarian", "something slow")
    request = services.wait_for(1)
    code.click(CANCEL)
    assert request.hung_up.wait(60)
    code.run("pi-lsp: Show Status")
    code.see(TOASTS, "files indexed")
    code.lose(TOASTS, "ancel")


def test_a_code_actions_command_can_be_cancelled_from_the_palette(code, services):
    services.chat(held())
    code.open("tidy.md")
    code.act("Ask clarifying questions")
    request = services.wait_for(1)
    code.see(TOASTS, "pi-lsp: Clarify")
    code.run("pi-lsp: Cancel Running Commands")
    assert request.hung_up.wait(60)


def test_a_rule_diagnostic_and_the_setting_for_the_notice(code):
    code.open("app.py")
    code.run("Problems: Focus on Problems View")
    assert "[Ln 2, Col 5]" in code.see(PROBLEMS, "Use the logger")
    code.configure({"piLsp.rulesNotice": "information"})
    code.see(PROBLEMS, "[Ln 1, Col 1]")
    code.configure({})
    code.lose(PROBLEMS, "[Ln 1, Col 1]")
    code.press("Control+J")


def test_a_pasted_edit_is_applied_and_undone_in_one_step(code, repo):
    code.open("app.py")
    code.call("copy", PASTE)
    code.press("Control+End", "Control+V")
    original = repo.read("app.py")
    pasted = original + PASTE.expandtabs(4)
    code.see_only(LINES, pasted)
    code.press("ArrowUp")
    code.act("Apply edit")
    code.see_only(LINES, original.replace("return name", "return name.upper()"))
    code.press("Control+Z")
    code.see_only(LINES, pasted)


def test_an_inferred_edit_is_tried_on_the_active_file_shows_its_diff_and_asks(code):
    code.open("app.py")
    original = code.text(LINES)
    rewritten = 'def greet(*people):\n    yield from map("Hi {}".format, people)'
    code.call("copy", f"```python\n{rewritten}\n```\n")
    for choice, text in (("Discard", original), ("Apply", rewritten)):
        code.run("pi-lsp: Apply the Edit on the Clipboard")
        code.see(TITLE, "Replace `greet` in app.py")
        assert '-    print("hello", name)' in code.see(ALL_LINES, "+def greet(*people):")
        code.choose(choice)
        code.see_only(ALL_LINES, text)
    code.see(TOASTS, "Edited app.py.")


def test_who_uses_this_lists_places_and_asks_no_model(code, services):
    code.open("retry.py")
    code.click(f"{LINES} >> text=retry_with_backoff")
    code.press("Control+D")
    code.act("Who uses this")
    code.see(ROWS, "net/retry.py:4")
    assert not services.requests


def test_clarify_asks_in_pickers_then_plans_and_a_step_runs(code, services, repo):
    asked = ("Which cache?", "How large?", "Since when?")
    questions = [{"text": text, "options": ["Disk", "Memory"]} for text in asked]
    services.chat(says(json.dumps({"questions": questions})), says("Plan:\n1. Add it to app.py"))
    code.run("pi-lsp: Clarify and Plan")
    code.answer("What do you want done?", "add a cache")
    code.see(TITLE, "Which cache?")
    code.choose("Memory")
    code.see(TITLE, "How large?")
    code.choose("Something else")
    code.lose(ROWS, "Something else")
    code.answer("How large?", "Two gigabytes")
    code.see(TITLE, "Since when?")
    code.choose("Skip")
    plan = code.see(ALL_LINES, "Add it to app.py")
    assert "[x] Memory" in plan
    assert plan.count("[x]") == 2
    assert "Two gigabytes" in services.chats[1].prompt
    code.see(STATUS, "plan mode")

    services.chat(calls(call("edit", path="app.py", old="hello", new="cached")), says("Done."))
    code.run("pi-lsp: Run a Step")
    code.see(FOCUSED_ROW, "Add it to app.py")
    code.press("Enter")
    code.see(ALL_LINES, '+    print("cached", name)')
    code.see(ALL_LINES, "[x] Add it to app.py")
    code.lose(STATUS, "plan mode")
    code.open("app.py")
    code.see(LINES, 'print("cached", name)')


def test_the_status_item_follows_plan_mode_set_from_a_shell(code, repo, env):
    subprocess.run([PROGRAM, "plan", "start"], cwd=repo.root, env=env, check=True)
    code.see(STATUS, "plan mode")
    code.run("pi-lsp: Leave Plan Mode")
    code.lose(STATUS, "plan mode")
    code.click(STATUS)
    assert "Plan mode is off" in code.see(TOASTS, "files indexed")


def test_todos(code, repo):
    code.run("pi-lsp: Add Todo")
    code.answer("What is there to do?", "write tests")
    code.see(TOASTS, "1 of 1 todos open")
    code.run("pi-lsp: Toggle Todo")
    code.see(TITLE, "Toggle which todo?")
    code.choose("write tests")
    code.see(TOASTS, "0 of 1 todos open")
    assert "[x] write tests" in repo.read(".pi/todo.md")


def test_a_services_words_never_become_a_link_that_runs_a_command(code, services):
    services.chat(fails(400, "[Fix it](command:workbench.action.files.newUntitledFile)"))
    code.run("pi-lsp: Clarify and Plan")
    code.answer("What do you want done?", "anything")
    code.see(TOASTS, "Fix it")
    assert not code.text(f"{TOASTS} .notification-list-item-message a")


def test_a_stored_key_reaches_the_model_until_it_is_removed(code, services, env):
    def authorization(number):
        code.run("pi-lsp: Ask the Librarian")
        code.answer("librarian", "anything")
        header = services.wait_for(number).headers.get("authorization", "")
        code.see(ALL_LINES, f"Reply {number}.")
        return header

    services.chat(says("Reply 1."), says("Reply 2."))
    code.run("pi-lsp: Set Key")
    code.see(TITLE, "Set which key?")
    code.choose("PI_LSP_MODEL_KEY")
    with restarting(env):
        code.answer("The value of PI_LSP_MODEL_KEY", "stored-canary")
    assert authorization(1) == "Bearer stored-canary"
    code.run("pi-lsp: Remove Key")
    code.see(TITLE, "Remove which key?")
    with restarting(env):
        code.choose("PI_LSP_MODEL_KEY")
    assert "stored-canary" not in authorization(2)


def test_a_killed_server_comes_back_with_the_unsaved_text(code, env):
    code.open("app.py")
    code.press("Control+End")
    code.insert("def narwhal_horn(): pass")
    with restarting(env) as pid:
        os.kill(pid, signal.SIGKILL)
    explore(code, "narwhal_horn", "app.py:4")


def test_a_missing_server_says_how_to_install_it_and_the_workspaces_never_runs(code, repo):
    code.configure({"piLsp.serverPath": "bin/pi-lsp"})
    assert "pipx install ." in code.see(TOASTS, '"bin/pi-lsp" was not found')
    code.see(STATUS, "stopped")
    code.configure({})
    code.lose(STATUS, "stopped")
    assert not (repo.root / "ran").exists()


def test_a_server_that_stops_at_once_is_reported_and_can_be_replaced(code):
    code.configure({"piLsp.serverPath": "false"})
    code.see(TOASTS, "pi-lsp doctor")
    code.see(STATUS, "stopped")
    code.configure({})
    code.lose(STATUS, "stopped")


def test_a_second_window_with_two_folders_and_auto_save(code, repo, env):
    other = Repo.create(repo.root.with_name("other"))
    other.write({"whale.py": "def narwhal(name):\n    return name\n"})
    folders = [{"path": str(root)} for root in (repo.root, other.root)]
    workspace = repo.root.with_name("two.code-workspace")
    settings = {"files.autoSave": "afterDelay", "files.autoSaveDelay": 100}
    workspace.write_text(json.dumps({"folders": folders, "settings": settings}))

    def shell(root, *arguments):
        return subprocess.run([PROGRAM, *arguments], cwd=root, env=env, capture_output=True).stdout

    with code.second_window(workspace):
        code.open("whale.py")
        code.press("Control+End")
        code.see(CURSOR, "Ln 3,")
        explore(code, "narwhal", "whale.py:1")
        code.press("Enter")
        code.lose(ROWS, "whale.py")
        code.see(CURSOR, "Ln 1,")
        code.see_only(".tab", "whale.py")  # or the paste may go to the read-only preview
        code.call("copy", PASTE)
        code.press("Control+End", "Control+V")
        until(lambda: other.read("whale.py"), lambda text: "REPLACE" in text, "the auto-save")
        code.press("ArrowUp")
        code.act("Apply edit")
        applied = "def narwhal(name):\n    return name.upper()\n"
        until(lambda: other.read("whale.py"), applied.__eq__, "the saved edit")
        shell(other.root, "edit", "whale.py", "--old", "upper", "--new", "title")
        code.see(LINES, "name.title()")
        code.open("app.py")
        explore(code, "retry_with_backoff", "net/retry.py:4")
        code.press("Escape")

        code.call("switchTo", 0)
        code.open("app.py")
        code.insert("def beluga_fin(): pass\n")
        search = partial(shell, repo.root, "explore", "beluga_fin", "--no-answer", "--no-rerank")
        until(search, lambda out: b"app.py" in out, "the first window's unsaved text")


def test_the_manifest_and_the_client_agree_with_the_server():
    handled = re.findall(r'"(piLsp\.[\w.]+)":', (CLIENT / "src/palette.ts").read_text())
    offered = [command["command"] for command in MANIFEST["contributes"]["commands"]]
    keys = re.findall(r"(?m)^  ([A-Z][A-Z0-9_]+):", (CLIENT / "src/keys.ts").read_text())
    wanted = {command.name.replace("pi.", "piLsp.") for command in all_commands()}
    assert handled == offered
    # A search opens what it finds, and a rule file has code actions for its drafts.
    unlisted = {"piLsp.wiki.read", "piLsp.rules.draft", "piLsp.rules.accept"}
    assert wanted - set(offered) == unlisted
    assert set(keys) == {it.metadata["name"] for it in fields(Settings) if it.metadata["secret"]}
    assert MANIFEST["version"] == __version__
