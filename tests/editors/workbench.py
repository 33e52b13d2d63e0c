"""The packaged extension in a real code-server, driven through Chromium as a user would."""

import json
import os
import re
import signal
import subprocess
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from urllib.parse import urlencode

from tests.support.programs import CHECKOUT, missing, require

CLIENT = CHECKOUT / "editor-clients/vscode"
PATIENCE = 120

ROWS = ".quick-input-list .monaco-list-row"
FOCUSED_ROW = f"{ROWS}.focused"
TITLE = ".quick-input-title"
ACTIONS = ".action-widget .monaco-list-row"
TOASTS = ".notification-toast"
STATUS = '.statusbar-item[id^="pi-lsp."]'
TAB = ".editor-group-container.active .tab.active"
LINES = ".editor-group-container.active .view-line"
ALL_LINES = ".editor-group-container .view-line"
FOLDERS = ".explorer-folders-view .monaco-list-row"
CURSOR = '[id="status.editor.selection"]'

SETTINGS = {
    "workbench.startupEditor": "none",
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "workbench.reduceMotion": "on",
    "chat.disableAIFeatures": True,
    "files.autoSave": "off",
    "remote.autoForwardPorts": False,
    "git.enabled": False,
    # The built-in extensions take no notice of code-server's flag.
    "telemetry.telemetryLevel": "off",
    "workbench.enableExperiments": False,
    "typescript.disableAutomaticTypeAcquisition": True,
    "npm.fetchOnlinePackageInfo": False,
    "json.schemaDownload.enable": False,
    "editor.autoIndent": "none",
    "editor.minimap.enabled": False,
    "editor.quickSuggestions": {"other": "off"},
    "extensions.ignoreRecommendations": True,
}
KEYBINDINGS = [
    {"key": "f4", "command": "workbench.action.focusLastEditorGroup"},
    {"key": "f6", "command": "workbench.action.revertAndCloseActiveEditor"},
    {"key": "f7", "command": "notifications.clearAll"},
]


def until(read, accept, wanted):
    """The first value of `read()` that is accepted."""
    deadline = time.monotonic() + PATIENCE
    while not accept(value := read()):
        assert time.monotonic() < deadline, f"wanted {wanted}, and last saw {value!r}"
        time.sleep(0.1)
    return value


class Workbench:
    def __init__(self, browser, user_data):
        self._browser = browser
        self._user_data = user_data

    def call(self, *call):
        print(json.dumps(call), file=self._browser.stdin, flush=True)
        reply = json.loads(self._browser.stdout.readline())
        assert "error" not in reply, reply["error"]
        return reply["value"]

    def press(self, *keys):
        for key in keys:
            self.call("press", key)

    def insert(self, text):
        self.call("insert", text)

    def click(self, selector):
        self.call("click", selector)

    def text(self, selector):
        return "\n".join(self.call("texts", selector))

    def see(self, selector, wanted):
        """Waits until the elements' text holds `wanted`, and returns that text."""
        return until(lambda: self.text(selector), lambda text: wanted in text, repr(wanted))

    def see_only(self, selector, wanted):
        until(lambda: self.text(selector).strip(), wanted.strip().__eq__, repr(wanted))

    def lose(self, selector, unwanted):
        until(lambda: self.text(selector), lambda text: unwanted not in text, f"no {unwanted!r}")

    def choose(self, label):
        """Filters the open picker down to `label`, and accepts it."""
        self.insert(label)
        self.see(FOCUSED_ROW, label)
        self.press("Enter")

    def answer(self, title, text):
        self.see(TITLE, title)
        self.insert(text)
        self.press("Enter")

    def run(self, command):
        """Runs a command from the palette."""
        self.press("F1")
        self._await_input("Type the name of a command")
        self.choose(command)

    def act(self, title):
        """Takes the code action that starts with `title`."""

        def offered():
            # VS Code drops its request when diagnostics arrive, and says that there is no action.
            if self.text(".monaco-editor-overlaymessage"):
                self.press("Control+.")
            return self.text(ACTIONS)

        self.press("Control+.")
        until(offered, lambda titles: title in titles, repr(title))
        while title not in (focused := self.text(f"{ACTIONS}.focused")):
            self.press("ArrowDown")
            until(lambda: self.text(f"{ACTIONS}.focused"), focused.__ne__, "the next action")
        self.press("Enter")

    def open(self, path):
        self.press("Control+P")
        self._await_input("Search files by name")
        self.choose(path)
        self.see(TAB, path)
        until(lambda: self.text(LINES), bool, f"the text of {path}")

    def reset(self):
        """Closes the pickers, editors and notifications, and drops unsaved text."""

        def close_one():
            self.press("Escape", "F4", "F6", "F7")
            return self.text(f".tab, {ROWS}, {TOASTS}")

        until(close_one, "".__eq__, "an empty window")

    @contextmanager
    def second_window(self, workspace):
        """Turns to a new window on a `.code-workspace` file, once the extension has started."""
        url = f"{self.call('origin')}/?{urlencode({'workspace': workspace})}"

        def load():
            self.call("goto", url)
            self.see(STATUS, "pi-lsp")
            return self.text(FOLDERS)

        self.call("switchTo", 1)
        try:
            # Now and then code-server opens a new workspace without its folders, until a reload.
            until(load, bool, "the workspace's folders")
            yield
        finally:
            self.call("switchTo", 1)
            self.call("close")
            self.call("switchTo", 0)

    def configure(self, settings):
        """Replaces the settings of the machine that code-server runs on."""
        (self._user_data / "Machine/settings.json").write_text(json.dumps(settings))

    def _await_input(self, placeholder):
        focused = f'.quick-input-box input[placeholder^="{placeholder}"]:focus'
        until(lambda: self.call("texts", focused), bool, placeholder)


@contextmanager
def workbench(scratch, folder, env, settings=SETTINGS):
    """A window on `folder`, with the extension built and installed under `scratch`."""
    program, chromium, node = map(require, ("code-server", "chromium", "node"))
    user_data = scratch / "data"
    for scope, values in (("User", settings), ("Machine", {})):
        (user_data / scope).mkdir(parents=True)
        (user_data / scope / "settings.json").write_text(json.dumps(values))
    (user_data / "User/keybindings.json").write_text(json.dumps(KEYBINDINGS))
    env = {**env, "EXTENSIONS_GALLERY": "{}", "NODE_PATH": str(CLIENT / "node_modules")}
    command = [program, f"--user-data-dir={user_data}", f"--extensions-dir={scratch}/extensions"]
    subprocess.run([*command, f"--install-extension={_package(scratch)}"], env=env, check=True)
    with ExitStack() as stack:
        url = stack.enter_context(_serving(command, scratch / "code-server.log", env))
        driver = [node, Path(__file__).with_name("workbench.cjs"), chromium]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        window = Workbench(
            stack.enter_context(subprocess.Popen(driver, env=env, **pipes)), user_data
        )
        window.call("goto", f"{url}?{urlencode({'folder': folder})}")
        yield window


def _package(scratch):
    if not (CLIENT / "node_modules").is_dir():
        missing("editor-clients/vscode has no node_modules; run `npm ci` there")
    vsix = scratch / "pi-lsp.vsix"
    command = [require("npm"), "run", "package", "--no-update-notifier", "--", "--out", vsix]
    subprocess.run(command, cwd=CLIENT, check=True)
    return vsix


@contextmanager
def _serving(command, log, env):
    off = ["telemetry", "update-check", "workspace-trust", "proxy", "getting-started-override"]
    command = [*command, "--auth=none", "--bind-addr=127.0.0.1:0", *(f"--disable-{x}" for x in off)]
    with log.open("w") as output:
        server = subprocess.Popen(
            command, env=env, stdout=output, stderr=output, start_new_session=True
        )
    try:
        address = re.compile(r"listening on (http://127\.0\.0\.1:\d+/)")
        yield address.search(until(log.read_text, address.search, "code-server's address"))[1]
    finally:
        with suppress(ProcessLookupError):
            os.killpg(server.pid, signal.SIGKILL)  # with its extension host, and pi-lsp under that
        server.wait()
