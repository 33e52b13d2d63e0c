"""The installed package as a source, and as the pin."""

import pytest

from tests.librarian.conftest import CONTEXT, SEARCH, libraries, library
from tests.support.services import call

pytestmark = pytest.mark.slow

SITE = ".venv/lib/python3.12/site-packages"
TOKEN = "ghp_" + "a1B2" * 9
INSTALLED = {
    "kettle-2.1.0.dist-info/METADATA": (
        "Name: kettle\nVersion: 2.1.0\n\n# Kettle\n\nIt boils water.\n\n"
        "## Timeouts\n\nGive `boil` a timeout, in seconds.\n\n```python\n# No heading\n```\n"
    ),
    "kettle-2.1.0.dist-info/RECORD": "kettle/heat.py,,\nkettle/CHANGES.rst,,\n",
    "kettle/heat.py": (
        "def pour():\n    pass\n\n\ndef boil(timeout=90):\n"
        f'    """Heat the water, and give up after the timeout."""\n    key = "{TOKEN}"\n'
    ),
    "kettle/CHANGES.rst": "2.1.0\n=====\n\nThe whistle is gone.\n",
    "other/private.py": "timeout = 'canary'\n",
}
BOIL = f"{SITE}/kettle/heat.py:5"


@pytest.fixture(autouse=True)
def kettle(repo):
    repo.write({f"{SITE}/{path}": text for path, text in INSTALLED.items()})
    repo.write({".gitignore": ".venv\n", "app.py": "timeout = 'canary'\n"})


@pytest.fixture
def offline(monkeypatch, refusing_port):
    monkeypatch.setenv("PI_LSP_CONTEXT7_URL", f"http://127.0.0.1:{refusing_port}")
    monkeypatch.delenv("EXA_API_KEY")


def test_it_answers_with_no_key_and_no_network(cli, offline):
    result = cli.json("librarian", "how do I set a timeout with kettle")
    record = f"{SITE}/kettle-2.1.0.dist-info/METADATA"
    assert result["pin"] == {"name": "kettle", "version": "2.1.0", "exact": True, "path": record}
    cited = {it["url"] for it in result["sources"] if it["cited"] and it["kind"] == "installed"}
    assert {BOIL, f"{record}:8"} <= cited
    for quoted in ("Give `boil` a timeout", "# No heading", "give up after the timeout", BOIL):
        assert quoted in result["answer"]
    assert "canary" not in result["answer"] and TOKEN not in result["answer"]


async def test_the_public_documented_definition_is_quoted_first(ask, offline, repo):
    code = 'def _descale():\n    descale = 1\n\n\ndef clean():\n    """Descale it."""\n'
    repo.write({f"{SITE}/kettle/heat.py": code})
    titles = [it.title for it in (await ask("how do I descale it", "kettle")).sources]
    assert titles == ["kettle 2.1.0: clean", "kettle 2.1.0: _descale"]


async def test_a_changelog_is_read_when_it_is_the_focus(ask, offline):
    assert "whistle is gone" in (await ask("the whistle", "kettle", focus="changelog")).answer


async def test_the_model_reads_that_package_alone_and_its_citations_are_checked(
    ask, model, services
):
    model(
        call("package_search", query="timeout"),
        call("package_definition", target="boil"),
        call("package_grep", pattern="canar[y]"),
        call("package_read", path="other/private.py"),
        call("package_read", path="../../../../app.py"),
        answer="See [boil](kettle/heat.py:5) and `kettle/heat.py:1`.",
    )
    found = await ask(library="kettle")
    assert "give up after the timeout" in services.chats[-1].tool_results[1]
    assert "'canary'" not in services.received and TOKEN not in services.received
    assert found.answer == f"See [boil]({BOIL}) and `{SITE}/kettle/heat.py:1` (unverified)."
    assert [(it.kind, it.url, it.cited) for it in found.sources] == [("installed", BOIL, True)]


def test_a_follow_up_may_cite_what_was_read_before(cli, model, services):
    model(call("package_definition", target="boil"), answer="It boils.")
    cli.json("librarian", "how do I boil with kettle")
    model(answer="At kettle/heat.py:5.")
    assert cli.json("librarian", "where?", "--follow-up")["answer"] == f"At {BOIL}."


async def test_a_question_about_something_else_opens_no_package(ask, model, services):
    model()
    await ask("how does a kettle work")
    assert not any(name.startswith("package_") for name in services.chats[0].tools)


@pytest.mark.parametrize(
    ("requirement", "version", "warned"),
    [("kettle>=1", "2.1.0", False), ("kettle~=2.0", "2.1.0", False), ("kettle==2.0", "2.0", True)],
)
async def test_the_installed_version_is_the_pin_unless_one_is_locked(
    ask, services, repo, requirement, version, warned
):
    repo.write({"requirements.txt": requirement})
    services.route(SEARCH, libraries(library("/a/kettle", "Kettle", versions=["2.0", "2.1.0"])))
    found = await ask(library="kettle")
    assert (found.pin.version, found.pin.exact) == (version, True)
    assert services.to(CONTEXT)[0].query["libraryId"] == f"/a/kettle/{version}"
    assert any("2.1.0 is installed" in warning for warning in found.warnings) is warned
    assert "give up after" in found.answer and "give up after" not in services.received


@pytest.mark.parametrize(
    ("name", "cause"), [("teapot", "teapot is not installed"), ("kettle@3", "but kettle 2.1.0 is")]
)
async def test_with_nothing_to_quote_it_says_what_to_install(ask, offline, name, cause):
    found = await ask(library=name)
    assert not found.sources and any(cause in warning for warning in found.warnings)
