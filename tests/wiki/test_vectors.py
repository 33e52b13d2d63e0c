"""Search with an embedder, served or local, and with a reranker."""

import sqlite3
from contextlib import closing

import pytest

from pi_lsp.providers.local_embed import model_folder
from tests.support.programs import missing
from tests.support.services import embeds, fails, reranks

pytestmark = pytest.mark.slow

DOWNLOADED = model_folder()  # before a test gets its private home folder
FILLER = "Nothing of note is said in this paragraph.\n\n" * 60
PAGES = {
    "cat.md": f"# Tom\n\n{FILLER}The kitten sleeps.\n",
    "dog.md": "# Rex\n\nThe puppy sleeps.\n",
    "tax.md": "# Tax\n\nFile by April.\n",
}


def by_topic(text):
    topics = [("kitten", "feline"), ("puppy", "canine"), ("April",), ("zorblax",)]
    return [float(any(word in text for word in words)) for words in topics]


@pytest.fixture
def search(vault, cli, services):
    vault.write(PAGES)
    services.embeddings(embeds(by_topic))

    def run(query, **settings):
        services.requests.clear()
        return cli.json("wiki", "search", query, env=services.embed_env() | settings)

    return run


def paths(result):
    return [hit["path"] for hit in result["pages"]]


def embedded(services):
    return [text for request in services.to("/embeddings") for text in request.json["input"]]


def test_vectors_join_the_keywords(search):
    result = search("feline")
    assert paths(result) == ["cat.md"] and result["pages"][0]["line"] > 60
    assert paths(search("feline sleeps")) == ["cat.md", "dog.md"]
    assert paths(search("canine to file away somewhere")) == ["dog.md", "tax.md"]
    assert paths(search("zorblax")) == []


def test_vectors_are_cached_by_content_and_model(search, vault, services):
    search("feline")
    first = len(embedded(services))
    (vault.root / "dog.md").rename(vault.root / "hound.md")
    vault.write({"tax.md": "# Tax\n\nFile by May.\n"})
    assert paths(search("canine")) == ["hound.md"]
    assert embedded(services) == ["canine", "Tax\n\nFile by May."]
    search("canine", PI_LSP_EMBED_MODEL="test/other")
    assert len(embedded(services)) == first


def test_damaged_vectors_are_made_again(search, home):
    search("canine")
    [cache] = home.glob("**/vectors/*")
    with closing(sqlite3.connect(cache)) as database, database:
        database.execute("UPDATE vectors SET vector = zeroblob(16)")
    assert paths(search("canine")) == ["dog.md"]
    cache.write_bytes(cache.read_bytes()[:5_000])
    assert paths(search("canine")) == ["dog.md"]


async def test_unsaved_text_is_embedded_but_never_cached(vault, editor, services, home):
    services.embeddings(embeds(by_topic))
    session = await editor(env=services.embed_env())
    session.open(vault.root / "new.md", "A kitten.")
    assert paths(await session.run("pi.wiki.search", "feline")) == ["new.md"]
    [cache] = home.glob("**/vectors/*")
    with closing(sqlite3.connect(cache)) as database:
        assert database.execute("SELECT * FROM vectors").fetchall() == []


def test_failing_stages_cost_only_themselves(search, services):
    services.embeddings(fails(401))
    services.rerank(fails(500))
    result = search("sleeps", **services.rerank_env())
    assert paths(result) == ["dog.md", "cat.md"]
    assert "keyword alone" in result["warnings"][0] and "not reranked" in result["warnings"][1]


def test_the_reranker_orders_only_the_matches(search, services, vault):
    token = "ghp_" + "a1B2" * 9
    vault.write({"dog.md": f"# Rex\n\nThe puppy sleeps{' on' * 90} {token}\n"})
    services.rerank(reranks(lambda text: 0.9 if "puppy" in text else 0.2))
    result = search("kitten sleeps", **services.rerank_env())
    assert [(hit["path"], hit["score"]) for hit in result["pages"]] == [
        ("dog.md", 0.9),
        ("cat.md", 0.2),
    ]
    assert len(services.to("/rerank")[0].json["documents"]) == 2
    assert token[:8] not in services.received


def test_a_search_never_downloads_the_local_model(vault, cli, services):
    vault.write(PAGES)
    env = {"PI_LSP_EMBED_MODEL": "local", "HF_ENDPOINT": services.url}
    result = cli.json("wiki", "search", "puppy", env=env)
    assert paths(result) == ["dog.md"] and "keyword alone" in result["warnings"][0]
    assert services.requests == []
    assert cli("wiki", "download", env=env).code == 1


@pytest.fixture
def local_model():
    if not any(DOWNLOADED.glob("onnx/*.onnx")):
        missing("The local model is not downloaded: run `pi-lsp wiki download`.")
    model_folder().parent.mkdir(parents=True)
    model_folder().symlink_to(DOWNLOADED)


async def test_the_real_model_finds_a_paraphrase(vault, editor, local_model):
    vault.write(
        {
            "a.md": "# Automobile upkeep\n\nReplace engine oil regularly; rotate tyres yearly.\n",
            "b.md": "# Sourdough\n\nFeed the starter flour, knead, then bake until golden.\n",
            "c.md": "# Insomnia\n\nAvoid caffeine after noon; keep bedrooms dark, cool, quiet.\n",
        }
    )
    keywords, vectors = await editor(), await editor(env={"PI_LSP_EMBED_MODEL": "local"})
    for query, expected in {
        "how to maintain a car": ["a.md"],
        "making bread at home": ["b.md"],
        "I cannot fall asleep": ["c.md"],
        "quantum chromodynamics": [],
    }.items():
        assert paths(await keywords.run("pi.wiki.search", query)) == []
        result = await vectors.run("pi.wiki.search", query)
        assert (paths(result), result["warnings"]) == (expected, [])
