"""`pi-lsp wiki read`, and the model's tools."""

import os

import pytest

from pi_lsp.config import load_settings
from pi_lsp.errors import Refusal
from pi_lsp.usage import Meter
from pi_lsp.wiki import Wiki
from pi_lsp.wiki.search.tools import WikiTools
from pi_lsp.wiki.stash import Clipping, stash_text
from pi_lsp.wiki.vault.read import read_page
from pi_lsp.workspace import Buffers

RETRY = "---\nAliases:\n\t- Backoff\n---\n# Trying again\n\nAdd jitter.\n"


@pytest.fixture
def wiki(vault, tmp_path):
    vault.write(
        {
            ".gitignore": "diary.md\n",
            "wiki/concepts/retry-policy.md": RETRY,
            "wiki/a/index.md": "A",
            "wiki/b/index.md": "B",
            "wiki/C# tips.md": "Tips",
            "wiki/diary.md": "canary",
            "wiki/.env": "canary",
            "wiki/.obsidian/keys.md": "canary",
            "wiki-private/plans.md": "canary",
            "raw/source.md": "canary",
        }
    )
    (vault.root / "wiki/out.md").symlink_to(vault.root / "wiki-private/plans.md")
    (vault.root / "wiki/door").symlink_to(vault.root / "wiki-private")
    (vault.root / "wiki/same.md").symlink_to("concepts/retry-policy.md")
    os.mkfifo(vault.root / "wiki/pipe.md")
    return Wiki(vault.root, Buffers(), watch=False)


@pytest.mark.parametrize(
    "name",
    [
        *("concepts/retry-policy.md", "concepts/retry-policy", "{root}/wiki/concepts/retry-policy"),
        *("wiki/concepts/retry-policy.md", "RETRY-POLICY", "[[retry-policy#Why|it]]", "same"),
        *("Retry policy", "trying again", "backoff"),
    ],
)
@pytest.mark.posix
def test_a_page_is_found_by_path_or_name(wiki, name):
    page = read_page(wiki.vault(), name.format(root=wiki.location))
    assert (page.path, page.text) == ("concepts/retry-policy.md", RETRY)


@pytest.mark.posix
def test_a_name_may_hold_a_hash(wiki):
    assert read_page(wiki.vault(), "c# tips").text == "Tips"


@pytest.mark.parametrize(
    "name",
    [
        *("../wiki-private/plans.md", "{root}/wiki-private/plans.md", "plans", "raw/source.md"),
        *("out.md", "door/plans.md", "diary", ".env", ".obsidian/keys.md", "pipe.md", "a", "a\0"),
    ],
)
@pytest.mark.posix
def test_nothing_else_is_read(wiki, name):
    with pytest.raises(Refusal):
        read_page(wiki.vault(), name.format(root=wiki.location))


@pytest.mark.posix
def test_nothing_else_is_searched(wiki, cli):
    assert cli.json("wiki", "search", "canary")["pages"] == []


@pytest.mark.posix
def test_an_ambiguous_name_lists_its_pages(wiki, cli):
    outcome = cli("wiki", "read", "index")
    assert outcome.code == 1 and "a/index.md, b/index.md" in outcome.err
    assert cli.json("wiki", "read", "b/index")["text"] == "B"


@pytest.mark.slow
def test_a_long_page_comes_in_parts(vault, cli):
    text = "".join(f"line {number}\n" for number in range(30_000))
    vault.write({"long.md": text, "huge.md": "a" * 9_000_000})
    first = cli.json("wiki", "read", "long")
    assert len(first["text"]) <= 200_000
    line = first["warnings"][0].rstrip(".").split()[-1]
    assert first["text"] + cli.json("wiki", "read", "long", "--line", line)["text"] == text
    assert "the limit is" in cli("wiki", "read", "huge").err


@pytest.mark.posix
async def test_the_tools_record_what_they_gave_and_mask_keys(wiki, vault):
    token = "ghp_" + "a1B2" * 9
    vault.write({"wiki/deploy.md": f"# Deploy\n\nPush with {token} on Fridays.\n"})
    run = WikiTools(wiki, load_settings()[0], Meter())
    search, read = run.tools()
    assert await search.call({"query": "zorblax"}) == "No page matches."
    assert run.returned == {}
    shown = await search.call({"query": "fridays"}) + await read.call({"path": "deploy"})
    assert shown.count("on Fridays") == 2 and token not in shown
    assert "Add jitter." in await read.call({"path": "backoff"})
    assert run.returned == {"deploy.md": "Deploy", "concepts/retry-policy.md": "Trying again"}


def test_a_title_need_not_be_a_possible_path(vault, as_on_windows):
    vault.write({"retries.md": "# Retries: why jitter?\n"})
    pages = Wiki(vault.root, Buffers(), watch=False).vault()
    assert read_page(pages, "Retries: why jitter?").path == "retries.md"


async def test_a_stashed_page_is_not_named_as_a_device(vault, as_on_windows):
    wiki, clipping = Wiki(vault.root, Buffers(), watch=False), Clipping("# Aux\n", "", "")
    stashed = await stash_text(wiki, load_settings()[0], Meter(), clipping, print)
    assert read_page(wiki.vault(), "aux").path == stashed.path == "aux-2.md"
