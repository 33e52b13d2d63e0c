"""The version that the workspace pins, and asking Context7 about it."""

import re
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, strategies as st

from pi_lsp.librarian.versions.manifests import format_of
from pi_lsp.librarian.versions.pins import Pins
from pi_lsp.workspace import Buffers, Workspace
from tests.librarian.conftest import CONTEXT, DOCS, SEARCH, context7_error, libraries, library
from tests.support.repo import parse_files
from tests.support.services import call

_, *_PARTS = re.split(r"(?m)^== (.+)\n", Path(__file__).with_name("pins.txt").read_text())
CASES = dict(zip(_PARTS[::2], _PARTS[1::2], strict=True))
FILES = [item for case in CASES.values() for item in parse_files(case).items()]
SAVED = {
    "clean": lambda text: text,
    "Windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "loose": lambda text: "\n" + re.sub(r"(?<!\\)\n", "  \n\n", text).rstrip(),
}


def pins_in(repo, near=None):
    return Pins(Workspace(repo.root, Buffers()).snapshot(), near)


def asked(services):
    return [request.query["libraryId"] for request in services.to(CONTEXT)]


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("case", CASES)
def test_the_pinned_version_is_found(repo, case, saved):
    """A case's questions are `? library[ in path]: pin`."""
    repo.write({path: SAVED[saved](text) for path, text in parse_files(CASES[case]).items()})
    questions = re.findall(r"(?m)^\? (\S+)(?: in (\S+))?: (.+)", CASES[case])
    assert len(questions) == CASES[case].count("? ")
    for name, near, expected in questions:
        pins = pins_in(repo, near)
        assert (name, str(pins.find(name) or "none"), pins.warnings) == (name, expected, [])


@pytest.mark.parametrize("text", ['{"dependencies": ', "[" * 100_000, b"\xff\xfe{\0"])
def test_a_broken_manifest_costs_a_warning(repo, text):
    repo.write({"package.json": text, "requirements.txt": "httpx==0.27.2"})
    pins = pins_in(repo)
    assert pins.find("httpx").version == "0.27.2"
    (warning,) = pins.warnings
    assert "package.json" in warning


@given(st.sampled_from(FILES), st.data())
@pytest.mark.slow
def test_no_manifest_crashes_its_reader(file, data):
    path, text = file
    pieces = re.findall(r'"[^"\n]*"|[\w.]+|\W', text)
    noise = st.sampled_from([*pieces, "", "1", "[]", "{}", "[1]", "true", "null", '""', "\n"])
    for _ in range(3):
        pieces[data.draw(st.integers(0, len(pieces) - 1))] = data.draw(noise)
    with suppress(ValueError):
        for entry in format_of(path)[0].read("".join(pieces)):
            assert isinstance(entry.name, str)
            assert entry.version is None or re.fullmatch(r"\d[\w.+-]*", entry.version)


@pytest.mark.parametrize(
    ("pinned", "listed", "expected", "warned"),
    [
        ("==0.27.2", ["v0.28.0", "v0.27.2", "v0.27.0"], "/v0.27.2", False),
        ("==2.1", ["httpx-2.1.0-rc1", "v2_1_0"], "/v2_1_0", False),
        ("==2.1.3", ["v3.0.0", "v2.4.0", "v2.1.0", "v1.9.0"], "/v2.1.0", True),
        ("~=2.1", ["v3.0.0", "v2.4.0"], "/v2.4.0", False),
        ("==0.27.2", ["v0.28.0", "__branch__main"], "", True),
        (">=0.20", ["v0.20.0"], "", False),
    ],
)
@pytest.mark.slow
async def test_the_nearest_version_is_read(ask, services, repo, pinned, listed, expected, warned):
    repo.write({"requirements.txt": f"httpx{pinned}\n"})
    services.route(SEARCH, libraries(library("/a/httpx-extras", "X"), library(versions=listed)))
    found = await ask(library="httpx")
    assert asked(services) == [f"/encode/httpx{expected}"]
    assert any("may differ" in warning for warning in found.warnings) is warned


@pytest.mark.parametrize("searches", [0, 1])
@pytest.mark.slow
async def test_a_model_is_told_the_version_and_reads_it_unasked(
    ask, services, model, repo, searches
):
    repo.write({"requirements.txt": "httpx==0.27.2\n"})
    services.route(SEARCH, libraries(library(versions=["0.27.2"])))
    services.route(CONTEXT, context7_error(404, "tag_not_found"), DOCS)
    model(
        *[call("context7_search", libraryName="httpx", query="a")] * searches,
        call("context7_docs", libraryId="/encode/httpx", query="timeouts"),
    )
    found = await ask("how does httpx.Client time out")
    assert "httpx 0.27.2" in services.chats[0].prompt
    assert asked(services) == ["/encode/httpx/0.27.2", "/encode/httpx"]
    assert services.to(CONTEXT)[1].query["query"] == "httpx 0.27.2: timeouts"
    assert "timeout=10.0" in services.chats[-1].tool_results[-1]
    assert "its default version was read" in found.warnings[-1]


@pytest.mark.parametrize(
    ("query", "given", "name", "expected"),
    [
        ("send requests with httpx", None, "httpx", "/encode/httpx/v0.27.2"),
        ("timeouts", "httpx@0.26.0", "httpx", "/encode/httpx/v0.26.0"),
        ("timeouts", "httpx 0.26", "httpx", "/encode/httpx/v0.26.0"),
        ("loading", "yaml", "PyYAML", "/encode/httpx"),
        ("timeouts", "/encode/httpx/v0.26.0", None, "/encode/httpx/v0.26.0"),
    ],
)
@pytest.mark.slow
async def test_the_library_is_named_in_many_ways(ask, services, repo, query, given, name, expected):
    repo.write({"requirements.txt": "requests==2.0\nhttpx==0.27.2\nPyYAML==6.0\n"})
    services.route(SEARCH, libraries(library(versions=["v0.27.2", "v0.26.0"])))
    await ask(query, given)
    assert [it.query["libraryName"] for it in services.to(SEARCH)] == [name] * bool(name)
    assert asked(services) == [expected]


@pytest.mark.slow
async def test_an_unsaved_manifest_counts(editor, repo):
    repo.write({"requirements.txt": "httpx==0.27.2\n"})
    session = await editor()
    session.open("requirements.txt", "httpx==0.28.1\n")
    result = await session.run("pi.librarian", "timeouts", {"library": "httpx"})
    assert result["pin"] == {
        "name": "httpx",
        "version": "0.28.1",
        "exact": True,
        "path": "requirements.txt",
    }
