"""The socket on which an editor's server takes commands from this user's other processes."""

import asyncio
import json
import logging
import os
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

from pi_lsp import __version__
from pi_lsp.app import App, Project
from pi_lsp.attach.address import LINE_LIMIT, announce, new_socket, withdraw
from pi_lsp.commands import Caller, Context, Result, explain, parse_arguments, to_json
from pi_lsp.config import load_settings
from pi_lsp.errors import BadArguments
from pi_lsp.features import load_command
from pi_lsp.text import FileEdit

logger = logging.getLogger(__name__)


class Listener:
    """`editor` applies the edits of the commands that arrive."""

    def __init__(self, app: App, editor: Caller) -> None:
        self._app = app
        self._editor = editor
        self._socket: Path | None = None
        self._links: dict[Path, Path] = {}
        self._starting = asyncio.Lock()

    async def serve(self, root: Path) -> None:
        """Take commands for `root` from now on."""
        try:
            async with self._starting:
                self._socket = self._socket or await self._listen()
            self._links[root] = announce(root, self._socket)
        except OSError as error:
            logger.warning("The CLI and agents will work from disk, not this editor: %s", error)

    def leave(self, root: Path) -> None:
        if link := self._links.pop(root, None):
            with suppress(OSError):
                link.unlink()

    def close(self) -> None:
        if self._socket:
            withdraw(self._socket, *self._links.values())

    async def _listen(self) -> Path:
        socket = new_socket()
        await asyncio.start_unix_server(self._accept, socket, limit=LINE_LIMIT)
        os.chmod(socket, 0o600)
        return socket

    async def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        client = _Client(writer, self._editor)
        with closing(writer), suppress(ConnectionError):
            client.send(version=__version__)
            if request := await reader.readline():
                work = asyncio.create_task(self._answer(client, request))
                try:
                    await reader.read()  # until the client has its answer, or gives up
                finally:
                    work.cancel()

    async def _answer(self, client: "_Client", line: bytes) -> None:
        try:
            request = json.loads(line)
            client.is_model = request["isModel"]
            command = await load_command(request["command"])
            args = parse_arguments(command.args, request["arguments"])
            app = self._app.with_settings(*load_settings(request["environment"]))
            context = Context(app, app.project(Path(request["root"])), client)
            context.project.workspace.catch_up()  # an agent asks right after it writes
            result = await command.run(context, args)
            client.send(result=to_json(replace(result, warnings=[*result.warnings, *client.notes])))
        except Exception as error:
            client.send(error=explain(error), badArguments=isinstance(error, BadArguments))


class _Client(Caller):
    def __init__(self, writer: asyncio.StreamWriter, editor: Caller) -> None:
        self.notes: list[str] = []
        self._writer = writer
        self._editor = editor

    def send(self, **event: object) -> None:
        self._writer.write(json.dumps(event).encode() + b"\n")

    def progress(self, message: str) -> None:
        self.send(progress=message)

    def preview(self, result: Result) -> None:
        self.send(preview=to_json(result))

    async def apply(self, project: Project, label: str, edits: Sequence[FileEdit]) -> None:
        await self._editor.apply(project, label, edits)
        buffers = project.workspace.snapshot().buffers
        if unsaved := [edit.path for edit in edits if edit.path in buffers]:
            self.notes.append(
                f"Applied in the editor, and not saved by pi-lsp: {', '.join(unsaved)}."
            )
