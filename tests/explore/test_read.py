"""`pi.read`."""

import json

import pytest

from pi_lsp.errors import Refusal
from pi_lsp.explore import Place
from pi_lsp.explore.places.lookup import PlaceReader
from pi_lsp.explore.places.render import as_markdown
from pi_lsp.index import Index
from pi_lsp.workspace import Buffers, Workspace
from tests.support.mcp import agent
from tests.support.repo import Repo
from tests.support.services import call, calls, says

PREHEAT = """\
    # Slowly, or the stone cracks.
    @logged
    def preheat(self, degrees):
        self.degrees = degrees
        return self"""
OVEN = f"import os\n\n\nclass Oven:\n{PREHEAT}\n\n    def off(self):\n        pass\n"
FILES = {
    "kitchen/oven.py": OVEN,
    "kitchen/saved.py": "\ufeff" + OVEN.replace("Oven", "Kiln").replace("\n", "\r\n"),
    "kitchen/grill.go": "package kitchen\n\nfunc (g *Grill) Light() {\n\tg.on = true\n}\n",
    "kitchen/notes.txt": "".join(f"note {n}\n" for n in range(1, 41)),
    "tests/test_a.py": "def off():\n    pass\n",
    "tests/notes.txt": "none\n",
    "lamp.js": "class Lamp {\n  off() {}\n}\n",
    ".env": "TOKEN=1\n",
    ".gitignore": "local.py\n",
    "local.py": "def hidden():\n    pass\n",
}


@pytest.fixture(scope="module")
def kitchen(tmp_path_factory):
    repo = Repo.create(tmp_path_factory.mktemp("read") / "repo")
    repo.write(FILES)
    workspace = Workspace(repo.root, Buffers())
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(repo.root.parent / "cache"))
        index = Index(workspace)
    index.build()
    yield lambda **options: PlaceReader(workspace.snapshot(), index, **options)
    index.close()


@pytest.mark.parametrize(
    "target",
    [
        "Oven.preheat",
        "`Oven::preheat()`",
        "Oven#preheat",
        "kitchen.oven.Oven.preheat",
        "Kiln.preheat",
        "kitchen/oven.py:8",
        "kitchen/oven.py:6:5",
        "oven.py#L8",
        "kitchen/oven.py:preheat",
        "kitchen/oven.py::Oven::preheat",
    ],
)
def test_a_definition_is_read_whole(kitchen, target):
    [place] = kitchen().places(target)
    assert (place.first, place.last, place.code) == (5, 9, PREHEAT)
    assert place.symbol.endswith(".preheat")
    assert "preheat(self, degrees)" in place.signature
    assert (place.relevance, place.tier) == (None, None)


def test_a_method_is_found_by_its_receiver(kitchen):
    [place] = kitchen().places("Grill.Light")
    assert (place.path, place.first, place.last) == ("kitchen/grill.go", 3, 5)


def test_a_file_gives_its_outline_without_code(kitchen):
    places = kitchen().places("kitchen/oven.py")
    assert [(it.symbol, it.line, it.code) for it in places] == [
        ("Oven", 4, None),
        ("Oven.preheat", 7, None),
        ("Oven.off", 11, None),
    ]


def test_several_definitions_are_listed_with_tests_last(kitchen):
    lookup = kitchen()
    places = lookup.places("off")
    assert [it.symbol for it in places] == ["Oven.off", "Kiln.off", "Lamp.off", "off"]
    assert {it.code for it in places} == {None}
    assert lookup.warnings == ["off has 4 definitions. Read one by its path:line."]
    assert [it.code for it in lookup.places("preheat")] == [PREHEAT, PREHEAT]


def test_a_qualifier_picks_one_of_many_by_its_class_or_its_module(kitchen):
    for target in ("Lamp.off", "lamp.Lamp.off", "test_a.off"):
        [place] = kitchen().places(target)
        assert place.path == ("tests/test_a.py" if target == "test_a.off" else "lamp.js")


def test_text_with_no_definition_is_read_by_its_lines(kitchen):
    lookup = kitchen()
    assert lookup.places("kitchen/notes.txt") == []
    assert "Read kitchen/notes.txt:1-40" in lookup.warnings[0]
    [window] = lookup.places("kitchen/notes.txt:35")
    assert (window.first, window.line, window.last, window.symbol) == (25, 35, 40, None)
    assert lookup.places("kitchen/notes.txt:39-99")[0].code == "note 39\nnote 40"


def test_a_cut_definition_says_where_it_goes_on(kitchen):
    lookup = kitchen(chars=90)
    [start] = lookup.places("Oven.preheat")
    assert "Read kitchen/oven.py:8-9 for the rest." in lookup.warnings[0]
    assert f"{start.code}\n{lookup.places('kitchen/oven.py:8-9')[0].code}" == PREHEAT


@pytest.mark.parametrize(
    ("target", "message"),
    [
        (".env", "is ignored, secret"),
        (".env:1", "is ignored, secret"),
        ("local.py:hidden", "is ignored, secret"),
        ("hidden", "No file or definition is named hidden"),
        ("../outside.py:1", "is outside"),
        ("Toaster.preHeat", r"near: Oven.preheat \(kitchen/oven.py:7\)"),
        ("kitchen/oven.py:99", "has 12 lines"),
        ("kitchen/oven.py:bake", "does not define bake"),
        ("gone.py:3", "There is no file gone.py"),
        ("notes.txt", "2 paths end in notes.txt"),
        ("kitchen", "is a folder"),
    ],
)
def test_a_refusal_names_the_cause(kitchen, target, message):
    with pytest.raises(Refusal, match=message):
        kitchen().places(target)


@pytest.mark.slow
def test_a_shell_gives_paths_from_its_folder_and_gets_whole_lines(repo, cli):
    long_line = f"    return {'1 + ' * 40}1"
    repo.write({"a/sum.py": f"def total():\n{long_line}\n", "b/sum.py": "", "b/c.py": ""})
    for target in ("sum.py:2", "total"):
        out = cli("read", target, cwd=repo.root / "a").out
        assert out.startswith("1. sum.py:")
        assert long_line in out


@pytest.mark.slow
async def test_unsaved_text_is_read(repo, editor):
    repo.write({"oven.py": OVEN})
    session = await editor()
    session.open("oven.py", OVEN.replace("def off", "def cool"))
    [place] = (await session.run("pi.read", "Oven.cool"))["places"]
    assert place["code"] == "    def cool(self):\n        pass"


@pytest.mark.slow
async def test_an_agent_gets_three_short_tools_and_no_token(repo):
    token = "ghp_" + "a1B2" * 9
    repo.write({"auth.py": f'def log_in():\n    return "{token}"\n'})
    async with agent(repo, flags=["--tools", "explore", "read", "edit"]) as client:
        tools = (await client.list_tools()).tools
        result = await client.call_tool("read", {"target": "log_in"})
    assert [tool.name for tool in tools] == ["explore", "read", "edit"]
    listed = [tool.model_dump(by_alias=True, exclude_none=True) for tool in tools]
    assert len(json.dumps(listed)) < 2_600
    assert result.structured_content["places"][0]["code"].endswith('return "[masked secret]"')
    assert token not in result.model_dump_json()


@pytest.mark.slow
def test_an_installed_package_is_searched_and_read(repo, cli):
    site = ".venv/lib/python3.11/site-packages"
    repo.write(
        {
            ".gitignore": ".venv\n",
            ".venv/pyvenv.cfg": "version = 3.11.7\n",
            f"{site}/kitchen-1.0.dist-info/METADATA": "Name: kitchen\nVersion: 1.0\n",
            f"{site}/kitchen-1.0.dist-info/RECORD": "kitchen/oven.py,,\n",
            f"{site}/kitchen/oven.py": OVEN,
            f"{site}/other.py": "def preheat():\n    pass\n",
        }
    )
    for command in ("explore", "read"):
        result = cli.json(command, "preheat", "--library", "kitchen")
        assert result["folder"] == str(repo.root / site)
        assert {place["path"] for place in result["places"]} == {"kitchen/oven.py"}
        assert "def preheat(self, degrees)" in result["places"][0]["code"]
    assert cli("read", "Oven", "--library", "kitchen").out.startswith(
        f"1. {site}/kitchen/oven.py:4"
    )
    for folder in (site, repo.root / site):
        [place] = cli.json("read", f"{folder}/kitchen/oven.py:8")["places"]
        assert (place["path"], place["code"]) == ("kitchen/oven.py", PREHEAT)
    assert cli("read", f"{site}/other.py").code == 1
    within = ("explore", "preheat", "--library", "kitchen", "--directory", "kitchen")
    assert cli.json(*within, cwd=repo.root / ".venv")["places"]
    assert "is ignored" in cli("read", "other.py", "--library", "kitchen").err
    assert "not installed" in cli("read", "Oven", "--library", "bathroom").err
    assert "give `library` kitchen" in cli("explore", "a", "--directory", f"{site}/kitchen").err


@pytest.mark.slow
def test_a_model_reads_a_definition_and_may_cite_it(repo, cli, services):
    repo.write({"oven.py": OVEN, "stone.py": "STONE = 1\n"})
    services.chat(calls(call("definition", target="Oven.off")), says("It is in oven.py:12."))
    result = cli.json("explore", "STONE", env=services.env())
    assert "11\t    def off(self):\n12\t        pass" in services.chats[1].tool_results[0]
    assert [citation["verified"] for citation in result["citations"]] == [True]


def test_a_long_line_that_is_read_is_shown_whole():
    line = f"function menu() {{ return [{', '.join(map(str, range(100)))}] }}"
    place = Place("a.js", 1, 1, 1, "menu", "function", "function menu()", line)
    assert line in as_markdown([place])


def test_a_line_says_which_definition_it_is_in_though_it_has_a_like_name():
    place = Place("a.py", 2, 1, 2, "Oven.heat", "method", "def heat(self)", "return self._heat()")
    assert as_markdown([place]) == "1. a.py:2 `return self._heat()` in `Oven.heat`"
