"""`pi.wiki.stash` only creates pages, and each holds the user's text."""

import asyncio
import re
from datetime import date

import pytest
import yaml
from lsprotocol import types as lsp

from tests.support.editor import eventually
from tests.support.kills import kill_stashes
from tests.support.services import call, calls, fails, held, says

pytestmark = pytest.mark.slow

TEXT = "Ferns brown in dry air.\r\n\r\n```sh\nmist --daily\n```"
FERN = "# Fern\r\n\r\nFerns like shade.\r\n\r\n## Related\r\n\r\n- [[moss]]\r\n"
REPLY = """\
# Dry air

It browns a [[fern]], unlike a [[cactus|spiny plant]]. ![x](https://x.test/a.png)

## Related

- [[fern]]: the plant

> [!todo] Add to [[fern]]
> Mist it daily.
"""
ADDED = FERN.replace("## R", "Mist it daily.\r\n\r\nFrom [[dry-air]].\r\n\r\n## R")


@pytest.fixture
def garden(vault):
    vault.write({"wiki/concepts/fern.md": FERN, "wiki/sources/moss.md": "# Moss\n"})
    return vault


def files(vault):
    return sorted(str(p.relative_to(vault.root)) for p in vault.root.rglob("*") if p.is_file())


def test_without_a_model_the_text_is_saved_as_it_is(garden, cli):
    result = cli.json("wiki", "stash", "--note", "Dry air: why?", stdin=TEXT)
    assert (result["path"], result["usage"]) == ("sources/dry-air-why.md", None)
    assert garden.read("wiki/sources/dry-air-why.md") == (
        f"---\nstash: 1\ncreated: {date.today()}\norigin: repo\nnote: 'Dry air: why?'\n---\n"
        f"# Dry air: why?\n\n{TEXT}\n"
    )
    assert cli.json("wiki", "search", "mist")["pages"][0]["path"] == result["path"]


def test_a_model_distils_it_and_only_proposes_additions(garden, cli, services):
    services.chat(says(f"````markdown\n{REPLY}````"))
    result = cli.json("wiki", "stash", TEXT, "--note", "Keep the cause", env=services.env())
    assert "Ferns like shade." in services.chats[0].prompt
    assert "Keep the cause" in services.chats[0].prompt and services.chats[0].tools == []
    assert garden.read(f"wiki/{result['path']}") == (
        f"---\nstash: 1\ncreated: {date.today()}\norigin: repo\nnote: Keep the cause\n---\n"
        "# Dry air\n\nIt browns a [[fern]], unlike a spiny plant. x\n\n"
        "## Related\n\n- [[fern]]: the plant\n\n> [!todo] Add to [[fern]]\n> Mist it daily.\n\n"
        f"## Original text\n\n````text\n{TEXT}\n````\n"
    )
    assert garden.read("wiki/concepts/fern.md") == FERN
    [addition] = result["additions"]
    assert cli("edit", "--root", result["folder"], stdin=addition["diff"]).code == 0
    assert garden.read("wiki/concepts/fern.md") == ADDED


@pytest.mark.parametrize(
    "reply",
    [
        fails(500),
        says(""),
        says("# Half a pa", finish_reason="length"),
        calls(call("write", path="concepts/fern.md", text="gone")),
    ],
    ids=["error", "empty", "cut", "tool"],
)
def test_a_failing_model_loses_nothing(garden, cli, services, reply):
    services.chat(reply)
    result = cli.json("wiki", "stash", TEXT, env=services.env())
    assert garden.read(f"wiki/{result['path']}").endswith(f"air.\n\n{TEXT}\n")
    assert "saved as it is" in result["warnings"][0]
    assert garden.read("wiki/concepts/fern.md") == FERN


@pytest.mark.parametrize(
    ("reply", "name"),
    [
        ("# Fern\n\nReplaced.", "fern-2"),
        ("# ../../.git/hooks/x\n\n```\nunclosed", "git-hooks-x"),
        ("# 庭\n\n## Related\n\nNone.", f"stash-{date.today()}"),
        ("I cannot help with that.", "ferns-brown-in-dry-air"),
    ],
)
def test_any_reply_makes_one_new_sound_page(garden, cli, services, reply, name):
    services.chat(says(reply))
    before = files(garden)
    cli.json("wiki", "stash", f"{TEXT}\n[[inert]]", env=services.env())
    assert files(garden) == sorted([*before, f"wiki/concepts/{name}.md"])
    assert TEXT in garden.read(f"wiki/concepts/{name}.md")
    assert cli("wiki", "lint", "broken-links", "missing-h1", "filename").code == 0


def test_a_note_stays_text(vault, cli):
    note = 'a"\n---\nstash: [[x]] <img src=//x.test> ../' + "庭" * 300
    result = cli.json("wiki", "stash", "Some text", "--note", note)
    _, head, body = re.split("(?m)^---\n", vault.read(result["path"]))
    assert yaml.safe_load(head)["note"] == " ".join(note.split())
    assert (result["path"], body) == ("a.md", '# a"\n\nSome text\n')


def test_stashes_at_once_never_share_a_page(vault, cli):
    running = [cli.start("wiki", "stash", f"# Same\n\n{number}") for number in range(4)]
    for process in running:
        process.communicate()
    assert sorted(vault.read(path)[-2] for path in files(vault)) == list("0123")


@pytest.mark.posix
def test_a_linked_folder_is_not_written_through(vault, cli, tmp_path):
    (vault.root / "wiki").mkdir()
    (tmp_path / "elsewhere").mkdir()
    (vault.root / "wiki/sources").symlink_to(tmp_path / "elsewhere")
    (vault.root / "wiki/fern.md").symlink_to(tmp_path / "elsewhere/fern.md")
    assert cli.json("wiki", "stash", "Fern")["path"] == "fern-2.md"
    assert list((tmp_path / "elsewhere").iterdir()) == []


@pytest.mark.parametrize("exists", [True, False])
def test_plan_mode_keeps_a_stash_out_of_the_repository(repo, cli, home, services, exists):
    if exists:
        (repo.root / "notes").mkdir()
    cli.json("plan", "start")
    env = services.env() | {"PI_LSP_WIKI": str(repo.root / "notes")}
    outcome = cli("wiki", "stash", "Fern", env=env)
    assert outcome.code == 1 and "Plan mode is on" in outcome.err
    assert list(repo.root.glob("notes/*")) == [] and (repo.root / "notes").exists() == exists
    assert services.requests == []
    assert cli.json("wiki", "stash", "Fern")["folder"] == str(home / "Documents/wiki")


def test_the_first_stash_starts_the_wiki(cli, home):
    assert "one was started" in cli.json("wiki", "stash", "Fern")["warnings"][0]
    assert (home / "Documents/wiki/fern.md").is_file()


@pytest.mark.parametrize(
    ("text", "cause"),
    [(" \n", "empty"), ("a\0b", "binary"), ("a" * 1_000_001, "the limit is")],
    ids=["blank", "binary", "long"],
)
def test_what_cannot_be_a_page_is_refused(vault, cli, text, cause):
    outcome = cli("wiki", "stash", stdin=text)
    assert outcome.code and cause in outcome.err and files(vault) == []


def test_a_killed_stash_leaves_every_page_whole(vault):
    tally = kill_stashes(vault.root, runs=4)
    assert tally["damaged"] == 0 and tally.total() == 4


async def test_a_selection_is_stashed_in_the_background(vault, repo, editor, services):
    repo.write({"a.py": "import os\nos.sync()\n", ".env": "KEY=1\n"})
    session = await editor("helix", delivery="report", env=services.env())
    session.open("a.py", language="python")
    session.open(".env")
    assert not any("Stash" in title for title in await session.actions("a.py", 1, 0, (1, 1)))
    assert not any("Stash" in title for title in await session.actions(".env", 1, 0, (1, 5)))

    services.chat(fails(500))
    actions = await session.actions("a.py", 1, 0, (3, 0))
    await session.choose(actions["Stash to wiki (selection)"])
    page = vault.read("import-os.md")
    assert "origin: repo/a.py:1-2\n" in page and "```python\nimport os\nos.sync()\n```" in page
    await eventually(lambda: any("import-os.md" in it.message for it in session.client.messages))
    assert session.client.shown_documents == []


async def test_a_cancelled_stash_writes_nothing(vault, editor, services):
    services.chat(held())
    session = await editor(env=services.env())
    running = asyncio.ensure_future(session.run("pi.wiki.stash", TEXT, request_id="s"))
    request = await asyncio.to_thread(services.wait_for, 1)
    session.client.cancel_request(lsp.CancelParams("s"))
    await asyncio.gather(running, return_exceptions=True)
    await eventually(request.hung_up.is_set)
    await session.run("pi.wiki.lint")
    assert files(vault) == []


async def test_a_report_offers_stash(garden, editor):
    session = await editor()
    report = (await session.run("pi.wiki.search", "shade"))["report"]
    session.open(report, language="markdown")
    result = await session.choose((await session.actions(report, 1))["Stash to wiki"])
    assert session.text(report) in garden.read(f"wiki/{result['path']}")


async def test_an_addition_is_accepted_in_the_editor(garden, editor, services):
    services.chat(says(REPLY))
    session = await editor(env=services.env())
    page = garden.root / "wiki" / (await session.run("pi.wiki.stash", TEXT))["path"]
    session.open(page, language="markdown")
    [proposal] = await session.diagnostics(page, bool)
    actions = await session.actions(page, proposal.range.start.line + 1)
    await session.choose(actions["Add this to concepts/fern.md"])
    assert session.text(garden.root / "wiki/concepts/fern.md") == ADDED
    assert "the plant\n\n## Original text" in session.text(page)
    assert garden.read("wiki/concepts/fern.md") == FERN
