"""A blocking LSP client that adds next to nothing to the times it measures."""

import json
import os
import subprocess
import sys
import threading
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from itertools import count
from pathlib import Path
from typing import Any, Self

PI_LSP = str(Path(sys.executable).with_name("pi-lsp"))


def keyless(scratch: Path) -> dict[str, str]:
    """No config file and no model, whatever the user has set."""
    names = ("CHEAP_MODEL", "PI_LSP_EMBED_MODEL", "PI_LSP_CODE_EMBED_MODEL", "PI_LSP_RERANK_MODEL")
    return {"XDG_CONFIG_HOME": str(scratch / "no-config"), **dict.fromkeys(names, "")}


class Server:
    """Starts a server on `root` and initializes it. Any number of threads may send requests."""

    def __init__(
        self,
        root: Path,
        env: Mapping[str, str] | None = None,
        program: Sequence[str] = (PI_LSP, "serve"),
    ) -> None:
        self.root = root.resolve()
        self.process = subprocess.Popen(
            program,
            cwd=root,
            env={**os.environ, **(env or {})},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self.progress: list[dict[str, Any]] = []
        self._numbers = count(1)
        self._replies: dict[int, Future[Any]] = {}
        self._sending = threading.Lock()
        threading.Thread(target=self._read, daemon=True).start()
        options = {
            "initializationOptions": {"delivery": "result"},
            "capabilities": {"window": {"workDoneProgress": True}},
        }
        params = {"processId": None, "rootUri": self.root.as_uri(), **options}
        self.initialized = self.request("initialize", params)
        self.notify("initialized", {})

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self.process:
            if self.process.poll() is None:
                self.request("shutdown", None)
                self.notify("exit", None)

    def command(self, name: str, arguments: Mapping[str, Any] | None = None) -> Any:
        params = {"command": name, "arguments": [arguments or {}]}
        return self.request("workspace/executeCommand", params)

    def wait_for_index(self) -> None:
        while not self.command("pi.status")["index"]["complete"]:
            time.sleep(0.05)

    def open(self, path: str, text: str) -> None:
        document = {**self.document(path), "languageId": "", "version": 0, "text": text}
        self.notify("textDocument/didOpen", {"textDocument": document})

    def change(self, path: str, text: str) -> None:
        document = {**self.document(path), "version": next(self._numbers)}
        params = {"textDocument": document, "contentChanges": [{"text": text}]}
        self.notify("textDocument/didChange", params)

    def close(self, path: str) -> None:
        self.notify("textDocument/didClose", {"textDocument": self.document(path)})

    def document(self, path: str) -> dict[str, str]:
        return {"uri": (self.root / path).as_uri()}

    def request(self, method: str, params: object) -> Any:
        number = next(self._numbers)
        reply = self._replies[number] = Future()
        self._send({"id": number, "method": method, "params": params})
        return reply.result(timeout=600)

    def notify(self, method: str, params: object) -> None:
        self._send({"method": method, "params": params})

    def _send(self, message: dict[str, object]) -> None:
        assert self.process.stdin
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        with self._sending:
            self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
            self.process.stdin.flush()

    def _read(self) -> None:
        stream = self.process.stdout
        assert stream
        try:
            while header := stream.readline():
                while stream.readline().strip():
                    pass
                self._receive(json.loads(stream.read(int(header.partition(b":")[2]))))
        except ValueError:
            pass  # the pipe was closed in the middle of a message
        for reply in list(self._replies.values()):
            reply.set_exception(EOFError("The server has gone."))

    def _receive(self, message: dict[str, Any]) -> None:
        if "method" in message:
            if "id" in message:
                self._send({"id": message["id"], "result": None})
            elif message["method"] == "$/progress":
                self.progress.append(message["params"]["value"])
        elif "error" in message:
            self._replies.pop(message["id"]).set_exception(RuntimeError(message["error"]))
        else:
            self._replies.pop(message["id"]).set_result(message.get("result"))
