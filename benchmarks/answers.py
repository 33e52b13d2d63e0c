"""What an answer costs the editor: its first words, typing beside it, memory and the journal.

The workspace is a copy of the standard library. The model is a local script. Beside the typing it
either streams an answer full of citations, or thinks for a second and then greps every file and
reads one, turn after turn.
"""

import json
import os
import re
import shutil
import sysconfig
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing
from itertools import count, cycle, repeat
from pathlib import Path
from typing import Any

import psutil

from benchmarks.measure import MB, Row, at_most, percentile, print_table, ratio, timed
from pi_lsp.agent import Journal
from tests.support.server import Server
from tests.support.services import DONE, Response, Services, Stream, call, calls, chunk, says

KEYSTROKES = 60
RULE = "---\npaths: '**/*.py'\nchecks: [{forbid: 'print\\('}]\n---\nUse the logger.\n"
TYPED_IN = "argparse.py"
ANSWERS = 20
JOURNAL_RUNS = 500
TOKENS_A_SECOND = 100
QUESTION = {"query": "where are arguments parsed", "thoroughness": "thorough"}
SENTENCE = "They are parsed in argparse.py:1900, by `parse_args`; see [the guide](getopt.py).\n\n"
SHARES = (("median", 0.5), ("p95", 0.95))

Model = Callable[[threading.Event], Response | Stream]
"""Gives the next reply, and concludes once the event is set."""

_numbers = count(1)


class Typist(Server):
    """An editor that shows drafts, with one file open."""

    def __init__(self, root: Path, env: dict[str, str]) -> None:
        self.drafted = threading.Event()
        self.drafted_at = 0.0
        self._published = threading.Event()
        self._text = (root / TYPED_IN).read_text(encoding="utf-8")
        self._typed = count(1)
        super().__init__(root, env)
        self.open(TYPED_IN, self._text)

    def keystroke(self) -> None:
        self._published.clear()
        self.change(TYPED_IN, "\n" * next(self._typed) + "print(1)\n" + self._text)
        assert self._published.wait(60)

    def ask(self) -> Any:
        return self.command("pi.explore", QUESTION)

    def request(self, method: str, params: Any) -> Any:
        if method == "initialize":
            params["initializationOptions"]["drafts"] = True
        return super().request(method, params)

    def _receive(self, message: dict[str, Any]) -> None:
        if message.get("method") == "textDocument/publishDiagnostics":
            self._published.set()
        if message.get("method") == "pi/draft" and message["params"].get("text"):
            self.drafted_at = self.drafted_at if self.drafted.is_set() else time.perf_counter()
            self.drafted.set()
        super()._receive(message)


def first_words(typist: Typist, services: Services) -> Iterator[Row]:
    """From the model's first chunk leaving the socket to the editor's having its text."""
    delays = []

    def events() -> Iterator[object]:
        typist.drafted.clear()
        yield chunk(role="assistant")
        time.sleep(0.05)
        sent = time.perf_counter()
        yield chunk(SENTENCE)
        assert typist.drafted.wait(60)
        delays.append(typist.drafted_at - sent)
        yield DONE

    services.chat(lambda request: Stream(events()))
    for _ in range(ANSWERS):
        typist.ask()
    for name, share in SHARES:
        figure = f"From the first words' arrival to the editor: {name}"
        yield at_most(figure, 1000 * percentile(delays, share), 50, " ms")


def beside(typist: Typist, services: Services, what: str, model: Model) -> Iterator[Row]:
    finished = threading.Event()
    services.chat(lambda request: model(finished))
    asked = len(services.chats)
    alone = [timed(typist.keystroke) for _ in range(KEYSTROKES)]
    with ThreadPoolExecutor(4) as pool:
        explores = [pool.submit(typist.ask) for _ in range(4)]
        while len(services.chats) < asked + 4:
            for ended in wait(explores, timeout=0.1).done:
                raise RuntimeError(f"An explore ended early: {ended.result()}")
        busy = [timed(typist.keystroke) for _ in range(KEYSTROKES)]
        finished.set()
    assert all(explore.result()["answer"].endswith("Done.") for explore in explores)
    for name, share in SHARES:
        figure = f"Keystroke to diagnostics beside four {what}, against alone: {name}"
        yield ratio(figure, percentile(busy, share), percentile(alone, share), 1.5)


def writing(finished: threading.Event) -> Stream:
    def events() -> Iterator[object]:
        yield chunk(SENTENCE * 30)  # as if it were half way through a long answer
        for piece in cycle(re.findall(r"(?s).{1,4}", SENTENCE)):
            if finished.wait(1 / TOKENS_A_SECOND):
                break
            yield chunk(piece)
        yield from (chunk(" Done."), DONE)

    return Stream(events())


def searching(finished: threading.Event) -> Response:
    if finished.wait(1):
        return says("Done.")
    number = next(_numbers)
    grep = call("grep", pattern=rf"\bnowhere_{number}\b")
    return calls(grep, call("read", path="typing.py", offset=number))


def long_journal(typist: Typist, services: Services) -> Iterator[Row]:
    """Each run holds 100 kB. The first answer after they are put there reads them all, once."""
    services.chat(says("Done."))
    short = [timed(typist.ask) for _ in range(ANSWERS)]
    messages = [{"role": "tool", "content": "x = 1\n" * 300}] * 50
    record = {
        "version": 1,
        "op": "run",
        "kind": "explore",
        "summary": "a run",
        "messages": messages,
    }
    lines = (json.dumps(record | {"id": n + 1}) + "\n" for n in range(JOURNAL_RUNS))
    Journal(typist.root).location.write_text("".join(lines), encoding="utf-8")
    typist.ask()
    long = [timed(typist.ask) for _ in range(ANSWERS)]
    figure = f"An answer with {JOURNAL_RUNS} runs in the journal, against few: median"
    yield ratio(figure, percentile(long, 0.5), percentile(short, 0.5), 1.1)


def flood(typist: Typist, services: Services) -> Iterator[Row]:
    process = psutil.Process(typist.process.pid)
    services.chat(Stream(repeat(chunk("word " * 8000), 10_000)))
    before = peak = process.memory_info().rss
    with ThreadPoolExecutor(1) as pool:
        answer = pool.submit(typist.ask)
        while not wait([answer], timeout=0.01).done:
            peak = max(peak, process.memory_info().rss)
    assert "cut off" in " ".join(answer.result()["warnings"])
    yield at_most("Memory that a reply of 400 MB adds", (peak - before) / MB, 100, " MB")


def measure(typist: Typist, services: Services) -> Iterator[Row]:
    typist.wait_for_index()
    typist.keystroke()
    yield from first_words(typist, services)
    yield from beside(typist, services, "streams", writing)
    yield from beside(typist, services, "searching models", searching)
    yield from long_journal(typist, services)
    yield from flood(typist, services)


def main() -> None:
    left_out = shutil.ignore_patterns("site-packages", "test", "config-*", "__pycache__", "*.so")
    with tempfile.TemporaryDirectory() as scratch, closing(Services()) as services:
        root = Path(scratch, "stdlib")
        shutil.copytree(sysconfig.get_path("stdlib"), root, ignore=left_out)
        (root / ".claude/rules").mkdir(parents=True)
        (root / ".claude/rules/logging.md").write_text(RULE, encoding="utf-8")
        os.environ.update({f"XDG_{name}_HOME": scratch for name in ("CACHE", "STATE", "CONFIG")})
        with Typist(root, services.env(PI_LSP_RERANK_MODEL="off")) as typist:
            raise SystemExit(not print_table(measure(typist, services)))


if __name__ == "__main__":
    main()
