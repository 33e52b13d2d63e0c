"""What four running explores add to the time from a keystroke to its diagnostics.

The workspace is a copy of the standard library. The model is a local script that thinks for a
second and then greps every file and reads one, turn after turn.
"""

import shutil
import sysconfig
import tempfile
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing
from itertools import count
from pathlib import Path
from typing import Any

from benchmarks.measure import Row, percentile, print_table, ratio, timed
from tests.support.server import Server
from tests.support.services import Request, Response, Services, call, calls, says

KEYSTROKES = 60
RULE = "---\npaths: '**/*.py'\nchecks: [{forbid: 'print\\('}]\n---\nUse the logger.\n"
TYPED_IN = "argparse.py"


class Typist(Server):
    def __init__(self, root: Path, env: dict[str, str]) -> None:
        self._published = threading.Event()
        self._text = (root / TYPED_IN).read_text()
        self._typed = count(1)
        super().__init__(root, env)
        self.open(TYPED_IN, self._text)

    def keystroke(self) -> None:
        self._published.clear()
        self.change(TYPED_IN, "\n" * next(self._typed) + "print(1)\n" + self._text)
        assert self._published.wait(60)

    def _receive(self, message: dict[str, Any]) -> None:
        if message.get("method") == "textDocument/publishDiagnostics":
            self._published.set()
        super()._receive(message)


def measure(typist: Typist, services: Services) -> Iterator[Row]:
    finished, numbers = threading.Event(), count(1)

    def model(request: Request) -> Response:
        if finished.is_set():
            return says("Done.")
        time.sleep(1)
        number = next(numbers)
        grep = call("grep", pattern=rf"\bnowhere_{number}\b")
        return calls(grep, call("read", path="typing.py", offset=number))

    services.chat(model)
    typist.wait_for_index()
    typist.keystroke()
    alone = [timed(typist.keystroke) for _ in range(KEYSTROKES)]
    with ThreadPoolExecutor(4) as pool:
        question = {"query": "where are arguments parsed", "thoroughness": "thorough"}
        explores = [pool.submit(typist.command, "pi.explore", question) for _ in range(4)]
        while len(services.chats) < 4:
            for ended in wait(explores, timeout=0.1).done:
                raise RuntimeError(f"An explore ended early: {ended.result()}")
        beside = [timed(typist.keystroke) for _ in range(KEYSTROKES)]
        finished.set()
    assert all(explore.result()["answer"] == "Done." for explore in explores)
    for name, share in (("median", 0.5), ("p95", 0.95)):
        figure = f"Keystroke to diagnostics beside four explores, against alone: {name}"
        yield ratio(figure, percentile(beside, share), percentile(alone, share), 1.5)


def main() -> None:
    left_out = shutil.ignore_patterns("site-packages", "test", "config-*", "__pycache__", "*.so")
    with tempfile.TemporaryDirectory() as scratch, closing(Services()) as services:
        root = Path(scratch, "stdlib")
        shutil.copytree(sysconfig.get_path("stdlib"), root, ignore=left_out)
        (root / ".claude/rules").mkdir(parents=True)
        (root / ".claude/rules/logging.md").write_text(RULE)
        folders = {f"XDG_{name}_HOME": scratch for name in ("CACHE", "STATE", "CONFIG")}
        with Typist(root, services.env(PI_LSP_RERANK_MODEL="off", **folders)) as typist:
            raise SystemExit(not print_table(measure(typist, services)))


if __name__ == "__main__":
    main()
