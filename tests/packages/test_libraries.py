"""A package's index: made on first use, and kept by version."""

from contextlib import closing

import pytest

from pi_lsp.app import App
from pi_lsp.packages.installed.package import InstalledPackage
from pi_lsp.packages.libraries import open_package

pytestmark = pytest.mark.slow


def install(repo, version, function):
    repo.write(
        {
            ".gitignore": "node_modules\n",
            "node_modules/kettle/package.json": f'{{"name": "kettle", "version": "{version}"}}',
            "node_modules/kettle/dist/index.js": f"export function {function}() {{}}\n",
        }
    )


def test_an_index_is_saved_once_for_each_version(repo, cli, home):
    def symbol():
        return cli.json("explore", "boil", "--library", "kettle")["places"][0]["symbol"]

    def saved():
        return {it: it.stat().st_ctime_ns for it in home.glob(".cache/pi-lsp/index/kettle*/*")}

    install(repo, "1.0.0", "boil")
    assert symbol() == "boil"
    first = saved()
    assert symbol() == "boil" and saved() == first != {}
    install(repo, "2.0.0", "boilWater")
    assert symbol() == "boilWater"
    assert len({it.parent for it in saved()}) == 2


async def test_a_server_follows_an_upgrade(repo, editor):
    session = await editor()
    for version, function in (("1.0.0", "boil"), ("2.0.0", "boilWater"), ("2.0.0", "boilMilk")):
        install(repo, version, function)
        result = await session.run("pi.explore", "boil", {"library": "kettle"})
        assert result["places"][0]["symbol"] == function


def test_only_the_four_latest_packages_stay_open(repo):
    with closing(App()) as app:
        project = app.project(repo.root)

        def index_of(name):
            package = InstalledPackage("npm", name, "1.0.0", repo.root, repo.root / "package.json")
            return open_package(project, package).index

        first = {name: index_of(name) for name in "abcde"}
        assert index_of("b") is first["b"]
        assert index_of("a") is not first["a"]
