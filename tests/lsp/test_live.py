"""Explore follows the editor and the disk, under each editor's capabilities."""

import asyncio

import pytest
from lsprotocol import types as lsp

from tests.support.editor import eventually
from tests.support.repo import Repo

pytestmark = pytest.mark.slow


async def places(session, query, **options):
    result = await session.run("pi.explore", query, options)
    return [(hit["path"], hit["line"]) for hit in result["files"]]


async def becomes(session, query, expected):
    async def matches():
        return [path for path, _ in await places(session, query)] == expected

    await eventually(matches)


@pytest.mark.slow
async def test_unsaved_text_is_found_at_once_and_goes_with_its_buffer(editor, profile):
    session = await editor(profile)
    session.open("store/cache.py")
    session.change("store/cache.py", session.text("store/cache.py") + "\n\ndef walrus_tusk(): 1\n")
    assert await places(session, "walrus_tusk") == [("store/cache.py", 8)]
    session.close("store/cache.py")
    assert await places(session, "walrus_tusk") == []


@pytest.mark.slow
async def test_outside_changes_and_a_branch_switch_show(editor, repo, profile):
    session = await editor(profile)
    assert await places(session, "narwhal") == []
    repo.git("switch", "-qc", "sea")
    repo.write({"sea/deep/whale.py": "def narwhal(): pass\n"})
    await becomes(session, "narwhal", ["sea/deep/whale.py"])
    (repo.root / "sea").rename(repo.root / "ocean")
    await becomes(session, "narwhal", ["ocean/deep/whale.py"])
    repo.commit()
    repo.git("switch", "-q", "main")
    await becomes(session, "narwhal", [])
    repo.git("switch", "-q", "sea")
    await becomes(session, "narwhal", ["ocean/deep/whale.py"])
    (repo.root / "ocean/deep/whale.py").unlink()
    await becomes(session, "narwhal", [])


@pytest.mark.slow
async def test_the_cli_ranks_as_the_server_does(editor, cli, profile):
    from_disk = cli.json("explore", "how are pages fetched with backoff")["files"]
    session = await editor(profile)
    result = await session.run("pi.explore", {"query": "how are pages fetched with backoff"})
    assert len(from_disk) > 1
    assert result["files"] == from_disk


@pytest.mark.slow
async def test_four_queries_at_once(editor):
    session = await editor()
    queries = ["retry_with_backoff", "fetch_page", "evict_oldest", "crawler"]
    results = await asyncio.gather(*(places(session, query) for query in queries))
    firsts = [found[0][0] for found in results]
    assert firsts == ["net/retry.py", "net/client.py", "store/cache.py", "README.md"]


@pytest.mark.slow
async def test_the_symbol_picker_answers_only_questions_and_asks_no_model(editor, services):
    session = await editor("helix", env=services.env() | services.rerank_env())

    async def symbols(query):
        return await session.client.workspace_symbol_async(lsp.WorkspaceSymbolParams(query))

    first = (await symbols("? where is retry_with_backoff defined"))[0]
    assert first.location.uri == session.uri("net/retry.py")
    assert first.location.range.start.line == 3
    assert not await symbols("retry")
    assert not await symbols("? ")
    assert not services.requests


@pytest.mark.slow
async def test_indexing_shows_progress(editor):
    reports = (await editor()).client.progress_reports
    (steps,) = await eventually(lambda: [s for s in reports.values() if s and s[-1].kind == "end"])
    assert steps[0].title == "Indexing repo"


@pytest.mark.slow
async def test_the_repository_is_found_from_a_package_inside_it(editor, repo):
    session = await editor("helix", folders=[repo.root / "net"])
    assert (await places(session, "evict_oldest"))[0] == ("store/cache.py", 4)


@pytest.mark.slow
async def test_each_folder_answers_for_itself(editor, repo, tmp_path):
    other = Repo.create(tmp_path / "other")
    other.write({"whale.py": "def narwhal(): pass\n"})
    session = await editor("vscode", folders=[repo.root, other.root])
    assert await places(session, "narwhal") == []
    found = [("whale.py", 1)]
    assert await places(session, "narwhal", root=str(other.root)) == found
    assert await places(session, "narwhal", uri=session.uri(other.root / "whale.py")) == found
    assert await places(session, "narwhal", directory=str(other.root)) == found
    session.open(other.root / "whale.py")
    assert await places(session, "narwhal") == found

    session.close(other.root / "whale.py")
    removed = [lsp.WorkspaceFolder(other.root.as_uri(), "other")]
    session.client.workspace_did_change_workspace_folders(
        lsp.DidChangeWorkspaceFoldersParams(lsp.WorkspaceFoldersChangeEvent([], removed))
    )
    assert (await session.run("pi.status"))["indexes"] == [str(repo.root)]


@pytest.mark.slow
async def test_commands_come_home_when_another_repositorys_file_is_closed(editor, repo, tmp_path):
    other = Repo.create(tmp_path / "other")
    session = await editor()
    session.open(other.root / "whale.py", "")
    assert (await session.run("pi.status"))["index"]["root"] == str(other.root)
    checked = await session.run("pi.rules.check", {"paths": [str(repo.root / "net")]})
    assert checked["root"] == str(repo.root)
    session.close(other.root / "whale.py")
    assert (await session.run("pi.status"))["index"]["root"] == str(repo.root)


@pytest.mark.slow
async def test_the_least_recently_used_of_six_indexes_is_closed(editor, tmp_path):
    session = await editor(folders=[])
    repos = [Repo.create(tmp_path / f"r{n}") for n in range(6)]
    for n, each in enumerate(repos):
        each.write({f"whale{n}.py": "def narwhal(): pass\n"})
    for n in (0, 1, 2, 3, 4, 0, 5):
        assert await places(session, "narwhal", root=str(repos[n].root)) == [(f"whale{n}.py", 1)]
    status = await session.run("pi.status", {"root": str(repos[5].root)})
    assert status["indexes"] == [str(repos[n].root) for n in (2, 3, 4, 0, 5)]
    assert await places(session, "narwhal", root=str(repos[1].root)) == [("whale1.py", 1)]


@pytest.mark.slow
async def test_a_home_folder_or_no_root_is_not_crawled(editor, repo, home):
    (home / "diary.txt").write_text("narwhal\n")
    for folders in ([], [home]):
        session = await editor(folders=folders)
        result = await session.run("pi.explore", "narwhal")
        assert result["files"] == []
        assert any("too wide" in warning for warning in result["warnings"])
        session.open(repo.root / "README.md")
        assert (await places(session, "evict_oldest"))[0] == ("store/cache.py", 4)


async def test_secret_and_ignored_buffers_stay_out(editor, repo):
    repo.write({".gitignore": "build/\n", "build/old.py": "narwhal = 1\n"})
    session = await editor()
    for path in (".env.local", "deploy.pem", "build/old.py", "build/new.py", ".git/COMMIT_EDITMSG"):
        session.open(path, "narwhal = 2\n")
    session.open("a b#%.py", "narwhal = 3\n")
    assert await places(session, "narwhal") == [("a b#%.py", 1)]
