"""`staged` and `since`, the `no-edits` check, and the pre-commit hook."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from pi_lsp.errors import Refusal
from pi_lsp.text import File
from tests.rules.conftest import RULE

OLD = "one\nbad old\nthree\nfour\n"


@pytest.fixture(autouse=True)
def history(rules):
    rules.write("paths: '*.txt'\nchecks:\n- {forbid: 'bad \\w+', message: Bad}")
    rules.repo.write({"a.txt": OLD, "b.txt": "bad elsewhere\n"})
    rules.repo.commit()


def places(audit):
    return [f"{finding.path}:{finding.line}" for finding in audit.findings]


def test_staged_judges_the_changed_lines_of_the_index(rules, repo):
    repo.write({"a.txt": "bad new\n" + OLD, "c.txt": "bad file\n"})
    repo.git("add", "-A")
    repo.write({"a.txt": OLD, "b.txt": "bad unstaged\n", RULE: "No checks."})
    (repo.root / "c.txt").unlink()
    rules.project.workspace.buffers.put(repo.root / "a.txt", File("a.txt", "clean\n", 2))
    assert places(rules.check(staged=True)) == ["a.txt:1", "c.txt:1"]
    assert places(rules.check("a.txt", staged=True)) == ["a.txt:1"]
    assert places(rules.check("a.txt", "b.txt", staged=True)) == ["a.txt:1", "a.txt:3", "b.txt:1"]


def test_since_counts_from_the_fork_and_takes_in_uncommitted_work(rules, repo):
    repo.git("switch", "-qc", "topic")
    repo.write({"a.txt": OLD + "bad committed\n"})
    repo.commit()
    repo.git("switch", "-q", "main")
    repo.write({"b.txt": "mended on main\n"})
    repo.commit()
    repo.git("switch", "-q", "topic")
    repo.write({"untracked.txt": "bad untracked\n"})
    audit = rules.check(since="main")
    assert (places(audit), audit.checked) == (["a.txt:5", "untracked.txt:1"], 2)
    assert places(rules.check(since="main", staged=True)) == ["a.txt:5"]


def test_a_move_and_new_line_endings_change_no_line(rules, repo):
    repo.git("mv", "a.txt", "moved.txt")
    repo.write({"moved.txt": OLD + "bad new\n", "b.txt": "\ufeffbad elsewhere\r\n"})
    assert places(rules.check(since="HEAD")) == ["moved.txt:5"]


def test_old_findings_past_the_cap_hide_no_new_one(rules, repo):
    repo.write({"a.txt": "bad old\n" * 150})
    repo.commit()
    repo.write({"a.txt": "bad old\n" * 150 + "bad new\n"})
    assert places(rules.check(since="HEAD")) == ["a.txt:151"]


def test_a_finding_about_the_whole_file_counts_when_it_is_new(rules, repo):
    rules.write("paths: '*.txt'\nchecks:\n- require: three")
    repo.write({"a.txt": OLD.replace("three\n", ""), "b.txt": "still lacks it\n"})
    assert places(rules.check(since="HEAD")) == ["a.txt:1"]


@pytest.mark.parametrize("value", ["true", "'^one$'"])
def test_no_edits_reports_the_first_change_since_the_commit(rules, repo, value):
    rules.write(f"paths: '*.txt'\nchecks:\n- no-edits: {value}")
    repo.write({"new.txt": "one\n"})
    assert places(rules.check()) == []
    repo.write({"a.txt": OLD.replace("three\n", ""), "b.txt": "edited\n"})
    expected = ["a.txt:3", "b.txt:1"] if value == "true" else ["a.txt:3"]
    assert places(rules.check()) == places(rules.check(since="HEAD")) == expected
    assert rules.marked("a.txt", OLD.replace("four", "five")) == ["five"]


def test_before_the_first_commit_everything_is_new(rules, repo):
    repo.git("update-ref", "-d", "HEAD")
    assert places(rules.check(staged=True)) == ["a.txt:2", "b.txt:1"]


def test_a_submodules_hook_is_judged_by_its_own_index(rules, repo):
    repo.add_submodule("deps", {"lib.txt": OLD})
    assert places(rules.check(since="HEAD")) == []
    repo.write({"deps/lib.txt": OLD + "bad new\n"})
    repo.git("-C", "deps", "add", "lib.txt")
    assert places(rules.check("deps/lib.txt", staged=True)) == ["deps/lib.txt:5"]


@pytest.mark.slow
def test_no_filter_of_the_repository_runs(rules, repo, tmp_path):
    repo.write({"a.txt": OLD + "bad new\n", ".gitattributes": "* filter=trap diff=trap\n"})
    repo.git("add", "-A")
    for key in ("filter.trap.clean", "filter.trap.smudge", "diff.trap.textconv"):
        repo.git("config", key, f"touch {tmp_path / 'ran'}; cat")
    os.utime(repo.root / "a.txt", (0, 0))
    assert places(rules.check(since="HEAD")) == places(rules.check(staged=True)) == ["a.txt:5"]
    assert not (tmp_path / "ran").exists()
    repo.git("status")
    assert (tmp_path / "ran").exists(), "the trap is armed for a plain git"


@pytest.mark.parametrize("revision", ["nowhere", "--output=x", "HEAD:a.txt", "HEAD\nHEAD", "a b"])
def test_an_unknown_revision_is_refused(rules, revision):
    with pytest.raises(Refusal, match="git knows no commit"):
        rules.check(since=revision)


@pytest.mark.parametrize("options", [{"staged": True}, {"since": "HEAD"}])
def test_a_folder_that_is_no_repository_is_refused(rules, repo, tmp_path, options):
    (repo.root / ".git").rename(tmp_path / "gone")
    with pytest.raises(Refusal, match="not in a git repository"):
        rules.check(**options)


@pytest.mark.slow
async def test_real_pre_commit_judges_what_is_committed(repo, editor, monkeypatch):
    [hook] = yaml.safe_load((Path(__file__).parents[3] / ".pre-commit-hooks.yaml").read_text())
    config = {"repos": [{"repo": "local", "hooks": [hook | {"language": "system"}]}]}
    repo.write({".pre-commit-config.yaml": yaml.safe_dump(config), "--help": "text\n"})
    repo.commit()
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)

    def pre_commit(*arguments):
        command = [sys.executable, "-m", "pre_commit", *arguments]
        return subprocess.run(command, cwd=repo.root, capture_output=True, text=True)

    assert pre_commit("install").returncode == 0
    repo.write({"a.txt": OLD + "bad new\n"})
    session = await editor(rulesNotice="off")
    session.open("a.txt")
    session.change("a.txt", "mended, but not saved\n")
    await session.diagnostics("a.txt", lambda diagnostics: not diagnostics)
    with pytest.raises(subprocess.CalledProcessError) as refused:
        repo.git("commit", "-am", "Into an index of its own")
    assert "a.txt:5" in refused.value.stderr
    assert "a.txt:2" not in refused.value.stderr

    repo.git("add", "a.txt")
    assert "a.txt:5" in pre_commit("run").stdout
    repo.write({"a.txt": OLD + "fine\n"})
    repo.git("commit", "-am", "An old finding stops no commit")

    everything = pre_commit("run", "--all-files")
    assert everything.returncode == 1
    assert "2 findings; 2 files checked" in everything.stdout
