import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Outcome:
    code: int
    out: str
    err: str


@dataclass
class Cli:
    """From an async test that also has an editor, call it through `asyncio.to_thread`."""

    folder: Path

    def __call__(self, *arguments, stdin="", env=None, cwd=None):
        process = self.start(*arguments, env=env, cwd=cwd)
        out, err = process.communicate(stdin.encode() if isinstance(stdin, str) else stdin)
        assert b"Traceback" not in err, err.decode()
        return Outcome(process.returncode, out.decode(), err.decode())

    def json(self, *arguments, code=0, **options):
        outcome = self(*arguments, "--json", **options)
        assert outcome.code == code, outcome
        return json.loads(outcome.out)

    def start(self, *arguments, env=None, cwd=None):
        return subprocess.Popen(
            ["pi-lsp", *map(str, arguments)],
            cwd=cwd or self.folder,
            env=os.environ | (env or {}),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )
