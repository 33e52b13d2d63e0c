"""What the release stored opens whole. `record.py` had the release itself write `stored/`."""

import json
import os
import shutil
import tomllib

import pytest

from tests.release import tour
from tests.release.contract import STORED
from tests.support.programs import require
from tests.support.services import call, calls, embeds, reranks, says

READINGS = json.loads((STORED / "readings.json").read_text("utf-8"))


@pytest.fixture(autouse=True)
def state(repo, home):
    """The release's files, in their places. The current plan is not the one saved last."""
    repo.write(tour.PROJECT)
    folder = tour.state_folder(home, repo.root)
    shutil.copytree(STORED / "notes", repo.root / ".pi")
    shutil.copytree(STORED / "wiki", home / tour.WIKI)
    shutil.copytree(STORED / "state", folder)
    os.utime(repo.root / f".pi/plans/{tour.PLAN}.md", (1e9, 1e9))
    os.utime(repo.root / ".pi/plans/other.md", (1.1e9, 1.1e9))
    os.utime(folder / "current-plan.json")
    return folder


def without_additions(current, released):
    """`current`, less the fields that `released` did not have."""
    if isinstance(current, dict) and isinstance(released, dict):
        return {k: without_additions(v, released[k]) for k, v in current.items() if k in released}
    if isinstance(current, list) and isinstance(released, list) and len(current) == len(released):
        return list(map(without_additions, current, released))
    return current


def reads_as_before(cli, words):
    assert without_additions(cli.json(*words.split()), READINGS[words]) == READINGS[words]


@pytest.mark.parametrize("words", READINGS)
def test_it_reads_as_it_did(cli, words):
    reads_as_before(cli, words)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("words", "name"),
    [
        ("plan show", "current-plan.json"),
        ("plan show", "plan-mode"),
        ("kickoff list", "journal.jsonl"),
    ],
)
def test_a_lost_file_would_be_noticed(cli, state, words, name):
    (state / name).unlink()
    with pytest.raises(AssertionError):
        reads_as_before(cli, words)


@pytest.mark.slow
def test_a_plan_goes_on_from_its_recorded_conversation(cli, repo, services):
    plan = f".pi/plans/{tour.PLAN}.md"
    before = repo.read(plan)
    services.chat(calls(call("write", path="NEWS", text="It retries.\n")), says("Said."))
    assert cli.json("plan", "execute", "3", env=services.env())["done"]
    assert repo.read(plan) == before.replace("3. [ ]", "3. [x]") != before
    assert "Uploading is in app.py:1." in services.chats[0].prompt
    assert "def upload(data)" in services.chats[0].prompt
    tree, released = cli.json("kickoff", "list")["tree"], READINGS["kickoff list"]["tree"]
    assert without_additions(tree[:-1], released) == released


@pytest.mark.slow
def test_a_todo_joins_the_others(cli, repo):
    cli.json("todo", "add", "More")
    assert (
        repo.read(".pi/todo.md") == (STORED / "notes/todo.md").read_text("utf-8") + "- [ ] More\n"
    )


@pytest.mark.slow
def test_the_stashed_page_is_found_and_sound(cli):
    assert cli.json("wiki", "search", "double the wait")["pages"][0]["path"] == "cafe-backoff.md"
    findings = cli.json("wiki", "lint", "broken-links", "missing-h1", code=1)["findings"]
    assert [finding["path"] for finding in findings] == ["jitter.md"]


@pytest.mark.slow
def test_every_setting_in_the_config_holds(cli, repo, home, services, monkeypatch):
    repo.write({"client.py": "from app import upload\n\nupload(1)\n"})
    monkeypatch.delenv("PI_LSP_CONTEXT7_URL")
    (home / tour.WIKI).rename(home / "vault")
    config = home / ".config/pi-lsp/config.toml"
    config.parent.mkdir(parents=True)
    config.write_text((STORED / "config.toml").read_text("utf-8").replace("{url}", services.url))
    services.chat(says("ready"))
    services.rerank(reranks(lambda text: 0.5))
    services.embeddings(embeds())

    report = cli.json("doctor")
    assert report["warnings"] == []
    assert str(report).count(services.url.removeprefix("http://")) >= 3, "or it asks a real host"
    assert cli.json("wiki", "read", "jitter")["folder"] == str(home.resolve() / "vault")
    cli.json("explore", "where is upload")
    cli.json("wiki", "search", "why retries need jitter")
    posts = [request for request in services.requests if request.method == "POST"]
    first = {request.path.split("/")[1]: request for request in reversed(posts)}
    for service, model in {"model": "cheap", "rerank": "rerank", "embed": "embed"}.items():
        request = first[service]
        assert request.json["model"] == f"file/{model}"
        assert request.headers["authorization"] == f"Bearer {service}-key-0123456789"


@pytest.mark.slow
def test_setting_helix_up_again_keeps_what_the_release_wrote(cli, home):
    require("hx")
    config = home / ".config/helix/languages.toml"
    config.parent.mkdir(parents=True)
    shutil.copy(STORED / "helix.toml", config)
    assert cli("setup", "helix", "--write").code == 0
    released, current = (tomllib.loads(it.read_text()) for it in (STORED / "helix.toml", config))
    servers = released["language-server"]
    assert without_additions(current["language-server"], servers) == servers
    assert all(language in current["language"] for language in released["language"])
