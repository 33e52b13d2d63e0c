"""`pi-lsp edit` in a shell, and what it does to the disk."""

import getpass
import json
import os
import subprocess
import sys

import pytest

from pi_lsp.errors import Refusal
from pi_lsp.text import FileEdit
from pi_lsp.workspace import Buffers, Workspace
from pi_lsp.workspace.writes import ChangedMeanwhile, apply_to_disk
from tests.support.edits.kills import kill_patches

if sys.platform != "win32":
    import resource

pytestmark = pytest.mark.slow


def block(path, old, new):
    return f"{path}\n<<<<<<< SEARCH\n{old}=======\n{new}>>>>>>> REPLACE\n"


def tree(root):
    return {
        path: path.is_file() and (path.read_bytes(), path.stat().st_mode)
        for path in root.rglob("*")
        if ".git" not in path.parts
    }


@pytest.mark.posix
def test_an_edit_keeps_the_mode_the_link_the_bom_and_the_endings(repo, cli):
    repo.write({"real.sh": "\ufeffif a; then\r\n\tone\r\nfi\r\n"})
    (repo.root / "real.sh").chmod(0o750)
    (repo.root / "link.sh").symlink_to("real.sh")
    result = cli.json("edit", "link.sh", "--old", "  one\n", "--new", "  two\n  three\n")
    assert [file["path"] for file in result["files"]] == ["real.sh"]
    assert repo.read("real.sh") == "\ufeffif a; then\r\n\ttwo\r\n\tthree\r\nfi\r\n"
    assert (repo.root / "link.sh").is_symlink()
    assert (repo.root / "real.sh").stat().st_mode & 0o777 == 0o750


def test_a_dry_run_prints_a_diff_that_git_applies(repo, cli):
    repo.write({"a b.py": "\ufeffx = 1\r\ny = 2", "c.py": "z = 3\n"})
    patch = block("a b.py", "y = 2\n", "y = 5\n") + block("d/e.py", "", "new\n")
    before = tree(repo.root)
    printed = cli("edit", "--dry-run", stdin=patch).out
    assert tree(repo.root) == before
    subprocess.run(["git", "apply"], cwd=repo.root, input=printed.encode(), check=True)
    assert (repo.read("a b.py"), repo.read("d/e.py")) == ("\ufeffx = 1\r\ny = 5", "new\n")


def test_several_pairs_and_a_patch_that_names_no_file(repo, cli):
    repo.write({"a.py": "alpha = 1\nbeta = 2\n", "b.py": "alpha = 3\n"})
    edits = json.dumps([{"old": "alpha = 1\n", "new": ""}, {"old": "2", "new": "4"}])
    assert cli("edit", "a.py", "--edits", edits).code == 0
    assert cli("edit", "a.py", stdin="@@\n-beta = 4\n+beta = 5\n").code == 0
    assert cli("edit", stdin=block("", "alpha = 3\n", "alpha = 6\n")).code == 0
    assert (repo.read("a.py"), repo.read("b.py")) == ("beta = 5\n", "alpha = 6\n")


@pytest.mark.posix
def test_a_moved_file_keeps_its_mode_and_bom(repo, cli):
    repo.write({"a.sh": "\ufeffone\n"})
    (repo.root / "a.sh").chmod(0o755)
    move = "*** Update File: a.sh\n*** Move to: bin/b.sh\n-one\n+two\n"
    assert cli("edit", stdin=f"*** Begin Patch\n{move}*** End Patch\n").code == 0
    assert tree(repo.root) == {
        repo.root / "bin": False,
        repo.root / "bin/b.sh": ("\ufefftwo\n".encode(), 0o100755),
    }


REFUSED = {
    "The closest place is line 1": block("b.py", "b = 2\n", "b = 3\n"),
    "not UTF-8": block("latin.py", "b = 1\n", "b = 2\n"),
    "is outside": block("../escaped.py", "", "x\n"),
    "door/escaped.py is outside": block("door/escaped.py", "", "x\n"),
    "inside .git": block(".git/hooks/pre-commit", "", "x\n"),
    ".GIT/config is inside": "--- /dev/null\n+++ b/.GIT/config\n@@ -0,0 +1 @@\n+x\n",
    "is a link": "*** Begin Patch\n*** Delete File: link.py\n*** End Patch\n",
    "Cannot write b.py/c.py": block("new/folder/c.py", "", "x\n") + block("b.py/c.py", "", "x\n"),
}


@pytest.mark.posix
@pytest.mark.parametrize("reason", REFUSED)
def test_a_refusal_changes_nothing(repo, cli, reason):
    repo.write({"a.py": "a = 1\n", "b.py": "b = 1\n", "latin.py": b"# caf\xe9\nb = 1\n"})
    (repo.root / "door").symlink_to(repo.root.parent)
    (repo.root / "link.py").symlink_to("b.py")
    before = tree(repo.root)
    outcome = cli("edit", stdin=block("a.py", "a = 1\n", "a = 2\n") + REFUSED[reason])
    assert (outcome.code, reason in outcome.err) == (1, True), outcome.err
    assert tree(repo.root) == before
    assert not (repo.root.parent / "escaped.py").exists()
    assert not (repo.root / ".git/hooks/pre-commit").exists()


@pytest.mark.parametrize(
    "arguments", [["a.py"], ["a.py", "--old", "x"], ["--old", "x", "--new", "y"]]
)
def test_wrong_usage(cli, arguments):
    assert cli("edit", *arguments).code == 2


@pytest.mark.posix
def test_only_a_regular_file_is_read(repo, cli):
    os.mkfifo(repo.root / "pipe.py")
    outcome = cli("edit", "pipe.py", "--old", "", "--new", "x = 1")
    assert (outcome.code, "not a regular file" in outcome.err) == (1, True)
    assert (repo.root / "pipe.py").is_fifo()


@pytest.mark.posix
@pytest.mark.skipif(getpass.getuser() == "root", reason="root may write anything")
def test_a_read_only_file_is_left_alone(repo, cli):
    repo.write({"a.py": "a = 1\n"})
    (repo.root / "a.py").chmod(0o444)
    assert "read-only" in cli("edit", "a.py", "--old", "1", "--new", "2").err
    assert repo.read("a.py") == "a = 1\n"


def capped(repo, limit, amount, patch):
    return subprocess.run(
        ["pi-lsp", "edit"],
        cwd=repo.root,
        input=patch,
        text=True,
        capture_output=True,
        preexec_fn=lambda: resource.setrlimit(limit, (amount, amount)),
    )


@pytest.mark.posix
def test_a_full_disk_changes_nothing(repo):
    repo.write({"a.py": "a = 1\n", "big.py": "b = 1\n" + "#\n" * 600_000})
    before = tree(repo.root)
    patch = block("a.py", "a = 1\n", "a = 2\n") + block("big.py", "b = 1\n", "b = 2\n")
    assert "Cannot write big.py" in capped(repo, resource.RLIMIT_FSIZE, 1_000_000, patch).stderr
    assert tree(repo.root) == before


@pytest.mark.posix
def test_a_patch_past_the_limit_is_refused_under_a_memory_cap(repo):
    process = capped(repo, resource.RLIMIT_DATA, 300_000_000, "+x\n" * 5_000_000)
    assert (process.returncode, "limit of 4,000,000" in process.stderr) == (1, True)


def test_a_file_that_changed_meanwhile_is_refused(repo):
    repo.write({"a.py": "a\n", "b.py": "b\n"})
    workspace = Workspace(repo.root, Buffers())
    edits = [FileEdit.rewrite(workspace.snapshot().read(path), "x\n") for path in ("a.py", "b.py")]
    repo.write({"b.py": "typed\n"})
    with pytest.raises(ChangedMeanwhile, match=r"b\.py"):
        apply_to_disk(workspace, edits)
    assert (repo.read("a.py"), repo.read("b.py")) == ("a\n", "typed\n")


def test_a_late_failure_puts_back_what_was_written(repo):
    repo.write({"a.py": "a\n"})
    workspace = Workspace(repo.root, Buffers())
    before = tree(repo.root)
    edits = [
        FileEdit.rewrite(workspace.snapshot().read("a.py"), "x\n"),
        FileEdit.create("new.py", "x\n"),
        FileEdit.create("n" * 300, "the name is too long to rename to\n"),
    ]
    with pytest.raises(Refusal, match="Nothing was changed"):
        apply_to_disk(workspace, edits)
    assert tree(repo.root) == before


def test_a_kill_leaves_every_file_whole(repo):
    assert kill_patches(repo.root, kills=4, seed=0).keys() <= {"old", "new", "new and old"}


def test_thirty_edits_at_once_all_land(repo, cli):
    repo.write({"a.txt": "".join(f"line {n} is old\n" for n in range(30))})
    running = [
        cli.start("edit", "a.txt", "--old", f"line {n} is old", "--new", f"line {n} is new")
        for n in range(30)
    ]
    assert [process.communicate()[1] for process in running] == [b""] * 30
    assert repo.read("a.txt") == "".join(f"line {n} is new\n" for n in range(30))


def test_a_syntax_error_is_written_and_reported(repo, cli):
    repo.write({"a.py": "a = 1\nb = 2\n"})
    outcome = cli("edit", "a.py", "--old", "b = 2", "--new", "b = (2")
    assert (outcome.code, "syntax error at a.py:2" in outcome.err) == (0, True)
    assert repo.read("a.py") == "a = 1\nb = (2\n"


def test_a_file_too_large_to_parse_is_edited_with_a_warning(repo, cli):
    padding = f"# {'x' * 100}\n" * 11_000
    repo.write({"a.py": f"b = 2\n{padding}"})
    outcome = cli("edit", "a.py", "--old", "b = 2", "--new", "b = (2")
    assert (outcome.code, "syntax of a.py was not checked" in outcome.err) == (0, True)
    assert repo.read("a.py") == f"b = (2\n{padding}"


def test_a_near_miss_needs_consent(repo, cli):
    repo.write({"a.js": "if (a < b) go();\n"})
    arguments = ("edit", "a.js", "--old", "a &lt; b", "--new", "a &lt;= b")
    outcome = cli(*arguments)
    assert (outcome.code, "+if (a <= b) go();" in outcome.err) == (1, True)
    assert repo.read("a.js") == "if (a < b) go();\n"
    assert cli(*arguments, "--infer").code == 0
    assert repo.read("a.js") == "if (a <= b) go();\n"
