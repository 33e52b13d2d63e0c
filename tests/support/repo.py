import re
import subprocess
from dataclasses import dataclass
from pathlib import Path
from textwrap import dedent


def parse_files(archive):
    """`-- path --` lines, each followed by that file's text."""
    _, *parts = re.split(r"(?m)^-- (.+) --\n", dedent(archive))
    return dict(zip(parts[::2], parts[1::2], strict=True))


@dataclass
class Repo:
    root: Path

    @classmethod
    def create(cls, root):
        root.mkdir(parents=True)
        repo = cls(root.resolve())
        repo.git("init", "-q", "-b", "main")
        return repo

    def write(self, files):
        """`files` is an archive, or a dict from path to text or bytes, which are written as is."""
        for path, content in (parse_files(files) if isinstance(files, str) else files).items():
            (self.root / path).parent.mkdir(parents=True, exist_ok=True)
            (self.root / path).write_bytes(
                content.encode() if isinstance(content, str) else content
            )

    def read(self, path):
        return (self.root / path).read_bytes().decode()

    def git(self, *arguments):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        command = ["git", *identity, "-c", "protocol.file.allow=always", *arguments]
        return subprocess.run(
            command, cwd=self.root, check=True, capture_output=True, encoding="utf-8"
        ).stdout

    def commit(self, message="Change"):
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)

    def add_submodule(self, path, files):
        """Leaves what `git submodule add` does, which is a script that needs a POSIX shell."""
        inner, git_folder = Repo(self.root / path), self.root / ".git/modules" / path
        inner.write(files)
        git_folder.parent.mkdir(parents=True, exist_ok=True)
        inner.git("init", "-q", f"--separate-git-dir={git_folder}")
        inner.commit()
        self.git("config", "-f", ".gitmodules", f"submodule.{path}.path", path)
        self.git("add", ".gitmodules", path)
