"""Which files a workspace has, in repositories as people really keep them."""

import os
import shutil
import subprocess

import pytest

from pi_lsp.workspace import listing_of, walk
from pi_lsp.workspace.listing import revise, scan
from tests.support.repo import Repo


def listed(root):
    return sorted(scan(root).files)


def test_tracked_and_untracked_files_are_listed_but_not_ignored_deleted_or_secret_ones(repo):
    repo.write({"kept.py": "", "deleted.py": "", "late.log": "", ".env": "", "id_rsa": ""})
    repo.commit()
    repo.write({".gitignore": "*.log\nbuild/\n", "new.py": "", "build/out.py": "", "run": ""})
    (repo.root / "deleted.py").unlink()
    assert listed(repo.root) == [".gitignore", "kept.py", "new.py", "run"]
    assert scan(repo.root).skipped == {"secret": 2}


@pytest.mark.posix
def test_odd_names_are_listed_as_they_are(repo):
    names = ["a b.py", "a#b.py", "100%.py", 'quo"te.py', "naïve.py", "new\nline.py", "-x", "[a]*"]
    repo.write(dict.fromkeys([*names, os.fsdecode(b"caf\xe9.py")], ""))
    assert listed(repo.root) == sorted(names)
    assert scan(repo.root).skipped == {"name is not UTF-8": 1}


@pytest.mark.posix
def test_links_and_pipes_are_counted_and_never_followed(repo, tmp_path):
    repo.write({"a.py": "", "pipe": "", "folder/b.py": ""})
    repo.commit()
    (repo.root / "pipe").unlink()
    os.mkfifo(repo.root / "pipe")
    shutil.move(repo.root / "folder", tmp_path / "outside")
    (repo.root / "folder").symlink_to(tmp_path / "outside")
    (repo.root / "loop").symlink_to("loop")
    (repo.root / "out.py").symlink_to(tmp_path / "outside/b.py")
    assert listed(repo.root) == ["a.py"]
    assert scan(repo.root).skipped == {"symbolic link": 4, "not a regular file": 1}


def test_submodules_and_nested_repositories_follow_their_own_ignore_files(repo):
    repo.add_submodule("deps/library", {"lib.py": "", ".gitignore": "*.o\n"})
    Repo.create(repo.root / "nested").write({"inner.py": ""})
    repo.write({"deps/library/lib.o": "", "deps/library/new.py": ""})
    inside = [f"deps/library/{name}" for name in (".gitignore", "lib.py", "new.py")]
    assert listed(repo.root) == [".gitmodules", *inside, "nested/inner.py"]


def test_a_worktree_lists_its_own_files(repo, tmp_path):
    repo.write({"a.py": ""})
    repo.commit()
    repo.git("worktree", "add", "-q", str(tmp_path / "tree"))
    (tmp_path / "tree/b.py").touch()
    assert listed(tmp_path / "tree") == ["a.py", "b.py"]


def test_a_conflicted_file_is_listed_once(repo):
    repo.commit()
    for branch in ("one", "two"):
        repo.git("switch", "-qc", branch, "main")
        repo.write({"a.py": branch})
        repo.commit()
    with pytest.raises(subprocess.CalledProcessError):
        repo.git("merge", "one")
    assert listed(repo.root) == ["a.py"]


@pytest.mark.slow
def test_listing_runs_no_fsmonitor(repo, tmp_path):
    repo.write({"a.py": ""})
    repo.commit()
    repo.git("config", "core.fsmonitor", f"touch {tmp_path}/ran #")
    assert listed(repo.root) == ["a.py"]
    assert not (tmp_path / "ran").exists()
    repo.git("ls-files", "-co")
    assert (tmp_path / "ran").exists()


FILES = {
    ".gitignore": "\ufeff*.log\r\n\r\n!keep.log\r\nbuild/\r\n",
    "src/.gitignore": b"[z-a]\n\\\n# caf\xe9\n/local.py\nv[[:digit:]]\n",
    "src/v1": "",
    **dict.fromkeys(["a.log", "keep.log", "build/x.py", "src/local.py", "src/deep/local.py"], ""),
}
KEPT = [".gitignore", "keep.log", "src/.gitignore", "src/deep/local.py"]


@pytest.mark.posix
def test_without_a_repository_a_walk_honours_ignore_files(repo):
    repo.write(FILES | {os.fsdecode(b"caf\xe9.py"): ""})
    assert listed(repo.root) == KEPT
    shutil.rmtree(repo.root / ".git")
    repo.write({"node_modules/x/index.js": ""})
    assert listed(repo.root) == KEPT
    assert not scan(repo.root).warnings


@pytest.mark.parametrize(
    "lines",
    [
        "*\n!*/\n!*.go",
        "*\n!cmd\n!cmd/deep\n!cmd/deep/*.go",
        "/*\n!/cmd/\n/cmd/*\n!/cmd/deep/",
        "cmd/**\n!cmd/**/\n!*.txt  ",
        "**\n!**/\n!a.*",
    ],
)
def test_without_a_repository_an_allow_list_keeps_what_git_keeps(repo, lines):
    names = ("a.go", "a.txt", "cmd/b.go", "cmd/b.txt", "cmd/deep/c.go", "cmd/deep/c.txt")
    repo.write({".gitignore": lines, **dict.fromkeys(names, "")})
    by_git = listed(repo.root)
    assert 0 < len(by_git) < len(names)
    (repo.root / ".git").rename(repo.root / ".hg")
    (repo.root / ".hg/a.go").touch()
    assert listed(repo.root) == by_git


@pytest.mark.slow
@pytest.mark.parametrize(
    ("variable", "value", "cause"),
    [("PATH", "", "git did not run"), ("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1", "ownership")],
)
def test_when_git_is_missing_or_refuses_a_walk_stands_in(repo, monkeypatch, variable, value, cause):
    repo.write(FILES)
    monkeypatch.setenv(variable, value or "/nowhere")
    listing = scan(repo.root)
    assert sorted(listing.files) == KEPT
    assert cause in listing.warnings[0]


def test_a_folder_that_its_repository_ignores_can_be_a_root(repo):
    repo.write({".gitignore": "vendor/\n", "vendor/lib/a.py": ""})
    assert listed(repo.root / "vendor/lib") == ["a.py"]


def test_the_home_folder_is_not_crawled(home):
    (home / "notes.txt").touch()
    for root in (home, home.parent):
        assert not scan(root).files
        assert "too wide" in scan(root).warnings[0]


def test_a_stamp_changes_though_size_and_modification_time_do_not(repo):
    repo.write({"a/x.py": "one", "b/x.py": "two"})
    before = scan(repo.root).files
    (repo.root / "a").rename(repo.root / "c")
    (repo.root / "b").rename(repo.root / "a")
    assert scan(repo.root).files["a/x.py"] != before["a/x.py"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("script", "paths", "needs_scan"),
    [
        ("echo more >> a.py", "a.py", False),
        ("mv a.py b.py", "a.py b.py", False),
        ("touch x.log .env '*.py'", "x.log .env *.py", False),
        ("rm a.py; ln -s src a.py", "a.py", True),
        ("rm a.py; ln -s nowhere a.py", "a.py", False),
        ("rm id_rsa", "id_rsa", False),
        ("touch forced.log; git add -f forced.log", "forced.log", False),
        ("rm -r src", "src", True),
        ("rm -r src; touch src", "src", True),
        ("mkdir new; touch new/c.py", "new", True),
        ("echo a.py >> .gitignore", ".gitignore", True),
        ("touch nested/d.py", "nested/d.py", True),
    ],
)
def test_looking_at_the_touched_paths_gives_what_a_scan_would(repo, script, paths, needs_scan):
    repo.write({".gitignore": "*.log\n", "a.py": "", "src/b.py": "", "id_rsa": ""})
    repo.commit()
    Repo.create(repo.root / "nested").write({"c.py": ""})
    before = scan(repo.root)
    subprocess.run(script, shell=True, cwd=repo.root, check=True)
    revised = revise(repo.root, before, paths.split())
    assert (revised and vars(revised)) == (None if needs_scan else vars(scan(repo.root)))


def test_given_names_are_listed_though_ignored_but_never_a_secret(repo):
    repo.write({".gitignore": "*", "a.py": "", ".env": ""})
    listing = listing_of(repo.root, ["a.py", ".env", "gone.py"])
    assert (list(listing.files), listing.skipped) == (["a.py"], {"secret": 1})


@pytest.mark.posix
def test_a_walk_follows_links_only_when_asked_and_enters_no_folder_twice(tmp_path):
    top = Repo(tmp_path.resolve() / "top")
    top.write({"a/x": "", "skipped/y": "", "../other/z": ""})
    (top.root / "a/loop").symlink_to(top.root)
    (top.root / "out").symlink_to("../other")

    def paths(**options):
        return sorted(e.path for e in walk(top.root, lambda e: e.path != "skipped/", **options))

    assert paths() == ["a/", "a/loop", "a/x", "out"]
    assert paths(follow=lambda e: os.path.realpath(e.location)) == ["a/", "a/x", "out/", "out/z"]


@pytest.mark.parametrize("fault", ["another owner", "damaged index"])
@pytest.mark.parametrize("saved", ["{}", "\ufeff\r\n{}\r\n"])
def test_when_git_refuses_all_that_it_would_ignore_stays_out(repo, home, monkeypatch, fault, saved):
    own = '[user]\n\tname = x\n[includeIf "gitdir:**"]\n\tpath = more ; a comment'
    settings = {".gitconfig": own, "more": '[CORE] excludesFile = "~/my ignores" # mine'}
    settings |= {"my ignores": "*.private", "theirs": "*.local"}
    Repo(home).write({name: saved.format(text) for name, text in settings.items()})
    repo.write({".gitignore": "*.log\n", ".git/info/exclude": "*.mine\n"})
    repo.write({f"src/a.{suffix}": "" for suffix in ("py", "private", "log", "mine")})
    nested = Repo.create(repo.root / "src/nested")
    nested.write({"b.py": "", "b.local": ""})
    nested.git("config", "core.excludesFile", str(home / "theirs"))
    assert listed(repo.root / "src") == ["a.py", "nested/b.py"]
    if fault == "another owner":
        monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    else:
        repo.write({".git/index": "damaged"})
    assert "without git" in scan(repo.root).warnings[0]
    assert listed(repo.root) == [".gitignore", "src/a.py", "src/nested/b.py"]
    assert listed(repo.root / "src") == ["a.py", "nested/b.py"]


def test_a_folder_whose_ignore_file_cannot_be_read_is_kept_back(tmp_path):
    Repo(tmp_path / "plain").write({"a.py": "", "src/b.py": "", "src/.gitignore": "#" * 2**21})
    assert listed(tmp_path / "plain") == ["a.py"]


def test_a_worktree_inside_its_repository_is_left_out(repo, monkeypatch):
    repo.write({"a.py": ""})
    repo.commit()
    repo.git("worktree", "add", "-q", ".claude/worktrees/fix")
    assert listed(repo.root) == listed(repo.root / ".claude/worktrees/fix") == ["a.py"]
    assert scan(repo.root).skipped == {"another worktree": 1}
    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    assert listed(repo.root) == ["a.py"]
