"""Whatever happened before, a live server ranks as a fresh index of the same text does."""

import shutil
import tempfile
import time
from contextlib import ExitStack, closing
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, settings, strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from pi_lsp.explore.search import search_code
from pi_lsp.index import Index
from pi_lsp.syntax import Worker
from pi_lsp.workspace import Buffers, Workspace
from tests.support.repo import Repo
from tests.support.server import Server

pytestmark = pytest.mark.slow

PATHS = st.sampled_from(["a.py", "b.py", "pkg/a.py", "pkg/c.py", "lib/a.py", "lib/d.md", "é #%.js"])
LINES = st.sampled_from(
    [
        "def load_user():",
        "def save_token():",
        "    return load_user(token)",
        "from a import load_user",
        "import pkg.c",
        "# Token cache 🎉",
        "\f",
        "# user\u2028token",
        "\n" * 30,
    ]
)
TEXTS = st.builds(str.join, st.sampled_from(["\n", "\r\n"]), st.lists(LINES, max_size=6))
QUERIES = ["user token cache", "who uses load_user"]
SETTLE_SECONDS = 8
"""Less than the watcher waits between timed sweeps, so that they cannot hide a lost event."""


@pytest.fixture(autouse=True)
def parse_here(monkeypatch):
    """The fresh index, built after every step, saves itself the start of a process."""
    monkeypatch.setattr(Worker, "call", lambda _, function, *args, timeout=0: function(*args))


class Editing(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.cleanup = ExitStack()
        self.folder = Path(self.cleanup.enter_context(tempfile.TemporaryDirectory())).resolve()
        self.repo = Repo.create(self.folder / "repo")
        self.repo.write({"a.py": "def load_user(): ...\n", "pkg/c.py": "from a import load_user\n"})
        self.repo.commit()
        self.repo.git("branch", "other")
        self.buffers = {}
        self.server = self.cleanup.enter_context(Server(self.repo.root))
        self.unannounced = True
        """Whether something happened that the editor did not tell the server."""

    def teardown(self):
        self.cleanup.close()

    def pick(self, which, paths):
        return sorted(paths)[which % len(paths)]

    def on_disk(self):
        files = (path for path in self.repo.root.rglob("*") if path.is_file())
        paths = (path.relative_to(self.repo.root).as_posix() for path in files)
        return {path: self.repo.read(path) for path in paths if not path.startswith(".git/")}

    @rule(path=PATHS, text=TEXTS)
    def type(self, path, text):
        (self.server.change if path in self.buffers else self.server.open)(path, text)
        self.buffers[path] = text

    @precondition(lambda self: self.buffers)
    @rule(which=st.integers(0, 6), save=st.booleans(), close=st.booleans())
    def save_or_close(self, which, save, close):
        path = self.pick(which, self.buffers)
        if save:
            self.repo.write({path: self.buffers[path]})
            self.server.notify("textDocument/didSave", {"textDocument": self.server.document(path)})
        if close or not save:
            self.server.close(path)
            del self.buffers[path]

    @rule(path=PATHS, text=TEXTS)
    def write_outside(self, path, text):
        self.repo.write({path: text})
        self.unannounced = True

    @precondition(lambda self: self.on_disk())
    @rule(which=st.integers(0, 6), new=st.none() | PATHS)
    def delete_or_rename(self, which, new):
        source = self.repo.root / self.pick(which, self.on_disk())
        if new:
            (self.repo.root / new).parent.mkdir(exist_ok=True)
            source.rename(self.repo.root / new)
        else:
            source.unlink()
        self.unannounced = True

    @rule()
    def swap_folders(self):
        for old, new in (("pkg", "spare"), ("lib", "pkg"), ("spare", "lib")):
            if (self.repo.root / old).exists():
                (self.repo.root / old).rename(self.repo.root / new)
        self.unannounced = True

    @rule()
    def switch_branch(self):
        self.repo.commit()
        on_main = self.repo.git("branch", "--show-current").strip() == "main"
        self.repo.git("switch", "-q", "other" if on_main else "main")
        self.unannounced = True

    @rule(kill=st.booleans())
    def restart(self, kill):
        if kill:
            self.server.process.kill()
            self.server.process.wait()
        self.server.__exit__()
        self.server = self.cleanup.enter_context(Server(self.repo.root))
        for path, text in self.buffers.items():
            self.server.open(path, text)

    @invariant()
    def ranks_as_a_fresh_index_does(self):
        expected = self.fresh()
        deadline = time.monotonic() + SETTLE_SECONDS * self.unannounced
        while (found := self.live()) != expected and time.monotonic() < deadline:
            time.sleep(0.02)
        assert found == expected
        # A change that made no difference yet may still be on its way.
        self.unannounced = self.unannounced and bool(self.buffers)

    def live(self):
        self.server.wait_for_index()
        results = [self.server.command("pi.explore", {"query": query}) for query in QUERIES]
        return results[0]["index"]["files"], [
            [(hit["path"], hit["line"], hit["relevance"], hit["why"]) for hit in result["files"]]
            for result in results
        ]

    def fresh(self):
        copy = Repo(Path(tempfile.mkdtemp(dir=self.folder)))
        copy.write(self.on_disk() | self.buffers)
        workspace = Workspace(copy.root, Buffers())
        snapshot = workspace.snapshot()
        with closing(Index(workspace)) as index:
            view = index.view(snapshot, wait=120)
            rankings = [search_code(view, snapshot, query) for query in QUERIES]
        shutil.rmtree(copy.root)
        return view.files, [
            [(hit.path, hit.line, hit.relevance, list(hit.why)) for hit in ranking.hits]
            for ranking in rankings
        ]


def test_a_tour_of_every_step():
    """The few random sequences that a quick suite can afford may leave any step out."""
    user, token = "def load_user(): ...\n", "def load_toke(): ...\n"  # of one size
    machine = Editing()
    with machine.cleanup:
        for step, *arguments in [
            (machine.type, "a.py", token),
            (machine.type, "a.py", user),
            (machine.type, "b.py", "# user\u2028token 🎉\r\n\f\r\n" + user),
            (machine.type, "pkg/c.py", "from b import load_user\nload_user()\n"),
            (machine.type, "é #%.js", "// Token cache\n"),
            (machine.save_or_close, 1, True, True),
            (machine.restart, True),
            *[(machine.save_or_close, 0, False, True)] * 3,
            (machine.write_outside, "pkg/a.py", user),
            (machine.write_outside, "pkg/a.py", token),
            (machine.write_outside, "lib/a.py", user),
            (machine.swap_folders,),
            (machine.delete_or_rename, 0, "lib/d.md"),
            (machine.switch_branch,),
            (machine.delete_or_rename, 0, None),
            (machine.restart, False),
        ]:
            step(*arguments)
            machine.ranks_as_a_fresh_index_does()


TestFreshness = Editing.TestCase
TestFreshness.settings = settings(
    max_examples=3,
    stateful_step_count=10,
    phases=[Phase.generate],
    suppress_health_check=list(HealthCheck),
)
