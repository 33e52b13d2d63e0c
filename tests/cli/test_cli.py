import re
import subprocess

import pytest

from pi_lsp.cli.toplevel import SHELL_COMMANDS
from pi_lsp.features import all_commands


def test_words_need_no_quotes_and_locations_are_clickable(cli):
    outcome = cli("explore", "where", "is", "evict_oldest")
    assert outcome.code == 0
    assert "store/cache.py:4" in outcome.out
    assert "store/cache.py:4" in cli("report").out


def test_paths_start_at_the_current_folder(cli, repo):
    inside = repo.root / "net"
    assert "../store/cache.py:4" in cli("explore", "evict_oldest", cwd=inside).out
    hits = cli.json("explore", "pages", "--directory", ".", cwd=inside)["files"]
    assert [hit["path"] for hit in hits] == ["net/client.py"]


def test_wildcards_are_expanded_in_paths_and_nothing_in_text(cli, repo):
    """Windows' shells leave both to the program."""
    text = "~ $PATH %PATH% *.md"
    cli.json("edit", "README.md", "--old", "Fetches", "--new", text)
    assert text in repo.read("README.md")
    repo.write({".claude/rules/all.md": "---\nchecks: [{max-lines: 1}]\n---\nBe brief.\n"})
    found = cli.json("rules", "check", "*/cache.p?", code=1)["findings"]
    assert [finding["path"] for finding in found] == ["store/cache.py"]


@pytest.mark.slow
def test_root_may_stand_before_or_after_the_command(cli, repo, home):
    after = cli.json("explore", "evict_oldest", "--root", repo.root, cwd=home)
    before = cli.json("--root", repo.root, "explore", "evict_oldest", cwd=home)
    assert after == before
    assert after["files"][0]["path"] == "store/cache.py"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "code", "named"),
    [
        (["explore"], 2, "`query`"),
        (["explore", "retry", "--limit", "many"], 2, "--limit"),
        (["explore", "retry", "--thoroughness", "deep"], 2, "quick, medium, thorough"),
        (["explore", "retry", "--root", "missing"], 2, "--root"),
        (["exploer", "retry"], 2, "exploer"),
        (["todo", "toggle", "first"], 2, "`id`"),
        (["explore", "retry", "--directory", ".."], 1, "outside"),
        (["wiki", "search", "x" * 4001], 1, "4,000"),
        (["todo", "add", "caf\udce9"], 2, "`text` is not UTF-8"),
    ],
)
def test_errors_name_their_cause_on_stderr(cli, arguments, code, named):
    outcome = cli(*arguments, "--json")
    assert (outcome.code, outcome.out) == (code, "")
    assert named in outcome.err


@pytest.mark.slow
@pytest.mark.parametrize(
    ("script", "code", "said"),
    [
        ("mkdir gone; cd gone; rmdir ../gone; pi-lsp status", 1, "no longer exists"),
        ('mkdir gone; cd gone; rmdir ../gone; pi-lsp explore evict --root "$1"', 0, "cache.py:4"),
        ("pi-lsp status >/dev/full", 1, "No space left"),
        ("pi-lsp edit README.md <&-", 2, "Give one of"),
        ("PYTHONIOENCODING=utf-8 pi-lsp rules list $'caf\\xe9.py'", 0, "0 rules for caf"),
        ("pi-lsp explore evict | true", 0, ""),
    ],
)
def test_an_awkward_shell_gets_no_traceback(repo, script, code, said):
    done = subprocess.run(
        ["bash", "-c", script, "-", repo.root], cwd=repo.root, capture_output=True, text=True
    )
    assert done.returncode == code, done.stderr
    assert said in done.stdout + done.stderr
    assert "Traceback" not in done.stderr
    assert "Exception" not in done.stderr


@pytest.mark.slow
def test_a_refusal_carries_no_escape_from_a_file(cli, repo):
    repo.write({"a.py": "title = 'one \x1b]0;renamed\x07'\n"})
    refused = cli("edit", "a.py", "--old", "title = 'two ]0;renamed'", "--new", "x")
    assert "title = 'one \ufffd]0;renamed\ufffd'" in refused.err


@pytest.mark.slow
def test_choices_may_be_parted_by_commas(cli, home):
    (home / "Documents/wiki").mkdir(parents=True)
    (home / "Documents/wiki/a.md").write_text("# A\n\n[[missing]]\n")
    found = cli.json("wiki", "lint", "broken-links,orphans", code=1)["findings"]
    assert {finding["check"] for finding in found} == {"broken-links", "orphans"}


def test_a_diff_may_be_a_flags_value(cli, repo):
    diff = "--- a/README.md\n+++ b/README.md\n@@\n-Fetches pages.\n+Gets pages.\n"
    assert not cli.json("edit", "--patch", "--dry-run", stdin=diff)["applied"]
    assert cli.json("edit", "--patch", diff)["applied"]
    assert "Gets pages." in repo.read("README.md")


@pytest.mark.slow
def test_another_root_is_no_way_round_plan_mode_or_into_git(cli, repo):
    config = repo.read(".git/config")
    inside_git = cli("edit", "--root", ".git", repo.root / ".git/config", "--old=bare", "--new=x")
    assert (inside_git.code, repo.read(".git/config")) == (1, config)
    assert "inside .git" in inside_git.err
    cli.json("plan", "start")
    for root in (repo.root / "store", repo.root.parent):
        edit = (repo.root / "store/cache.py", "--old=pop(0)", "--new=pop()")
        assert "Plan mode is on" in cli("edit", "--root", root, *edit).err
    assert "pop(0)" in repo.read("store/cache.py")


@pytest.mark.slow
def test_every_command_has_help_with_an_example(cli):
    calls = [command.words for command in all_commands()]
    calls += [[name, "helix"] if name == "setup" else [name] for name in SHELL_COMMANDS]
    for words in calls:
        examples = cli(*words, "--help").out.partition("Examples:")[2]
        assert re.search(rf"pi-lsp {' '.join(words)}\b", examples), words


def test_index_builds_it_all(cli, repo):
    built = cli.json("index")["index"]
    assert (built["root"], built["files"], built["complete"]) == (str(repo.root), 4, True)
    assert cli.json("status")["index"] == built


@pytest.mark.slow
def test_a_question_loads_no_library_that_it_has_no_use_for(cli):
    cli("index")
    asked = cli("explore", "what is evicted first", "--json", env={"PYTHONPROFILEIMPORTTIME": "1"})
    loaded = {line.rpartition("|")[2].strip() for line in asked.err.splitlines()}
    assert "numpy.linalg" in loaded
    assert not loaded & {"cattrs", "httpx", "lsprotocol", "markdown_it", "numpy.ma", "tree_sitter"}


@pytest.mark.slow
def test_a_checkout_runs_none_of_its_modules_or_git_programs(cli, repo, tmp_path):
    ran = tmp_path / "ran"
    modules = ("cattrs", "numpy", "click", "tree_sitter", "pickle", "sitecustomize", "pi_lsp")
    repo.write({f"{name}.py": f"open({str(ran)!r}, 'w')\n" for name in modules})
    repo.write({".gitattributes": "* filter=x diff=x\n"})
    for setting in ("core.fsmonitor", "filter.x.clean", "filter.x.smudge", "diff.x.textconv"):
        repo.git("config", setting, f"touch {ran};")
    assert cli.json("explore", "evict_oldest")["files"][0]["symbols"] == ["evict_oldest"]
    assert cli("rules", "check").code == 0
    assert cli("edit", "README.md", "--old", "Fetches", "--new", "Gets").code == 0
    cli("doctor")
    assert not ran.exists()
    repo.git("ls-files", "-co")
    assert ran.exists(), "the trap is armed for a plain git"
