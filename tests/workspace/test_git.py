"""The rarer ways in which a repository's config makes git run a program."""

from contextlib import suppress
from subprocess import CalledProcessError

import pytest

from pi_lsp.errors import Refusal
from pi_lsp.workspace import git


@pytest.fixture
def trap(repo, tmp_path):
    """A program, and the file that it leaves when it runs."""
    program, ran = tmp_path / "program", tmp_path / "ran"
    program.write_text(f"#!/bin/sh\ntouch {ran}\nexit 1\n")
    program.chmod(0o755)
    repo.write({"a.py": "a = 1\n"})
    repo.commit("Start")
    return program, ran


@pytest.mark.posix
def test_the_log_checks_no_signature(repo, trap):
    program, ran = trap
    signature = "gpgsig -----BEGIN PGP SIGNATURE-----\n x\n -----END PGP SIGNATURE-----"
    commit = repo.git("cat-file", "commit", "HEAD")
    repo.write({"signed": commit.replace("\n\n", f"\n{signature}\n\n")})
    repo.git("update-ref", "HEAD", repo.git("hash-object", "-w", "-t", "commit", "signed").strip())
    repo.git("config", "log.showSignature", "true")
    repo.git("config", "gpg.program", str(program))
    assert "Start" in git.log(repo.root, "", 1)
    assert not ran.exists()
    repo.git("log")
    assert ran.exists(), "the trap is armed for a plain git"


@pytest.mark.posix
def test_blame_fetches_no_missing_file(repo, trap, monkeypatch):
    program, ran = trap
    monkeypatch.delenv("GIT_NO_LAZY_FETCH", raising=False)
    blob = repo.git("rev-parse", "HEAD:a.py").strip()
    (repo.root / ".git/objects" / blob[:2] / blob[2:]).unlink()
    repo.git("config", "remote.origin.url", str(repo.root))
    repo.git("config", "remote.origin.promisor", "true")
    repo.git("config", "remote.origin.uploadpack", str(program))
    with pytest.raises(Refusal):
        git.blame(repo.root, "a.py")
    assert not ran.exists()
    with suppress(CalledProcessError):
        repo.git("blame", "HEAD", "a.py")
    assert ran.exists(), "the trap is armed for a plain git"


@pytest.mark.slow
@pytest.mark.parametrize("entry", [".", "", "{root}"])
@pytest.mark.posix
def test_a_git_in_the_repository_is_never_run(repo, trap, monkeypatch, entry):
    program, ran = trap
    program.rename(repo.root / "git")
    monkeypatch.setenv("PATH", entry.format(root=repo.root), prepend=":")
    assert "a.py" in git.list_files(repo.root)
    assert not ran.exists()
