"""What the model's code tools tell it."""

import pytest

from pi_lsp import limits
from tests.support.repo import Repo
from tests.support.services import call

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("asked", "told"),
    [
        (call("read", path="./src/client.py", offset=4), "4\t    return retry_request(url)"),
        (call("read", path="src"), "Error: src is a folder. Use ls."),
        (call("read", path="no.py"), "Error: no.py does not exist. Use find or search."),
        (call("grep", pattern="(?i)^DEF f"), "src/client.py:3: def fetch(url):"),
        (
            call("grep", pattern="retry", path="docs/"),
            "docs/guide.md:2: A failed request gets a retry.",
        ),
        (call("grep", pattern="nowhere"), "No matches."),
        (call("find", pattern="*.py"), "src/client.py\nsrc/retry.py"),
        (call("find", pattern="**/{guide,retry}.*"), "docs/guide.md\nsrc/retry.py"),
        (call("find", pattern="Client"), "src/client.py"),
        (call("ls", path="."), "docs/\nsrc/"),
        (call("ls", path="src"), "client.py\nretry.py"),
        (call("ls", path="src/retry.py"), "Error: src/retry.py is a file. Use read."),
    ],
)
async def test_a_tool_answers(use, asked, told):
    assert await use(asked) == [told]


async def test_a_comma_in_a_name_is_only_a_comma(use, project):
    project.write({"a,b.txt": "x\n"})
    assert (
        await use(call("find", pattern="a,b.txt"), call("find", pattern="a,*")) == ["a,b.txt"] * 2
    )


async def test_search_ranks_without_showing_source(use):
    (told,) = await use(call("search", query="retry_request"))
    assert told.startswith("- src/retry.py:3 (retry_request")
    assert "body_only_marker" not in told


@pytest.mark.parametrize("saved", ["a\nb\fc\nd\n", "\ufeffa\r\nb\fc\r\nd\r\n", "a\rb\fc\rd"])
async def test_lines_are_counted_as_editors_count_them(use, project, saved):
    project.write({"odd.txt": saved})
    told = await use(call("read", path="odd.txt"), call("grep", pattern="^[ad]$"))
    assert told == ["1\ta\n2\tb\fc\n3\td", "odd.txt:1: a\nodd.txt:3: d"]


async def test_long_output_is_paged(use, project):
    project.write({"long.txt": "line\n" * 900, "wide.txt": ("wide " * 9000 + "\n") * 60})
    long, wide, grep, past = await use(
        call("read", path="long.txt"),
        call("read", path="wide.txt"),
        call("grep", pattern="wide|line"),
        call("read", path="long.txt", offset=901),
    )
    assert long.endswith("500\tline\n[Truncated: the file has 900 lines. Go on at offset 501.]")
    assert len(wide) < limits.TOOL_OUTPUT_CHARS
    assert "Go on at offset" in wide
    assert grep.endswith("Narrow the pattern or path.]")
    assert "has 900 lines" in past


async def test_a_slow_search_says_how_far_it_came(use, monkeypatch):
    monkeypatch.setattr("pi_lsp.explore.answer.tools.GREP_SECONDS", -1)
    assert await use(call("grep", pattern="x")) == ["[Only 0 of 3 files searched. Give a path.]"]


async def test_history_comes_from_the_repository_that_holds_the_file(use, project):
    project.commit("Add retries")
    inner = Repo.create(project.root / "lib")
    inner.write({"x.py": "x = 1\n"})
    inner.commit("Start the library")
    log, folder, blame, nested = await use(
        call("git_log"),
        call("git_log", path="src"),
        call("git_blame", path="src/retry.py", offset=3, limit=1),
        call("git_log", path="lib/x.py"),
    )
    assert log == folder
    assert log.endswith("test: Add retries\n")
    assert "3) def retry_request" in blame
    assert "Start the library" in nested


async def test_a_repository_without_commits_is_only_a_tools_error(use):
    assert (await use(call("git_log")))[0].startswith("Error: git log failed")
