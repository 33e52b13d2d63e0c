"""Ranking by meaning: what is embedded, when and where, and what a fault costs."""

import asyncio
import sqlite3
from contextlib import closing

import pytest
from lsprotocol import types as lsp

from pi_lsp.explore.commands.explore import hint_marker
from tests.support.editor import eventually
from tests.support.embedding_model import INT8, model_files
from tests.support.repo import Repo
from tests.support.services import embeds, fails

pytestmark = pytest.mark.slow

FILES = {
    "pets.py": (
        "def feed_one():\n    return 'the puppy'\n\n\ndef feed_two():\n    return 'the kitten'\n"
    ),
    "oven.py": "def preheat():\n    return 'the loaf'\n",
}
FELINE, CANINE = "where do we feed a feline", "where do we feed a canine"
TOKEN = "AKIA" + "QWERTYUIOPASDFGH"


@pytest.fixture
def local(repo, home):
    repo.write(FILES)
    Repo(home / "model").write(model_files())
    return {"PI_LSP_CODE_EMBED_MODEL": str(home / "model")}


@pytest.fixture
def served(repo, services):
    repo.write(FILES)
    topics = (("kitten", "feline"), ("puppy", "canine"), ("",))
    services.embeddings(embeds(lambda text: [any(it in text for it in t) + 0.0 for t in topics]))
    return {"PI_LSP_CODE_EMBED_MODEL": "test/code", "PI_LSP_EMBED_URL": f"{services.url}/v1"}


def first(result):
    return result["places"][0]["symbol"]


def cached(home):
    for file in home.glob("**/pi-lsp/vectors/*.sqlite"):
        with closing(sqlite3.connect(file)) as database:
            if database.execute("SELECT * FROM sqlite_master").fetchall():
                return database.execute("SELECT count(*) FROM vectors").fetchone()[0]
    return 0


def sent(services):
    return [text for request in services.to("/embeddings") for text in request.json["input"]]


def test_meaning_decides_where_the_words_cannot(cli, local, home):
    assert first(cli.json("explore", FELINE, env=local)) == "feed_two"
    assert first(cli.json("explore", CANINE, env=local)) == "feed_one"
    assert cached(home) == 2
    assert cli("index", env=local).code == 0 and cached(home) == 3


def test_a_served_model_gets_each_definition_once_and_no_token(cli, repo, served, services):
    repo.write({"keys.py": f"def feed_key():\n    return '{TOKEN}'\n"})
    assert first(cli.json("explore", FELINE, env=served)) == "feed_two"
    assert len(sent(services)) == 4 and TOKEN[4:].lower() not in services.received.lower()
    services.requests.clear()
    repo.write({"pets.py": "\n\n" + FILES["pets.py"].replace("puppy", "big puppy")})
    assert first(cli.json("explore", CANINE, env=served)) == "feed_one"
    question, changed = sent(services)
    assert question == CANINE and "big puppy" in changed


def test_the_wikis_embedder_and_a_missing_folder_send_no_code(cli, served, services):
    cli.json("explore", FELINE, env=services.embed_env())
    result = cli.json("explore", FELINE, env=served | {"PI_LSP_CODE_EMBED_MODEL": "./nowhere"})
    assert "nowhere is missing" in result["warnings"][-1] and services.requests == []


@pytest.mark.parametrize("fault", ["not downloaded", "damaged", "401"])
def test_a_failing_model_costs_only_its_stage(cli, local, served, services, home, fault):
    Repo(home / "model").write({INT8: b"cut short"})
    services.embeddings(fails(401))
    env = {"not downloaded": {"PI_LSP_CODE_EMBED_MODEL": "local"}, "damaged": local, "401": served}
    result = cli.json("explore", FELINE, env=env[fault])
    assert result["places"] == cli.json("explore", FELINE)["places"]
    assert [fault in it for it in result["warnings"] if "words alone" in it] == [True]


async def test_a_server_embeds_the_rest_but_keeps_unsaved_text_off_the_disk(editor, local, home):
    session = await editor(env=local)
    session.open("new.py", "def feed_three():\n    return 'some bread'\n")
    assert first(await session.run("pi.explore", "where do we feed and bake")) == "feed_three"
    await eventually(lambda: cached(home) == 3, seconds=150)
    assert first(await session.run("pi.explore", FELINE)) == "feed_two" and cached(home) == 3


async def picked(session, question):
    symbols = await session.client.workspace_symbol_async(lsp.WorkspaceSymbolParams(f"?{question}"))
    return symbols[0].name


async def test_typing_uses_a_local_model_and_never_a_served_one(editor, local, served, services):
    on_this_machine, elsewhere = await editor(env=local), await editor(env=served)
    assert "feed_two" in await picked(on_this_machine, FELINE)
    assert "feed_one" in await picked(on_this_machine, CANINE)
    assert await picked(elsewhere, FELINE) and services.requests == []
    await elsewhere.run("pi.explore", FELINE)
    assert len(sent(services)) == 3  # nothing is sent in the background


async def test_the_hint_is_said_once_when_no_hit_is_confident(repo, cli, editor):
    def hinted(result):
        return any("pi-lsp setup embeddings" in warning for warning in result["warnings"])

    repo.write(FILES)
    hint_marker().unlink()
    session = await editor()
    await picked(session, FELINE)
    assert not hinted(await session.run("pi.explore", "preheat"))
    assert hinted(await session.run("pi.explore", FELINE))
    assert not hinted(await asyncio.to_thread(cli.json, "explore", FELINE))
