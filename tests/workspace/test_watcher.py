"""The watcher alone must notice each change: its timed sweep is off, and nobody asks."""

import errno
import os
import subprocess
import sys
from pathlib import Path

import pytest
import watchfiles

from pi_lsp.workspace import Buffers, Workspace, watcher
from pi_lsp.workspace.listing import sweep
from tests.support.editor import eventually


@pytest.fixture
async def workspace(repo, monkeypatch):
    monkeypatch.setattr(watcher, "_SWEEP_SECONDS", 3600)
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
    before = sweep(workspace.root).files
    subprocess.run(script, shell=True, cwd=workspace.root.parent / "repo", check=True)
    expected = sweep(workspace.root).files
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


@pytest.mark.parametrize("change", CHANGES)
async def test_a_change_is_noticed(workspace, change):
    await watching(workspace)
    for script in CHANGES[change]:
        await follows(workspace, script)


async def test_the_root_may_go_and_come_back(workspace, repo, monkeypatch):
    monkeypatch.chdir(repo.root)  # as in an editor; it keeps inotify from reporting the deletion
    await watching(workspace)
    await follows(workspace, "rm -rf ../repo")
    await eventually(lambda: "no longer exists" in "".join(workspace.listing().warnings))
    repo.write({"back.py": ""})
    await eventually(lambda: "back.py" in workspace.latest.files)
    await follows(workspace, "touch again.py")


@pytest.mark.skipif(sys.platform != "linux", reason="reads inotify's own list")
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

    monkeypatch.setattr(watchfiles, "watch", exhausted)
    workspace.watch()
    await eventually(lambda: attempts)
    repo.write({"new.py": ""})
    assert "new.py" in workspace.listing().files


async def test_the_timed_sweep_finds_what_no_event_reports(workspace, repo, monkeypatch):
    monkeypatch.setattr(watcher, "_SWEEP_SECONDS", 0.1)
    monkeypatch.setattr(watcher, "_SWEEP_SHARE", 1)
    await watching(workspace)
    await follows(workspace, "echo a.py >> .git/info/exclude")
