import re
from contextlib import closing
from pathlib import Path

import pytest

from pi_lsp.index import Index
from pi_lsp.text import File
from pi_lsp.workspace.buffers import Buffers
from pi_lsp.workspace.workspace import Workspace
from tests.support.repo import parse_files

_, *PARTS = re.split(
    r"(?m)^== (.+) ==\n", Path(__file__).with_name("imports.txt").read_text("utf-8")
)
CASES = {name: parse_files(files) for name, files in zip(PARTS[::2], PARTS[1::2], strict=True)}


@pytest.fixture
def workspace(repo):
    return Workspace(repo.root, Buffers())


@pytest.fixture
def edges(workspace):
    """`edges()` is the graph as it stands, having checked that both directions agree."""

    def current():
        snapshot = workspace.snapshot()
        graph, paths = index.view(snapshot, wait=120).graph, snapshot.paths()
        forward = {(path, target) for path in paths for target in graph.imports(path)}
        assert forward == {(user, path) for path in paths for user in graph.importers(path)}
        return forward

    with closing(Index(workspace)) as index:
        yield current


@pytest.mark.parametrize(
    ("bom", "ending"),
    [pytest.param("", "\n", marks=pytest.mark.slow), ("\ufeff", "\r\n")],
    ids=["lf", "crlf"],
)
@pytest.mark.parametrize(
    "case",
    [pytest.param(it, marks=() if "src layout" in it else pytest.mark.slow) for it in CASES],
)
def test_imports_resolve_as_the_case_says(repo, edges, case, bom, ending):
    files = CASES[case]
    repo.write({path: bom + re.sub(r"(?: «.*)?\n", ending, text) for path, text in files.items()})
    assert edges() == {
        (path, target)
        for path, text in files.items()
        for target in " ".join(re.findall("«(.*)", text)).split()
    }


@pytest.mark.slow
def test_an_unchanged_importer_follows_files_that_come_and_go(repo, edges):
    repo.write({"main.py": "from app import db\n"})
    assert edges() == set()
    repo.write({"app/__init__.py": ""})
    assert edges() == {("main.py", "app/__init__.py")}
    repo.write({"app/db.py": ""})
    assert edges() == {("main.py", "app/db.py")}
    (repo.root / "app/db.py").unlink()
    assert edges() == {("main.py", "app/__init__.py")}


@pytest.mark.slow
def test_an_unchanged_importer_follows_its_config_saved_or_not(repo, workspace, edges):
    config = '{"compilerOptions": {"paths": {"db": ["./TARGET.ts"]}}}'
    repo.write({"main.ts": "import 'db'", "a.ts": "", "b.ts": "", "c.ts": ""})
    for name in "ab":
        repo.write({"tsconfig.json": config.replace("TARGET", name)})
        assert edges() == {("main.ts", f"{name}.ts")}
    unsaved = File("tsconfig.json", config.replace("TARGET", "c"), version=1)
    workspace.buffers.put(repo.root / "tsconfig.json", unsaved)
    assert edges() == {("main.ts", "c.ts")}


def test_ignored_and_outside_files_are_never_targets(repo, edges):
    (repo.root.parent / "outside.js").touch()
    repo.write({".gitignore": "built.js\n", "built.js": "", "kept.js": ""})
    repo.write({"main.js": "import './built'; import '../outside'; import './kept'"})
    assert edges() == {("main.js", "kept.js")}
