"""The package as it is installed, and its manual."""

import re
import subprocess
import sys
import zipfile

import pytest

from docs.generate_reference import PAGE, reference
from tests.support.programs import CHECKOUT


def test_the_reference_is_current():
    assert PAGE.read_text("utf-8") == reference(), "run: python docs/generate_reference.py"


def test_the_manuals_links_lead_somewhere():
    for page in (CHECKOUT / "README.md", *CHECKOUT.glob("docs/*.md")):
        prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text("utf-8"))
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)", prose):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name}: {path}"
            assert not anchor or anchor in anchors(target), f"{page.name}: {path}#{anchor}"


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text("utf-8"))
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.slow
def test_a_built_wheel_runs_outside_the_checkout(cli, repo, tmp_path):
    repo.write({"cache.py": "def evict_oldest(pages):\n    pages.pop(0)\n"})
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=CHECKOUT, check=True, capture_output=True)
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(tmp_path / "site")
    env = {"PYTHONPATH": str(tmp_path / "site")}
    assert cli.json("explore", "evict_oldest", env=env)["files"][0]["symbols"] == ["evict_oldest"]
    where = [sys.executable, "-P", "-c", "import pi_lsp; print(pi_lsp.__file__)"]
    assert subprocess.check_output(where, env=env, text=True).startswith(env["PYTHONPATH"])
