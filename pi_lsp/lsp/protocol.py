"""Every override of pygls, so that no request goes unanswered and a cancel really stops one.

pygls keeps its types and its request bookkeeping. Its built-in handlers are dropped: they keep
documents with the wrong line ends, coerce command arguments, and shield a running command from
cancellation. So is its reader, which loses every request after a header that it cannot read.
"""

import asyncio
import json
import logging
import re
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, BinaryIO

import cattrs
from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException
from pygls.io_ import StdoutWriter
from pygls.lsp.server import LanguageServer
from pygls.protocol import JsonRPCRequestMessage, LanguageServerProtocol

from pi_lsp import __version__
from pi_lsp.commands import explain
from pi_lsp.errors import BadArguments, Refusal

logger = logging.getLogger(__name__)
logging.getLogger("pygls").setLevel(logging.CRITICAL)  # it logs each refusal as a crash

_LENGTH = re.compile(rb"content-length: *(\d+)\s*$", re.IGNORECASE)

RequestHandler = Callable[[Any], Awaitable[object]]
"""Runs on the event loop as a task of its own, which `$/cancelRequest` cancels."""

NotificationHandler = Callable[[Any], Awaitable[None]]
"""Runs on the event loop, and ends before the next message is read. It must not ask the editor."""


class _Rejection(Exception):
    """A message that no handler gets."""

    def __init__(self, code: int, text: str) -> None:
        super().__init__(text)
        self.code = code


class _ReportedError(JsonRpcException):
    """A handler's failure, which `explain` has already logged if it is no refusal."""


def _read_body(stdin: BinaryIO) -> bytes | None:
    """The next message, though its header be spelled otherwise or follow the rest of a cut one."""
    length = 0
    while line := stdin.readline():
        if header := _LENGTH.search(line):
            length = int(header[1])
        elif length and not line.strip():
            return stdin.read(length) or None
    return None


class _Protocol(LanguageServerProtocol):
    initialized = False
    shut_down = False
    notification_handlers: dict[str, NotificationHandler]

    def _register_builtin_features(self) -> None:
        self.notification_handlers = {}

    async def receive(self, message: object) -> None:
        if not isinstance(message, dict) or message.get("jsonrpc") != self.VERSION:
            request_id = message.get("id") if isinstance(message, dict) else None
            self.reject(request_id, lsp.ErrorCodes.InvalidRequest, "Send one JSON-RPC 2.0 object.")
        elif "method" not in message:
            self._receive_reply(message)
        else:
            try:
                await self._dispatch(str(message["method"]), message)
            except _Rejection as rejection:
                if "id" in message:
                    self.reject(message["id"], rejection.code, str(rejection))
                else:
                    logger.info("Ignored a message: %s", rejection)

    def reject(self, request_id: object, code: int, text: str) -> None:
        error = {"code": int(code), "message": text}
        self._send_data({"jsonrpc": self.VERSION, "id": request_id, "error": error})

    def _receive_reply(self, message: dict[str, Any]) -> None:
        """pygls drops a reply that it cannot read, and whoever asked would go on waiting."""
        if message.get("error") is None:
            message.pop("error", None)
            message.setdefault("result", None)
        try:
            reply = self.structure_message(message)
        except JsonRpcException:
            error = lsp.ResponseError(code=lsp.ErrorCodes.ParseError, message="a malformed reply")
            reply = lsp.ResponseErrorMessage(id=message.get("id"), error=error)
        self.handle_message(reply)

    async def _dispatch(self, method: str, message: dict[str, Any]) -> None:
        if method != lsp.EXIT:
            if self.shut_down:
                raise _Rejection(lsp.ErrorCodes.InvalidRequest, "The server has shut down.")
            if not self.initialized and method != lsp.INITIALIZE:
                raise _Rejection(lsp.ErrorCodes.ServerNotInitialized, "Send initialize first.")
        if method == lsp.CANCEL_REQUEST:
            self.handle_message(self._structure(method, message))
        elif "id" in message and method in self.fm.features:
            self.handle_message(self._structure(method, message))
            if method in (lsp.INITIALIZE, lsp.SHUTDOWN):  # what follows depends on these
                await asyncio.wait([asyncio.wrap_future(self._request_futures[message["id"]])])
                self.initialized = True
                self.shut_down = method == lsp.SHUTDOWN
        elif "id" not in message and method in self.notification_handlers:
            params = self._structure(method, message).params
            try:
                await self.notification_handlers[method](params)
            except Exception:
                logger.exception("Handling %s failed", method)
        else:
            raise _Rejection(lsp.ErrorCodes.MethodNotFound, f"pi-lsp does not handle {method}.")

    def _structure(self, method: str, message: dict[str, Any]) -> Any:
        """lsprotocol rejects an enum value that it does not know, so unread parts are dropped."""
        match method, message.get("params"):
            case lsp.INITIALIZE, dict(params):
                return JsonRPCRequestMessage(message["id"], method, self.VERSION, params)
            case lsp.TEXT_DOCUMENT_CODE_ACTION, {"context": dict(context)}:
                context.update(diagnostics=[], triggerKind=None)
            case ((lsp.SHUTDOWN | lsp.EXIT), _):
                message.pop("params", None)
        try:
            return self.structure_message(message)
        except JsonRpcException as error:
            cause = "; ".join(cattrs.transform_error(error.__cause__))  # type: ignore[arg-type]
            text = f"Bad parameters for {method}: {cause}"
            raise _Rejection(lsp.ErrorCodes.InvalidParams, text) from error


class Connection(LanguageServer):
    """The editor at the other end of two streams."""

    protocol: _Protocol

    def __init__(self) -> None:
        super().__init__("pi-lsp", __version__, protocol_cls=_Protocol)

    def on_request(self, method: str, handler: RequestHandler) -> None:
        async def answer(params: object) -> object:
            try:
                return await handler(params)
            except Exception as error:
                raise _ReportedError(explain(error), _error_code(error)) from error

        self.protocol.fm.features[method] = answer

    def on_notification(self, method: str, handler: NotificationHandler) -> None:
        self.protocol.notification_handlers[method] = handler

    async def listen(self, stdin: BinaryIO, stdout: BinaryIO) -> None:
        """Serve until the input ends."""
        self.protocol.set_writer(StdoutWriter(stdout))
        loop, reader = asyncio.get_running_loop(), ThreadPoolExecutor(1, "stdin")
        while body := await loop.run_in_executor(reader, _read_body, stdin):
            try:
                await self.protocol.receive(json.loads(body))
            except Exception as error:
                logger.warning("A message could not be read: %r", error)
                text = f"Cannot read the message: {error}"
                self.protocol.reject(None, lsp.ErrorCodes.ParseError, text)

    def report_server_error(self, error: Exception, source: object) -> None:
        if not isinstance(error, _ReportedError):
            logger.error("A message could not be handled or sent", exc_info=error)


def _error_code(error: Exception) -> int:
    if isinstance(error, BadArguments):
        return int(lsp.ErrorCodes.InvalidParams)
    if isinstance(error, Refusal):
        return int(lsp.LSPErrorCodes.RequestFailed)
    return int(lsp.ErrorCodes.InternalError)
