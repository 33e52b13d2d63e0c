"""Keyword search: what it finds, what it quotes, and that it is never stale."""

import os
import random
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import pi_lsp
from pi_lsp.config import Settings
from pi_lsp.usage import Meter
from pi_lsp.wiki import Wiki
from pi_lsp.wiki.search.ranking import search_wiki
from pi_lsp.workspace import Buffers

FILLER = "Nothing of note is said on this line of the page.\n" * 40
PAGES = {
    "retry.md": f"# Retry policy\n\n{FILLER}Clients add jitter so that retries spread.\n{FILLER}",
    "queue.md": "# Queues\n\nA failed job may retry. What is the policy? See the runbook.\n",
    "fern.md": "---\ntitle: 'Ferns: care'\naliases: [Bracken]\n---\nWater them once a week.\n",
    "cafe.md": f"# Paris\n\n{FILLER}Le CAFÉ ouvre à midi.\n",
    "ru.md": "# Кэш\n\nКэширование ускоряет ответы сервера.\n",
    "zh.md": "# 数据库\n\n索引可以加快查询速度。学生的猫喜欢吃鱼。\n",
    "ja.md": "# 庭\n\nシダには週に一度、水をやります。東京タワーが見えます。\n",
    "code.md": "# Client\n\nCall `getUserName` first.\n",
}


async def find(wiki, query):
    return (await search_wiki(wiki, Settings(), Meter(), query)).pages


async def paths(wiki, query):
    return [hit.path for hit in await find(wiki, query)]


@pytest.mark.parametrize(
    ("query", "expected", "quoted"),
    [
        ("what is the retry policy", ["retry.md", "queue.md"], "Clients add jitter"),
        ("why do we need jitter?", ["retry.md"], "Clients add jitter so that retries spread"),
        ("watering", ["fern.md"], "Water them"),
        ("bracken", ["fern.md"], "Water them"),
        ("cafe", ["cafe.md"], "Le CAFÉ"),
        ("КЭШИРОВАНИЕ", ["ru.md"], "Кэширование"),
        ("如何加快查询", ["zh.md"], "加快查询"),
        ("猫吃什么", ["zh.md"], "猫喜欢吃鱼"),
        ("東京タワーはどこですか", ["ja.md"], "東京タワー"),
        ("庭", ["ja.md"], "シダ"),
        ("get_user_name", ["code.md"], "getUserName"),
        *((query, [], "") for query in ("what is the zorblax", "量子力学", "雪が降ります", "(*+?")),
    ],
)
async def test_what_a_query_finds(vault, query, expected, quoted):
    vault.write(PAGES)
    hits = await find(Wiki(vault.root, Buffers(), watch=False), query)
    assert [hit.path for hit in hits] == expected
    assert quoted in "".join(hit.snippet for hit in hits[:1])
    assert all(0 < hit.score <= 1 and len(hit.snippet) <= 301 for hit in hits)


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("how does garden compost work", "Garden Compost.md"),
        ("Explain how  garden compost works?", "Garden Compost.md"),
        ("what does garden compost mean", "Garden Compost.md"),
        ("garden compost", "Garden Compost.md"),
        ("how do I do garden work", "Diary.md"),
        ("how does work work", "Diary.md"),
    ],
)
async def test_a_question_about_a_title_finds_that_page(vault, query, first):
    vault.write({f"misc {n}.md": f"# Misc {n}\n\nGarden note number {n}.\n" for n in range(12)})
    vault.write(
        {
            "Diary.md": "Work today: garden work, then more work. Explain what I mean. Compost.",
            "Garden Compost.md": "Layer greens and browns, and turn the heap monthly.\n",
            "Garden compost bins.md": "A garden compost bin keeps the garden compost warm.\n",
        }
    )
    assert (await paths(Wiki(vault.root, Buffers(), watch=False), query))[0] == first


@pytest.mark.parametrize("saved", ["{}", "\ufeff{}", "\n\n{}\n\n"])
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
async def test_a_page_reads_the_same_however_it_was_saved(vault, saved, ending):
    vault.write({"Fern.MD": saved.format(PAGES["fern.md"]).replace("\n", ending)})
    [hit] = await find(Wiki(vault.root, Buffers(), watch=False), "week")
    assert (hit.title, hit.snippet) == ("Ferns: care", "Water them once a week.")
    assert hit.line == 5 + saved.index("{") * saved.startswith("\n")


@pytest.mark.slow
def test_the_command_gives_the_place_of_the_snippet(vault, cli):
    vault.write({f"wiki/{path}": text for path, text in PAGES.items()})
    result = cli.json("wiki", "search", "retry", "--limit", 1)
    [hit] = result["pages"]
    assert (hit["path"], hit["title"], hit["line"]) == ("retry.md", "Retry policy", 43)
    assert result["folder"] == str(vault.root / "wiki")
    assert cli("wiki", "search", "zorblax").out == "No page matches.\n"
    assert cli("wiki", "search", " ").code == 2
    assert "the limit is 4,000" in cli("wiki", "search", "a" * 4_001).err


@pytest.mark.parametrize("watch", [True, False])
@pytest.mark.slow
async def test_a_change_shows_in_the_very_next_search(vault, watch):
    """After any run of changes, a long-lived wiki answers as a new one does."""
    chance, words = random.Random(7), ["alpha", "bravo", "delta"]
    wiki = Wiki(vault.root, Buffers(), watch=watch)
    for _ in range(200):
        folder, other = (vault.root / name for name in chance.sample(["a", "b", "wiki"], 2))
        match chance.randrange(10):
            case 0 if folder.exists() and not other.exists():
                folder.rename(other)
            case 1:
                shutil.rmtree(folder, ignore_errors=True)
            case 2:
                vault.write({".gitignore": chance.choice(["", "1.md"])})
            case _:  # the same size, often within one tick of the clock
                vault.write({f"{folder.name}/{chance.randrange(2)}.md": chance.choice(words)})
        fresh = Wiki(vault.root, Buffers(), watch=False)
        assert await find(wiki, "alpha bravo") == await find(fresh, "alpha bravo")
    wiki.close()


@pytest.mark.slow
async def test_a_rewrite_of_the_same_size_is_never_missed(vault):
    wiki = Wiki(vault.root, Buffers(), watch=True)
    for word in ["alpha", "bravo"] * 100:
        vault.write({"a.md": word})
        assert await paths(wiki, word) == ["a.md"]
    wiki.close()


@pytest.mark.slow
async def test_the_server_searches_unsaved_text_over_the_disk(vault, editor):
    vault.write({"a.md": "saved words"})
    session = await editor()

    async def found(query):
        return [hit["path"] for hit in (await session.run("pi.wiki.search", query))["pages"]]

    assert await found("saved") == ["a.md"]
    session.open(vault.root / "a.md", "typed words")
    session.open(vault.root / "new.md", "typed too")
    assert (await found("saved"), await found("typed")) == ([], ["a.md", "new.md"])
    session.close(vault.root / "a.md")
    assert (await found("saved"), await found("typed")) == (["a.md"], ["new.md"])
    vault.write({"deep/er/b.md": "outside"})
    assert await found("outside") == ["deep/er/b.md"]


@pytest.mark.slow
async def test_a_damaged_cache_is_rebuilt(vault, home):
    vault.write({f"{number}.md": f"fern number{number}" for number in range(60)})
    expected = await find(Wiki(vault.root, Buffers(), watch=False), "fern number7")
    [cache] = home.glob("**/postings/*")
    whole, chance = cache.read_bytes(), random.Random(1)
    for _ in range(30):
        data = bytearray(whole)
        data[chance.randrange(len(data))] ^= 1 << chance.randrange(8)
        cache.write_bytes(data[: chance.choice([len(data), chance.randrange(len(data))])])
        assert await find(Wiki(vault.root, Buffers(), watch=False), "fern number7") == expected


@pytest.mark.slow
def test_a_changed_tokenizer_does_not_use_the_old_cache(vault, cli, tmp_path):
    vault.write({f"{number}.md": "fern" for number in range(60)})
    assert cli.json("wiki", "search", "fern")["pages"]
    changed = shutil.copytree(Path(pi_lsp.__file__).parent, tmp_path / "changed/pi_lsp")
    with (changed / "search/tokens.py").open("a") as source:
        source.write("\n_stem = lambda word: word[::-1]\n")
    program = [sys.executable, "-c", "from pi_lsp.cli import main; main()"]
    found = subprocess.check_output([*program, "wiki", "search", "fern"], cwd=changed.parent)
    assert found.startswith(b"1. 0.md")


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no change time")
async def test_a_cached_page_that_changed_is_read_again(vault):
    vault.write({f"{number}.md": "fern" for number in range(60)})
    await find(Wiki(vault.root, Buffers(), watch=False), "fern")
    before = (vault.root / "3.md").stat()
    vault.write({"3.md": "moss"})
    os.utime(vault.root / "3.md", ns=(before.st_atime_ns, before.st_mtime_ns))
    (vault.root / "0.md").unlink()
    wiki = Wiki(vault.root, Buffers(), watch=False)
    assert await paths(wiki, "moss") == ["3.md"]
    assert (await paths(wiki, "fern"))[0] == "1.md"
