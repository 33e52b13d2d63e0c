"""The index behind a real server."""

import asyncio
import shutil
import threading
from contextlib import closing

import psutil
import pytest
from lsprotocol import types as lsp

from tests.support.editor import eventually

pytestmark = pytest.mark.slow

FILES = {"billing.py": "def charge_card():\n    pass\n", "mail.py": "def send_mail():\n    pass\n"}


async def places(session, query):
    result = await session.run("pi.explore", query)
    return [(hit["path"], hit["line"]) for hit in result["files"]]


async def complete(session):
    return (await session.run("pi.status"))["index"]["complete"]


async def shows(session, query, expected):
    async def shown():
        return await places(session, query) == expected

    await eventually(shown)


async def test_the_build_shows_progress_and_needs_no_query(repo, editor, profile):
    repo.write(FILES)
    reports = (await editor(profile)).client.progress_reports
    await eventually(
        lambda: any(isinstance(r[-1], lsp.WorkDoneProgressEnd) for r in reports.values() if r)
    )
    [(begin, *_)] = reports.values()
    assert begin.title == "Indexing repo"


async def test_unsaved_text_is_found_at_once_and_goes_with_its_buffer(repo, editor, profile):
    repo.write(FILES)
    session = await editor(profile)
    await eventually(lambda: complete(session))
    session.open("mail.py")
    session.change("mail.py", "# 🎉\f\u2028\r\n\r\ndef quarantine():\r\n    pass\r\n")
    assert await places(session, "quarantine") == [("mail.py", 3)]
    assert await places(session, "send") == []
    session.close("mail.py")
    assert await places(session, "quarantine") == []
    assert await places(session, "send") == [("mail.py", 1)]


def test_a_file_that_is_created_and_opened_is_found_at_once(repo, start):
    repo.write(FILES)
    process, reported = start(), threading.Event()
    process.workspace.subscribe(reported.set)
    process.workspace.watch()
    with closing(process.workspace):
        while not reported.wait(0.05):  # only once the watcher runs could the listing lag
            repo.write(FILES)
        for word in ("quarantine", "amnesty", "parole"):
            repo.write({f"{word}.py": f"{word} = 1\n"})
            process.type(f"{word}.py", f"{word} = 1\n")
            assert process.holding(word) == [f"{word}.py"]


async def test_changes_outside_the_editor_show(repo, editor, profile):
    repo.write(FILES)
    repo.commit()
    session = await editor(profile)
    await eventually(lambda: complete(session))
    repo.git("switch", "-qc", "other")
    repo.write({"jobs/queue.py": "\ndef quarantine(): ...\n"})
    await shows(session, "quarantine", [("jobs/queue.py", 2)])
    (repo.root / "jobs").rename(repo.root / "tasks")
    await shows(session, "quarantine", [("tasks/queue.py", 2)])
    (repo.root / "billing.py").unlink()
    await shows(session, "charge_card", [])
    repo.commit()
    repo.git("switch", "-q", "main")
    await shows(session, "charge_card", [("billing.py", 1)])
    await shows(session, "quarantine", [])


async def test_a_deleted_root_is_a_warning_and_may_come_back(repo, editor):
    repo.write(FILES)
    session = await editor()
    await eventually(lambda: complete(session))
    shutil.rmtree(repo.root)
    await shows(session, "charge_card", [])
    assert "no longer exists" in (await session.run("pi.status"))["warnings"][0]
    repo.write(FILES)
    await shows(session, "charge_card", [("billing.py", 1)])


async def test_three_servers_and_the_shell_share_one_cache(repo, editor, cli, cached):
    repo.write(FILES)
    sessions = [await editor() for _ in range(3)]
    sessions[0].open("mail.py", "def quarantine(): ...\n")
    for number in range(4):
        repo.write({"billing.py": "\n" * number + "def charge_card(): ...\n"})
        built, *_ = await asyncio.gather(
            asyncio.to_thread(cli.json, "index"),
            *(shows(each, "charge_card", [("billing.py", number + 1)]) for each in sessions),
        )
        assert (built["index"]["files"], built["warnings"]) == (2, [])
    assert [await places(each, "quarantine") for each in sessions] == [[("mail.py", 1)], [], []]
    assert len(cached()) <= 4


async def test_a_killed_worker_is_replaced_and_none_outlives_a_killed_server(repo, editor):
    repo.write(FILES)
    session = await editor()
    server = psutil.Process(session.process.pid)
    await eventually(lambda: complete(session))
    for word in ("quarantine", "amnesty"):
        for worker in server.children():
            worker.kill()
        session.open(f"{word}.py", f"def {word}(): ...\n")
        assert await places(session, word) == [(f"{word}.py", 1)]
    workers = server.children()
    assert workers
    server.kill()
    await eventually(lambda: session.process.returncode is not None)
    await eventually(lambda: not any(map(is_alive, workers)))


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
