"""A real Helix in tmux, set up as the manual says, and `pi-lsp setup helix` itself."""

import asyncio
import json
import re
import shutil
import subprocess
import tempfile
import threading
import time
import tomllib

import pytest

from tests.editors.conftest import FINDINGS, PASTE
from tests.support.editor import eventually
from tests.support.programs import CHECKOUT, require
from tests.support.services import call, calls, fails, held, says

pytestmark = pytest.mark.slow

SAMPLES = CHECKOUT / "editor-clients/helix"


class Helix:
    def __init__(self, socket):
        self._tmux = [require("tmux"), "-u", "-f", "/dev/null", "-S", socket]

    def tmux(self, *arguments, text=None):
        done = subprocess.run([*self._tmux, *arguments], input=text, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def type(self, text):
        self.tmux("send-keys", "-l", text)

    def press(self, key):
        self.tmux("send-keys", key)

    def enter(self, text):
        self.type(text)
        self.press("Enter")

    def paste(self, text):
        self.tmux("load-buffer", "-", text=text)
        self.tmux("paste-buffer", "-p", "-r")

    @property
    def screen(self):
        return self.tmux("capture-pane", "-p")

    def shows(self, pattern, present=True):
        deadline = time.monotonic() + 30
        while bool(re.search(pattern, screen := self.screen)) != present:
            assert time.monotonic() < deadline, f"waiting on {pattern!r}:\n{screen}"
            time.sleep(0.05)


@pytest.fixture
def languages(home):
    require("hx")
    file = home / ".config/helix/languages.toml"
    file.parent.mkdir(parents=True)
    return file


@pytest.fixture
def helix(repo, cli, languages):
    """Helix on app.py, once the rule's diagnostic shows that pi-lsp has attached."""
    languages.write_text('[[language]]\nname = "python"\nlanguage-servers = []\n')
    assert cli("setup", "helix", "--write").code == 0
    shutil.copy(SAMPLES / "config.toml", languages.parent)
    assert cli("index").code == 0  # or the end of its progress could wipe a message
    with tempfile.TemporaryDirectory() as short:
        session = Helix(f"{short}/tmux")
        session.tmux("new", "-d", "-x", "200", "-y", "40", "-c", repo.root, "hx app.py:2:5")
        try:
            session.shows("Use the logger")
            yield session
        finally:
            session.tmux("kill-server")


def test_the_symbol_picker_finds_unsaved_text(helix):
    helix.type("gg")
    helix.paste("import os\ndef walrus_tusk():\n    pass\n")
    helix.shows("walrus_tusk")
    helix.type("ge ie")
    helix.shows(r"\? +.*\d+/\d+")
    helix.type("where is the walrus tusk")
    helix.shows(r"walrus_tusk .*app\.py")
    helix.press("Enter")
    helix.shows(r"app\.py \[\+\].* 2:1\b")


def test_a_slow_report_is_announced_and_its_locations_can_be_followed(helix, services):
    answered = threading.Event()
    services.chat(held(says(FINDINGS + "\nSee net/retry.py:5."), answered))
    helix.type(" il")
    helix.enter("how do I set a timeout")
    services.wait_for(1)
    helix.type("o# still typing")
    helix.shows("still typing")
    answered.set()
    helix.shows("ready in :lsp-workspace-command pi.report: Pass a timeout to the client.")
    assert re.search(r"INS +app\.py", helix.screen)
    helix.press("Escape")
    helix.shows("NOR")
    helix.type(" ir")
    helix.shows("Pass a timeout to the client")
    helix.enter("/retry.py:5")
    helix.type("gd")
    helix.shows(r"net/retry\.py .* 5:1\b")


def test_a_models_failure_is_said_though_the_ranking_answers(helix, services):
    services.chat(fails(401, "Bad key"))
    helix.type(" ia")
    helix.enter("how does retry work")
    helix.shows("pi-lsp: .*Bad key")


def test_work_that_ends_behind_a_prompt_leaves_no_spinner(helix, services, home):
    answered = threading.Event()
    services.chat(held(says(FINDINGS), answered))
    helix.type(" il")
    helix.enter("how do I set a timeout")
    services.wait_for(1)
    helix.shows(r"NOR +\S +app\.py")
    helix.type("/greet")
    helix.shows("search:greet")
    time.sleep(3)  # a quicker report would open by itself
    answered.set()
    asyncio.run(eventually(lambda: list(home.rglob("librarian-*.md"))))
    helix.press("Enter")
    helix.type(" ir")
    helix.shows("## Findings")
    helix.type("ga")
    helix.shows(r"NOR +app\.py")


def test_a_pasted_edit_is_applied_and_undone_in_one_step(helix, repo):
    original = repo.read("app.py")
    helix.type("gg")
    helix.paste(PASTE)
    helix.shows(">>>>>>> REPLACE")
    helix.enter("/<<<<<<< SEARCH")
    helix.shows("This edit will land")
    helix.type(" a")
    helix.shows("Apply edit")
    helix.press("Enter")
    helix.shows("REPLACE", present=False)
    helix.enter(":w")
    helix.shows("written")
    assert repo.read("app.py") == original.replace("return name", "return name.upper()")
    helix.type("u")
    helix.shows(">>>>>>> REPLACE")
    helix.enter(":w")
    helix.shows(r"written, 9L")  # the prompt's list hides the status line before that
    assert repo.read("app.py") == PASTE + original


@pytest.mark.parametrize("keys", ["2Ggsi", "2GA"], ids=["after an indent", "at a line's end"])
def test_a_paste_inside_a_line_is_taken_out_exactly(helix, repo, keys):
    original = repo.read("app.py")
    helix.type(keys)
    helix.shows("INS")
    helix.paste(f"app.py\n```py\n{PASTE}```")
    helix.shows(">>>>>>> REPLACE")
    helix.press("Escape")
    helix.shows("NOR")
    helix.enter("/<<<<<<< SEARCH")
    helix.shows("This edit will land")
    helix.type(" a")
    helix.shows("Apply edit")
    helix.press("Enter")
    helix.shows("REPLACE", present=False)
    helix.enter(":w")
    helix.shows("written")
    assert repo.read("app.py") == original.replace("return name", "return name.upper()")


def test_a_reply_edits_a_closed_file_in_its_buffer_and_creates_another_on_disk(helix, repo):
    retry = "net/retry.py\n<<<<<<< SEARCH\n    time.sleep(1)\n=======\n    pass\n>>>>>>> REPLACE\n"
    repo.write({"reply.md": retry + "new.py\n<<<<<<< SEARCH\n=======\nx = 1\n>>>>>>> REPLACE\n"})
    helix.enter(":open reply.md:2")
    helix.shows("This edit will land")
    helix.type(" a")
    helix.shows("Apply all")
    helix.press("Down")
    helix.press("Enter")
    helix.shows("This edit will land", present=False)
    helix.enter(":open net/retry.py")
    helix.shows(r"(?s)  pass.*retry\.py \[\+\]")
    assert ("sleep" in repo.read("net/retry.py"), repo.read("new.py")) == (True, "x = 1\n")


def edit(helix, path, old, new):
    arguments = json.dumps({"path": path, "old": old, "new": new})
    helix.enter(f":lsp-workspace-command pi.edit {arguments}")


def test_edits_to_files_with_no_language_or_a_lone_cr_land_in_place(helix, repo):
    repo.write({"MANIFEST.in": "include README\ninclude LICENSE\n"})
    repo.write({"cr.py": "# 50%\r100%\na = 1\nb = 2\n"})
    edit(helix, "MANIFEST.in", "include README", "include README.md\ngraft docs")
    helix.shows("MANIFEST.in went to the disk")
    edit(helix, "cr.py", "a = 1", "a = 3")
    helix.shows("Edited cr.py")
    assert "a = 1" in repo.read("cr.py")
    edit(helix, "MANIFEST.in", "include LICENSE", "graft LICENSE")
    helix.shows("MANIFEST.in went to the disk")
    helix.enter(":wa")
    helix.shows("written")
    assert repo.read("MANIFEST.in") == "include README.md\ngraft docs\ngraft LICENSE\n"
    assert repo.read("cr.py") == "# 50%\r100%\na = 3\nb = 2\n"


def test_a_shells_edit_is_on_disk_and_said_and_the_old_buffer_hides_nothing(helix, repo, cli):
    original = repo.read("app.py")
    assert cli("edit", "app.py", "--old", "greet", "--new", "narwhal").code == 0
    helix.shows("changed app.py. :reload in its buffer shows it")
    assert repo.read("app.py") == original.replace("greet", "narwhal")
    assert cli.json("explore", "narwhal", "--no-answer")["files"][0]["path"] == "app.py"
    edit(helix, "app.py", "return name", "return 1")
    helix.shows(r"(?s)def narwhal.*return 1")


def test_a_buffer_warns_until_it_has_loaded_its_changed_file(helix, repo):
    repo.write({"app.py": repo.read("app.py").replace("return name", "return 1")})
    helix.type("3G")
    helix.shows("This file has changed on disk. :reload shows it.")
    helix.type("A ")
    helix.press("Escape")
    helix.shows("in place of your changes")
    helix.enter(":reload")
    helix.shows("return 1")
    helix.shows("changed on disk", present=False)
    (repo.root / "app.py").unlink()
    helix.type("gg")
    helix.shows("moved, deleted or emptied on disk")


def test_a_steps_first_action_runs_it_and_its_unsaved_changes_are_named(helix, repo, services):
    repo.write({".pi/plans/wait.md": "# Wait\n\n1. [ ] Wait longer\n"})
    change = call("edit", path="net/retry.py", old="sleep(1)", new="sleep(2)")
    services.chat(calls(change), says("It waits longer."))
    helix.enter(":open .pi/plans/wait.md:3")
    helix.shows("Wait longer")
    helix.type(" a")
    helix.shows("Run step 1")
    helix.press("Enter")
    helix.shows(r"Step 1 is done: changed net/retry\.py\. :wa saves it\.")
    assert "sleep(1)" in repo.read("net/retry.py")


def test_an_action_names_the_hidden_buffer_that_it_changes(helix, repo):
    repo.write({"reply.md": f"app.py\n{PASTE}"})
    helix.enter(":open reply.md:2")
    helix.shows("This edit will land")
    helix.type(" a")
    helix.shows("Apply edit")
    helix.press("Enter")
    helix.shows(r"Edited app\.py\. :wa saves it\.")
    helix.type("ga")
    helix.shows(r"(?s)name\.upper\(\).*app\.py \[\+\]")


OWN = """# My languages
[[language]]
name = "python" # formats on save
auto-format = true

# Rust has a server of its own
[[language]]
name = "rust"
language-servers = [{ name = "mine", only-features = ["format"] }] # and no other

[language-server.mine]
command = "mine"
"""


def servers_of(language):
    health = subprocess.run(["hx", "--health", language], capture_output=True, text=True).stdout
    section = re.sub(r"\x1b\[[0-9;]*m", "", health).partition("Configured debug")[0]
    return re.findall(r"[✓✘] ([^:]+):", section)


@pytest.mark.parametrize("saved", [OWN, "\ufeff" + OWN.replace("\n", "\r\n")])
def test_setup_appends_to_the_effective_servers_and_keeps_the_rest(cli, languages, saved):
    defaults = {name: servers_of(name) for name in ("python", "go", "markdown", "gts")}
    languages.write_bytes(saved.encode())
    printed = cli("setup", "helix").out
    assert languages.read_bytes() == saved.encode()

    assert cli("setup", "helix", "--write").code == 0
    written = languages.read_bytes()
    assert languages.with_suffix(".toml.bak").read_bytes() == saved.encode()
    assert tomllib.loads(printed) == tomllib.loads(written.decode("utf-8-sig"))
    for name, servers in (defaults | {"rust": ["mine"], "text": []}).items():
        assert servers_of(name) == [*servers, "pi-lsp"]
    text = languages.read_text("utf-8-sig")
    assert '# Rust has a server of its own\n[[language]]\nname = "rust"' in text
    assert all(comment in text for comment in re.findall("#.*", OWN))
    assert "except-features" in text.partition('name = "gts"')[2].partition("[[")[0]

    assert "already" in cli("setup", "helix", "--write").out
    assert languages.read_bytes() == written
    assert len(list(languages.parent.iterdir())) == 2


def test_setup_leaves_a_broken_file_alone(cli, languages):
    languages.write_text("[[language]\n")
    outcome = cli("setup", "helix", "--write")
    assert outcome.code == 1
    assert "line 1" in outcome.err
    assert languages.read_text() == "[[language]\n"


def test_the_sample_keeps_the_default_servers(languages):
    defaults = {name: servers_of(name) for name in ("python", "markdown", "text")}
    shutil.copy(SAMPLES / "languages.toml", languages)
    for name, servers in defaults.items():
        assert servers_of(name) == [*servers, "pi-lsp"]
