"""No client can send or store the text of a secret file, though it sends only the text."""

import asyncio

import pytest
from pygls.exceptions import JsonRpcException

from tests.support.services import says

pytestmark = pytest.mark.slow

ENV = "DB_HOST=db.internal\nDB_PASSWORD=canary-horse\n"


async def test_a_secret_or_ignored_text_is_refused_and_other_text_is_not(
    editor, repo, home, cli, services
):
    (wiki := home / "Documents/wiki").mkdir(parents=True)
    repo.write({".gitignore": ".env\nbuild/\n", "net/.env": ENV, "db.py": "DB_PASSWORD"})
    services.chat(says('{"questions": []}'))
    session = await editor("vscode", env=services.env())
    session.open(".env.local", "TOKEN=unsaved-canary\n")
    session.open(home / ".aws/credentials", "key = outside-canary")
    session.open("build/notes.txt", "The canary is ignored.\n" + repo.read("store/cache.py"))
    session.open("store/cache.py")
    for command, text in [
        ("pi.wiki.stash", ENV.replace("\n", "\r\n")),
        ("pi.wiki.stash", f"Mine:\n```\n{ENV}```\n"),
        ("pi.wiki.stash", "The canary is ignored."),
        ("pi.clarify", "canary-horse"),
        ("pi.clarify", "TOKEN=unsaved-canary"),
        ("pi.plan.start", "key = outside-canary"),
        ("pi.librarian", "TOKEN=unsaved-canary"),
        ("pi.explore", "TOKEN=unsaved-canary"),
        ("pi.explore", "canary-horse"),
        ("pi.explore", "The canary is ignored."),
        ("pi.librarian", "DB_PASSWORD=canary-horse"),
        ("pi.wiki.search", "The canary is ignored."),
    ]:
        with pytest.raises(JsonRpcException, match="secret or ignored"):
            await session.run(command, text)
    assert "net/.env" in (await asyncio.to_thread(cli, "wiki", "stash", stdin=ENV)).err
    assert (services.requests, list(wiki.iterdir())) == ([], [])

    await session.run("pi.clarify", "def evict_oldest(pages):", {"write": False})
    await session.run("pi.explore", "DB_PASSWORD")  # which the source holds too
    await session.run("pi.explore", "canary-horse", {"answer": False, "rerank": False})
    assert len(services.chats) == 2
    assert "canary" not in services.received


async def test_a_picker_calls_no_service(editor, services):
    served = {"PI_LSP_CODE_EMBED_MODEL": "test/embed", **services.rerank_env()}
    session = await editor("vscode", env=services.env(**served))
    assert (await session.run("pi.explore", "evict the oldest page", {"typing": True}))["places"]
    assert services.received == ""
