"""Spellings of a path. What this system cannot show is simulated."""

import os
import unicodedata
from pathlib import Path

import pytest

from pi_lsp import system
from pi_lsp.errors import Refusal
from pi_lsp.system.paths import folded, misleads_windows, without_device_prefix
from pi_lsp.workspace import IgnoreRules, confine, is_secret

NFC, NFD = (unicodedata.normalize(form, "한글é.py") for form in ("NFC", "NFD"))


@pytest.mark.parametrize(
    "raw",
    [
        ".env::$DATA",
        "a.py:stream",
        ".git::$INDEX_ALLOCATION/config",
        ".git./config",
        ".git /config",
        "id_rsa.",
        "src\\NUL",
        "con.txt",
        "\\\\host\\share\\a.py",
        "//host/share/a.py",
        "\\\\?\\C:\\repo\\.env",
        "\\\\.\\pipe\\x",
    ],
)
def test_windows_would_take_these_for_something_else(raw):
    assert misleads_windows(raw, "C:\\repo")


@pytest.mark.parametrize(
    "raw", ["", ".", "../a.py", "src\\a.py", "C:\\repo\\.pi\\todo.md", "nul_x"]
)
def test_plain_windows_paths_pass(raw):
    assert not misleads_windows(raw, "C:\\repo")


def test_a_repository_may_be_on_a_share():
    assert not misleads_windows("\\\\HOST\\share\\repo\\a.py", "\\\\host\\share\\repo")


def test_a_root_loses_its_device_prefix(repo):
    assert without_device_prefix("//./c:/repo") == "c:/repo"
    assert without_device_prefix(r"\\?\UNC\host\share") == r"\\host\share"
    assert system.real_path(rf"\\?\{repo.root}" if repo.root.drive else repo.root) == repo.root


def test_a_secret_is_known_with_backslashes():
    assert is_secret("C:\\Users\\a\\.ssh\\known_hosts")
    assert is_secret("C:\\Users\\a\\AppData\\Roaming\\pi-lsp\\config.toml")


def test_a_short_name_does_not_get_into_git(repo, monkeypatch):
    """Windows expands `GIT~1` as it resolves a path. Wine has no short names."""
    resolve = os.path.realpath
    monkeypatch.setattr(os.path, "realpath", lambda it: resolve(str(it).replace("GIT~1", ".git")))
    with pytest.raises(Refusal, match=r"inside \.git"):
        confine(repo.root, "GIT~1/config")


@pytest.fixture
def folding(repo, monkeypatch):
    """The repository as a Mac's disk answers for it: any case or form opens the one entry."""
    repo.write({"Src/App.py": "", f"Src/{NFD}": "", ".gitignore": "Private/\n"})
    stored = {folded(str(path)) for path in (repo.root, *repo.root.rglob("*"))}

    def exists(path, *_):
        return folded(os.path.normpath(path)) in stored

    monkeypatch.setattr(os, "access", exists)
    monkeypatch.setattr(os.path, "lexists", exists)
    return repo.root


@pytest.mark.parametrize(
    ("raw", "path"),
    [
        ("SRC/app.PY", "Src/App.py"),
        (f"src/{NFC}", f"Src/{NFD}"),
        ("src/New.py", "Src/New.py"),
        ("Other/App.py", "Other/App.py"),
    ],
    ids=["case", "form", "new file", "new folder"],
)
def test_a_file_has_one_identity_on_a_disk_that_folds_names(folding, raw, path):
    assert confine(folding, raw) == path
    assert system.as_listed(str(folding), [raw]) == [path]


def test_an_invisible_mark_does_not_get_into_git(folding):
    with pytest.raises(Refusal, match=r"inside \.git"):
        confine(folding, ".g\u200cit/config")
    with pytest.raises(Refusal, match=r"inside \.git"):
        confine(folding, "new/.g\u200cit/config")


def test_an_ignore_file_folds_case_where_the_disk_does(folding):
    assert IgnoreRules(folding).excludes("PRIVATE/unsaved.txt")


def test_a_uri_is_read_as_editors_write_it(tmp_path):
    location = tmp_path / "My Proj" / "é#.py"
    uri = location.as_uri()
    drive = location.drive
    as_vs_code = uri.replace(drive, drive.lower().replace(":", "%3A"), 1)
    assert system.path_of_uri(uri) == system.path_of_uri(as_vs_code) == location
    assert system.path_of_uri("untitled:Untitled-1") is system.path_of_uri("file://") is None


def test_no_program_is_found_in_the_repository(repo, cli, tmp_path):
    """Not in the current folder, nor through a relative or an activated folder of PATH."""
    for name in ("git", "git.exe", "bin/git", "bin/git.exe"):
        repo.write({name: "#!/bin/sh\nexit 1\n"})
        Path(repo.root, name).chmod(0o755)
    repo.write({"oven.py": "def preheat(): ...\n"})
    path = os.pathsep.join([".", "bin", str(repo.root / "bin"), os.environ["PATH"]])
    result = cli.json("index", env={"PATH": path})
    assert (result["index"]["files"], result["warnings"]) == (5, [])


def test_no_program_is_found_in_the_repository_by_another_spelling(folding, monkeypatch):
    monkeypatch.setenv("PATH", str(folding.with_name("REPO") / "Src"))
    monkeypatch.setattr(os.path, "isfile", lambda _: True)
    exists = os.access
    monkeypatch.setattr(os, "access", lambda path, mode: mode == os.X_OK or exists(path))
    assert system.find_program("git")
    assert system.find_program("git", outside=folding) is None
