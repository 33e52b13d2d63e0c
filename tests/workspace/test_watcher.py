"""The watcher alone must notice each change: its timed scan is off, and nobody asks."""

import errno
import os
import random
import shutil
import subprocess
import sys
import threading
import time
from contextlib import closing
from pathlib import Path

import pytest
import watchfiles
from watchfiles import Change

from pi_lsp import system
from pi_lsp.system.recursive_watch import RecursiveWatch
from pi_lsp.workspace import Buffers, Workspace, watcher
from pi_lsp.workspace.listing import scan
from tests.support.editor import eventually

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs inotify")


@pytest.fixture(params=["native", pytest.param("portable", marks=pytest.mark.slow)])
def source(request, monkeypatch):
    if request.param == "portable":
        monkeypatch.setattr(system, "FileEvents", RecursiveWatch)


@pytest.fixture
async def workspace(repo, monkeypatch):
    monkeypatch.setattr(watcher, "_RESCAN_SECONDS", 3600)
    repo.write({".gitignore": "node_modules/\n", "a.py": "", "src/deep/b.py": ""})
    repo.write({f"node_modules/{number}/index.js": "" for number in range(20)})
    (repo.root / "empty").mkdir()
    repo.commit()
    workspace = Workspace(repo.root, Buffers())
    yield workspace
    workspace.close()


async def watching(workspace):
    heard = []
    workspace.subscribe(lambda: heard.append(True))
    workspace.watch()
    await eventually(lambda: heard)


async def follows(workspace, script):
    before = scan(workspace.root).files
    subprocess.run(script, shell=True, cwd=workspace.root.parent / "repo", check=True)
    expected = scan(workspace.root).files
    assert expected != before
    await eventually(lambda: workspace.latest.files == expected)


CHANGES = {
    "write": ["echo x >> a.py"],
    "atomic save": ["echo x > a.tmp; mv a.tmp a.py"],
    "backup and rename": ["mv a.py a.py~; echo x > a.py; rm a.py~"],
    "empty folder": ["touch empty/c.py"],
    "new folders": ["mkdir -p x/y/z; touch x/y/z/c.py", "touch x/y/z/d.py"],
    "moved folder": ["mv src lib", "echo x >> lib/deep/b.py"],
    "replaced folder": ["rm -r src; mkdir -p src/deep; touch src/deep/c.py", "touch src/deep/d.py"],
    "ignore file": ["echo > .gitignore", "touch node_modules/1/new.js", "echo src > .gitignore"],
    "burst": ["seq 1500 | sed 's|^|src/|' | xargs touch", "git clean -qf"],
    "name that is not UTF-8": ["touch \"$(printf 'caf\\351')\" c.py", "touch d.py"],
    "branch switch": [
        "git switch -qc other; git mv src lib; git -c user.name=a -c user.email=a commit -qm Move",
        "git switch -q main",
    ],
}


@pytest.mark.slow
@pytest.mark.parametrize("change", CHANGES)
async def test_a_change_is_noticed(workspace, source, change):
    await watching(workspace)
    for script in CHANGES[change]:
        await follows(workspace, script)


@pytest.mark.slow
async def test_the_root_may_go_and_come_back(workspace, source, repo, monkeypatch):
    monkeypatch.chdir(repo.root)  # as in an editor; it keeps inotify from reporting the deletion
    await watching(workspace)
    await follows(workspace, "rm -rf ../repo")
    await eventually(lambda: "no longer exists" in "".join(workspace.listing().warnings))
    repo.write({"back.py": ""})
    await eventually(lambda: "back.py" in workspace.latest.files)
    await follows(workspace, "touch again.py")


@on_linux
async def test_ignored_folders_cost_no_watch(workspace, repo):
    await watching(workspace)
    listed = (Path(f"/proc/self/fdinfo/{name}") for name in os.listdir("/proc/self/fdinfo"))
    watches = "".join(path.read_text() for path in listed if path.exists())
    assert f" ino:{(repo.root / 'src/deep').stat().st_ino:x} " in watches
    assert f" ino:{(repo.root / 'node_modules/1').stat().st_ino:x} " not in watches


async def test_with_no_watches_left_every_request_is_still_fresh(workspace, repo, monkeypatch):
    attempts = []

    def exhausted(*_, **__):
        attempts.append(True)
        raise OSError(errno.ENOSPC, "OS file watch limit reached")

    monkeypatch.setattr(system, "FileEvents", exhausted)
    workspace.watch()
    await eventually(lambda: attempts)
    repo.write({"new.py": ""})
    assert "new.py" in workspace.listing().files


@pytest.mark.slow
async def test_the_timed_scan_finds_what_no_event_reports(workspace, monkeypatch):
    monkeypatch.setattr(watcher, "_RESCAN_SECONDS", 0.1)
    monkeypatch.setattr(watcher, "_RESCAN_SHARE", 1)
    await watching(workspace)
    await follows(workspace, "mkdir -p ~/.config/git; echo a.py > ~/.config/git/ignore")


async def test_the_very_next_listing_shows_a_change(workspace, source, repo):
    await watching(workspace)
    chance = random.Random(3)
    for number in range(40):
        folder, other = (repo.root / name for name in chance.sample(["a", "b", "src"], 2))
        match chance.randrange(8):
            case 0 if folder.exists() and not other.exists():
                folder.rename(other)
            case 1:
                shutil.rmtree(folder, ignore_errors=True)
            case 2:
                repo.write({chance.choice([".gitignore", ".git/info/exclude"]): f"{number % 2}.py"})
            case _:
                repo.write({f"{folder.name}/{chance.randrange(2)}.py": "x" * number})
        workspace.catch_up()
        assert workspace.listing().files == scan(repo.root).files
        if number % 2:
            await eventually(lambda: workspace._watcher.is_live)


@on_linux
async def test_catching_up_scans_nothing(workspace, repo, monkeypatch):
    await watching(workspace)
    before = workspace.listing()
    monkeypatch.setattr(workspace, "_scan", pytest.fail)
    workspace.catch_up()
    assert workspace.listing() is before
    repo.write({"a.py": "changed", "src/new.py": ""})
    workspace.catch_up()
    assert workspace.listing().files == scan(repo.root).files


async def test_strict_stamps_tell_apart_rewrites_within_a_tick_of_the_clock(repo):
    with closing(Workspace(repo.root, Buffers(), strict_stamps=True)) as workspace:
        await watching(workspace)
        stamps = set()
        for text in "ab" * 50:
            repo.write({"page.md": text})
            workspace.catch_up()
            stamps.add(workspace.listing().files["page.md"])
    assert len(stamps) == 100


async def test_no_included_folder_is_lost_between_threads(workspace, source, tmp_path):
    folders = [tmp_path / name for name in "abcd"]
    heard = []
    await watching(workspace)

    def slowly(folder):
        """Lets the other threads run in the middle of the call."""
        folder.mkdir()
        time.sleep(0.01)
        yield folder

    threads = [threading.Thread(target=workspace.watch_also, args=[slowly(f)]) for f in folders]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert workspace._watcher._included == set(folders)
    workspace.subscribe(lambda: heard.append(True))
    await eventually(lambda: (folders[0] / "rule.md").touch() or heard)


def test_one_recursive_watch_serves_the_tree_and_a_save_is_no_folders_change(repo, monkeypatch):
    """As Windows reports a save: the file's folder is modified too."""
    root, source = str(repo.root), str(repo.root / "src")
    save = {(Change.modified, source), (Change.modified, os.path.join(source, "a.py"))}
    watched = []

    def watch(*folders, recursive, **_):
        watched.append((folders, recursive))
        yield from (set(), save)

    monkeypatch.setattr(watchfiles, "watch", watch)
    with closing(RecursiveWatch(repo.root)) as events:
        assert events.follow([root], [])
        assert events.follow([root, source], [])
        assert not events.follow([root, source], [])
        events.wait(0)
        assert events.read() == [(os.path.join(source, "a.py"), False)]
    assert watched == [((root,), True)]
