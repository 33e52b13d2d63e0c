"""`pi-lsp wiki lint`, and broken links as diagnostics."""

import os
import time

import pytest

pytestmark = pytest.mark.slow

BODY = "Enough words for this page not to count as an empty one.\n"


def found(cli, *checks, code=1):
    findings = cli.json("wiki", "lint", *checks, code=code)["findings"]
    return [(it["check"], it["path"], it["line"], it["target"]) for it in findings]


def age(location, days):
    os.utime(location, (time.time() - days * 86_400,) * 2)


def test_every_check_in_the_original_layout(vault, cli):
    vault.write(
        {
            "SCHEMA.md": "[[foo]] [[nowhere]]\n",
            "raw/articles/Source.md": "## Part\n",
            "raw/inbox/old.pdf": "",
            "raw/inbox/new.md": "",
            "raw/inbox/.gitkeep": "",
            "wiki/concepts/foo.md": f"# Foo\n\n{BODY}[[foo]] [[foobar]] [[Bad Name]] [[tiny]]\n",
            "wiki/concepts/deep/foobar.md": f"---\na: 1\n---\n\n## Low\n\n{BODY}[[gone|x]]\n",
            "wiki/entities/Bad Name.md": f"%% a %%\n\n# Bad\n\n{BODY}[[Source#Part]] [[/tiny]]\n",
            "wiki/tiny.md": "# Tiny\n",
        }
    )
    age(vault.root / "raw/inbox/old.pdf", 3.1)
    age(vault.root / "raw/inbox/.gitkeep", 30)
    age(vault.root / "raw/inbox/new.md", 2.9)
    assert found(cli) == [
        ("broken-links", "concepts/deep/foobar.md", 8, "gone"),
        ("orphans", "concepts/foo.md", 1, None),
        ("missing-h1", "concepts/deep/foobar.md", 5, None),
        ("filename", "entities/Bad Name.md", 1, None),
        ("empty-pages", "tiny.md", 1, None),
        ("inbox-orphans", "../raw/inbox/old.pdf", 1, None),
    ]
    assert [check for check, *_ in found(cli, "filename", "orphans")] == ["orphans", "filename"]
    assert '- concepts/deep/foobar.md:8 No page or file is named "gone".' in cli("wiki", "lint").out


def test_another_layout_may_name_its_files_freely(vault, cli):
    vault.write({"My Page.md": f"# A\n{BODY}[b](B_2.md)", "B_2.md": f"B\n==\n{BODY}[[my page]]"})
    assert found(cli, code=0) == []
    assert "wiki/ folder" in cli("wiki", "lint", "filename").err


def test_a_vault_that_titles_by_file_name_is_told_once(vault, cli):
    vault.write({f"{n}.md": f"{BODY}[[{(n + 1) % 20}]]" for n in range(20)})
    assert "missing-h1 is left out" in cli.json("wiki", "lint")["warnings"][0]
    assert len(found(cli, "missing-h1")) == 20


def test_how_a_page_was_saved_changes_nothing(vault, cli):
    page = "---\na: 1\n---\n# Title\n\n" + "a\n" * 13  # 48 bytes
    saved = {"bom": "\ufeff" + page, "crlf": page.replace("\n", "\r\n"), "gaps": f"\n\n{page}\n\n"}
    vault.write({f"{name}.md": text for name, text in saved.items()})
    assert found(cli, "missing-h1", "empty-pages") == [
        ("empty-pages", f"{name}.md", 1, None) for name in saved
    ]


@pytest.mark.posix
def test_an_odd_file_costs_only_itself(vault, cli, tmp_path):
    (tmp_path / "outside.md").write_text("[[leak]]")
    vault.write({"a.md": b"caf\xe9 [[gone]] [[link#x]]", "utf16.md": "[[x]]".encode("utf-16")})
    vault.write({os.fsdecode(b"\xff.md"): "[[lost]]"})
    os.mkfifo(vault.root / "pipe.md")
    (vault.root / "link.md").symlink_to(tmp_path / "outside.md")
    (vault.root / "loop").symlink_to(vault.root)
    result = cli.json("wiki", "lint", "broken-links", code=1)
    assert [(it["path"], it["target"]) for it in result["findings"]] == [("a.md", "gone")]
    assert [warning.removeprefix("A page was not checked. ") for warning in result["warnings"]] == [
        "link.md: symbolic link.",
        "pipe.md: not a regular file.",
        "\ufffd.md: name is not UTF-8.",
        "utf16.md is binary or UTF-16, not UTF-8 text. Save it as UTF-8.",
    ]
    assert "left out 3 pages" in cli("wiki", "search", "lost").err


def test_a_check_alone_finds_its_share(vault, cli):
    vault.write({"wiki/A b.md": "[[gone]]", "wiki/c.md": "# C\n\n[[A b]]"})
    everything = cli.json("wiki", "lint", code=1)["findings"]
    for check in ("orphans", "filename", "empty-pages"):
        share = [finding for finding in everything if finding["check"] == check]
        assert cli.json("wiki", "lint", check, code=1)["findings"] == share


def test_an_unknown_check_is_an_error(vault, cli):
    outcome = cli("wiki", "lint", "orphan")
    assert outcome.code == 2 and "orphans" in outcome.err


@pytest.mark.parametrize("words", [["lint"], ["search", "a fern"], ["read", "fern"]])
def test_a_missing_wiki_is_an_error(cli, words):
    outcome = cli("wiki", *words)
    assert outcome.code == 1 and "PI_LSP_WIKI" in outcome.err


async def test_broken_links_are_diagnostics_on_wiki_pages_only(vault, repo, editor):
    vault.write({"Home.md": "", "Fern.md": "# Fern\n"})
    home, fern = vault.root / "Home.md", vault.root / "Fern.md"
    session = await editor()
    session.open("notes.md", "[[Moss]]\n", "markdown")
    session.open(home, "😀 [[Fern]] [[Fern#Care]]\r\n![[Moss|m]]\r\n", "markdown")
    diagnostics = await session.diagnostics(home, bool)
    assert [session.marked(home, it.range) for it in diagnostics] == [
        "[[Fern#Care]]",
        "![[Moss|m]]",
    ]
    assert diagnostics[0].message == 'Fern.md has no heading "Care".'
    assert await session.diagnostics("notes.md") == []

    session.open(fern, "# Fern\n## Care\n", "markdown")
    assert len(await session.diagnostics(home, lambda left: len(left) < 2)) == 1
    vault.write({"Moss.md": ""})
    assert await session.diagnostics(home, lambda left: not left) == []
