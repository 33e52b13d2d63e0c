import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from pi_lsp.syntax import Worker, WorkerClosed, WorkerCrashed, WorkerStalled
from tests.syntax import jobs

pytestmark = pytest.mark.slow

PARENT = """
import os, signal, sys, time
from pi_lsp.syntax import Worker
from tests.syntax import jobs
if hasattr(signal, "SIGIO"):
    signal.signal(signal.SIGIO, signal.SIG_IGN)  # as on macOS; the worker inherits it
with Worker() as worker:
    try:
        print(worker.call(os.getpid), flush=True)
        {}
    except KeyboardInterrupt:
        print(worker.call(os.getpid))
"""


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def has_ended(pid):
    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(pid)
        return process.status() == psutil.STATUS_ZOMBIE and process.num_threads() == 1
    return True


def start_parent(statement):
    """A process that owns a worker, and the worker's id."""
    parent = subprocess.Popen(
        [sys.executable, "-c", PARENT.format(statement)],
        cwd=Path(__file__).parents[2],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        bufsize=0,
        start_new_session=True,
    )
    return parent, int(parent.stdout.readline())


def test_an_exception_comes_back_and_the_process_stays(worker):
    pid = worker.call(os.getpid)
    with pytest.raises(ValueError, match="invalid literal"):
        worker.call(int, "x")
    assert worker.call(os.getpid) == pid != os.getpid()


def test_a_crash_is_reported_and_the_next_call_works(worker):
    with pytest.raises(WorkerCrashed, match="exit status 3"):
        worker.call(os._exit, 3)
    assert worker.call(abs, -1) == 1


def test_a_stalled_process_is_killed(worker):
    pid = worker.call(os.getpid)
    with pytest.raises(WorkerStalled):
        worker.call(time.sleep, 600, timeout=0.1)
    assert not psutil.pid_exists(pid)
    assert worker.call(abs, -1) == 1


def test_a_death_between_calls_is_not_blamed_on_the_next(worker):
    pid = worker.call(os.getpid)
    psutil.Process(pid).kill()
    wait_until(lambda: has_ended(pid))
    assert worker.call(os.getpid) != pid


def test_threads_each_get_their_own_answer(worker):
    texts = [bytes([letter]) * 300_000 for letter in b"abcdefghijklmnop"]
    with ThreadPoolExecutor(4) as threads:
        answers = list(threads.map(lambda text: worker.call(bytes.upper, text), texts))
    assert answers == [text.upper() for text in texts]


def test_closing_interrupts_a_call_and_refuses_later_ones(worker, tmp_path):
    pid = worker.call(os.getpid)
    with ThreadPoolExecutor(1) as threads:
        call = threads.submit(worker.call, jobs.hold_the_gil, tmp_path / "busy", timeout=120)
        wait_until((tmp_path / "busy").exists)
        worker.close()
        assert isinstance(call.exception(), WorkerClosed)
    assert not psutil.pid_exists(pid)
    with pytest.raises(WorkerClosed):
        worker.call(os.getpid)


def test_a_worker_can_be_niced():
    with Worker(nice=3) as worker:
        priority = psutil.Process(worker.call(os.getpid)).nice()
    lower = getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", min(19, psutil.Process().nice() + 3))
    assert priority == lower


def test_a_worker_starts_light(worker):
    heavy = {"tree_sitter", "numpy", "pygls", "lsprotocol", "click", "cattrs"}
    assert not heavy & worker.call(jobs.loaded_modules)


def test_nothing_is_imported_from_the_current_folder(tmp_path, monkeypatch):
    modules = ["cattrs", "numpy", "pickle", "tree_sitter"]
    for name in [*modules, "sitecustomize"]:
        (tmp_path / f"{name}.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", f".{os.pathsep}{tmp_path}")
    monkeypatch.setattr(sys, "path", ["", ".", str(tmp_path), *sys.path])
    with Worker() as worker:
        files = [worker.call(jobs.file_of, name) for name in modules]
    assert not [file for file in files if Path(file).is_relative_to(tmp_path)]
    assert not (tmp_path / "ran").exists()


def test_a_checkout_that_is_run_in_place_is_what_its_worker_runs(tmp_path, monkeypatch):
    (tmp_path / "pi_lsp").mkdir()
    (tmp_path / "pi_lsp/__init__.py").write_text("raise ImportError('another copy')")
    checkout = Path(__file__).parents[2]
    monkeypatch.chdir(checkout)
    monkeypatch.setattr(sys, "path", [str(checkout), str(tmp_path), *sys.path])
    with Worker() as worker:
        assert Path(worker.call(jobs.file_of, "pi_lsp")).is_relative_to(checkout)


def test_the_parents_streams_are_left_alone():
    parent, _ = start_parent("print(repr(worker.call(jobs.use_standard_streams)), input())")
    out, err = parent.communicate(b"request\n", timeout=60)
    assert (out.strip(), err) == (b"'' request", b"")


def test_an_idle_worker_ends_with_a_killed_parent():
    parent, pid = start_parent("time.sleep(600)")
    parent.kill()
    assert parent.communicate(timeout=60) == (b"", b"")
    wait_until(lambda: has_ended(pid))


def test_a_busy_worker_ends_with_a_killed_parent(tmp_path):
    parent, pid = start_parent(f"worker.call(jobs.hold_the_gil, {str(tmp_path / 'busy')!r})")
    wait_until((tmp_path / "busy").exists)
    parent.kill()
    assert parent.communicate(timeout=60) == (b"", b"")
    wait_until(lambda: has_ended(pid))


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no process groups to signal")
def test_ctrl_c_is_left_to_the_parent():
    parent, pid = start_parent("while True: time.sleep(0.01)")
    os.killpg(parent.pid, signal.SIGINT)
    assert parent.communicate(timeout=60) == (b"%d\n" % pid, b"")
