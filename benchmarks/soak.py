"""Months of typing, asking and editing in minutes: does the server's memory level off?

python -m benchmarks.soak DIR --model MODEL [--stages 30]

Every question is new, and is ranked with the local embedder. The chat model is a local script.
"""

import argparse
import random
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing
from itertools import count
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import psutil

from benchmarks.measure import (
    MB,
    Row,
    family,
    percentile,
    print_table,
    questions,
    resident_bytes,
    source_files,
)
from tests.support.server import Server, keyless
from tests.support.services import Request, Response, Services, call, calls, says

SITTINGS = 40
"""In a stage. In each, the user works in one file."""
QUERIES = 25
"""In a sitting."""
KEYSTROKES = 10
"""Before each query."""
OPEN_FILES = 8
RULE = "---\npaths: '**/*.py'\nchecks: [{forbid: 'print\\('}]\n---\nUse the logger.\n"


class Standing(NamedTuple):
    megabytes: float
    descriptors: int
    threads: int
    p95_ms: float
    """Of the server's own processor time, from the first keystroke to the result of a query."""


class User(Server):
    """An editor that takes edits and shows answers as they are written, and whoever uses it."""

    def __init__(self, root: Path, env: dict[str, str]) -> None:
        self._chance, self._serials = random.Random(0), count()
        self._paths, self._questions = source_files(root), questions(root)
        self._originals: dict[str, str] = {}
        self._after_edit = ("", "")
        super().__init__(root, env)

    def sit(self) -> Iterator[float]:
        """Type and ask in one file, get an answer and an edit, and save. Yields queries' times."""
        path = self._open_a_file()
        process = psutil.Process(self.process.pid)
        for _ in range(QUERIES):
            started = sum(process.cpu_times()[:2])
            for _ in range(KEYSTROKES):
                name = f"typed_{next(self._serials)}"
                self.change(path, text := f"{self._originals[path]}\ndef {name}(): ...\n")
            self._ask(answer=False)
            yield sum(process.cpu_times()[:2]) - started
        assert self._ask(answer=True, files=[path])["answer"]

        old, new = f"def {name}(): ...", f"def {name}():\n    print({name})"
        self._after_edit = path, text.replace(old, new)
        assert self.command("pi.edit", {"path": path, "old": old, "new": new})["applied"]
        (self.root / path).write_text(self._after_edit[1], encoding="utf-8")
        self.notify("textDocument/didSave", {"textDocument": self.document(path)})

    def _open_a_file(self) -> str:
        if len(self._originals) == OPEN_FILES:
            oldest = next(iter(self._originals))
            self.close(oldest)
            # Behind the editor's back, as git would. It also keeps the repository at its size.
            (self.root / oldest).write_text(self._originals.pop(oldest), encoding="utf-8")
        path = self._chance.choice([path for path in self._paths if path not in self._originals])
        self._originals[path] = (self.root / path).read_text(encoding="utf-8")
        self.open(path, self._originals[path])
        return path

    def _ask(self, **options: object) -> Any:
        result = self.command("pi.explore", {"query": next(self._questions), "limit": 5, **options})
        assert "words alone" not in " ".join(result["warnings"]), result["warnings"]
        return result

    def request(self, method: str, params: Any) -> Any:
        if method == "initialize":
            params["initializationOptions"]["drafts"] = True
            params["capabilities"]["workspace"] = {"applyEdit": True}
        return super().request(method, params)

    def _receive(self, message: dict[str, Any]) -> None:
        if message.get("method") == "workspace/applyEdit":
            self.change(*self._after_edit)
            self._send({"id": message["id"], "result": {"applied": True}})
        else:
            super()._receive(message)


def model(request: Request) -> Response:
    """Searches once, then streams an answer of 120 words."""
    if request.tool_results:
        return says("It is set in `main`, at setup.py:1, and read from there. " * 12)
    return calls(call("search", query="default value"), call("grep", pattern="^import os"))


def stage(user: User) -> Standing:
    times, sizes = [], []
    for _ in range(SITTINGS):
        times += user.sit()
        user.progress.clear()
        sizes.append(resident_bytes(family(user.process.pid)))
    time.sleep(2)  # for the last save to be dealt with
    processes = family(user.process.pid)
    return Standing(
        median(sizes) / MB,
        sum(process.num_fds() for process in processes),
        sum(process.num_threads() for process in processes),
        percentile(times, 0.95) * 1000,
    )


def soak(user: User, services: Services, stages: int) -> Iterator[Row]:
    with user:
        user.wait_for_index()
        standings = []
        for _ in range(1 + stages):  # the first warms up
            standings.append(stage(user))
            services.requests.clear()
            print(standings[-1], file=sys.stderr)
        processes = family(user.process.pid)
    third = max(stages // 3, 1)
    thirds = (standings[1 : 1 + third], standings[-2 * third : -third], standings[-third:])
    names = ("Memory, MB", "Descriptors", "Threads", "Processor time for a query, p95, ms")
    for column, (name, leeway) in enumerate(zip(names, (0.02, 0.1, 0.1, 0.1), strict=True)):
        first, middle, last = (median(it[column] for it in part) for part in thirds)
        measured = f"{standings[0][column]:.0f}; {first:.0f}, {middle:.0f}, {last:.0f}"
        target = f"at most {leeway:.0%} more in the last third than in the second"
        yield Row(name, target, measured, last <= (1 + leeway) * middle)
    _, alive = psutil.wait_procs(processes, timeout=5)
    yield Row("Processes that outlive the server", "0", str(len(alive)), not alive)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a repository of Python, which is copied")
    parser.add_argument("--model", type=Path, required=True, help="a folder with an ONNX embedder")
    parser.add_argument("--stages", type=int, default=30, help="each of 1,000 queries")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, closing(Services()) as services:
        root = shutil.copytree(args.folder, Path(scratch, "copy"), symlinks=True)
        (root / ".claude/rules").mkdir(parents=True, exist_ok=True)
        (root / ".claude/rules/logging.md").write_text(RULE, encoding="utf-8")
        services.chat(model)
        env = keyless(Path(scratch)) | services.env(
            PI_LSP_CODE_EMBED_MODEL=str(args.model.resolve()),
            XDG_CACHE_HOME=f"{scratch}/cache",
            XDG_STATE_HOME=f"{scratch}/state",
        )
        sys.exit(not print_table(soak(User(root, env), services, args.stages)))


if __name__ == "__main__":
    main()
