"""Every override of pygls, so that no request goes unanswered and a cancel really stops one.

pygls keeps its framing, its types and its request bookkeeping. Its built-in handlers are dropped:
they keep documents with the wrong line ends, coerce command arguments, and shield a running
command from cancellation.
"""

import inspect
import logging
import re
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, BinaryIO

import cattrs
from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException
from pygls.io_ import StdinAsyncReader, StdoutWriter, run_async
from pygls.lsp.server import LanguageServer
from pygls.protocol import LanguageServerProtocol

from pi_lsp import __version__
from pi_lsp.commands import explain
from pi_lsp.errors import BadArguments, Refusal

logger = logging.getLogger(__name__)
logging.getLogger("pygls").setLevel(logging.CRITICAL)  # it logs each refusal as a crash

_LENGTH = re.compile(rb"content-length: *(\d+)\s*$", re.IGNORECASE)


class _Reader(StdinAsyncReader):
    """pygls knows one spelling of the header, and misses it behind the rest of a cut message."""

    async def readline(self) -> bytes:
        line: bytes = await super().readline()
        length = _LENGTH.search(line)
        return b"Content-Length: %s\r\n" % length[1] if length else line


class _Protocol(LanguageServerProtocol):
    initialized = False
    shut_down = False

    def _register_builtin_features(self) -> None:
        pass

    def structure_message(self, data: dict[str, Any]) -> Any:
        """pygls calls this on every nested object, and cannot answer a failure from there."""
        return data

    def handle_message(self, message: Any) -> None:
        if not isinstance(message, dict) or message.get("jsonrpc") != self.VERSION:
            request_id = message.get("id") if isinstance(message, dict) else None
            self.reject(request_id, lsp.ErrorCodes.InvalidRequest, "Send one JSON-RPC 2.0 object.")
        elif "method" not in message:
            self._receive_reply(message)
        elif problem := self._dispatch(message):
            if "id" in message:
                self.reject(message["id"], *problem)
            else:
                logger.info("Ignored a message: %s", problem[1])

    def _receive_reply(self, message: dict[str, Any]) -> None:
        """pygls drops a reply that it cannot read, and whoever asked would go on waiting."""
        if message.get("error") is None:
            message.pop("error", None)
            message.setdefault("result", None)
        try:
            reply = super().structure_message(message)
        except JsonRpcException:
            error = lsp.ResponseError(code=lsp.ErrorCodes.ParseError, message="a malformed reply")
            reply = lsp.ResponseErrorMessage(id=message.get("id"), error=error)
        super().handle_message(reply)

    def _dispatch(self, message: dict[str, Any]) -> tuple[int, str] | None:
        method = message["method"]
        if method != lsp.EXIT:
            if self.shut_down:
                return lsp.ErrorCodes.InvalidRequest, "The server has shut down."
            if not self.initialized and method != lsp.INITIALIZE:
                return lsp.ErrorCodes.ServerNotInitialized, "Send initialize first."
            if str(method) not in self.fm.features and method != lsp.CANCEL_REQUEST:
                return lsp.ErrorCodes.MethodNotFound, f"pi-lsp does not handle {method}."
        if method in (lsp.SHUTDOWN, lsp.EXIT):
            message.pop("params", None)
        try:
            structured = super().structure_message(message)
        except JsonRpcException as error:
            cause = "; ".join(cattrs.transform_error(error.__cause__))  # type: ignore[arg-type]
            return lsp.ErrorCodes.InvalidParams, f"Bad parameters for {method}: {cause}"
        super().handle_message(structured)
        self.initialized |= method == lsp.INITIALIZE
        self.shut_down |= method == lsp.SHUTDOWN
        return None

    def reject(self, request_id: object, code: int, text: str) -> None:
        error = {"code": int(code), "message": text}
        self._send_data({"jsonrpc": self.VERSION, "id": request_id, "error": error})


class Connection(LanguageServer):
    """The editor at the other end of two streams."""

    protocol: _Protocol

    def __init__(self) -> None:
        super().__init__("pi-lsp", __version__, protocol_cls=_Protocol)

    def on(self, method: str, handler: Callable[[Any], Any]) -> None:
        """Handle `method`. An async handler is cancelled by `$/cancelRequest`."""

        async def guarded(params: object) -> object:
            try:
                return await handler(params)
            except Exception as error:
                raise _as_response(error) from error

        is_async = inspect.iscoroutinefunction(handler)
        self.protocol.fm.features[method] = guarded if is_async else handler

    def say(self, message: str, kind: lsp.MessageType = lsp.MessageType.Info) -> None:
        """Show the first line only: Helix clips a longer message, and Neovim stops for it."""
        line = message.strip().partition("\n")[0]
        self.window_show_message(lsp.ShowMessageParams(type=kind, message=f"pi-lsp: {line}"))

    async def listen(self, stdin: BinaryIO, stdout: BinaryIO) -> None:
        """Serve until the input ends."""
        self.protocol.set_writer(StdoutWriter(stdout))
        reader = _Reader(stdin, ThreadPoolExecutor(1, "stdin"))
        await run_async(threading.Event(), reader, self.protocol, error_handler=self._unreadable)

    def _unreadable(self, error: Exception, _: object) -> None:
        self.protocol.reject(None, lsp.ErrorCodes.ParseError, f"Cannot read the message: {error}")

    def report_server_error(self, error: Exception, source: object) -> None:
        if not isinstance(error.__cause__, Exception):
            logger.error("A handler failed", exc_info=error)


def _as_response(error: Exception) -> JsonRpcException:
    code: int = lsp.ErrorCodes.InternalError
    if isinstance(error, BadArguments):
        code = lsp.ErrorCodes.InvalidParams
    elif isinstance(error, Refusal):
        code = lsp.LSPErrorCodes.RequestFailed
    return JsonRpcException(explain(error), int(code))
