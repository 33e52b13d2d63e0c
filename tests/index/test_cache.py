"""The cache saves work, and nothing that happens to it changes an answer."""

import os
import shutil
import subprocess
import sys
import threading
import time

import psutil
import pytest

from pi_lsp import cache
from pi_lsp.index import index
from pi_lsp.index.build import builder
from pi_lsp.index.storage import store
from pi_lsp.search.tokens import key_of
from pi_lsp.syntax import Worker
from pi_lsp.system import cache_dir

if sys.platform != "win32":
    import resource

pytestmark = pytest.mark.slow

FILES = {f"pkg/m{n}.py": f"def step{n}():\n    return 'shared'\n" for n in range(30)}
ALL = sorted(FILES)


@pytest.fixture(autouse=True)
def files(repo):
    repo.write(FILES)


def test_a_restart_reads_only_what_changed(repo, start):
    assert start().build() == 30
    assert start().build() == 0
    repo.write({"pkg/m3.py": "changed = 1\n"})
    assert start().build() == 1
    (repo.root / "pkg/m4.py").unlink()
    last = start()
    assert last.build() == 0
    assert last.holding("changed") == ["pkg/m3.py"]
    assert len(last.holding("shared")) == 28


def test_one_process_uses_what_another_has_read(repo, start):
    first, second = start(), start()
    assert (first.build(), second.build()) == (30, 0)
    repo.write({"new.py": "novel = 1\n"})
    assert (second.build(), first.build()) == (1, 0)
    assert first.holding("novel") == second.holding("novel") == ["new.py"]


def test_many_changes_leave_few_files(repo, start, cached):
    process = start()
    for number in range(40):
        repo.write({f"pkg/m{number % 7}.py": f"edition{number} = 'shared'\n"})
        process.build()
    assert len(cached()) <= 2
    assert process.holding("shared") == ALL
    assert (process.holding("edition39"), process.holding("edition32")) == (["pkg/m4.py"], [])


def test_what_one_merge_has_no_room_for_is_merged_too(start, cached, monkeypatch):
    monkeypatch.setattr(builder, "_BATCH_FILES", 1)
    monkeypatch.setattr(store, "_MERGED_BYTES", 5_000)
    process = start()
    process.build()
    assert 1 < len(cached()) <= len(FILES) // 4
    assert process.holding("shared") == ALL


def test_unsaved_text_is_never_written(repo, start, cached):
    process = start()
    process.type("pkg/m1.py", "def confidential(): ...\n")
    repo.write({"pkg/m2.py": "def published(): ...\n"})
    assert process.holding("confidential") == ["pkg/m1.py"]
    process.index.close()
    saved = b"".join(path.read_bytes() for path in cached())
    assert key_of("published").to_bytes(8, "little") in saved
    assert key_of("confidential").to_bytes(8, "little") not in saved
    assert start().holding("step1") == ["pkg/m1.py"]


def flip(data, at):
    return data[:at] + bytes([data[at] ^ 4]) + data[at + 1 :]


DAMAGE = {
    "emptied": lambda data: b"",
    "cut in the header": lambda data: data[:50],
    "cut": lambda data: data[: len(data) * 3 // 4],
    "zeroed": lambda data: bytes(len(data)),
    "flipped version": lambda data: flip(data, len(data) - 20),
    "flipped header": lambda data: flip(data, 100),
    "flipped posting": lambda data: flip(data, len(data) - 900),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_damage_means_a_quiet_rebuild_even_under_a_mapping(start, cached, damage, monkeypatch):
    monkeypatch.setattr(cache, "_MAPPED_BYTES", 0)
    running = start()
    running.build()
    for process in (start(), running):
        for path in cached():
            path.write_bytes(DAMAGE[damage](path.read_bytes()))
        assert process.build() == 30
        assert process.holding("shared") == ALL
        assert not process.view().warnings
    assert len(cached()) == 1


def test_a_large_cache_skips_the_checksum_only_if_nothing_wrote_to_it(start, cached, monkeypatch):
    monkeypatch.setattr(store, "_CHECKED_BYTES", 0)
    start().build()
    [path] = cached()
    path.write_bytes(DAMAGE["flipped posting"](path.read_bytes()))
    assert not start().index.status().complete

    start().build()
    [path] = cached()
    sealed = path.stat().st_mtime
    path.write_bytes(DAMAGE["flipped posting"](path.read_bytes()))
    os.utime(path, (sealed, sealed))
    assert start().index.status().complete
    assert start().build() == 30  # a full build, like a server, checks every byte


def test_another_version_is_not_read_and_is_replaced(start, cached, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(index, "code_version", lambda *_, also: "00000000")
        start().build()
    [old] = cached()
    version = cache.code_version(*index._SOURCES, also=index.STEMMER_VERSION)
    shutil.copy(old, old.with_name(old.name.replace("00000000", version, 1)))
    assert start().build() == 30
    assert len(cached()) == 1
    assert not old.exists()


def test_the_cache_may_be_deleted_under_a_running_process(repo, start):
    running = start()
    running.build()
    shutil.rmtree(cache_dir())
    repo.write({"new.py": "shared = 1\n"})
    assert len(running.holding("shared")) == 31
    running.index.close()
    assert start().build() == 0


def test_a_cache_folder_that_cannot_be_written_costs_only_the_saving(cli, repo):
    result = cli.json("explore", "step7", env={"XDG_CACHE_HOME": f"{repo.root}/pkg/m0.py"})
    assert result["files"][0]["path"] == "pkg/m7.py"
    built = cli.json("index", env={"XDG_CACHE_HOME": f"{repo.root}/pkg/m0.py"})
    assert "not saved" in built["warnings"][0]


@pytest.mark.posix
def test_a_full_disk_leaves_nothing_behind(repo, start, cached):
    done = subprocess.run(
        ["pi-lsp", "index"],
        cwd=repo.root,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000)),
    )
    assert (done.returncode, cached()) == (0, [])
    assert "30 files" in done.stdout
    assert "not saved" in done.stderr
    assert start().build() == 30


def test_what_a_killed_writer_left_is_swept(repo, start, cached):
    start().build()
    dead = subprocess.Popen(["true"])
    dead.wait()
    leftover = cached()[0].with_name(f".{dead.pid}-00.pi-lsp-tmp")
    leftover.write_bytes(b"half")
    repo.write({"new.py": ""})
    assert start().build() == 1
    assert not leftover.exists()


def test_the_index_of_a_repository_unused_for_a_month_is_deleted(start):
    abandoned, recent = (cache_dir() / "index" / name for name in ("abandoned", "recent"))
    for folder, days in ((abandoned, 40), (recent, 20)):
        folder.mkdir(parents=True)
        (folder / "0.segment").touch()
        os.utime(folder, (time.time() - days * 86400,) * 2)
    start().build()
    assert (abandoned.exists(), recent.exists()) == (False, True)


def test_a_killed_worker_costs_no_file_its_outline(start, monkeypatch):
    call, kills = Worker.call, []

    def killed_once(worker, *arguments, **options):
        if not kills:
            kills.append(call(worker, os.getpid))
            psutil.Process(kills[0]).suspend()
            threading.Timer(0.1, psutil.Process(kills[0]).kill).start()
        return call(worker, *arguments, **options)

    monkeypatch.setattr(Worker, "call", killed_once)
    process = start()
    assert process.build() == 30
    assert kills
    assert not process.index.status().text_only
    assert len(process.view().defining("step29")) == 1


@pytest.fixture
def gate(monkeypatch):
    """One worker, batches of ten files, and each batch waits for `gate.release()`."""
    gate, call = threading.Semaphore(0), Worker.call

    def gated(worker, *arguments, **options):
        while not (gate.acquire(timeout=0.02) or worker._closed):
            pass
        return call(worker, *arguments, **options)

    monkeypatch.setattr(Worker, "call", gated)
    monkeypatch.setattr(builder, "_BATCH_FILES", 10)
    monkeypatch.setattr(builder, "_MOST_WORKERS", 1)
    return gate


def view_with(process, condition):
    while not condition(view := process.view(wait=0.02)):
        pass
    return view


def test_a_query_that_cannot_wait_warns_and_the_next_process_gets_further(start, gate):
    for files in (10, 20):
        process = start()
        gate.release()
        view = view_with(process, lambda view, files=files: view.files == files)
        assert not view.complete
        assert f"lacks {30 - files} of 30 files" in view.warnings[0]
        process.index.close()
    gate.release()
    assert start().build() == 10


def test_in_a_large_repository_the_text_goes_ahead_of_the_outlines(start, gate, monkeypatch):
    monkeypatch.setattr(builder, "_SMALL_BYTES", 100)
    monkeypatch.setattr(builder, "_LARGE_BYTES", 100)
    process, reports = start(), []
    process.index.start(lambda *report: reports.append(report))
    gate.release(3)
    view = process.view()  # does not wait for the outlines
    assert (view.files, view.complete, len(view.defining("step1"))) == (30, False, 0)
    assert "symbols and imports of 30 files" in view.warnings[0]
    gate.release(3)
    assert len(view_with(process, lambda view: view.complete).defining("step1")) == 1
    process.index.close()
    assert reports == sorted(reports)
    assert [report for report in reports if report[0] == report[1]] == [(30, 30)]


def test_a_slow_start_does_not_cost_a_query_the_text(start, gate, monkeypatch):
    monkeypatch.setattr(builder, "_SMALL_BYTES", 100)
    monkeypatch.setattr(builder, "_OVERTIME", 100_000)
    gate.release(3)
    view = start().view(wait=0.001)
    assert (view.files, view.complete) == (30, False)
    gate.release(3)


def test_a_file_that_is_away_when_its_turn_comes_is_read_on_its_return(repo, start, gate):
    process = start()
    process.view(wait=0)
    (repo.root / "pkg").rename(repo.root / "away")
    gate.release(3)
    process.index._builder.join()
    (repo.root / "away").rename(repo.root / "pkg")
    gate.release(3)
    assert process.holding("shared") == ALL


def test_asking_for_the_status_starts_no_build(repo, start):
    process = start()
    process.index.start()
    process.index._builder.join()
    repo.write({"new.py": "novel = 1\n"})
    assert "The next query adds them" in process.index.status().warnings[0]
    process.index._builder.join()
    assert not process.index.status().complete
    process.workspace.notify()  # as the watcher would
    process.index._builder.join()
    assert process.index.status().complete
